"""Access to the served datasets during a request."""

from functools import lru_cache

from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError
from epicarta.data.storage.catalog import load_served_dataset
from epicarta.models.common.metadata import DatasetMetadata
from epicarta.server.request_cache import cache_per_request

_describe_dataset = lru_cache(maxsize=4)(DatasetMetadata.from_dataset)


@cache_per_request
def load_request_dataset(name: str) -> Dataset:
    """Load the served dataset `name` once per request, so that every check and result uses the same version."""
    return load_served_dataset(name)


def get_dataset_metadata(name: str) -> DatasetMetadata:
    """Return the metadata of the served dataset `name`. Raise `InputError` if it cannot be loaded."""
    return _describe_dataset(load_request_dataset(name))


def is_private_dataset(name: str) -> bool:
    """Return whether the served dataset `name` is private. One that cannot be loaded counts as private."""
    try:
        return not load_request_dataset(name).spec.public
    except InputError:
        return True
