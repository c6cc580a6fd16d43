"""SHA-256 digests that identify a dataset."""

import hashlib
from collections.abc import Iterator
from dataclasses import fields, is_dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
from pydantic import BaseModel


def derive_digest(parent_digest: str, *arguments: object) -> str:
    """Return the digest of the value that `arguments` select from the value identified by `parent_digest`.

    The `repr` of each argument must identify it.
    """
    return hashlib.sha256(repr((parent_digest, *arguments)).encode()).hexdigest()


def compute_content_digest(value: object) -> str:
    """Return a digest of `value` and of every dataclass field, collection item and table cell in it."""
    digest = hashlib.sha256()
    for chunk in _serialize_value(value):
        digest.update(len(chunk).to_bytes(8))
        digest.update(chunk)
    return digest.hexdigest()


def _serialize_value(value: object) -> Iterator[bytes]:
    yield type(value).__name__.encode()
    if is_dataclass(value):
        yield from _serialize_value([getattr(value, field.name) for field in fields(value)])
    elif isinstance(value, pd.DataFrame):
        yield from _serialize_value([value.index, value.columns])
        for _, column in value.items():
            yield from _serialize_column(column)
    elif isinstance(value, pd.Series):
        yield from _serialize_column(value.index)
        yield from _serialize_column(value)
    elif isinstance(value, pd.Index):
        yield from _serialize_column(value)
    elif isinstance(value, np.ndarray):
        yield value.tobytes()
    elif isinstance(value, BaseModel):
        yield value.model_dump_json().encode()
    elif isinstance(value, dict):
        yield from _serialize_value(list(value.items()))
    elif isinstance(value, list | tuple):
        yield len(value).to_bytes(8)
        for item in value:
            yield from _serialize_value(item)
    else:
        yield repr(value).encode()


def _serialize_column(column: pd.Series | pd.Index) -> Iterator[bytes]:
    yield f"{column.name} {column.dtype}".encode()
    if isinstance(column.dtype, pd.CategoricalDtype):
        yield from _serialize_column(column.dtype.categories)
    if column.dtype.name == "geometry":
        column = gpd.GeoSeries(column).to_wkb(hex=True)
    yield pd.util.hash_pandas_object(column, index=False).to_numpy().tobytes()
