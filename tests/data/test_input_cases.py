"""The simulated files in `tests/fixtures/input_cases`, each with the result that its `expected.json` gives."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest
import tomli_w

from epicarta.data.errors import InputError
from epicarta.data.load import load_dataset
from epicarta.data.storage.versions import resolve_dataset_file
from epicarta.data.validation.checks import build_data_report

INPUT_CASES = Path(__file__).parents[1] / "fixtures/input_cases"
EXPECTATIONS = {path.parent.name: json.loads(path.read_text("utf-8")) for path in INPUT_CASES.glob("*/expected.json")}
CASE_NAMES = sorted(
    name
    for name, case in EXPECTATIONS.items()
    if not case.get("propose") and {"expected", "expected_message"} & set(case)
)
NEW_KEYS = {
    "blank-means-zero": {"cases": {"blank": "zero"}},
    "shapefile-gbk-no-cpg": {"boundaries": {"encoding": "gbk"}},
    "shapefile-utf8-no-cpg": {"boundaries": {"encoding": "utf-8"}},
}
# The cases that are read, where `expected.json` also accepts a message. The totals are those of pandas and pyogrio.
READABLE_CASES = {"format-dbf": {"cases": 280}, "format-stata": {"cases": 280}}
FLAGGED_CASES = {"km-as-metres"}
# For each case that is refused: the keys that its message names, and the report with those keys.
RESOLUTIONS = {
    "cumulative-one-fall": ({"cumulative": True}, {"cases": 110}),
    "date-excel-half-swapped": ({"date_order": "dmy"}, {"first_date": "2024-02-01", "last_date": "2024-03-31"}),
    "date-stata-number": ({"date_origin": "1960-01-01"}, {"first_date": "2024-05-13"}),
    "date-yy-first": ({"date_order": "ymd"}, {"first_date": "2024-05-14", "last_date": "2024-05-23"}),
    "headerless-cas": ({"header": ["zip", "cases", "date"]}, {"cases": 741, "rejected_rows": 0}),
    "irregular-reports": ({"period": "day"}, {"cases": 753}),
    "two-diseases": ({"where": {"disease": "RSV"}}, {"cases": 1315}),
}


def check_case(name, directory, new_keys):
    """Return the data report of a copy of the case `name` in `directory`, with `new_keys` by section."""
    spec_path = shutil.copytree(INPUT_CASES / name, directory, dirs_exist_ok=True) / "dataset.toml"
    spec = tomllib.loads(spec_path.read_text("utf-8"))
    spec_path.write_text(tomli_w.dumps(spec | {role: spec[role] | keys for role, keys in new_keys.items()}), "utf-8")
    return build_data_report(load_dataset(spec_path), {})


@pytest.mark.parametrize("name", CASE_NAMES)
def test_input_case_gives_expected_result(tmp_path, name):
    case = EXPECTATIONS[name]
    expected = case.get("expected") or READABLE_CASES.get(name, {})
    new_keys = NEW_KEYS.get(name, {})
    if name in RESOLUTIONS:
        resolving_keys, expected = RESOLUTIONS[name]
        with pytest.raises(InputError, match=case["expected_message"]) as error:
            check_case(name, tmp_path, {})
        assert all(f"{key} = " in str(error.value) for key in resolving_keys)
        new_keys = {"cases": resolving_keys}
    report = check_case(name, tmp_path, new_keys)
    if name in FLAGGED_CASES:
        assert case["expected_message"] in " ".join(report["files"][0]["flags"])
    else:
        assert expected
        assert {key: report[key] for key in expected} == expected


@pytest.mark.parametrize("name", ["shapefile-gbk-no-cpg", "shapefile-utf8-no-cpg"])
def test_garbled_shapefile_names_give_message_on_encoding(tmp_path, name):
    try:
        message = " ".join(check_case(name, tmp_path, {})["files"][0]["flags"])
    except InputError as error:
        message = str(error)
    assert "under [boundaries], as in encoding =" in message


def test_stored_dataset_with_open_question_opens_with_flag(stored_name):
    case_path = resolve_dataset_file(stored_name).with_name("cases.csv")
    case_path.write_text("date,area,n,clinic\n2021-03-01,A,4,North\n2021-03-01,A,6,South\n")
    report = build_data_report(load_dataset(stored_name), {})
    assert report["cases"] == 10
    assert 'strata = ["clinic"]' in report["files"][0]["flags"][0]
