"""The public example datasets. Each is a dataset file in examples/ whose `sources` list the URLs of its files."""

from collections.abc import Callable
from pathlib import Path

from epicarta.data.errors import InputError, format_suggestion
from epicarta.data.importing.drafts import Draft
from epicarta.data.importing.saving import (
    FaultConfirmation,
    create_update_lock,
    make_title_unique,
    reject_faults,
    save_version,
)
from epicarta.data.importing.sources import add_source
from epicarta.data.spec import read_spec

EXAMPLES_DIRECTORY = Path(__file__).with_name("examples")


def fetch_example(
    name: str,
    local_directory: Path | None = None,
    report_progress: Callable[[str], object] = print,
    confirm_faults: FaultConfirmation = reject_faults,
) -> None:
    """Store the example `name`, with its files downloaded or taken from `local_directory`.

    `report_progress` receives a message for each step. Raises `InputError` for an unknown example, a missing file, a
    checksum mismatch, or faults that `confirm_faults` does not accept.
    """
    spec_paths = {path.stem: path for path in sorted(EXAMPLES_DIRECTORY.glob("*.toml"))}
    if name not in spec_paths:
        raise InputError(f"There is no example '{name}'. {format_suggestion(name, spec_paths)}")
    draft = Draft.start_import()
    try:
        for source in read_spec(spec_paths[name]).sources:
            report_progress(f"Getting {source.file}")
            add_source(draft, source, local_directory)
        draft.dataset_file.write_bytes(spec_paths[name].read_bytes())
        report_progress("Checking the data")
        with create_update_lock():
            make_title_unique(draft, name)
            save_version(draft, name, confirm_faults)
    finally:
        draft.delete_files()
