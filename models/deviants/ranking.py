"""The ranking of one study window: each area's residual against its peer group, with its score and stability."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from epicarta.data.period import Period
from epicarta.models.common.kernels import FloatArray
from epicarta.models.deviants.exclusions import find_artifacts, find_exclusion_reasons
from epicarta.models.deviants.peers import PeerModel, compute_z_scores
from epicarta.models.deviants.regression import BLAS_CONTROLLER, GroupRegression, standardize_residuals
from epicarta.models.deviants.resampling import CountNoise, compute_chance_level, compute_stability, draw_normals
from epicarta.models.deviants.settings import Measure, Settings
from epicarta.models.deviants.window import PSEUDOCOUNT, Window

# An improved area ends below the start of its prior rise by this share of that rise. The share is larger for
# longer periods, in which the exclusion rules cannot detect a spike.
MIN_DAILY_UNDERSHOOT_SHARE = 0.5
MIN_UNDERSHOOT_SHARE = 1.0


@dataclass(frozen=True, eq=False)
class BaseRanking:
    """The fields of a ranking that the shared view also has."""

    start: date
    end: date
    baseline_date: date  # the row of `weekly_cases` that `cases_before` holds
    period_days: int
    measure: Measure
    areas: pd.DataFrame  # one row for every area, excluded ones too
    weekly_cases: pd.DataFrame  # dates by areas: the cases in the week to each date, from before the window to its end

    @property
    def period(self) -> Period:
        """The reporting period of the cases."""
        return Period(self.period_days)

    @property
    def final_date(self) -> date:
        """The date of the week in `cases_after`. In the shared view of daily data it is a Sunday, up to `end`."""
        return date.fromordinal(self.weekly_cases.index[-1].toordinal())

    @property
    def period_noun(self) -> str:
        """The name of the periods that are compared: `week`, `fortnight` or `month`."""
        return self.period.analysis_period.noun


@dataclass(frozen=True, eq=False)
class Ranking(BaseRanking):
    """A ranking with exact counts, and the inputs of its regressions."""

    design: pd.DataFrame  # the compared areas by a constant, prior growth and then the penalised columns
    weights: FloatArray  # the regression weight of each row of `design`
    chance_level: float  # a deviant's score must be below this
    has_significant_area: bool  # whether any improved area has a score below `chance_level`


def rank_areas(window: Window, peers: PeerModel, settings: Settings) -> Ranking:
    """Return the ranking of the areas of `window` against their groups in `peers`, by the measure of `settings`.

    Raise `InputError` if too few areas can be compared.
    """
    measure = settings.measure
    areas = peers.areas.reindex(window.counts.columns.rename("area"))
    artifacts = find_artifacts(window)
    reasons = find_exclusion_reasons(window, artifacts, areas["peer_group"], peers.predictors.shape[1], settings)
    is_compared = reasons == ""
    groups = areas["peer_group"].to_numpy()[is_compared]
    outcome = window.compute_outcome(measure)[is_compared]
    design = _build_design(window, measure, peers.predictors, is_compared)
    peer_ratios, has_improved = _compare_with_group_median(window, is_compared, groups)
    has_artifact = np.any(list(artifacts.values()), axis=0)[is_compared]

    expected_cases = np.zeros(len(areas))
    expected_cases[is_compared] = window.baseline_cases[is_compared] * peer_ratios
    observed_noise = CountNoise.from_window(window, window.final_cases, measure).select_areas(is_compared)
    null_noise = CountNoise.from_window(window, expected_cases, measure).select_areas(is_compared)
    shifted_outcomes = _compute_shifted_outcomes(window, measure)[:, is_compared]
    stability_normals, null_normals = draw_normals(settings.seed, len(areas))[..., : len(outcome)]
    with BLAS_CONTROLLER.limit(limits=1):
        model = GroupRegression.from_data(
            design.to_numpy(), outcome, null_noise.variances.sum(axis=0), groups, settings
        )
        residuals = model.compute_residuals(outcome)
        stability = compute_stability(model, shifted_outcomes, observed_noise, stability_normals)
        chance_level = compute_chance_level(model, null_noise, null_normals)

    compared_columns = {
        "residual": residuals,
        "score": model.compute_unscaled_scores(outcome) / model.scale,
        "stability": stability,
        "observed": outcome,
        "expected": outcome - residuals,
        "change": window.final_cases[is_compared] / window.baseline_cases[is_compared] - 1,
        "peers_change": peer_ratios - 1,
        "sd": model.unscaled_sds * model.scale,
        "improved": has_improved & ~has_artifact,
    }
    areas = areas.join(pd.DataFrame(compared_columns, design.index))
    areas = areas.assign(
        peer_group=areas["peer_group"].astype("Int64"),
        improved=areas["improved"].eq(True),
        inhibition=window.inhibition,
        prior_growth=window.prior_growth_factor,
        cases_before=window.baseline_cases,
        cases_after=window.final_cases,
        reason=pd.array(reasons, "str"),
    )
    dates = window.counts.index[window.start_index - window.periods_per_week - 1 : window.stop_index]
    return Ranking(
        start=window.counts.index[window.start_index].date(),
        end=dates[-1].date(),
        baseline_date=window.counts.index[window.start_index - 1].date(),
        period_days=window.period.days,
        measure=measure,
        areas=areas,
        weekly_cases=pd.DataFrame(window.weekly_sums[window.periods_per_week :], dates, areas.index),
        has_significant_area=bool((areas["improved"] & (areas["score"] < chance_level)).any()),
        design=design,
        weights=model.weights,
        chance_level=chance_level,
    )


def compute_group_ranks(ranking: Ranking, residuals: pd.Series, groups: pd.Series) -> pd.Series:
    """Return the rank of each negative one of `residuals` within `groups`, and NaN for the other areas of `ranking`.

    The change measure ranks the standardised residuals of improved areas. The inhibition measure ranks the raw
    residuals, as the paper does, including those of areas with a spike.
    """
    areas = ranking.areas
    if ranking.measure is Measure.CHANGE:
        residuals = pd.Series(standardize_residuals(residuals.where(areas["improved"]), areas["sd"]), areas.index)
    return residuals.where(residuals < 0).groupby(groups).rank(method="first")


def _build_design(window: Window, measure: Measure, predictors: pd.DataFrame, is_compared: np.ndarray) -> pd.DataFrame:
    """Return the design matrix of the compared areas: a constant, their standardised prior counts and `predictors`."""
    if measure is Measure.CHANGE:
        columns = {"prior growth": window.prior_log_ratio, "prior level": np.log(window.baseline_cases + PSEUDOCOUNT)}
    else:
        columns = {"prior growth": window.prior_growth_factor}
    prior_columns = compute_z_scores(pd.DataFrame(columns, window.counts.columns.rename("area"))[is_compared])
    constant = pd.Series(1.0, prior_columns.index, name="constant")
    return pd.concat([constant, prior_columns, predictors.loc[prior_columns.index]], axis="columns")


def _compute_shifted_outcomes(window: Window, measure: Measure) -> FloatArray:
    """Return `measure` in `window`, and for daily data also a day earlier and later: (windows, areas).

    An undefined shifted outcome is replaced by the unshifted one.
    """
    outcome = window.compute_outcome(measure)
    offsets = (-1, 1) if window.period is Period.DAY else ()
    outcomes = np.array([outcome, *(window.shift_periods(offset).compute_outcome(measure) for offset in offsets)])
    return np.where(np.isnan(outcomes), outcome, outcomes)


def _compare_with_group_median(
    window: Window, is_compared: np.ndarray, groups: FloatArray
) -> tuple[FloatArray, np.ndarray]:
    """Return each compared area's group median of final over baseline cases, and whether the area improved.

    An area improved if its ratio was below that median in every week of `window`, and its fall is more than the end of
    a spike.
    """
    periods_per_week = window.periods_per_week
    weekly_sums = window.weekly_sums[:, is_compared]
    last_row = len(weekly_sums) - 1
    weeks = weekly_sums[[*range(0, last_row, periods_per_week), last_row]]  # three prior weeks, then the window's
    baseline_cases = weeks[2]

    ratios = pd.DataFrame((weeks[3:] / np.maximum(baseline_cases, 1)).T)
    median_ratios = ratios.groupby(groups).transform("median")
    is_always_below_median = (ratios < median_ratios).all(axis="columns").to_numpy()

    log_ratios = pd.DataFrame(np.log((weeks + PSEUDOCOUNT) / (baseline_cases + PSEUDOCOUNT)).T)
    relative_levels = (log_ratios - log_ratios.groupby(groups).transform("median")).to_numpy().T
    prior_minimum = np.fmin.reduce(relative_levels[:3])
    prior_rise = relative_levels[1:3].max(axis=0) - prior_minimum
    undershoot = prior_minimum - relative_levels[-1]
    min_share = MIN_DAILY_UNDERSHOOT_SHARE if window.period is Period.DAY else MIN_UNDERSHOOT_SHARE
    is_sustained = undershoot > min_share * prior_rise
    return median_ratios.to_numpy()[:, -1], is_always_below_median & is_sustained
