import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from epicarta.commands import datasets
from epicarta.data.storage.catalog import list_other_titles
from tests.support.commands import invoke_cli
from tests.support.drafts import FIRST_EXPORT, SECOND_EXPORT, load_version_totals
from tests.support.factories import BOUNDARIES, COUNTS, POINTS, build_square_boundaries, write_dataset

PROPOSAL_CASES = sorted((Path(__file__).parents[1] / "fixtures/input_cases").glob("propose-*"))


@pytest.fixture
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("EPICARTA_HOME", str(tmp_path / "home"))


def test_check_reports_documented_keys(tmp_path):
    files = {
        "cases.csv": "date,lat,lon\n2021-03-01,50.05,10.05\n2021-03-04,,\nsoon,50.05,10.05\n",
        "areas.geojson": build_square_boundaries("AB"),
    }
    dataset_file = write_dataset(tmp_path, files, cases=POINTS, boundaries=BOUNDARIES)
    report = json.loads(invoke_cli("check", dataset_file, "--json").stdout)
    expected_values = {
        "cases": 2,
        "unlocated_cases": 1,
        "rejected_rows": 1,
        "areas": 2,
        "first_date": "2021-03-01",
        "last_date": "2021-03-04",
    }
    assert {key: report[key] for key in expected_values} == expected_values
    assert "3 rows = 1 used + 1 unlocated + 1 rejected" in invoke_cli("check", dataset_file).stdout


@pytest.mark.parametrize("directory", PROPOSAL_CASES, ids=lambda directory: directory.name)
def test_proposal_gives_the_expected_result(tmp_path, directory):
    expected = json.loads((directory / "expected.json").read_text())
    spec_path = tmp_path / "new/dataset.toml"
    assert invoke_cli("propose", *directory.glob("cases.*"), "--out", spec_path).exit_code == 0
    result = invoke_cli("check", spec_path, "--json")
    if "expected_message" in expected:
        assert result.exit_code == 1
        assert expected["expected_message"] in result.stderr
    else:
        assert json.loads(result.stdout).items() >= expected["expected"].items()


def test_propose_asks_and_names_unused_files(tmp_path, monkeypatch):
    rows = [f"2021-03-0{day},{zone},{day % 3},2" for day in range(1, 6) for zone in "AB"]
    files = {"cases.csv": "\n".join(["date,zone,malaria,cholera", *rows]), "prices.csv": "item,price\nnet,4"}
    spec_path = write_dataset(tmp_path, files)
    arguments = ["propose", *(tmp_path / name for name in files), "--out", spec_path]
    output = invoke_cli(*arguments).stdout
    assert "prices.csv is not used" in output
    assert "Candidates: malaria, cholera" in output
    assert "Candidates: malaria, cholera" in invoke_cli("check", spec_path).stderr
    monkeypatch.setattr(datasets, "sys", SimpleNamespace(stdin=SimpleNamespace(isatty=lambda: True)))
    assert "20 cases" in invoke_cli(*arguments, stdin="cholera\n").stdout


@pytest.mark.usefixtures("empty_home")
def test_import_then_update_from_source_with_append_and_with_force(tmp_path):
    cases = COUNTS | {"file": "../cases.csv"}
    spec_path = write_dataset(tmp_path / "spec", {"../cases.csv": FIRST_EXPORT}, name="Flu", cases=cases)
    assert "Stored as flu_21" in invoke_cli("import", spec_path, "--name", "flu_21").stdout
    assert "already exists" in invoke_cli("import", spec_path, "--name", "FLU_21").stderr
    assert "Stored as other-flu" in invoke_cli("import", spec_path, "--name", "Other flu").stdout
    assert list_other_titles() == ["Demo epidemic", "Flu", "Flu (other-flu)"]

    assert "already current" in invoke_cli("update", "flu_21").stdout
    (tmp_path / "cases.csv").write_text(SECOND_EXPORT)
    assert "Updated to 25 cases" in invoke_cli("update", "flu_21").stdout
    newest_file = tmp_path / "newest.csv"
    newest_file.write_text("date,area,n\n2021-03-09,A,2\n")
    refusal = invoke_cli("update", "flu_21", newest_file)
    assert refusal.exit_code == 1
    assert all(text in refusal.stderr for text in ("Nothing was stored", "25 cases", "--force", "--append"))
    invoke_cli("update", "flu_21", newest_file, "--append")
    invoke_cli("update", "flu_21", newest_file, "--force")
    assert load_version_totals("flu_21") == [5, 25, 27, 2]
    assert (
        "cases.csv: 27 cases from 2021-03-01 to 2021-03-09. Appended newest" in invoke_cli("versions", "flu_21").stdout
    )

    (tmp_path / "cases.csv").write_text(SECOND_EXPORT[:-5])
    assert "is cut" in invoke_cli("import", spec_path, "--name", "cut").stderr
    assert list((tmp_path / "home/drafts").iterdir()) == []
