"""Seeded property test: a table in any layout and file format gives the counts that it was generated from."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from epicarta.data.builders.areas import AreaData, complete_areas
from epicarta.data.builders.events import read_events
from epicarta.data.spec import Spec
from epicarta.data.validation.report import FileRole

LAYOUTS = ["line list", "rows", "dates-across", "areas-across"]
DATE_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y"]
CODE_FORMATTERS = [str, lambda code: str(int(code)), lambda code: str(float(code))]
INVALID_DATE = "pending"


@cache
def simulate_counts(seed):
    """Return counts, periods by codes, and the areas of all but the last code."""
    rng = np.random.default_rng(seed)
    numbers = rng.choice(np.arange(1001, 20_000, 7), rng.integers(3, 8), replace=False)
    codes = [f"{number:05}" for number in sorted(numbers)]
    dates = pd.date_range("2020-01-13", periods=rng.integers(14, 30), freq=rng.choice(["D", "7D"]), unit="s")
    counts = rng.poisson(rng.choice([0.5, 4, 30], len(codes)), (len(dates), len(codes)))
    counts[[0, -1]] += 1
    counts[:, 0] += 1
    return pd.DataFrame(counts, dates, codes), complete_areas(pd.DataFrame(index=codes[:-1]))


def convert_to_layout(counts, layout, rng):
    """Return `counts` as a table in `layout`, and its section of the dataset file."""
    is_cumulative = layout != "line list" and bool(rng.integers(2))
    table = counts.cumsum() if is_cumulative else counts
    table = table.set_axis(table.index.strftime(str(rng.choice(DATE_FORMATS))))
    table = table.rename(columns=rng.choice(CODE_FORMATTERS))
    source = {"layout": layout.replace("line list", "rows"), "cumulative": is_cumulative}
    if layout == "dates-across":
        return table.T.reset_index(names="area"), source | {"area": "area"}
    if layout == "areas-across":
        return table.reset_index(names="date"), source | {"date": "date"}
    rows = table.stack().rename_axis(["date", "area"]).reset_index(name="n")
    if layout == "line list":
        return rows.loc[rows.index.repeat(rows.pop("n"))], source | {"date": "date", "area": "area"}
    return rows[is_cumulative | (rows["n"] > 0)], source | {"date": "date", "area": "area", "count": "n"}


def write_in_random_format(table, directory, rng):
    """Write `table` to `directory`, and return the file name."""
    path = directory / f"cases.{rng.choice(['csv', 'csv', 'csv.gz', 'xlsx', 'parquet'])}"
    if path.suffix == ".xlsx":
        table.to_excel(path, index=False, startrow=rng.integers(3), startcol=rng.integers(2))
    elif path.suffix == ".parquet":
        table.to_parquet(path, index=False)
    else:
        table.to_csv(
            path,
            index=False,
            sep=str(rng.choice(list(",;\t|"))),
            encoding=rng.choice(["utf-8", "utf-8-sig", "utf-16"]),
            lineterminator=str(rng.choice(["\n", "\r\n"])),
        )
    return path.name


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(12))
def test_layouts_round_trip_counts_and_account_for_every_row(tmp_path, seed, layout):
    counts, areas = simulate_counts(seed)
    rng = np.random.default_rng([seed, LAYOUTS.index(layout)])
    valid_rows, source = convert_to_layout(counts, layout, rng)
    invalid_row_count = rng.integers(3) if "date" in valid_rows else 0
    invalid_rows = valid_rows.head(invalid_row_count).assign(**{valid_rows.columns[0]: INVALID_DATE})
    table = pd.concat([valid_rows, invalid_rows]).sample(frac=1, random_state=rng)
    spec = Spec(cases=source | {"file": write_in_random_format(table, tmp_path, rng)})
    area_data = AreaData(areas, pd.DataFrame(), [], pd.DataFrame())
    cases, report = read_events(tmp_path, spec.cases, FileRole.CASES, spec, lambda: area_data)

    expected = counts[areas.index].astype(float)
    pd.testing.assert_frame_equal(cases.counts(), expected, check_names=False, check_freq=False)
    unmatched_code = counts.columns[-1]
    assert (report.total, report.unlocated_total) == (counts.sum().sum(), counts[unmatched_code].sum())
    unlocated_row_count = (valid_rows["area"].astype(float) == float(unmatched_code)).sum() if "area" in table else 0
    assert (report.row_count, report.rejected_row_count) == (len(table), invalid_row_count)
    assert report.unlocated_row_count == unlocated_row_count
    assert report.used_row_count == len(valid_rows) - unlocated_row_count
