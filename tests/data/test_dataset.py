"""`Dataset.select` against plain pandas, and the digests on which results are cached."""

import pickle
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
import shapely

from epicarta.data import dataset as dataset_module
from epicarta.data.dataset import Level
from epicarta.data.errors import InputError
from epicarta.data.load import clear_memory_cache, load_dataset
from epicarta.data.parsing import periods
from epicarta.models import runner
from epicarta.models.common.settings import FitSettings
from tests.support.factories import BOUNDARIES, COUNTS, MONDAY, build_square_boundaries, create_dataset, write_dataset

AS_OF = date(2021, 3, 6)
AREAS = pd.DataFrame(
    {
        "group": ["West", "West", "East", "East", "South", "South", None],
        "population": [1000, 3000, 500, 1500, 800, np.nan, 100],
        "age": [30, 50, 40, np.nan, 20, 60, 35],
    },
    pd.Index(list("ABCDEFG"), name="code"),
)
AREA_SOURCE = {"file": "areas.csv", "key": "code", "group": "group", "population": "population"}
FLOWS = "date,from,to\n2021-03-01,A,B\n2021-03-02,A,C\n2021-03-03,Port,A\n2021-03-09,B,A"
FLOW_SOURCE = {"file": "flows.csv", "date": "date", "source": "from", "target": "to"}


@pytest.fixture(scope="module")
def counts():
    """Daily counts by area code. C has one missing count, and Z is not an area."""
    values = np.random.default_rng(0).poisson(6, (10, 8)).astype(float)
    table = pd.DataFrame(values, pd.date_range(MONDAY, periods=10, unit="s", name="date"), list("ABCDEFGZ"))
    table.loc["2021-03-04", "C"] = np.nan
    return table


@pytest.fixture(scope="module")
def dataset(tmp_path_factory, counts):
    rows = counts.melt(var_name="area", value_name="n", ignore_index=False).reset_index()
    files = {
        "cases.csv": rows,
        "deaths.csv": rows.assign(n=rows["n"] // 3),
        "flows.csv": FLOWS,
        "areas.csv": AREAS.reset_index(),
        "areas.geojson": build_square_boundaries(AREAS.index),
    }
    return create_dataset(
        tmp_path_factory.mktemp("selection"),
        files,
        cases=COUNTS,
        deaths=COUNTS | {"file": "deaths.csv"},
        flows=FLOW_SOURCE,
        boundaries=BOUNDARIES,
        areas=[AREA_SOURCE],
    )


def assert_counts_equal(actual, expected):
    pd.testing.assert_frame_equal(actual, expected, check_names=False, check_freq=False)


def sum_by_group(counts):
    return counts.T.groupby(AREAS["group"]).sum(skipna=False).T


def sum_cases(dataset, _settings, _progress):
    return dataset.cases.curve().sum()


@pytest.mark.parametrize(
    ("filters", "expected_areas"),
    [
        ({"area": ["C", "A"]}, ["A", "C"]),
        ({"group": ["East"]}, ["C", "D"]),
        ({"group": "East"}, ["C", "D"]),
        ({"group": ["East", "West"], "area": ["B", "C", "E"]}, ["B", "C"]),
    ],
)
def test_filters_match_pandas_selection(dataset, counts, filters, expected_areas):
    selected = dataset.select(AS_OF, filters)
    expected = counts.loc[: str(AS_OF), expected_areas]
    assert_counts_equal(selected.cases.counts(), expected)
    assert_counts_equal(selected.deaths.counts(), expected // 3)
    assert selected.cases.curve().tolist() == expected.sum(axis="columns").tolist()
    assert list(selected.areas.index) == list(selected.covariates.index) == expected_areas


def test_filter_drops_flows_of_excluded_areas(dataset):
    flows = dataset.select(AS_OF, {"group": ["West"]}).flows
    assert flows[["source", "target"]].to_numpy().tolist() == [["A", "B"], ["Port", "A"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"filters": {"age": ["5"]}}, "Unknown filter 'age'"),
        ({"filters": {"area": ["A", "Z"]}}, "Unknown area 'Z'"),
        ({"filters": {"group": ["Wets"]}}, "Unknown group 'Wets'.*Did you mean 'West'"),
        ({"filters": {"group": [""]}}, "Unknown group ''"),
        ({"filters": {"area": []}}, "'area' has no values"),
        ({"filters": {"area": ["A"], "group": ["East"]}}, "No area matches"),
        ({"level": "state"}, "Unknown level 'state'"),
        ({"as_of": date(2021, 2, 28)}, "2021-02-28 is out of range"),
    ],
)
def test_select_rejects_invalid_arguments(dataset, arguments, message):
    with pytest.raises(InputError, match=message):
        dataset.select(**arguments)


def test_group_counts_match_pandas_and_propagate_missing_counts(dataset, counts):
    grouped = dataset.select(level=Level.GROUP)
    expected = sum_by_group(counts)
    assert expected.isna().sum().to_dict() == {"East": 1, "South": 0, "West": 0}
    assert_counts_equal(grouped.cases.counts(), expected)
    assert_counts_equal(grouped.deaths.counts(), sum_by_group(counts // 3))
    np.testing.assert_array_equal(grouped.cases.get_counts_as_reported(2, 5), expected.iloc[2:5])
    assert grouped.cases.curve().tolist() == counts.sum(axis="columns").tolist()


def test_group_attributes_match_pandas_aggregation(dataset):
    grouped = dataset.select(level=Level.GROUP)
    assert list(grouped.areas) == list(dataset.areas)
    assert grouped.area_names.to_dict() == {"East": "East", "South": "South", "West": "West"}
    np.testing.assert_array_equal(grouped.areas["population"], AREAS.groupby("group")["population"].sum(skipna=False))
    west_age = np.average(AREAS["age"][:2], weights=AREAS["population"][:2])
    np.testing.assert_array_equal(grouped.covariates["age"], [40, np.nan, west_age])  # D has no age, F no population
    expected = dataset.areas.dissolve("group", aggfunc={"area_km2": "sum"}).drop("")
    assert grouped.areas.geom_equals(expected).all()
    np.testing.assert_allclose(grouped.areas["area_km2"], expected["area_km2"])
    assert shapely.contains_xy(grouped.areas.geometry, grouped.areas["lon"], grouped.areas["lat"]).all()
    assert grouped.flows["source"].tolist() == ["West", "West", "Port", "West"]


def test_grouped_dataset_supports_further_selection(dataset, counts):
    expected = sum_by_group(counts).loc[: str(AS_OF), ["East"]]
    assert_counts_equal(dataset.select(AS_OF, {"group": ["East"]}, Level.GROUP).cases.counts(), expected)
    assert_counts_equal(dataset.select(level=Level.GROUP).select(AS_OF, {"area": ["East"]}).cases.counts(), expected)


def test_group_counts_resolve_corrections_and_unknown_counts_per_area(tmp_path):
    files = {
        "cases.csv": "area,2021-03-01,2021-03-02,2021-03-03\nA,5,4,-3\nB,<5,1,9\nC,1,1,1",
        "areas.csv": "code,group,age,y,x\nA,West,30,50,10\nB,West,50,52,12\nC,East,20,50,14\nD,East,,,",
    }
    cases = {"file": "cases.csv", "layout": "dates-across", "area": "area"}
    areas = [{"file": "areas.csv", "key": "code", "group": "group", "lat": "y", "lon": "x"}]
    grouped = create_dataset(tmp_path, files, cases=cases, areas=areas).select(level=Level.GROUP)
    np.testing.assert_array_equal(grouped.cases.counts().T, [[np.nan] * 3, [np.nan, 2, 9]])  # D has no row
    np.testing.assert_array_equal(grouped.select(date(2021, 3, 2)).cases.counts()["West"], [np.nan, 5])
    assert not grouped.cases.get_suppressed_mask().any(axis=None)
    assert grouped.covariates["age"].tolist() == [20, 40]  # unweighted, since no area has a population
    assert grouped.areas.loc["West", ["lat", "lon", "geometry"]].tolist() == [51, 11, None]


def test_grouped_line_list_maps_area_locations_to_groups(tmp_path):
    files = {
        "cases.csv": "date,area,home,work\n2021-03-01,A,A,Mill\n2021-03-01,B,C,A\n2021-03-02,C,C,",
        "areas.csv": AREAS.reset_index(),
    }
    cases = {"file": "cases.csv", "date": "date", "area": "area", "home": "home", "visit": "work"}
    grouped = create_dataset(tmp_path, files, cases=cases, areas=[AREA_SOURCE]).select(level=Level.GROUP)
    assert grouped.cases.counts().to_dict("list") == {"East": [0, 1], "South": [0, 0], "West": [2, 0]}
    assert grouped.cases.entries["home"].tolist() == ["West", "East", "East"]
    assert grouped.cases.entries["visit"].dropna().tolist() == ["Mill", "A"]


def test_group_level_requires_groups(dataset):
    with pytest.raises(InputError, match="needs areas that have a group"):
        replace(dataset, areas=dataset.areas.assign(group="")).select(level=Level.GROUP)


def test_runner_caches_filtered_datasets_separately(dataset, counts):
    entries = dataset.cases.entries
    replaced = replace(dataset, cases=replace(dataset.cases, entries=entries[entries["area"] == "B"]))
    selected = dataset.select(filters={"area": ["A"]})
    totals = [runner.run(sum_cases, variant, FitSettings()) for variant in (dataset, selected, replaced)]
    assert totals == [counts.sum().sum(), counts["A"].sum(), counts["B"].sum()]


def test_digest_differs_for_every_selection_and_replaced_field(dataset):
    entries = dataset.cases.entries
    variants = [
        dataset,
        dataset.select(AS_OF),
        dataset.select(date(2021, 3, 9)),
        dataset.select(filters={"area": ["A"]}),
        dataset.select(filters={"area": ["B"]}),
        dataset.select(filters={"area": list(AREAS.index)}),  # drops the unlocated entries
        dataset.select(level=Level.GROUP),
        replace(dataset),
        replace(dataset, cases=replace(dataset.cases, entries=entries.assign(count=entries["count"] + 1))),
        replace(dataset, cases=dataset.cases.reindex_areas(dataset.areas.index[::-1])),
        replace(dataset, deaths=None),
        replace(dataset, flows=dataset.flows.head(1)),
        replace(dataset, areas=dataset.areas.assign(population=1.0)),
        replace(dataset, areas=dataset.areas.set_geometry(dataset.areas.translate(1e-9))),
        replace(dataset, covariates=dataset.covariates.rename(columns=str.upper)),
        replace(dataset, spec=dataset.spec.model_copy(update={"incomplete_days": 2})),
        replace(dataset, deaths=None).select(AS_OF),
    ]
    assert len({variant.digest for variant in variants}) == len(variants)
    assert {variant.source_digest for variant in variants} == {dataset.source_digest}


def test_digest_is_equal_for_equivalent_datasets(dataset):
    selected = dataset.select(AS_OF, {"area": ["A", "C"]})
    assert selected.digest == dataset.select(AS_OF, {"area": ("C", "A", "C")}).digest
    assert selected.digest == selected.until(AS_OF).digest == pickle.loads(pickle.dumps(selected)).digest
    assert dataset.digest == dataset.select().digest
    assert replace(dataset).digest == replace(pickle.loads(pickle.dumps(dataset))).digest


def test_load_and_select_do_not_hash_tables(tmp_path, monkeypatch):
    monkeypatch.delattr(dataset_module, "compute_content_digest")
    path = write_dataset(tmp_path, {"cases.csv": "date,area,n\n2021-03-01,A,71\n2021-03-09,B,2"}, cases=COUNTS)
    digest = load_dataset(path).select(AS_OF).digest
    clear_memory_cache()
    assert load_dataset(path).select(AS_OF).digest == digest


def test_loaded_digest_changes_when_future_date_becomes_valid(tmp_path, monkeypatch):
    class EarlierDate(date):
        @classmethod
        def today(cls):
            return date(2021, 3, 1)

    path = write_dataset(tmp_path, {"cases.csv": "date,area,n\n2021-03-01,A,72\n2021-03-20,A,2"}, cases=COUNTS)
    with monkeypatch.context() as patch:
        patch.setenv("EPICARTA_HOME", str(tmp_path / "home"))
        patch.setattr(periods, "date", EarlierDate)
        earlier = load_dataset(path)
    clear_memory_cache()
    later = load_dataset(path)
    assert earlier.source_digest == later.source_digest
    assert earlier.digest != later.digest


@pytest.mark.parametrize(("incomplete_days", "period_days", "expected"), [(0, 7, 0), (3, 1, 3), (7, 7, 1), (8, 7, 2)])
def test_count_incomplete_periods_uses_period_of_given_events(dataset, incomplete_days, period_days, expected):
    dataset = replace(dataset, spec=dataset.spec.model_copy(update={"incomplete_days": incomplete_days}))
    assert dataset.count_incomplete_periods(replace(dataset.deaths, period_days=period_days)) == expected
    assert dataset.incomplete_period_count == incomplete_days
