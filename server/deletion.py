"""Deletion of a stored dataset, with every copy of its rows: drafts, jobs, cached values and exchange files.

One rename takes the dataset out of service. Its directory is removed last, so an interrupted deletion can be resumed.
"""

import filecmp
import shutil
from pathlib import Path
from uuid import uuid4

import diskcache

from epicarta.data.errors import InputError
from epicarta.data.importing.drafts import read_origin
from epicarta.data.spec import read_spec
from epicarta.data.storage import exchange
from epicarta.data.storage.cache import STORAGE_ERRORS, open_cache
from epicarta.data.storage.catalog import list_served_paths
from epicarta.data.storage.erasure import erase_deleted_values
from epicarta.data.storage.paths import create_lock, get_data_directory, get_playlist_path, rename_with_retry
from epicarta.data.storage.served_files import clear_cache_except_accepted
from epicarta.data.storage.versions import DATASET_FILE, list_stored_datasets
from epicarta.server.jobs.backend import call_queue, get_job_queue
from epicarta.server.jobs.local_job import open_job_store


def delete_dataset(name: str) -> None:
    """Delete every version of the stored dataset `name`, its playlist and its drafts, and empty the caches.

    Raise `InputError` if there is no such dataset, or if some of its data could not be removed.
    """
    with create_lock("deletion"), create_lock("store"):
        if name not in list_stored_datasets():
            raise InputError(f"There is no stored dataset '{name}'.")
        deletion_directory = get_data_directory("deleting") / uuid4().hex
        deletion_directory.mkdir()
        rename_with_retry(get_data_directory("datasets") / name, deletion_directory / name)
    finish_deletions()


def finish_deletions() -> None:
    """Remove what remains of the deleted datasets. Raise `InputError` if that fails, and keep it for the next call."""
    with create_lock("deletion"):
        for deletion_directory in get_data_directory("deleting").glob("*/"):
            try:
                for dataset_directory in deletion_directory.iterdir():
                    _delete_copies(dataset_directory)
                shutil.rmtree(deletion_directory)
            except (InputError, diskcache.Timeout, *STORAGE_ERRORS) as error:
                raise InputError(
                    f"A deleted dataset still has data on the disk ({error}). Restart the server to remove them."
                ) from None


def _delete_copies(dataset_directory: Path) -> None:
    name = dataset_directory.name
    if name not in list_stored_datasets():  # a later import can have taken the name
        get_playlist_path(name).unlink(missing_ok=True)
    call_queue(lambda: get_job_queue().delete_jobs(name))  # a running job would store its result afterwards
    _delete_drafts(name, _list_case_files(dataset_directory))
    exchange.clear_values()
    clear_cache_except_accepted(list_served_paths())
    erase_deleted_values(open_cache())
    erase_deleted_values(open_job_store())


def _list_case_files(dataset_directory: Path) -> list[Path]:
    """Return the files of cases, deaths and flows of all versions. Every file counts if a dataset file is invalid."""
    paths: list[Path] = []
    for version_directory in dataset_directory.glob("*/"):
        try:
            spec = read_spec(version_directory / DATASET_FILE)
        except (InputError, OSError):
            paths += version_directory.iterdir()
        else:
            paths += [version_directory / source.file for source in (spec.cases, spec.deaths, spec.flows) if source]
    return [path for path in paths if path.is_file()]


def _delete_drafts(name: str, case_files: list[Path]) -> None:
    """Delete the drafts of the dataset `name`, and those of no dataset that hold a copy of one of `case_files`."""
    for directory in get_data_directory("drafts").glob("*/"):
        try:
            origin = read_origin(directory)
            if origin == name or (origin is None and _contains_copy(directory, case_files)):
                shutil.rmtree(directory)
        except FileNotFoundError:  # it was saved or deleted concurrently
            continue


def _contains_copy(directory: Path, files: list[Path]) -> bool:
    return any(filecmp.cmp(path, file, shallow=False) for path in directory.rglob("*") for file in files)
