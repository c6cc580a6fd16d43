from datetime import date

import numpy as np
import pandas as pd
import pytest

from epicarta.data.errors import InputError, ShareableError
from epicarta.models import deviants
from epicarta.models.deviants import PublishedStudy, Study, Thresholds
from epicarta.models.disclosure import SUPPRESSED
from tests.support.dominance_panels import create_panel_dataset
from tests.support.redaction import assert_new_fields_are_withheld

WEDNESDAY_VALUES = {"end": "2021-04-21", "min_cases": 9}
THRESHOLDS = Thresholds(per_group=4)


@pytest.fixture(scope="module")
def published_fit(panel_fit, panel_dataset):
    return deviants.refine_result(panel_fit, panel_dataset, PublishedStudy(**WEDNESDAY_VALUES), is_shared=True)


@pytest.fixture(scope="module")
def shared_fit(published_fit, panel_dataset):
    return deviants.redact_result(published_fit, panel_dataset, THRESHOLDS)


def classify_shared(result, dataset, study):
    refined = deviants.refine_result(result, dataset, study, is_shared=True)
    return deviants.classify(deviants.redact_result(refined, dataset, THRESHOLDS))


def test_viewer_window_has_whole_weeks_and_default_min_cases(panel_fit, panel_dataset):
    result = deviants.refine_result(panel_fit, panel_dataset, Study(end="2021-04-21", min_cases=5000), is_shared=True)
    assert (result.ranking.start, result.ranking.end) == (date(2021, 4, 5), date(2021, 4, 18))
    assert result.settings.min_cases == 5


def test_shared_error_gives_no_exclusion_reason(panel_fit, panel_dataset):
    study = PublishedStudy(min_cases=5000)
    with pytest.raises(InputError, match="never reached the start threshold"):
        deviants.refine_result(panel_fit, panel_dataset, study, is_shared=False)
    with pytest.raises(ShareableError, match=r"^Too few areas can be compared in this window. Choose another.$"):
        deviants.refine_result(panel_fit, panel_dataset, study, is_shared=True)


def test_shared_counts_and_changes_are_those_of_whole_weeks(panel, shared_fit):
    table = deviants.classify(shared_fit)
    for column, last_day in {"cases_before": "2021-04-04", "cases_after": "2021-04-18"}.items():
        exact_cases = panel.counts[:last_day].tail(7).sum()
        np.testing.assert_array_equal(
            table[column], (5 * (exact_cases / 5).round()).where(exact_cases >= 5, SUPPRESSED)
        )
    rounded_changes = table["cases_after"] / table["cases_before"] - 1
    np.testing.assert_allclose(table["change"].dropna(), rounded_changes[table["reason"] == ""])
    assert (shared_fit.ranking.baseline_date, shared_fit.ranking.final_date) == (date(2021, 4, 4), date(2021, 4, 18))


def test_shared_table_withholds_model_figures_and_exclusion_reasons(shared_fit):
    table = deviants.classify(shared_fit)
    assert not {"score", "residual", "stability", "expected", "sd", "inhibition", "prior_growth"} & set(table)
    assert set(table["reason"]) <= {"", "too little data"}


def test_published_statuses_and_order_equal_those_of_analyst(panel_fit, panel_dataset, shared_fit):
    expected = deviants.classify(deviants.rerank(panel_fit, panel_dataset, Study(**WEDNESDAY_VALUES)), THRESHOLDS)
    actual = deviants.classify(shared_fit, Thresholds(per_group=1, stability=0))
    assert actual["status"].equals(expected["status"])
    assert deviants.named(actual).index.tolist() == deviants.named(expected).index.tolist() != []


def test_suppressed_week_withholds_status_only_where_it_could_reveal_count(tmp_path, panel, fit_without_forests):
    counts = panel.counts.copy()
    counts.loc["2021-04-19":, "A0000"] = [1, 0, 1, 0, 1, 0, 0]  # the last week of the default window
    counts.loc["2021-03-22":"2021-03-28", "A0002"] = [1, 0, 1, 0, 1, 0, 0]  # three weeks before it
    dataset = create_panel_dataset(tmp_path, counts, panel.covariates)
    result = fit_without_forests(dataset)
    assert deviants.classify(result).loc[["A0000", "A0002"], "reason"].tolist() == ["", ""]
    published_table = classify_shared(result, dataset, PublishedStudy())
    assert published_table.loc[["A0000", "A0002"], "reason"].tolist() == ["too little data", ""]
    assert published_table.at["A0000", "cases_after"] == SUPPRESSED
    moved_table = classify_shared(result, dataset, Study(end="2021-04-25"))
    assert moved_table.loc[["A0000", "A0002"], "status"].tolist() == ["excluded", "excluded"]


def test_shared_peers_are_ahead_and_have_larger_falls(published_fit, shared_fit):
    exact_table = deviants.classify(published_fit)
    table = deviants.classify(shared_fit)
    worst_key = exact_table["score"].idxmax()
    peers = deviants.learn_from(table, worst_key)
    assert not peers.empty
    assert (exact_table.loc[peers.index, "residual"] < 0).all()
    assert (peers["change"] < table.at[worst_key, "change"]).all()


def test_shared_outputs_have_no_model_tables(shared_fit):
    tables = deviants.outputs(shared_fit, THRESHOLDS).tables
    assert set(tables) == {"areas", "loadings"}
    pd.testing.assert_frame_equal(tables["areas"], deviants.sort_areas(deviants.classify(shared_fit)))


def test_new_fields_are_withheld(published_fit, panel_dataset):
    assert_new_fields_are_withheld(deviants, published_fit, panel_dataset)
