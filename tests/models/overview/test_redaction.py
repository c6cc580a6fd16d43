import numpy as np
import pandas as pd
import pytest

from epicarta.models import overview
from epicarta.models.disclosure import SUPPRESSED
from epicarta.models.overview import MapDetail
from epicarta.models.overview.map_details import select_default_detail
from epicarta.models.overview.weeks import GROWTH_CLASSES, GROWTH_FIGURES
from tests.support.factories import POINTS, create_dataset, simulate_town
from tests.support.landscapes import create_landscape_dataset, simulate_landscape
from tests.support.overviews import fit_overview
from tests.support.redaction import assert_new_fields_are_withheld

AREAS, DENSE_COUNTS = simulate_landscape(area_count=12, day_count=42)
COUNTS = DENSE_COUNTS // 20


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return create_landscape_dataset(tmp_path_factory.mktemp("landscape"), AREAS, COUNTS, serial_mean=4, serial_sd=2)


@pytest.fixture(scope="module")
def result(dataset):
    return overview.fit(dataset)


@pytest.fixture(scope="module")
def shared(dataset, result):
    return overview.redact_result(result, dataset, overview.Thresholds())


def test_every_count_is_its_own_true_value_rounded(shared):
    weekly_counts = COUNTS.resample("W").sum()
    assert (weekly_counts < 5).any(axis=None)
    np.testing.assert_array_equal(shared.weekly_counts.isna(), weekly_counts < 5)
    assert (shared.weekly_counts.fillna(0) % 5 == 0).all(axis=None)
    assert (shared.weekly_counts - weekly_counts).abs().max(axis=None) <= 4
    assert (shared.curve % 5 == 0).all()
    assert (shared.curve - weekly_counts.sum(axis="columns")).abs().max() <= 4


def test_growth_and_rt_are_the_analysts_classes_for_the_last_week_alone(result, shared):
    growth = overview.estimate_area_growth(shared)
    assert growth[GROWTH_FIGURES].isna().all(axis=None)
    for name in GROWTH_CLASSES:
        classes = growth[name].dropna()
        assert len(classes)
        assert classes.tolist() == overview.estimate_area_growth(result).loc[classes.index, name].tolist()
    assert overview.estimate_area_growth(shared, -2).isna().all(axis=None)


def test_mid_week_has_calendar_counts_and_the_analysts_trend_with_both_dates(tmp_path):
    counts = DENSE_COUNTS * 0 + 2
    counts["2021-04-05":] = 10
    dataset = create_landscape_dataset(tmp_path, AREAS, counts)
    shared = fit_overview(dataset, is_shared=True, as_of="2021-04-07")
    table = overview.classify(shared)
    assert overview.format_headline(shared, table) == "170 cases in the week to 4 Apr, rising in the 7 days to 7 Apr."
    assert table["trend"].equals(overview.classify(fit_overview(dataset, as_of="2021-04-07"))["trend"])


def test_earlier_trend_does_not_depend_on_a_suppressed_count(tmp_path):
    counts = COUNTS * 0
    counts.loc["2021-03-14", ["A000", "A001", "A002"]] = [1, 4, 4]
    counts.loc["2021-03-21", ["A000", "A001", "A002"]] = [10, 10, 30]
    shared = fit_overview(create_landscape_dataset(tmp_path, AREAS, counts), is_shared=True)
    np.testing.assert_array_equal(overview.classify(shared, 2)["trend"][:3], [np.nan, np.nan, 1])


def test_grid_has_only_cells_with_a_shown_count(tmp_path):
    cases = simulate_town()
    dataset = create_dataset(tmp_path, {"cases.csv": cases}, cases=POINTS)
    shared = fit_overview(dataset, is_shared=True, as_of="2021-04-11")
    assert 0 < len(shared.areas) < len(fit_overview(dataset, as_of="2021-04-11").areas)
    assert abs(shared.curve.iloc[-1] - cases["date"].between("2021-04-05", "2021-04-11").sum()) <= 4


@pytest.mark.parametrize(
    ("suppressed_counts", "expected"),
    [
        ([2, 0, 0], MapDetail.AREAS),
        ([3, 2, 0], MapDetail.GROUPS),
        ([4, 4, 3], MapDetail.AREA_BLOCKS),
        ([3, 4, 4], MapDetail.AREAS),
    ],
)
def test_map_opens_at_first_detail_that_shows_half_or_else_at_the_fullest(suppressed_counts, expected):
    tables = [pd.DataFrame([[SUPPRESSED] * count + [5] * (4 - count)]) for count in suppressed_counts]
    assert select_default_detail(dict(zip(MapDetail, tables, strict=False)), 5) is expected


@pytest.mark.parametrize(("shown_cases", "expected"), [(45, MapDetail.GROUPS), (50, MapDetail.AREAS)])
def test_map_opens_on_areas_if_shown_counts_cover_most_cases(shown_cases, expected):
    tables = [pd.DataFrame([[SUPPRESSED] * 3 + [shown_cases]]), pd.DataFrame([[shown_cases]])]
    assert select_default_detail(dict(zip(MapDetail, tables, strict=False)), 5) is expected


def test_new_fields_are_withheld(dataset, result):
    assert_new_fields_are_withheld(overview, result, dataset, matrix_fields=["seasons"])
