"""A proposal as a dataset file on the disk."""

import os
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import tomli_w

from epicarta.data.importing.proposal.result import Proposal
from epicarta.data.importing.replacement import rename_files


def write_dataset_file(proposal: Proposal, paths: Sequence[Path], spec_path: Path) -> None:
    """Write `proposal`, which was made for the files at `paths`, to `spec_path`, with its notes as comments."""
    directory = spec_path.resolve().parent
    mapping = deepcopy(proposal.build_mapping())
    rename_files(mapping, {path.name: _format_path(path, directory) for path in paths})
    notices = [*proposal.notes, *proposal.unused_files.values()]
    comments = "".join(f"# {''.join(filter(str.isprintable, notice))}\n" for notice in notices)
    directory.mkdir(parents=True, exist_ok=True)
    spec_path.write_text(comments + tomli_w.dumps(mapping), "utf-8")


def _format_path(path: Path, directory: Path) -> str:
    """Return `path` relative to `directory`, or absolute if it is on another drive."""
    absolute_path = path.parent.resolve() / path.name
    is_same_drive = absolute_path.drive == directory.drive
    return Path(os.path.relpath(absolute_path, directory) if is_same_drive else absolute_path).as_posix()
