"""The spatial prediction on simulated and real data."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error, r2_score

from epicarta.data.errors import InputError
from epicarta.data.load import load_dataset
from epicarta.data.period import Period
from epicarta.models import prediction
from epicarta.models.prediction import ALL_AREAS, Method, Model, Role, Settings
from tests.support.landscapes import create_landscape_dataset, simulate_landscape
from tests.support.periods import create_period_dataset, simulate_seasonal_counts
from tests.support.real_data import SPECS

AREA_TABLE, COUNTS = simulate_landscape()
TRUE_RATES = COUNTS.rolling(7).mean() / AREA_TABLE["people"].to_numpy() * 1e5


def get_model_scores(result):
    return result.scores.loc[ALL_AREAS, Method.MODEL]


def get_held_out_areas(result):
    return result.areas.index[result.areas["role"] == Role.HELD_OUT]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return create_landscape_dataset(tmp_path_factory.mktemp("landscape"), AREA_TABLE, COUNTS)


@pytest.fixture(scope="module")
def pooled_result(dataset):
    return prediction.fit(dataset)


def test_pooled_model_ranks_true_covariate_first_and_beats_nearest_neighbours(pooled_result):
    assert pooled_result.features.index[0] == "crowding"
    assert pooled_result.gain > 0.3
    assert 0.8 < get_model_scores(pooled_result)["coverage"] < 0.97


def test_middle_area_of_every_three_by_cases_is_held_out(pooled_result):
    cases = TRUE_RATES.mean() * AREA_TABLE["people"].to_numpy()
    west_areas = cases[(AREA_TABLE["state"] == "West").to_numpy()].sort_values().index
    held_out_areas = get_held_out_areas(pooled_result).intersection(west_areas)
    assert len(set(west_areas[1::3]) ^ set(held_out_areas)) <= 2  # the model also uses the partial first week


def test_held_out_scores_match_scikit_learn(pooled_result):
    held_out_areas = get_held_out_areas(pooled_result)
    counts_per_rate = pooled_result.areas["population"][held_out_areas] / 1e5
    observed = pooled_result.observed[held_out_areas]
    predicted = pooled_result.predicted[held_out_areas]
    counts = [(rates * counts_per_rate).to_numpy().ravel() for rates in (observed, predicted)]
    expected = [mean_absolute_error(observed, predicted), np.corrcoef(counts)[0, 1], r2_score(*counts)]
    assert get_model_scores(pooled_result)[["rate_mae", "count_pcc", "count_r2"]].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("model", Model)
def test_estimates_do_not_depend_on_held_out_areas_or_days_after_as_of(tmp_path, model):
    settings = Settings(model=model, start="2021-03-20", as_of="2021-06-01")
    original = prediction.fit(
        create_landscape_dataset(tmp_path / "original", AREA_TABLE, COUNTS, public=True), settings
    )
    counts = COUNTS.copy()
    # Reversing the days preserves the totals that determine the folds.
    cells = slice("2021-03-21", "2021-05-25"), get_held_out_areas(original)
    counts.loc[cells] = counts.loc[cells].to_numpy()[::-1]
    counts["2021-06-02":] *= 9

    perturbed = prediction.fit(create_landscape_dataset(tmp_path, AREA_TABLE, counts, public=True), settings)

    for name in ("predicted", "lower", "upper", "features"):
        pd.testing.assert_frame_equal(getattr(perturbed, name), getattr(original, name))
    assert get_model_scores(perturbed)["rate_mae"] > 1.5 * get_model_scores(original)["rate_mae"]


@pytest.mark.parametrize(("model", "max_relative_error"), [(Model.POOLED, 0.08), (Model.PAPER, 0.25)])
def test_unreported_areas_and_missing_days_are_estimated(tmp_path, model, max_relative_error):
    counts = COUNTS.mask(np.random.default_rng(0).random(COUNTS.shape) < 0.05).drop(columns=COUNTS.columns[:5])
    counts.iloc[40:70, :10] = np.nan
    dataset = create_landscape_dataset(tmp_path, AREA_TABLE, counts)

    result = prediction.fit(dataset, Settings(model=model, start="2021-03-10"))

    estimates = prediction.build_prediction_table(result).set_index("date", append=True)
    true_rates = TRUE_RATES.T.stack().reindex(estimates.index)
    assert set(estimates.index.get_level_values("area")) == set(COUNTS.columns[:15])
    assert (estimates["rate"] / true_rates - 1).abs().median() < max_relative_error
    assert true_rates.between(estimates["lower"], estimates["upper"]).mean() > 0.8
    assert prediction.headline(result).startswith("5 areas have no report.")


def test_paper_model_selects_true_covariate_with_positive_sign(dataset):
    features = prediction.fit(dataset, Settings(model=Model.PAPER)).features
    assert features.loc["crowding"].to_dict() == {"selected": 1, "positive": 1, "negative": 0}


def test_first_caveat_reports_model_worse_than_baseline(tmp_path):
    dataset = create_landscape_dataset(tmp_path, *simulate_landscape(day_count=300))
    result = prediction.fit(dataset, Settings(model=Model.PAPER, features="none"))
    assert "loses" in prediction.build_caveats(result)[0]


def test_initial_phase_aligns_areas_on_first_case(tmp_path):
    has_started = np.arange(len(COUNTS))[:, None] >= 10 + np.arange(COUNTS.shape[1])
    dataset = create_landscape_dataset(tmp_path, AREA_TABLE, COUNTS.where(has_started, 0))
    result = prediction.fit(dataset, Settings(phase="initial", features="topics"))
    assert result.areas.at["A007", "first_date"] == COUNTS.index[17]
    assert result.observed["A007"][7:].tolist() == pytest.approx(TRUE_RATES["A007"].iloc[24:47].tolist())
    assert not result.features.empty
    assert result.features.index.str.startswith("topic_").all()


@pytest.mark.parametrize("period", [Period.MONTH, Period.FORTNIGHT])
def test_long_periods_give_rates_per_period(tmp_path, period):
    counts = simulate_seasonal_counts(period, year_count=3)
    dataset = create_period_dataset(tmp_path, period, counts.assign(A05=counts["A05"].iloc[:-1]))
    result = prediction.fit(dataset)
    assert result.observed["A00"].tolist() == pytest.approx(counts["A00"].tail(26).tolist())  # 100,000 people
    assert result.lower["A05"].iloc[-1] < counts["A05"].iloc[-1] < result.upper["A05"].iloc[-1]
    assert prediction.headline(result).endswith(f"{period.adjective} cases per 100,000.")
    with pytest.raises(InputError, match=f"needs daily or weekly data, and these are {period.adjective}"):
        prediction.fit(dataset, Settings(phase="initial"))


def test_fit_rejects_too_few_reporting_areas(tmp_path):
    with pytest.raises(InputError, match="needs 9 areas"):
        prediction.fit(create_landscape_dataset(tmp_path, *simulate_landscape(area_count=8)))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (Settings(outcome="deaths"), r"\[deaths\]"),
        (Settings(start="2030-01-01"), "no cases to model in that range"),
        (Settings(start="2021-05-01", end="2021-04-01"), "no cases to model in that range"),
    ],
)
def test_fit_rejects_missing_outcome_and_empty_window(dataset, settings, message):
    with pytest.raises(InputError, match=message):
        prediction.fit(dataset, settings)


@pytest.mark.parametrize("model", Model)
def test_all_zero_counts_without_population_predict_zero_counts(tmp_path, model):
    dataset = create_landscape_dataset(tmp_path, AREA_TABLE[["area", "lat", "lon"]], COUNTS * 0)
    result = prediction.fit(dataset, Settings(model=model))
    assert result.predicted.to_numpy().max() < 0.01
    assert result.unit == "daily cases"


@pytest.mark.slow
@pytest.mark.parametrize("model", Model)
def test_intervals_cover_sparse_weekly_influenza_counts(real, model):
    result = prediction.fit(load_dataset(real("flu")), Settings(model=model, as_of="2008-04-01"))
    assert get_model_scores(result)["coverage"] > 0.85


@pytest.mark.slow
def test_us_counties_beat_published_scores_and_nearest_neighbours(real):
    result = prediction.fit(load_dataset(real("states")), Settings(start="2020-09-11", as_of="2021-03-21"))
    scores = get_model_scores(result)
    assert scores["count_pcc"] > 0.95  # Ak et al. (2022), nationwide cases
    assert scores["count_r2"] > 0.87  # the same
    assert result.gain > 0.1
    assert 0.87 < scores["coverage"] < 0.93


@pytest.mark.slow
def test_months_of_sporadic_cases_do_not_dominate_fit_of_outbreak(real):
    """The dataset is public here, so that the held-out areas are chosen by their exact counts."""
    dataset = load_dataset(real("tainan", SPECS["tainan"] | {"public": True}))
    result = prediction.fit(dataset, Settings(as_of="2015-09-15"))
    assert result.gain > 0
    assert get_model_scores(result)["rate_r2"] > 0.3
