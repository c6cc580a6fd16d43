import pandas as pd
import pytest
from sklearn import metrics

from epicarta.models import flows
from epicarta.models.flows import Model, Outcome
from epicarta.models.flows.predictors import BASELINE_RULES
from tests.support.cities import LINKED_COLUMNS
from tests.support.factories import create_dataset

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def holdout_rows(city_result):
    """The panel rows of the test periods, with their `probability`."""
    rows = city_result.panel.rows.assign(probability=city_result.forecast.probabilities)
    return rows[rows["period"].isin(city_result.forecast.f1_by_period.index)]


def extract_forecast_probabilities(result):
    """Return the probabilities in forecast.csv of `result`, by source and target."""
    table = flows.outputs(result, flows.Thresholds()).tables["forecast"]
    return table.set_index("target", append=True)["probability"]


def test_selected_model_has_lowest_validation_brier(city_result):
    forecast = city_result.forecast
    assert forecast.model == forecast.scores["validation_brier"].idxmin()
    assert forecast.model in flows.build_caveats(city_result)[-1]


def test_models_outperform_baseline_rules(city_result):
    scores = city_result.forecast.scores
    selected_scores = scores.loc[city_result.forecast.model]
    rule_scores = scores.loc[list(BASELINE_RULES)]
    assert selected_scores["f1"] > rule_scores["f1"].max()
    assert selected_scores["brier"] <= scores.at[Model.LOGISTIC, "brier"]
    assert scores.at[Model.CNN, "brier"] < rule_scores["brier"].min()


def test_scores_equal_scikit_learn(city_result, holdout_rows):
    forecast = city_result.forecast
    period_count = len(city_result.dates)
    assert list(forecast.f1_by_period.index) == list(range(round(0.75 * period_count), period_count))

    labels = holdout_rows["flow"]
    probabilities = holdout_rows["probability"]
    scores = forecast.scores.loc[forecast.model]
    assert scores["brier"] == pytest.approx(metrics.brier_score_loss(labels, probabilities))
    assert scores["f1"] == pytest.approx(metrics.f1_score(labels, probabilities >= forecast.cutoff))
    precision, recall, _, _ = metrics.precision_recall_fscore_support(labels, probabilities >= 0.7, average="binary")
    assert forecast.compute_precision_recall(0.7) == pytest.approx((precision, recall))


def test_persistence_f1_equals_scikit_learn(city_result, holdout_rows):
    period = holdout_rows["period"].max()
    rows = holdout_rows[holdout_rows["period"] == period]
    previous_pairs = city_result.panel.rows.query(f"flow == 1 & period == {period - 1}")["pair"]
    expected_f1 = metrics.f1_score(rows["flow"], rows["pair"].isin(previous_pairs))
    assert city_result.forecast.f1_by_period.at[period, Model.PERSISTENCE] == pytest.approx(expected_f1)


def test_route_outcomes_sum_to_confusion_matrix(city_result, holdout_rows):
    period = holdout_rows["period"].max()
    rows = holdout_rows[holdout_rows["period"] == period]
    (_, false_alarm_count), (miss_count, hit_count) = metrics.confusion_matrix(rows["flow"], rows["probability"] >= 0.7)
    routes = flows.aggregate_routes(city_result, flows.Thresholds(probability=0.7), flows.Level.AREAS, period)
    assert routes.groupby("outcome")["flows"].sum().to_dict() == {
        Outcome.HIT: hit_count,
        Outcome.MISS: miss_count,
        Outcome.FALSE_ALARM: false_alarm_count,
    }


def test_underreported_last_days_affect_neither_selection_nor_corrected_forecast(city, city_result, tmp_path):
    cases = city.cases
    is_recent = cases["date"] > cases["date"].max() - pd.Timedelta(days=2)
    files = {"cases.csv": cases[~is_recent | (cases.index % 5 == 0)]}
    uncorrected = flows.fit(create_dataset(tmp_path / "uncorrected", files, cases=LINKED_COLUMNS, incomplete_days=0))
    corrected = flows.fit(create_dataset(tmp_path / "corrected", files, cases=LINKED_COLUMNS, incomplete_days=2))

    selection_columns = ["validation_brier", "cutoff"]
    expected_selection = city_result.forecast.scores[selection_columns]
    pd.testing.assert_frame_equal(uncorrected.forecast.scores[selection_columns], expected_selection)

    complete_probabilities = extract_forecast_probabilities(city_result)
    uncorrected_bias = (extract_forecast_probabilities(uncorrected) - complete_probabilities).mean()
    corrected_bias = (extract_forecast_probabilities(corrected) - complete_probabilities).mean()
    assert abs(corrected_bias) < abs(uncorrected_bias) / 2
    last_outcomes = flows.classify(corrected, period=len(corrected.dates) - 1)["outcome"]
    assert not last_outcomes.empty
    assert Outcome.FALSE_ALARM not in set(last_outcomes)
