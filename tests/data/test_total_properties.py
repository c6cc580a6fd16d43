"""Seeded property tests: a change in how a table is written gives the same counts, or an error that names it."""

import os

import numpy as np
import pandas as pd
import pytest

from epicarta.data.errors import InputError
from epicarta.data.period import Period
from tests.support.factories import BOUNDARIES, COUNTS, build_square_boundaries, create_dataset

SEEDS = range(int(os.environ.get("EPICARTA_TEST_SEEDS", "2")))
NAMES = ["Açaí", "Birch Hill", "Cedar", "Dale", "Elm", "Fir-Tree", "Grove"]
RESPELLINGS = [
    str.upper,
    lambda name: f"{name}.",
    lambda name: f"{name} Province",
    lambda name: name.replace(" ", "").replace("-", " "),
    lambda name: name.replace("çaí", "cai"),
]
WEEK_FORMATS = ["%G-W%V", "%GW%V", "%G%V", "%G-%V", "W%V %G", "Week %V, %G", "%G-KW%V", "%V/%G", "%GMonW%V"]
MONTH_FORMATS = ["%Y-%m", "%Y%m", "%m/%Y", "%b %Y", "%B %Y", "%b-%y", "%YM%m", "%Y-%m-15"]


def simulate_rows(rng, period=Period.WEEK, period_count=20):
    """Return Poisson counts, as rows, of 4 to 7 areas over `period_count` of `period`, drawn with `rng`."""
    first_date = pd.Timestamp("2020-06-01" if period is Period.MONTH else "2020-11-02")
    dates = period.build_dates(first_date, period.shift(first_date, period_count - 1))
    names = NAMES[: rng.integers(4, len(NAMES) + 1)]
    counts = rng.poisson(rng.uniform(5, 80, len(names)), (len(dates), len(names)))
    return pd.DataFrame(counts, dates, pd.Index(names, name="area")).stack().reset_index(name="n")


def read_cases(directory, rows, *, has_boundaries=False, **keys):
    """Return the events of `rows`, read in `directory` with `keys`, and with a square for each name if required."""
    files = {"cases.csv": rows, "areas.geojson": build_square_boundaries("1234567", names=NAMES)}
    boundaries = {"boundaries": BOUNDARIES} if has_boundaries else {}
    return create_dataset(directory, files, cases=COUNTS | keys, **boundaries).cases


def assert_same_totals(cases, rows):
    assert cases.curve().to_dict() == rows.groupby("date")["n"].sum().to_dict()
    assert sorted(cases.counts().sum(min_count=1).dropna()) == sorted(rows.groupby("area")["n"].sum())


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("layout", ["rows", "dates-across"])
def test_respelling_areas_keeps_running_totals(tmp_path, seed, layout):
    rng = np.random.default_rng(seed)
    rows = simulate_rows(rng)
    written = rows.assign(n=rows.groupby("area")["n"].cumsum())
    for name in rows["area"].unique():
        is_later = rows["date"] > rng.choice(rows["date"].unique()[:-1])
        written.loc[(rows["area"] == name) & (is_later == rng.integers(2)), "area"] = rng.choice(RESPELLINGS)(name)
    if layout == "dates-across":
        written = written.pivot(index="area", columns="date", values="n").reset_index()
    assert_same_totals(read_cases(tmp_path, written, has_boundaries=seed % 2, cumulative=True, layout=layout), rows)


@pytest.mark.parametrize("seed", SEEDS)
def test_new_code_of_running_total_requires_merge(tmp_path, seed):
    rows = simulate_rows(np.random.default_rng(seed))
    written = rows.assign(n=rows.groupby("area")["n"].cumsum())
    written.loc[(rows["area"] == "Dale") & (rows["date"] > "2021-01-01"), "area"] = "Vale"
    files = {"cases.csv": written}
    with pytest.raises(InputError, match=r'\[merge\].*"Vale" = \["Dale"\]'):
        create_dataset(tmp_path, files, cases=COUNTS | {"cumulative": True})
    merged = create_dataset(tmp_path, files, cases=COUNTS | {"cumulative": True}, merge={"Vale": ["Dale"]})
    assert_same_totals(merged.cases, rows)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("level_names", [["ZZ"], ["Upland", "Lowland"], ["Upland", "Lowland", "Freedonia"]])
def test_adding_totals_keeps_counts(tmp_path, seed, level_names):
    rng = np.random.default_rng(seed)
    rows = simulate_rows(rng)
    is_upland = rows["area"].isin(rng.choice(rows["area"].unique(), 2, replace=False))
    members = {"Upland": rows[is_upland], "Lowland": rows[~is_upland]}
    totals = [
        members.get(name, rows).groupby("date", as_index=False)["n"].sum().assign(area=name) for name in level_names
    ]
    totals = pd.concat(totals)
    totals["n"] += rng.poisson(0.3, len(totals))
    written = pd.concat([rows, totals], ignore_index=True)
    is_cumulative = seed % 3 == 0
    if is_cumulative:
        written["n"] = written.groupby("area")["n"].cumsum()
    written = written.sample(frac=1, random_state=rng)
    assert_same_totals(read_cases(tmp_path, written, has_boundaries=seed % 2, cumulative=is_cumulative), rows)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("column", "values", "total_value", "needs_key"),
    [
        ("age", ["<5", "5-64", "65+"], None, False),
        ("age", ["0-17", "18-64", "65+"], "All ages", False),
        ("group", ["a", "b", "c"], "everyone", False),
        ("serotype", [1, 2, 3], None, True),
        ("age", ["0-17", "5-17", "18+"], None, True),
    ],
)
def test_adding_strata_keeps_counts_or_names_the_column(tmp_path, seed, column, values, total_value, needs_key):
    rng = np.random.default_rng(seed)
    rows = simulate_rows(rng)
    shares = rng.multinomial(rows["n"], [0.2, 0.5, 0.3]).T
    strata = [rows.assign(n=counts, **{column: value}) for value, counts in zip(values, shares, strict=True)]
    written = pd.concat([*strata, rows.assign(**{column: total_value})] if total_value else strata, ignore_index=True)
    written = written.assign(rate=(written["n"] / 7).round(2), row_id=[f"R{index}" for index in written.index])
    keys = {"cumulative": seed % 2 == 0}
    if keys["cumulative"]:
        written["n"] = written.groupby(["area", column])["n"].cumsum()
    if needs_key:
        with pytest.raises(InputError, match=f"column '{column}' tells them apart"):
            read_cases(tmp_path, written, **keys)
        keys["strata"] = [column]
    assert_same_totals(read_cases(tmp_path, written, **keys), rows)


@pytest.mark.parametrize(
    ("period", "date_format"),
    [
        *((Period.WEEK, date_format) for date_format in WEEK_FORMATS),
        *((Period.MONTH, date_format) for date_format in MONTH_FORMATS),
        (Period.FORTNIGHT, "%G-W%V"),
        (Period.FORTNIGHT, "%d.%m.%Y"),
    ],
)
def test_label_format_keeps_period_and_counts(tmp_path, period, date_format):
    rows = simulate_rows(np.random.default_rng(0), period)
    cases = read_cases(tmp_path, rows.assign(date=rows["date"].dt.strftime(date_format)))
    assert cases.period is period
    assert_same_totals(cases, rows)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("label", ["left", "right"])
def test_daily_table_that_turns_weekly_is_summed_by_week(tmp_path, seed, label):
    rng = np.random.default_rng(seed)
    rows = simulate_rows(rng, Period.DAY, 84)
    week_dates = rows["date"] - pd.to_timedelta(rows["date"].dt.day_of_week - (6 if label == "right" else 0), "D")
    is_daily = rows["date"] < Period.WEEK.shift(rows["date"].min(), rng.integers(2, 8))
    written = rows.groupby([rows["date"].where(is_daily, week_dates), "area"])["n"].sum().reset_index()
    cases = read_cases(tmp_path, written)
    assert cases.period is Period.WEEK
    assert_same_totals(cases, rows.assign(date=week_dates))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("period", [Period.WEEK, Period.FORTNIGHT, Period.MONTH])
def test_one_odd_date_keeps_period_and_counts(tmp_path, seed, period):
    rng = np.random.default_rng(seed)
    rows = simulate_rows(rng, period)
    is_moved = (rows["date"] == rng.choice(rows["date"].unique()[:-1])) & ((seed % 2 == 0) | (rows["area"] == "Dale"))
    written = rows.assign(date=rows["date"].mask(is_moved, rows["date"] + pd.Timedelta(days=(5 * seed) % 6 + 1)))
    cases = read_cases(tmp_path, written)
    assert cases.period is period
    assert_same_totals(cases, rows)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("marker", ["", "<12"])
def test_total_is_found_beside_missing_or_suppressed_parts(tmp_path, seed, marker):
    rows = simulate_rows(np.random.default_rng(seed))
    totals = rows.groupby("date", as_index=False)["n"].sum().assign(area="ZZ")
    is_hidden = rows["n"] < 12 if marker else rows.index % 25 == 0
    written = pd.concat([rows.assign(n=rows["n"].astype("str").mask(is_hidden, marker)), totals])
    assert_same_totals(read_cases(tmp_path, written), rows[~is_hidden])
