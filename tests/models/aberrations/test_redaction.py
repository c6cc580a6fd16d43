"""What the shared view gets of `aberrations.Fit`."""

import numpy as np
import pytest

from epicarta.data.period import Period
from epicarta.models import aberrations
from epicarta.models.aberrations import Status, Thresholds
from epicarta.models.disclosure import get_shared_counts
from tests.support.late_counts import create_late_dataset, simulate_late_reports
from tests.support.periods import create_period_dataset, simulate_seasonal_counts
from tests.support.redaction import assert_new_fields_are_withheld


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    counts = simulate_seasonal_counts(Period.WEEK, year_count=4)
    counts.iloc[-1, -1] = 43
    return create_period_dataset(tmp_path_factory.mktemp("private"), Period.WEEK, counts)


@pytest.fixture(scope="module")
def result(dataset):
    return aberrations.fit(dataset, aberrations.Settings(periods=8))


def test_verdict_is_analysts_where_count_reaches_limit(result, dataset):
    verdicts = aberrations.get_verdicts(result)
    shared_verdicts = aberrations.redact_result(result, dataset, Thresholds()).verdicts
    is_shown = verdicts["cases"] >= 5
    assert verdicts["alarm"].any()
    assert not is_shown.all()
    assert shared_verdicts["status"].tolist() == verdicts["status"].where(is_shown, Status.UNKNOWN).tolist()
    assert shared_verdicts["upper"].dropna().tolist() == [5 * round(verdicts["upper"].iloc[0] / 5)]


def test_shared_file_has_shared_counts_and_only_latest_verdict(result, dataset):
    weeks = aberrations.outputs(aberrations.redact_result(result, dataset, Thresholds()), Thresholds()).tables["weeks"]
    expected_counts = get_shared_counts(dataset).cases.periods.areas["A05"].tail(8)
    np.testing.assert_array_equal(weeks.loc["A05", "cases"], expected_counts)
    assert weeks.loc["A05", "status"].notna().tolist() == [False] * 7 + [True]
    assert "p_value" not in weeks


def test_shared_season_ends_with_rounded_nowcast(tmp_path):
    dataset = create_late_dataset(tmp_path, simulate_late_reports())
    result = aberrations.fit_latest(dataset)
    shared_counts = aberrations.redact_result(result, dataset, Thresholds()).seasons.unstack().dropna()
    assert shared_counts.iloc[-1] == round(result.seasons.unstack().dropna().iloc[-1], -2)


def test_redact_result_withholds_new_fields_and_columns(result, dataset):
    assert_new_fields_are_withheld(aberrations, result, dataset)
