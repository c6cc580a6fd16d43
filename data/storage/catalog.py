"""The datasets that a server serves. A request can refer to one only by name, never by path."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from epicarta.data.config import get_dataset_sources, set_dataset_sources
from epicarta.data.dataset import Dataset
from epicarta.data.demo.simulate import DEMO_TITLE
from epicarta.data.errors import InputError
from epicarta.data.load import load_dataset
from epicarta.data.parsing.keys import normalize_text
from epicarta.data.spec import Spec, read_spec
from epicarta.data.storage.served_files import HeldUpdate, load_served_file
from epicarta.data.storage.versions import DATASET_FILE, DEMO_NAME, list_stored_datasets, resolve_dataset_file


def set_served_datasets(datasets: Iterable[str]) -> None:
    """Serve `datasets` (paths and stored names) in this order, ahead of the other stored datasets."""
    sources: dict[str, str] = {}
    stored_names = list_stored_datasets()
    for dataset in datasets:
        path = resolve_dataset_file(dataset)
        if dataset == DEMO_NAME or (dataset in stored_names and not Path(dataset).is_file()):
            sources[dataset] = dataset
            continue
        name = re.sub(r"\W+", "-", path.parent.name if path.name == DATASET_FILE else path.stem)
        if name in (DEMO_NAME, *sources, *stored_names):
            name = f"{name}_{len(sources) + 1}"
        sources[name] = str(path)
    set_dataset_sources(sources)


def get_served_datasets() -> dict[str, str]:
    """Return the argument of `load_dataset` for each served name. The first is the default dataset."""
    stored_names = list_stored_datasets()
    sources = {
        name: source
        for name, source in get_dataset_sources().items()
        if name != source or name in (DEMO_NAME, *stored_names)  # omits a stored dataset that has been deleted
    }
    return (sources or {DEMO_NAME: DEMO_NAME}) | {name: name for name in stored_names if name not in sources}


def read_served_specs() -> dict[str, Spec]:
    """Return the spec of each served dataset, by name. An invalid one is omitted, and its page reports the error."""
    return _read_specs(get_served_datasets())


def get_dataset_titles(specs: Mapping[str, Spec]) -> dict[str, str]:
    """Return a distinct title for each served dataset: its name in `specs`, or else its served name."""
    titles: dict[str, str] = {}
    for name in get_served_datasets():
        title = specs[name].name if name in specs else ""
        titles[name] = find_unused_title(title or name, titles.values(), name)
    return titles


def find_unused_title(title: str, used_titles: Iterable[str], name: str | None = None) -> str:
    """Return `title`, followed by the dataset's `name` or a number if it is one of `used_titles` in any spelling."""
    used_forms = set(map(normalize_text, used_titles))
    candidates = chain([title], (f"{title} ({suffix})" for suffix in chain([name] if name else [], count(2))))
    return next(candidate for candidate in candidates if normalize_text(candidate) not in used_forms)


def list_other_titles(name: str | None = None) -> list[str]:
    """Return the titles of the demo and of the served datasets, without that of `name`."""
    sources = {other: source for other, source in get_served_datasets().items() if other not in (name, DEMO_NAME)}
    specs = _read_specs(sources)  # reading the demo's would first simulate it
    return [DEMO_TITLE, *(spec.name or other_name for other_name, spec in specs.items())]


def get_served_path(name: str) -> Path | None:
    """Return the dataset file that is served as `name`, or None for the demo, a stored dataset or an unknown name."""
    source = get_dataset_sources().get(name, name)
    return None if source == name else Path(source)


def list_served_paths() -> list[Path]:
    """Return the dataset files that are served by path."""
    return list(filter(None, map(get_served_path, get_dataset_sources())))


def load_served_dataset(name: object) -> Dataset:
    """Return the dataset served as `name`, an unvalidated request value. Raises `InputError` if there is none."""
    if not isinstance(name, str) or name not in get_served_datasets():
        raise InputError("This server has no such dataset. Choose one from the menu above.")
    spec_path = get_served_path(name)
    return load_served_file(spec_path).dataset if spec_path else load_dataset(name)


def get_held_update(name: str) -> HeldUpdate | None:
    """Return the change of the files of the served dataset `name` that has not gone live, if there is one."""
    with suppress(InputError, OSError):  # the dataset's page reports the error
        if spec_path := get_served_path(name):
            return load_served_file(spec_path).held_update
    return None


def _read_specs(sources: Mapping[str, str]) -> dict[str, Spec]:
    specs = {}
    for name, source in sources.items():
        with suppress(InputError):
            specs[name] = read_spec(resolve_dataset_file(source))
    return specs
