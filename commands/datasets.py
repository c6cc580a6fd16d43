"""The commands that propose, check and store datasets."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from epicarta.data.errors import InputError
from epicarta.models.registry import find_missing_inputs

if TYPE_CHECKING:
    from epicarta.data.importing.proposal.result import Proposal

NO_COLUMN_CHOICE = "none"
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
force_option = click.option("--force", "is_forced", is_flag=True, help="Store the data even if they look incomplete.")


@click.command("check")
@click.argument("source", metavar="DATASET")
@click.option("--json", "is_json", is_flag=True, help="Print the report as JSON.")
def check_dataset(source: str, is_json: bool) -> None:
    """Read a dataset and report which rows are used, unlocated or rejected."""
    from epicarta.data.load import load_dataset
    from epicarta.data.validation.checks import build_data_report, format_data_report

    dataset = load_dataset(source)
    report = build_data_report(dataset, find_missing_inputs(dataset))
    click.echo(json.dumps(report, indent=2) if is_json else format_data_report(report))


@click.command("fetch")
@click.argument("example")
@click.option(
    "--from",
    "source_directory",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Read the files from this directory and its subdirectories instead of downloading them.",
)
@force_option
def store_example(example: str, source_directory: Path | None, is_forced: bool) -> None:
    """Store a public example: us-counties, germany-districts or taiwan-dengue."""
    from epicarta.data.importing.fetch import fetch_example

    with _explain_refusal():
        fetch_example(example, source_directory, _print_notice, lambda _faults: is_forced)
    click.echo(f"Stored as {example}. See it with: epicarta serve {example}")


@click.command("propose")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=EXISTING_FILE)
@click.option(
    "--out",
    "spec_path",
    metavar="DATASET.toml",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The dataset file to write.",
)
def write_proposal(paths: tuple[Path, ...], spec_path: Path) -> None:
    """Write the dataset file that the Data page would propose for these files.

    Where a column is uncertain, it asks. Without a terminal, the questions are written under [questions], and the
    dataset does not load until they are answered.
    """
    from epicarta.data.importing.proposal.writing import write_dataset_file
    from epicarta.data.importing.propose import propose_dataset
    from epicarta.data.load import load_dataset
    from epicarta.data.validation.checks import build_data_report, format_data_report

    if spec_path.resolve() in map(Path.resolve, paths):
        raise InputError(f"--out would overwrite the input file {spec_path}.")
    proposal = propose_dataset(paths)
    if sys.stdin.isatty():
        proposal = _ask_questions(proposal, paths)
    notices = [*proposal.notes, *proposal.unused_files.values()]
    if "cases" not in proposal.keys:
        raise InputError("\n".join(notices))
    write_dataset_file(proposal, paths, spec_path)
    click.echo("\n".join([f"Wrote {spec_path}.", *notices]))
    try:
        click.echo(format_data_report(build_data_report(load_dataset(spec_path), {})).rstrip())
    except InputError as error:
        click.echo(f"It needs an answer before it loads. {error}")


@click.command("import")
@click.argument("spec_path", metavar="DATASET.toml", type=click.Path(exists=True, path_type=Path))
@click.option("--name", required=True, help="The name to store it under, which the other commands take.")
@force_option
def store_dataset(spec_path: Path, name: str, is_forced: bool) -> None:
    """Store a copy of a dataset file and its files as a new dataset."""
    from epicarta.data.importing.update import import_dataset
    from epicarta.data.storage.versions import resolve_dataset_file

    with _explain_refusal():
        saved = import_dataset(resolve_dataset_file(spec_path), name, lambda _faults: is_forced)
    click.echo("\n".join([saved.format_text(), *saved.comparison.faults]))
    click.echo(f"Stored as {saved.name}. See it with: epicarta serve {saved.name}")


@click.command("update")
@click.argument("name")
@click.argument("paths", metavar="[FILE...]", nargs=-1, type=EXISTING_FILE)
@click.option("--append", "should_append", is_flag=True, help="The files hold only the newest dates: keep the earlier.")
@force_option
def store_version(name: str, paths: tuple[Path, ...], should_append: bool, is_forced: bool) -> None:
    """Store a new version of a dataset, unless its last row is cut or its dates, totals or locations collapse.

    Each FILE replaces the one with its name or its columns, and a dataset file replaces the mapping. With no FILE, the
    dataset's [[sources]] are downloaded, or else the dataset file that it was imported from is read again.
    """
    from epicarta.data.importing.drafts import Draft
    from epicarta.data.importing.saving import find_stored_name
    from epicarta.data.importing.sources import add_local_files
    from epicarta.data.importing.update import add_dataset_sources, update_dataset

    name = find_stored_name(name)
    uploads = Draft.start_import()
    try:
        uploads.set_origin(name)
        source_path = add_local_files(uploads, paths) if paths else add_dataset_sources(uploads, name)
        with _explain_refusal(can_append=not should_append):
            saved = update_dataset(
                name, uploads, lambda _faults: is_forced, should_append=should_append, source_path=source_path
            )
    finally:
        uploads.delete_files()
    click.echo("\n".join([saved.format_text(), *saved.comparison.faults]))


@click.command("versions")
@click.argument("name")
def print_versions(name: str) -> None:
    """List every version of a stored dataset, newest first, with its file, cases, dates and revisions."""
    from epicarta.data.importing.saving import find_stored_name
    from epicarta.data.storage.summaries import list_version_entries

    for entry in list_version_entries(find_stored_name(name)):
        save_time = f", {entry.save_time:%Y-%m-%d %H:%M}" if entry.save_time else ""
        click.echo(f"Version {int(entry.directory_name)}{save_time}. {entry.description}")


def _print_notice(text: str) -> None:
    click.echo(text, err=True)


@contextmanager
def _explain_refusal(*, can_append: bool = False) -> Iterator[None]:
    """Add the options that override it to the refusal of suspect data."""
    from epicarta.data.importing.saving import SuspectDataError

    try:
        yield
    except SuspectDataError as error:
        hints = ["If the data are right, store them with --force."]
        if can_append and error.comparison.starts_later:
            hints.append("If the file holds only the newest dates, add it with --append.")
        raise InputError("\n".join([f"Nothing was stored. {error}", *hints])) from None


def _ask_questions(proposal: "Proposal", paths: tuple[Path, ...]) -> "Proposal":
    """Return `proposal` with each question answered at the prompt. A chosen file is proposed from `paths` anew."""
    from epicarta.data.importing.propose import propose_dataset

    for key_path, question in sorted(proposal.questions.items(), key=lambda item: not item[0].endswith(".file")):
        if key_path.endswith(".file"):
            answer = click.prompt(question.text, type=click.Choice(question.choices))
            paths = tuple(path for path in paths if path.name == answer or path.name not in question.choices)
            return _ask_questions(propose_dataset(paths), paths)
        answer = click.prompt(question.text, type=click.Choice([*question.choices, NO_COLUMN_CHOICE]))
        proposal.answer_question(key_path, answer if answer in question.choices else None)
    return proposal


COMMANDS = (check_dataset, store_example, write_proposal, store_dataset, store_version, print_versions)
