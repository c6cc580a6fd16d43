from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from epicarta.data.errors import ShareableError
from epicarta.models import hotspots
from epicarta.models.disclosure import SUPPRESSED, get_shared_counts
from epicarta.models.hotspots import CLASS_BREAKS, Settings, Status, Thresholds
from epicarta.models.hotspots.growth import evaluate_logistic, fit_logistic_curves
from epicarta.models.hotspots.redaction import SHARED_CLUSTER_COLUMNS
from epicarta.models.hotspots.risk import compute_risk_index
from tests.support.factories import MONDAY
from tests.support.hotspot_data import build_outbreak_counts
from tests.support.redaction import assert_new_fields_are_withheld
from tests.support.strips import create_strip_dataset

CANDIDATE_COUNT = 5  # a hidden count is one of 0 to 4, and a rounded one is within 2 of the truth
MAX_HYPOTHESIS_COUNT = 3125


@pytest.fixture(scope="module")
def exact_fit(town_dataset):
    return hotspots.fit(town_dataset, Settings(as_of="2021-04-21"))


@pytest.fixture(scope="module")
def shared_fit(exact_fit, town_dataset):
    return hotspots.redact_result(exact_fit, town_dataset, Thresholds())


def test_shared_counts_are_true_calendar_weeks_rounded_or_suppressed(exact_fit, shared_fit):
    exact_counts = exact_fit.counts.resample("W-SUN").sum().iloc[:-1]
    assert shared_fit.recent_end == pd.Timestamp("2021-04-18").date()
    assert ((shared_fit.counts == SUPPRESSED) == (exact_counts < 5)).all(axis=None)
    assert (shared_fit.counts - exact_counts).abs()[exact_counts >= 5].max(axis=None) <= 4
    assert (shared_fit.counts[exact_counts >= 5].fillna(0) % 5 == 0).all(axis=None)
    np.testing.assert_allclose(shared_fit.epidemic_curve.clip(lower=0), exact_counts.sum(axis="columns"), atol=4)
    assert "2021-04-18" in hotspots.format_caveats(shared_fit)[0]


def test_area_counts_are_shared_counts_of_dataset(outbreak_fit, outbreak_dataset):
    table = hotspots.classify(hotspots.redact_result(outbreak_fit, outbreak_dataset, Thresholds()))
    assert table["recent_cases"].tolist() == get_shared_counts(outbreak_dataset).cases.periods.areas.iloc[-1].tolist()


def test_new_fields_and_columns_are_withheld(exact_fit, town_dataset):
    assert_new_fields_are_withheld(hotspots, exact_fit, town_dataset)


def test_shared_fit_has_one_date_and_model_figures_only_as_classes(shared_fit):
    table = hotspots.classify(shared_fit)
    finding_columns = ["is_shown", "recent_cases", "estimated_recent_cases", "status", "trend", "act_rank"]
    assert list(table) == [*SHARED_CLUSTER_COLUMNS, *finding_columns, *CLASS_BREAKS, "is_drawable"]
    assert len(shared_fit.weeks) == 1
    for name, breaks in CLASS_BREAKS.items():
        assert table[name].notna().any()
        assert table[name].dropna().isin(breaks).all()
    assert {field.name for field in fields(shared_fit)}.isdisjoint(
        {"calibration", "deaths", "ward_rates", "diagnostics", "nowcast"}
    )


@pytest.mark.parametrize("thresholds", [Thresholds(), Thresholds(ratio=2.7, growth=10), Thresholds(density=30)])
def test_findings_equal_those_of_analyst_where_count_reaches_limit(exact_fit, town_dataset, thresholds):
    shared_fit = hotspots.redact_result(exact_fit, town_dataset, thresholds)
    table = hotspots.classify(shared_fit)
    is_shown = table["recent_cases"] > 0
    columns = ["status", "trend", "act_rank"]
    assert table["act_rank"].notna().any()
    assert table.loc[is_shown, columns].equals(hotspots.classify(exact_fit, thresholds).loc[is_shown, columns])
    assert hotspots.format_verdict(shared_fit) == hotspots.format_verdict(exact_fit, thresholds)
    assert set(table["status"][~is_shown]) == {Status.NORMAL}
    assert table.loc[~is_shown, ["act_rank", *CLASS_BREAKS]].isna().all(axis=None)


def test_ellipses_are_snapped_and_small_ones_have_no_location(exact_fit, shared_fit):
    table = hotspots.classify(shared_fit)
    drawable = table[table["is_drawable"]]
    assert 0 < len(drawable) < len(table)
    assert table.loc[~table["is_drawable"], ["lat", "lon", "var_east_km2", "area"]].isna().all(axis=None)
    assert not drawable["lat"].isin(exact_fit.clusters["lat"]).any()
    assert (np.sqrt(drawable["var_east_km2"]) % 0.125 == 0).all()


def test_shared_outputs_have_classes_as_text_and_no_withheld_status(shared_fit):
    tables = hotspots.outputs(shared_fit, Thresholds()).tables
    clusters = tables["clusters"]
    assert clusters["status"].isna().equals(clusters["recent_cases"] == SUPPRESSED)
    assert tables["priorities"]["expected_cases"].str.fullmatch(r"under 10|\d+ to \d+").all()


def test_wave_without_complete_week_is_rejected(town_dataset):
    result = hotspots.fit(town_dataset, Settings(start="2021-04-06", as_of="2021-04-10"))
    with pytest.raises(ShareableError, match="whole weeks"):
        hotspots.redact_result(result, town_dataset, Thresholds())


@pytest.mark.parametrize("rule", ["recent", "paper"])
def test_hidden_count_moves_no_shared_figure_but_rarely_a_class(tmp_path, rule):
    tables = []
    for hidden_count in (1, 4):
        counts = build_outbreak_counts()
        counts[:, 22:] += 2 * np.arange(8)  # no ties in the list, which any change of a count would break
        counts[-2, 4] = hidden_count
        dataset = create_strip_dataset(tmp_path / str(hidden_count), counts, 7)
        shared_fit = hotspots.redact_result(hotspots.fit(dataset, Settings(rule=rule)), dataset, Thresholds())
        tables.append(hotspots.classify(shared_fit))
    pd.testing.assert_frame_equal(*(table.drop(columns=list(CLASS_BREAKS)) for table in tables))
    first_classes, second_classes = (table[list(CLASS_BREAKS)].stack().dropna() for table in tables)
    assert (first_classes != second_classes).mean() <= 0.05


def invert_risk_indices(shared_counts, lower_bounds, upper_bounds):
    """Return the most probable weekly counts of one area, given its `shared_counts` and bounds of its risk indices.

    Each hypothesis is extended by every candidate for the next week, and kept if its index lies within the bounds. A
    bound is NaN in a week whose index is not disclosed.
    """
    rng = np.random.default_rng(0)
    hypotheses = np.zeros((0, 1))  # (weeks, hypotheses)
    for week_count, (count, lower, upper) in enumerate(zip(shared_counts, lower_bounds, upper_bounds, strict=True), 1):
        candidates = np.arange(CANDIDATE_COUNT) + (0 if count == SUPPRESSED else count - 2)
        hypotheses = np.vstack([hypotheses.repeat(CANDIDATE_COUNT, axis=1), np.tile(candidates, hypotheses.shape[1])])
        if not np.isnan(lower):
            cumulative = hypotheses.cumsum(axis=0)
            curves = fit_logistic_curves(cumulative, np.full((1, hypotheses.shape[1]), week_count))
            fitted = evaluate_logistic(week_count - 1.0, curves.plateau, curves.rate, curves.midpoint)[0]
            indices = compute_risk_index(cumulative[-1], fitted)
            is_consistent = (indices >= lower) & (indices <= upper)
            hypotheses = hypotheses[:, is_consistent] if is_consistent.any() else hypotheses
        hypotheses = rng.permutation(hypotheses, axis=1)[:, :MAX_HYPOTHESIS_COUNT]
    return [np.bincount(week.astype(int)).argmax() for week in hypotheses]


@pytest.mark.slow
def test_risk_index_attack_succeeds_on_weekly_indices_and_fails_on_shared_view(tmp_path):
    rng = np.random.default_rng(0)
    counts = rng.integers(CANDIDATE_COUNT, size=(8, 12)).astype(float)
    counts[[0, -1]] += 8
    dataset = create_strip_dataset(tmp_path, counts, 7)
    result = hotspots.fit(dataset, Settings(start=MONDAY.date()))
    shared_fit = hotspots.redact_result(result, dataset, Thresholds())
    is_hidden = counts < 5

    def count_recovered(lower_bounds, upper_bounds):
        areas = shared_fit.counts
        guesses = [invert_risk_indices(areas[area], lower_bounds[area], upper_bounds[area]) for area in areas]
        return (np.transpose(guesses) == counts)[is_hidden].sum()

    indices = result.history["risk_index"].unstack()
    class_bounds = shared_fit.history["risk_index"].unstack().reindex(indices.index)
    breaks = CLASS_BREAKS["risk_index"]
    next_breaks = dict(zip(breaks, [*breaks[1:], np.inf], strict=True))
    max_chance_count = binom.ppf(0.95, is_hidden.sum(), 1 / CANDIDATE_COUNT)
    assert class_bounds.iloc[-1].notna().all()
    assert count_recovered(indices - 1e-6, indices + 1e-6) >= 0.9 * is_hidden.sum()
    assert count_recovered(indices.round() - 0.5, indices.round() + 0.5) >= 2 * max_chance_count
    assert count_recovered(class_bounds, class_bounds.replace(next_breaks)) <= max_chance_count
