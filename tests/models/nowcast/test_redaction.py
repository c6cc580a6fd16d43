"""The shared view of the nowcast."""

from dataclasses import replace

from epicarta.models import nowcast
from epicarta.models.disclosure import SUPPRESSED
from tests.support.redaction import assert_new_fields_are_withheld


def test_new_fields_are_withheld(result, dataset):
    assert_new_fields_are_withheld(nowcast, result, dataset)
    planted_result = replace(result, weeks=result.weeks.assign(planted=3.0))
    assert "planted" not in nowcast.redact_result(planted_result, dataset, nowcast.Thresholds()).weeks


def test_shared_weeks_are_rounded_calendar_weeks(result, dataset):
    weeks = nowcast.redact_result(result, dataset, nowcast.Thresholds()).weeks
    assert set(weeks.index.get_level_values("date").day_name()) == {"Sunday"}
    weeks = weeks[weeks["reported"] > 0]
    assert (weeks % 5 == 0).all(axis=None)
    exact_weeks = result.weeks.loc[weeks.index]
    assert (weeks["reported"] - exact_weeks["reported"]).abs().max() <= 4
    assert ((weeks["expected"] / exact_weeks["expected"] - 1).abs()[weeks["expected"] > 100] <= 0.05).all()


def test_estimate_and_trend_are_withheld_below_limit(result, dataset):
    dataset = replace(dataset, spec=dataset.spec.model_copy(update={"min_count": 100_000}))
    shared = nowcast.redact_result(result, dataset, nowcast.Thresholds())
    assert (shared.weeks["reported"] == SUPPRESSED).all()
    assert shared.weeks.drop(columns="reported").isna().all(axis=None)
    assert shared.trend is nowcast.Trend.UNCERTAIN
    assert nowcast.outputs(shared, nowcast.Thresholds()).headline.startswith("Too few cases")


def test_shared_outputs_have_the_analysts_trend_and_no_record(result, dataset):
    outputs = nowcast.outputs(nowcast.redact_result(result, dataset, nowcast.Thresholds()), nowcast.Thresholds())
    assert outputs.diagnostics["trend"] == result.trend
    assert list(outputs.tables) == ["nowcast"]
    assert set(outputs.tables["nowcast"]["quantile"]) == {0.025, 0.5, 0.975}
