import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from epicarta.data.errors import InputError
from epicarta.data.importing import fetch
from epicarta.data.importing.drafts import Draft
from epicarta.data.importing.update import add_dataset_sources, update_dataset
from epicarta.data.spec import read_spec
from epicarta.data.storage.versions import list_versions
from tests.support.drafts import FIRST_EXPORT, SECOND_EXPORT, load_version_totals
from tests.support.factories import COUNTS, write_dataset


@pytest.fixture
def published_file(tmp_path, empty_home, monkeypatch):
    """The only file of the example `tiny`, served by a local HTTP server."""
    path = tmp_path / "site/published.csv"
    path.parent.mkdir()
    path.write_text(FIRST_EXPORT)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=path.parent)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        source = {
            "file": "cases.csv",
            "url": f"http://127.0.0.1:{server.server_port}/published.csv",
            "sha256": hashlib.sha256(FIRST_EXPORT.encode()).hexdigest(),
        }
        examples_directory = tmp_path / "examples"
        write_dataset(examples_directory, {}, cases=COUNTS, sources=[source]).rename(examples_directory / "tiny.toml")
        monkeypatch.setattr(fetch, "EXAMPLES_DIRECTORY", examples_directory)
        yield path
        server.shutdown()


def test_fetch_stores_version_only_for_available_file_with_valid_checksum(published_file):
    fetch.fetch_example("tiny")
    fetch.fetch_example("tiny", local_directory=published_file.parent)
    published_file.write_text(SECOND_EXPORT)
    with pytest.raises(InputError, match="does not match its checksum"):
        fetch.fetch_example("tiny")
    published_file.unlink()
    with pytest.raises(InputError, match=r"cannot be downloaded.*--from"):
        fetch.fetch_example("tiny")
    with pytest.raises(InputError, match=r"There is no cases\.csv under"):
        fetch.fetch_example("tiny", local_directory=published_file.parent)
    assert load_version_totals("tiny") == [5, 5]


def test_update_without_files_downloads_unpinned_sources(published_file):
    fetch.fetch_example("tiny")
    draft = Draft.start_import().copy_version(list_versions("tiny")[-1])
    mapping = draft.read_mapping()
    del mapping["sources"][0]["sha256"]
    draft.write_mapping(mapping)
    draft.save_version("tiny")
    published_file.write_text(SECOND_EXPORT)
    uploads = Draft.start_import()
    add_dataset_sources(uploads, "tiny")
    update_dataset("tiny", uploads)
    assert load_version_totals("tiny") == [5, 5, 25]


def test_examples_declare_sources_credit_and_licence():
    specs = [read_spec(path) for path in sorted(fetch.EXAMPLES_DIRECTORY.glob("*.toml"))]
    assert len(specs) == 3
    for spec in specs:
        assert spec.credit
        assert spec.licence
        assert sorted(spec.files) == sorted(source.file for source in spec.sources)
