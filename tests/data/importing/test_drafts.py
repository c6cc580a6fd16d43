import io
from pathlib import Path
from unittest.mock import Mock

import pytest

from epicarta.data import limits
from epicarta.data.errors import InputError
from epicarta.data.importing.drafts import Draft, sanitize_file_name
from epicarta.data.storage.versions import list_versions
from tests.support.drafts import FIRST_EXPORT, SECOND_EXPORT, create_draft, load_version_totals
from tests.support.factories import COUNTS

pytestmark = pytest.mark.usefixtures("empty_home")


def test_interrupted_upload_keeps_previous_file():
    draft = create_draft({"cases.csv": FIRST_EXPORT})
    stream = Mock(read=Mock(side_effect=[b"date,area,", ConnectionError]))
    with pytest.raises(ConnectionError):
        draft.add_file("cases.csv", stream)
    assert draft.get_file("cases.csv").read_text() == FIRST_EXPORT


def test_interrupted_save_adds_no_version(stored_name, monkeypatch):
    draft = Draft.start_import().copy_version(list_versions(stored_name)[-1])
    draft.add_file("cases.csv", io.BytesIO(SECOND_EXPORT.encode()))
    monkeypatch.setattr(Path, "replace", Mock(side_effect=InterruptedError))
    with pytest.raises(InterruptedError):
        draft.save_version(stored_name)
    assert load_version_totals(stored_name) == [5]


@pytest.mark.parametrize("path", ["{outside}", "../../../outside.csv", "file://{outside}", "/vsizip/a.zip"])
def test_mapping_cannot_refer_to_file_outside_draft(tmp_path, path):
    outside_path = tmp_path / "outside.csv"
    outside_path.write_text(FIRST_EXPORT)
    mapping = {"cases": COUNTS, "deaths": COUNTS | {"file": path.format(outside=outside_path)}}
    with pytest.raises(InputError, match="not one of the uploaded files"):
        create_draft({"cases.csv": FIRST_EXPORT}, mapping).save_version()


def test_sanitize_file_name_removes_directories_and_reserved_names():
    names = ["../../x.csv", "C:\\data\\登革熱.csv", ".stored.json", "..", "NUL.csv", "<b>.csv"]
    assert list(map(sanitize_file_name, names)) == ["x.csv", "登革熱.csv", "stored.json", "_", "_NUL.csv", "_b_.csv"]


def test_malformed_token_is_rejected():
    with pytest.raises(InputError, match="token of this import is invalid"):
        Draft("../datasets")


def test_upload_over_size_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 2**20)
    with pytest.raises(InputError, match="exceeds the limit of 1 MB"):
        create_draft({"big.csv": b"0" * 2**21})
