import gzip

import pytest

from epicarta.data import limits
from epicarta.data.errors import InputError
from tests.support.factories import COUNTS, create_dataset
from tests.support.input_files import CLEAN_CSV, build_zip


@pytest.mark.parametrize(
    ("limit_name", "limit", "file_name", "content", "message"),
    [
        ("MAX_UNPACKED_BYTES", 2**20, "a.csv.gz", gzip.compress(b"0" * 2**21), "limit of 1 MB"),
        ("MAX_UNPACKED_BYTES", 2**20, "a.xlsx", build_zip({"sheet": b"0" * 2**21}), "limit of 1 MB"),
        ("MAX_AREA_COUNT", 1, "a.csv", CLEAN_CSV, "names 2 areas, and the limit is 1"),
        ("MAX_CELL_COUNT", 5, "a.csv", CLEAN_CSV, "2 areas over 3 dates"),
        ("MAX_COLUMN_COUNT", 2, "a.csv", CLEAN_CSV, "has 3 columns"),
    ],
    ids=["gzip", "workbook", "areas", "cells", "columns"],
)
def test_input_over_limit_is_rejected(tmp_path, monkeypatch, limit_name, limit, file_name, content, message):
    monkeypatch.setattr(limits, limit_name, limit)
    with pytest.raises(InputError, match=message):
        create_dataset(tmp_path, {file_name: content}, name=limit_name, cases=COUNTS | {"file": file_name})
