"""The topic analysis: `fit` finds the topics and the communities at every resolution, and `classify` selects one."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError
from epicarta.data.period import Period
from epicarta.models.common import geography
from epicarta.models.common.kernels import FloatArray, IntArray, map_in_threads
from epicarta.models.common.progress import ProgressCallback, ignore_progress
from epicarta.models.common.rates import Outcome, Rates, get_rate_period
from epicarta.models.registry import check_requirements
from epicarta.models.topics.communities import detect_communities
from epicarta.models.topics.lda import TopicModel, build_word_counts, fit_lda, select_topic_count
from epicarta.models.topics.settings import RESOLUTIONS, Settings, Thresholds, get_resolution_index

MIN_AREAS = 15
MIN_FEATURES = 3
MIN_FEATURE_COMPLETENESS = 0.5  # an area with a smaller share of the features is excluded
MAX_CANDIDATE_TOPICS = 12
MIN_DEATH_PERIODS = 15
MIN_RATE_RATIO = 1.1  # of the highest incidence to the lowest, above which a community counts as the highest


@dataclass(frozen=True, eq=False)
class BaseFit:
    """The fields that `Fit` and `SharedFit` have in common. Only `area_names` includes the excluded areas."""

    seed: int
    start: date  # of the range of `incidence`
    end: date
    area_names: pd.Series
    shares: pd.DataFrame  # areas by topics
    word_counts: pd.DataFrame  # areas by words
    word_probabilities: pd.DataFrame  # words by topics; each column sums to 1
    perplexity: pd.Series  # by the number of topics
    communities: IntArray  # (resolutions, areas), numbered from 1 for the largest
    agreement: FloatArray  # (resolutions, areas)
    quintiles: pd.DataFrame  # of each column of `Fit.incidence`, from 1 for the lowest. Tied areas have the same one
    unit: str

    @cached_property
    def titles(self) -> pd.Series:
        """Each topic's two most probable words."""
        return format_titles(self.word_probabilities.T)

    @cached_property
    def z_scores(self) -> pd.DataFrame:
        """`shares`, standardised within each topic."""
        return (self.shares - self.shares.mean()) / self.shares.std().clip(lower=1e-12)


@dataclass(frozen=True, eq=False)
class Fit(BaseFit):
    """The topics, and the communities at each of `RESOLUTIONS`. A field here does not reach the shared view."""

    settings: Settings
    incidence: pd.DataFrame  # each area's mean rate of each outcome, over the range and in the initial phase

    def summarize_incidence(self, resolution: float) -> pd.DataFrame:
        """Return the mean `incidence` of each community at `resolution`, and whether its cases are clearly highest."""
        means = self.incidence.groupby(self.communities[get_resolution_index(resolution)]).mean()
        rates = means["cases"]
        is_highest = (rates.rank(method="first", ascending=False) == 1) & (rates > MIN_RATE_RATIO * rates.min())
        return means.assign(is_highest=is_highest)


def fit(dataset: Dataset, settings: Settings | None = None, progress: ProgressCallback = ignore_progress) -> Fit:
    """Return the topics and communities of `dataset` under `settings`, reporting to `progress`.

    They depend on the areas' features alone, and on no count. Raise `InputError` if there are too few features or
    areas, or no complete day in the range.
    """
    settings = settings or Settings()
    dataset = dataset.select(settings.as_of)
    check_requirements(dataset, "topics")
    features = _select_features(dataset)
    word_counts = build_word_counts(features)
    word_count = word_counts.shape[1]
    if settings.topics and settings.topics > word_count:
        raise InputError(f"{features.shape[1]} features make at most {word_count} topics. Ask for fewer.")
    cases = Rates.from_dataset(dataset)
    start = pd.Timestamp(settings.start or dataset.first_date)
    dates = cases.complete_counts[start:].index
    if dates.empty:
        raise InputError(
            f"There is no complete {cases.events.period.noun} from {start.date()}. The data end on {dataset.last_date}."
        )
    sources = {Outcome.CASES: cases}
    if dataset.deaths and len(dataset.deaths.dates) >= MIN_DEATH_PERIODS:
        sources[Outcome.DEATHS] = Rates.from_dataset(dataset, Outcome.DEATHS)

    with threadpool_limits(1):
        progress(0.1, "Finding topics")
        model, perplexity = _fit_topic_models(word_counts.to_numpy(), settings.topics)
        progress(0.4, "Finding communities")
        communities, agreement = detect_communities(model.shares, RESOLUTIONS, settings.seed)
    topic_keys = [f"topic_{index + 1}" for index in range(len(model.word_weights))]
    word_probabilities = model.word_weights.T / model.word_weights.sum(axis=1)
    incidence = _compute_incidence(sources, start).reindex(features.index)
    return Fit(
        seed=settings.seed,
        start=dates[0].date(),
        end=dates[-1].date(),
        area_names=dataset.area_names.rename_axis("area"),
        shares=pd.DataFrame(model.shares, features.index.rename("area"), topic_keys),
        word_counts=word_counts,
        word_probabilities=pd.DataFrame(word_probabilities, word_counts.columns.rename("word"), topic_keys),
        perplexity=perplexity,
        communities=communities,
        agreement=agreement,
        quintiles=(geography.compute_percentiles(incidence) * 5 // 1 + 1).where(incidence.notna()),
        unit=cases.format_mean_unit(Outcome.CASES),
        settings=settings,
        incidence=incidence,
    )


def classify(result: BaseFit, thresholds: Thresholds | None = None) -> pd.DataFrame:
    """Return one row for each area of `result`, at the resolution of `thresholds`.

    The columns are `community`, `agreement` (how often the runs put the area with that community's areas), the topic
    shares and `name`.
    """
    thresholds = thresholds or Thresholds()
    index = get_resolution_index(thresholds.resolution)
    columns = {"community": pd.array(result.communities[index], "Int64"), "agreement": result.agreement[index]}
    table = pd.DataFrame(columns, result.shares.index).join(result.shares).reindex(result.area_names.index)
    return table.assign(name=result.area_names)


def _select_features(dataset: Dataset) -> pd.DataFrame:
    features = geography.build_feature_table(dataset)
    features = features[features.notna().mean(axis="columns") >= MIN_FEATURE_COMPLETENESS]
    if features.shape[1] < MIN_FEATURES or len(features) < MIN_AREAS:
        raise InputError(
            f"Topics need {MIN_FEATURES} features in {MIN_AREAS} areas, and the dataset has {features.shape[1]} in "
            f"{len(features):,}. Add an [[areas]] table with numeric columns."
        )
    return features


def _fit_topic_models(word_counts: FloatArray, topic_count: int | None) -> tuple[TopicModel, pd.Series]:
    """Return the model with `topic_count` topics, or else the one at the elbow, and every candidate's perplexity."""
    max_topic_count = min(MAX_CANDIDATE_TOPICS, word_counts.shape[1])
    candidates = sorted({*range(2, max_topic_count + 1, 2), topic_count or 2})
    models = map_in_threads(partial(fit_lda, word_counts), candidates)
    perplexity = pd.Series([model.perplexity for model in models], candidates, name="perplexity").rename_axis("topics")
    return models[candidates.index(topic_count or select_topic_count(perplexity))], perplexity


def _compute_incidence(sources: dict[Outcome, Rates], start: pd.Timestamp) -> pd.DataFrame:
    columns = {}
    for outcome, source in sources.items():
        columns[outcome.value] = source.mean_rates[start:].mean()
        if get_rate_period(source.events.period) is not Period.DAY:  # too coarse for the first 30 days
            continue
        has_complete_period = len(source.complete_counts) > 0
        columns[f"initial_{outcome}"] = source.compute_initial_phase()[0].mean() if has_complete_period else np.nan
    return pd.DataFrame(columns)


def format_titles(word_weights: pd.DataFrame) -> pd.Series:
    """Join the names of the two largest columns in each row of `word_weights`."""
    top_words = word_weights.columns.to_numpy()[np.argsort(-word_weights.to_numpy(), axis=1)[:, :2]]
    return pd.Series([" and ".join(pair).replace("_", " ") for pair in top_words], word_weights.index)
