from dataclasses import replace

import pandas as pd
import pytest

from epicarta.data.demo.simulate import simulate_demo
from epicarta.data.errors import InputError
from epicarta.models import deviants
from epicarta.models.deviants import Settings, Study, Thresholds
from tests.support.deviant_panels import list_areas_with_status
from tests.support.dominance_panels import create_panel_dataset


@pytest.mark.slow
def test_fit_finds_all_demo_deviants_in_one_peer_group(demo, fit_without_forests):
    result = fit_without_forests(demo)
    table = deviants.classify(result)
    assert list_areas_with_status(table, "deviant") == sorted(simulate_demo().deviants)
    assert deviants.headline(result, table).endswith("did better than places like them.")


def test_larger_per_group_threshold_adds_candidates(panel_fit):
    default_candidates = list_areas_with_status(deviants.classify(panel_fit, Thresholds(per_group=2)), "candidate")
    more_candidates = list_areas_with_status(deviants.classify(panel_fit, Thresholds(per_group=4)), "candidate")
    assert set(default_candidates) < set(more_candidates)


def test_deviant_must_reach_stability_threshold(panel_fit):
    ranking = replace(panel_fit.ranking, areas=panel_fit.ranking.areas.assign(stability=0.7))
    unstable_fit = replace(panel_fit, ranking=ranking)
    headline = deviants.headline(unstable_fit, deviants.classify(unstable_fit))
    assert headline.startswith("None stands out: no area stays reliably")
    lenient_table = deviants.classify(unstable_fit, Thresholds(stability=0.7))
    assert list_areas_with_status(lenient_table, "deviant") == ["A0000", "A0001"]


def test_rerank_equals_fit_with_same_window(panel, panel_dataset, panel_fit, fit_without_forests):
    end = panel.counts.index[-6].date()
    reranked_fit = deviants.rerank(panel_fit, panel_dataset, Study(end=end))
    expected = deviants.classify(fit_without_forests(panel_dataset, end=end))
    pd.testing.assert_frame_equal(deviants.classify(reranked_fit), expected)


def test_fit_ignores_days_after_as_of_and_incomplete_days(tmp_path, panel, panel_dataset, fit_without_forests):
    truncated_dataset = create_panel_dataset(tmp_path / "truncated", panel.counts[:-5], panel.covariates)
    incomplete_dataset = create_panel_dataset(tmp_path / "incomplete", *panel, incomplete_days=5)
    expected = deviants.classify(fit_without_forests(truncated_dataset))
    as_of_fit = fit_without_forests(panel_dataset, as_of=panel.counts.index[-6].date())
    pd.testing.assert_frame_equal(deviants.classify(as_of_fit), expected)
    pd.testing.assert_frame_equal(deviants.classify(fit_without_forests(incomplete_dataset)), expected)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"as_of": "2021-03-20"}, "need 28 complete days, and there are 20"),
        ({"peer_groups": 9}, "too small for their predictors: each needs 10 areas"),
        ({"peer_groups": 8, "penalty": "none"}, "too small for their 8 predictors: each needs 14"),
        ({"predictors": "x1,x77"}, "no covariate 'x77'. Did you mean 'x7'"),
        ({"min_cases": 5000}, "Too few areas can be compared.*never reached the start threshold"),
    ],
)
def test_fit_rejects_invalid_settings(panel_dataset, settings, message):
    with pytest.raises(InputError, match=message):
        deviants.fit(panel_dataset, Settings(**settings))


def test_fit_rejects_dataset_without_covariates(tmp_path, panel):
    with pytest.raises(InputError, match="needs facts about the areas"):
        deviants.fit(create_panel_dataset(tmp_path, panel.counts))
