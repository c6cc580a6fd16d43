"""`epicarta hub` against the rules of a hub's tasks.json."""

import pandas as pd
import pytest
from click.testing import CliRunner

from epicarta.cli import main
from tests.support.factories import COUNTS, create_dataset
from tests.support.hubs import FLUSIGHT_LEVELS, build_tasks_json

SATURDAYS = pd.date_range("2023-12-30", periods=8, freq="7D").strftime("%Y-%m-%d").tolist()
END_DATES = {"target_end_date": {"required": None, "optional": SATURDAYS}}


def run_hub_command(directory, dates, *options, **task_ids):
    """Run the command on constant counts of 70 a week in the areas 01, 02 and 99, on `dates`."""
    count = 10 if dates.freqstr == "D" else 70
    rows = pd.DataFrame(
        [(day, area, count) for day in dates for area in ("01", "02", "99")], columns=["date", "area", "n"]
    )
    create_dataset(directory, {"cases.csv": rows}, cases=COUNTS)
    tasks_path = directory / "tasks.json"
    tasks_path.write_text(build_tasks_json(SATURDAYS, ["US", "01", "02", "04"], **END_DATES | task_ids))
    arguments = [
        directory / "dataset.toml",
        "--tasks",
        tasks_path,
        "--out",
        directory / "out",
        "--model-id",
        "dept-ens",
    ]
    return CliRunner().invoke(main, ["hub", *map(str, arguments), *options])


@pytest.mark.parametrize(
    "dates",
    [
        pd.date_range(end="2024-01-06", periods=10, freq="7D"),  # dated by the Saturday that ends each week
        pd.date_range(end="2023-12-31", periods=10, freq="7D"),  # by the Sunday that starts it
        pd.date_range(end="2024-01-09", periods=70),  # daily, to a Tuesday
    ],
)
def test_submission_has_hub_name_horizons_and_week_ends(tmp_path, dates):
    outcome = run_hub_command(tmp_path, dates, "--whole-location", "US")
    assert "the hub does not list them: 99." in outcome.output

    table = pd.read_csv(tmp_path / "out/2024-01-13-dept-ens.csv", dtype={"location": str})
    task_columns = ["reference_date", "target", "horizon", "location", "target_end_date"]
    assert list(table) == [*task_columns, "output_type", "output_type_id", "value"]
    assert table[["reference_date", "target", "output_type"]].drop_duplicates().to_numpy().tolist() == [
        ["2024-01-13", "wk inc flu hosp", "quantile"]
    ]
    assert dict(zip(table["horizon"], table["target_end_date"], strict=True)) == dict(enumerate(SATURDAYS[2:6]))
    assert table["output_type_id"].tolist() == FLUSIGHT_LEVELS * 12
    assert table.groupby(task_columns)["value"].is_monotonic_increasing.all()
    medians = table.query("output_type_id == 0.5").groupby("location")["value"].mean()
    assert medians.to_dict() == {"01": 70, "02": 70, "US": 210}


@pytest.mark.parametrize(
    ("last_date", "options", "task_ids", "message"),
    [
        ("2024-01-08", [], {}, "weeks end on Saturdays"),
        ("2023-06-03", [], {}, "no round on 2023-06-10"),
        ("2024-01-06", ["--model-id", "../x"], {}, "must be TEAM-MODEL"),
        ("2024-01-06", ["--target", "wk rate change"], {}, "quantiles are: wk inc flu hosp"),
        ("2024-01-06", [], {"location": {"required": ["01", "04"]}}, "requires the location 04"),
        ("2024-01-06", [], {"age_group": {"optional": ["0-17", "18+"]}}, "divides this target by 'age_group'"),
        ("2024-01-06", [], {"horizon": "all"}, "not a hubverse tasks.json"),
    ],
)
def test_file_that_hub_would_refuse_is_not_written(tmp_path, last_date, options, task_ids, message):
    outcome = run_hub_command(tmp_path, pd.date_range(end=last_date, periods=10, freq="7D"), *options, **task_ids)
    assert message in outcome.output
    assert not (tmp_path / "out").exists()
