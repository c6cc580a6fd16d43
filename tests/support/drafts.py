"""Drafts and stored versions for the import and storage tests."""

import io

import numpy as np
import pandas as pd

from epicarta.data.importing.drafts import Draft
from epicarta.data.load import load_dataset
from epicarta.data.storage.versions import list_versions

FIRST_EXPORT = "date,area,n\n2021-03-01,A,4\n2021-03-02,B,1\n"  # 5 cases
SECOND_EXPORT = FIRST_EXPORT + "2021-03-08,A,20\n"  # 25 cases


def create_draft(files, mapping=None):
    """Return a draft with `files` (name: text or bytes) and, if given, `mapping` as its dataset file."""
    draft = Draft.start_import()
    for name, content in files.items():
        draft.add_file(name, io.BytesIO(content.encode() if isinstance(content, str) else content))
    if mapping:
        draft.write_mapping(mapping)
    return draft


def load_case_total(dataset):
    """Return the number of accepted cases in `dataset`, a name or a path."""
    return load_dataset(dataset).reports[0].total


def load_version_totals(name):
    """Return the number of accepted cases in each version of the stored dataset `name`, oldest first."""
    return [load_case_total(version) for version in list_versions(name)]


def simulate_export(day_count):
    """Return `date`, `area` and `n` for the areas A to C from 2021-03-01. A longer export extends a shorter one."""
    dates = pd.date_range("2021-03-01", periods=day_count).strftime("%Y-%m-%d")
    table = pd.MultiIndex.from_product([dates, list("ABC")], names=["date", "area"]).to_frame(index=False)
    return table.assign(n=np.random.default_rng(0).integers(8, 15, len(table)))
