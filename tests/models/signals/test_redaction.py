from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from epicarta.models import signals
from epicarta.models.disclosure import Disclosure
from tests.support.factories import POINTS, create_dataset, simulate_town
from tests.support.redaction import assert_new_fields_are_withheld
from tests.support.strips import create_strip_dataset, simulate_poisson_counts


@pytest.fixture(scope="module")
def dataset_without_areas(tmp_path_factory):
    return create_dataset(tmp_path_factory.mktemp("town"), {"cases.csv": simulate_town()}, cases=POINTS)


@pytest.fixture(scope="module")
def result(dataset_without_areas):
    return signals.fit(dataset_without_areas, signals.Settings(as_of="2021-05-05", study_days=21))


def test_shared_fit_has_no_count_date_or_case_coordinate(dataset_without_areas, result):
    shared = signals.redact_result(result, dataset_without_areas, signals.Thresholds())
    (signal,) = shared.signals.itertuples(index=False)
    assert set(signal._fields) == {"place", "signal", "members", "lat", "lon", "radius_km", "ratio"}
    assert signal.members == ()
    assert signal.lat not in set(dataset_without_areas.cases.entries["lat"])
    assert signal.ratio in signals.SHARED_RATIO_BREAKS
    assert signal.radius_km in (0, 0.25, 0.5, 1, 2, 4, 8)
    assert list(shared.areas) == ["trend"]
    assert vars(shared).keys().isdisjoint({"clusters", "notes", "diagnostics", "max_radius_km"})


def test_new_fields_are_withheld(dataset_without_areas, result):
    assert_new_fields_are_withheld(signals, result, dataset_without_areas)


def test_signal_below_min_count_is_withheld_from_analysts_and_viewers(dataset_without_areas, result):
    small = replace(result, clusters=result.clusters.assign(observed=4))
    assert signals.classify(small)["signal"].any()
    assert signals.select_signals(small, Disclosure.from_dataset(dataset_without_areas)).empty
    assert signals.redact_result(small, dataset_without_areas, signals.Thresholds()).signals.empty


def test_shared_signal_has_member_areas_and_lower_bound_of_ratio_class(tmp_path):
    counts = simulate_poisson_counts(21, 20)
    counts[-2:, 7] += 30
    dataset = create_strip_dataset(tmp_path, counts)
    result = signals.fit(dataset)
    disclosure = Disclosure.from_dataset(dataset)
    (exact,) = signals.select_signals(result, disclosure).itertuples()
    shared_result = signals.redact_result(result, dataset, signals.Thresholds())
    (shared,) = signals.select_signals(shared_result, disclosure).itertuples()
    assert shared.members == exact.members == ("A07",)
    assert 3 < exact.ratio < 5
    assert shared.ratio == 2


def test_shared_outputs_ignore_suppressed_count_and_withhold_its_trend(tmp_path):
    counts = np.full((6, 20), 40)
    counts[-1, 7] = 75
    tables = []
    recurrence_intervals = []
    for hidden_count in (1, 4):
        counts[:, 15] = [3, 3, 3, 3, 3, hidden_count]
        dataset = create_strip_dataset(tmp_path / str(hidden_count), counts, period_days=7)
        result = signals.fit(dataset)
        recurrence_intervals.append(result.clusters.at[1, "gumbel_p_value"])
        shared = signals.redact_result(result, dataset, signals.Thresholds())
        tables.append(signals.outputs(shared, signals.Thresholds()).tables)
    assert recurrence_intervals[0] != recurrence_intervals[1]
    assert tables[0]["clusters"]["members"].tolist() == ["A07"]
    for name in ("clusters", "areas"):
        pd.testing.assert_frame_equal(tables[0][name], tables[1][name])
    assert pd.notna(result.areas.at["A15", "trend"])
    assert tables[1]["areas"]["trend"].dropna().equals(result.areas["trend"].drop("A15"))
