"""Running totals that restart from zero, and decreases that are no restart."""

import numpy as np
import pandas as pd
import pytest

from epicarta.data.errors import InputError
from tests.support.factories import BOUNDARIES, COUNTS, build_square_boundaries, create_dataset

CUMULATIVE_COUNTS = COUNTS | {"cumulative": True}


def simulate_counts(frequency, areas="ABC", mean=20):
    dates = pd.date_range("2021-01-01", "2023-03-31", freq=frequency)
    table = pd.MultiIndex.from_product([dates, list(areas)], names=["date", "area"]).to_frame(index=False)
    return table.assign(n=np.random.default_rng(0).poisson(mean, len(table)))


def accumulate_counts(table, year_ids):
    return table.assign(n=table.groupby(["area", year_ids])["n"].cumsum())


@pytest.mark.parametrize(
    ("frequency", "areas", "mean", "year_frequency"),
    [("MS", "A", 20, "Y"), ("W-MON", "ABC", 20, "Y"), ("W-MON", "ABC", 20, "Y-SEP"), ("D", "ABCDE", 0.3, "Y")],
)
def test_year_to_date_totals_give_the_incident_counts(tmp_path, frequency, areas, mean, year_frequency):
    table = simulate_counts(frequency, areas, mean).query("n > 0")
    files = {"cases.csv": accumulate_counts(table, table["date"].dt.to_period(year_frequency))}
    dataset = create_dataset(tmp_path, files, cases=CUMULATIVE_COUNTS)
    assert dataset.cases.entries["count"].tolist() == table["n"].tolist()
    assert "restart from zero" in " ".join(dataset.reports[0].repairs)


def test_undeclared_year_to_date_totals_are_refused(tmp_path):
    table = simulate_counts("MS")
    with pytest.raises(InputError, match="cumulative = true"):
        create_dataset(tmp_path, {"cases.csv": accumulate_counts(table, table["date"].dt.year)}, cases=COUNTS)


@pytest.mark.parametrize("areas", ["A", "ABC"])
@pytest.mark.parametrize("date", ["2021-12-27", "2022-06-06"])
@pytest.mark.parametrize("factor", [0, 20])
def test_mistyped_running_total_is_no_restart(tmp_path, areas, date, factor):
    table = simulate_counts("W-MON", areas)
    totals = table.assign(n=table.groupby("area")["n"].cumsum())
    totals.loc[totals["date"].eq(date) & totals["area"].eq("A"), "n"] *= factor
    assert create_dataset(tmp_path, {"cases.csv": totals}, cases=CUMULATIVE_COUNTS).reports[0].total == table["n"].sum()


def test_running_totals_continue_when_all_names_become_codes(tmp_path):
    table = simulate_counts("MS")
    totals = table.assign(n=table.groupby("area")["n"].cumsum())
    names = {"A": "Gulu", "B": "Lira", "C": "Arua"}
    totals["area"] = totals["area"].mask(totals["date"] < "2022-06-01", totals["area"].map(names))
    files = {"cases.csv": totals, "areas.geojson": build_square_boundaries("ABC", names=list(names.values()))}
    dataset = create_dataset(tmp_path, files, cases=CUMULATIVE_COUNTS, boundaries=BOUNDARIES)
    assert dataset.reports[0].total == table["n"].sum()
