"""The spatial prediction: hold out a third of the reporting areas, score the model on them, and estimate every rate."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError, ShareableError
from epicarta.data.period import Period
from epicarta.data.weeks import DAYS_PER_WEEK
from epicarta.models import runner, topics
from epicarta.models.common import geography
from epicarta.models.common.kernels import FloatArray, IntArray
from epicarta.models.common.progress import ProgressCallback, ignore_progress
from epicarta.models.common.rates import Rates, get_rate_period
from epicarta.models.disclosure import get_shared_counts
from epicarta.models.prediction.scores import ALL_AREAS, Estimate, Method, score_held_out_areas
from epicarta.models.prediction.settings import Features, Model, Phase, Settings
from epicarta.models.prediction.split import Fold, Role, assign_folds, is_training_fold
from epicarta.models.registry import check_requirements

MIN_REPORTING_AREAS = 9
MAX_PERIODS = 800
MIN_ERROR = 1e-9  # a smaller one is rounding error
DEFAULT_WINDOW_WEEKS = 26  # or fortnights or months
RANKING_LENGTH = 10
MIN_INFORMATIVE_R2 = 0.1  # under this held-out R², the estimates do not distinguish areas


@dataclass(frozen=True, eq=False)
class BaseFit:
    """The fields that `Fit` and `SharedFit` have in common.

    `observed`, `predicted`, `lower` and `upper` are periods by areas, in the 7-day mean per 100,000, or the count of
    a fortnight or month per 100,000. `lower` and `upper` bound the 90% interval.
    """

    settings: Settings
    data_period: Period
    unit: str
    areas: pd.DataFrame  # name, group, population, role, and in the initial phase first_date
    observed: pd.DataFrame  # NaN where the report is missing
    is_missing: pd.DataFrame  # periods by areas: whether there is no report
    predicted: pd.DataFrame
    lower: pd.DataFrame
    upper: pd.DataFrame
    scores: pd.DataFrame  # on the held-out areas, by group and method
    gain: float  # the relative reduction of the held-out mean absolute error, against the five nearest areas
    features: pd.DataFrame  # pooled model: weight. Paper's model: the selected, positive and negative shares of groups
    correlations: pd.DataFrame  # Spearman's, between the features
    has_suppressed_counts: bool  # whether the source withheld any count


@dataclass(frozen=True, eq=False)
class Fit(BaseFit):
    """A fitted spatial prediction. A field that is added here does not reach the shared view."""

    def list_highest_areas(self, period_index: int) -> pd.Index:
        """Return the areas with the highest estimates at `period_index`: unreported ones, or else held-out ones."""
        predicted = self.predicted.iloc[period_index]
        is_unreported = self.is_missing.iloc[period_index] & predicted.notna()
        is_listed = is_unreported if is_unreported.any() else self.areas["role"] == Role.HELD_OUT
        return predicted[is_listed].nlargest(RANKING_LENGTH).index


def fit(dataset: Dataset, settings: Settings | None = None, progress: ProgressCallback = ignore_progress) -> Fit:
    """Fit the model of `settings` to `dataset`, reporting to `progress`, and return its estimates and scores.

    Raise `InputError` if the window is empty or too long, or if too few areas report in it.
    """
    settings = settings or Settings()
    dataset = dataset.select(settings.as_of)
    check_requirements(dataset, "prediction")
    source = Rates.from_dataset(dataset, settings.outcome)
    observed, first_dates = _select_window(dataset, source, settings)
    _check_window(observed, dataset, settings)
    areas = _assign_roles(dataset, source, observed, first_dates)

    is_included = (areas["role"] != Role.EXCLUDED).to_numpy()
    included_areas = dataset.areas.assign(population=source.population)[is_included]
    features = _build_features(dataset, settings)[is_included]
    rates = observed.to_numpy().T[is_included]
    folds = assign_folds(_compute_split_counts(dataset, source, observed, settings)[is_included], included_areas)
    areas.loc[included_areas.index[folds == Fold.HELD_OUT], "role"] = Role.HELD_OUT
    days = _compute_model_days(observed.index, source.events.period)

    progress(0.05, "Loading the model")
    estimate, importance = _run_model(settings.model, rates, days, folds, included_areas, features, progress)
    progress(0.95, "Scoring the held-out areas")

    def label_rates(values: FloatArray) -> pd.DataFrame:
        return pd.DataFrame(values.T, observed.index, included_areas.index).reindex(columns=areas.index)

    scores = score_held_out_areas(rates, estimate, folds, included_areas)
    return Fit(
        settings=settings,
        data_period=source.events.period,
        unit=source.format_mean_unit(settings.outcome),
        areas=areas,
        observed=observed,
        is_missing=observed.isna(),
        predicted=label_rates(estimate.median),
        lower=label_rates(estimate.lower),
        upper=label_rates(estimate.upper),
        scores=scores,
        gain=_compute_gain(scores),
        features=importance.rename_axis("feature"),
        correlations=features.rank().corr().rename_axis("feature"),
        has_suppressed_counts=bool(source.events.entries["suppressed"].any()),
    )


def _select_window(dataset: Dataset, source: Rates, settings: Settings) -> tuple[pd.DataFrame, pd.Series | None]:
    """Return the rates to model, as periods by areas, and in the initial phase the date of each area's first count."""
    period = source.events.period
    if source.complete_counts.empty:
        raise InputError(f"No {period.noun} is complete yet. Choose a later as-of date.")
    if settings.phase is Phase.INITIAL:
        if get_rate_period(period) is not Period.DAY:
            raise ShareableError(f"The initial phase needs daily or weekly data, and these are {period.adjective}.")
        rates, first_dates = source.compute_initial_phase()
        return rates.dropna(how="all"), first_dates
    end = pd.Timestamp(min(settings.end or dataset.last_date, source.complete_counts.index[-1].date()))
    default_start = Period.DAY.shift(period.analysis_period.shift(end, -DEFAULT_WINDOW_WEEKS), 1)
    rates = source.mean_rates[pd.Timestamp(settings.start or default_start) : end]
    return rates.dropna(how="all").rename_axis("date"), None


def _check_window(observed: pd.DataFrame, dataset: Dataset, settings: Settings) -> None:
    if observed.empty:
        raise InputError(
            f"There are no {settings.outcome} to model in that range. The data run from {dataset.first_date} to "
            f"{dataset.last_date}."
        )
    if len(observed) > MAX_PERIODS:
        raise InputError(
            f"The range has {len(observed):,} dates, and the limit is {MAX_PERIODS}. Choose a later start date."
        )
    reporting_count = observed.notna().any().sum()
    if reporting_count < MIN_REPORTING_AREAS:
        raise InputError(
            f"Prediction needs {MIN_REPORTING_AREAS} areas that report in the range, and there are {reporting_count}."
        )


def _assign_roles(
    dataset: Dataset, source: Rates, observed: pd.DataFrame, first_dates: pd.Series | None
) -> pd.DataFrame:
    """Return the table `areas` of the result, with every reporting area in the training role."""
    population = source.population if source.has_population else np.nan
    areas = pd.DataFrame({"name": dataset.area_names, "group": dataset.areas["group"], "population": population})
    is_predictable = source.population.notna()
    if first_dates is not None:
        areas["first_date"] = first_dates
        is_predictable &= first_dates.notna() | source.complete_counts.isna().all()
    is_reporting = observed.notna().any()
    areas["role"] = np.select([is_reporting, is_predictable], [Role.TRAINING, Role.UNREPORTED], Role.EXCLUDED)
    return areas.rename_axis("area")


def _compute_split_counts(dataset: Dataset, source: Rates, observed: pd.DataFrame, settings: Settings) -> pd.Series:
    """Return the mean count by which each area is sorted into a fold, or NaN if `observed` has no rate for it.

    A private `dataset` is split by its shared counts. Otherwise one suppressed count could reorder the folds, and so
    change every figure that a viewer gets.
    """
    counts = observed.mean() * source.population
    if dataset.spec.public:
        return counts
    shared_counts = getattr(get_shared_counts(dataset), settings.outcome).periods.areas
    if settings.phase is Phase.DATES:
        shared_counts = shared_counts[observed.index[0] : observed.index[-1]]
    return shared_counts.clip(lower=0).mean().fillna(0).where(counts.notna())


def _compute_model_days(periods: pd.Index, period: Period) -> FloatArray:
    """Return the time of each of `periods` in days. The kernels treat a fortnight or a month as a week."""
    if not isinstance(periods, pd.DatetimeIndex):
        return np.asarray(periods - periods[0], float)
    return np.asarray(period.count_between(periods[0], periods) * min(period.days, DAYS_PER_WEEK), float)


def _compute_gain(scores: pd.DataFrame) -> float:
    model_error = scores.at[(ALL_AREAS, Method.MODEL), "rate_mae"]
    baseline_error = scores.at[(ALL_AREAS, Method.FIVE_NEAREST), "rate_mae"]
    return float(1 - model_error / baseline_error) if baseline_error > MIN_ERROR else 0.0


def _build_features(dataset: Dataset, settings: Settings) -> pd.DataFrame:
    if settings.features is Features.TOPICS:
        topic_fit = runner.run(topics.fit, dataset, topics.Settings())
        return topic_fit.shares.reindex(dataset.areas.index)
    covariates = geography.build_feature_table(dataset)
    return covariates if settings.features is Features.COVARIATES else covariates.iloc[:, :0]


def _run_model(
    model: Model,
    rates: FloatArray,
    days: FloatArray,
    folds: IntArray,
    areas: pd.DataFrame,
    features: pd.DataFrame,
    progress: ProgressCallback,
) -> tuple[Estimate, pd.DataFrame]:
    """Return the estimate of `model`, and the table `features` of the result with the most important feature first."""
    from epicarta.models.prediction import paper, pooled  # deferred, because they import torch

    if model is Model.POOLED:
        estimate, weights = pooled.estimate_rates(rates, days, is_training_fold(folds), areas, features, progress)
        return estimate, weights.sort_values(ascending=False).to_frame("weight")
    estimate, signs = paper.estimate_rates(rates, days, folds, areas, features, progress)
    shares = {"selected": signs.ne(0).mean(), "positive": signs.gt(0).mean(), "negative": signs.lt(0).mean()}
    return estimate, pd.DataFrame(shares).sort_values("selected", ascending=False, kind="stable")
