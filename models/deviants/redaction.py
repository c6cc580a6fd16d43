"""The shared view of a private dataset: statuses from the full data, beside the shared counts of whole periods."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import lru_cache

import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError, ShareableError
from epicarta.data.period import Period
from epicarta.models.deviants.analysis import BaseFit, Fit, Status, classify, rerank
from epicarta.models.deviants.exclusions import ExclusionReason
from epicarta.models.deviants.peers import INDEX_COLUMNS, PeerGroups
from epicarta.models.deviants.ranking import BaseRanking
from epicarta.models.deviants.settings import PublishedStudy, Study, Thresholds
from epicarta.models.deviants.summary import find_areas_ahead, named
from epicarta.models.disclosure import SUPPRESSED, Disclosure, get_shared_counts, mask_suppressed

# Moving one of these until a status changes would reveal an area's rank or stability, and so a hidden count.
LOCKED_THRESHOLDS = ("per_group", "stability")
COPIED_AREA_COLUMNS = ["name", "peer_group", *INDEX_COLUMNS]
PRIOR_PERIOD_COUNT = 3  # the analysis periods before the window that a score depends on
MIN_BASELINE_CASES = 2 * Study().min_cases
NO_RANKING_MESSAGE = "Too few areas can be compared in this window. Choose another."


@dataclass(frozen=True, eq=False)
class SharedFit(BaseFit):
    """A fit without exact counts, scores, residuals, stability, expectations, exclusion reasons or forests.

    `ranking.areas` is already classified. It has `is_ahead`, and the `order` of the deviants and candidates.
    """


def refine_result(result: Fit, dataset: Dataset, study: Study, *, is_shared: bool) -> Fit:
    """Return `result`, a fit of `dataset`, reranked for `study`. Raise `InputError` if that window has no ranking.

    If it `is_shared`, the error gives no reason for an exclusion, and only a `PublishedStudy` is applied unchanged.
    """
    if not is_shared:
        return rerank(result, dataset, study)
    try:
        if isinstance(study, PublishedStudy):
            return rerank(result, dataset, study)
        return _rerank_for_viewer(result, dataset, Study(start=study.start, end=study.end, measure=study.measure))
    except ShareableError:
        raise
    except InputError:
        raise ShareableError(NO_RANKING_MESSAGE) from None


def redact_result(result: Fit, dataset: Dataset, thresholds: Thresholds) -> SharedFit:
    """Return `result` as a viewer of the private `dataset` may see it, with statuses at the locked `thresholds`."""
    ranking = result.ranking
    weekly_cases = _select_shared_counts(result, dataset).iloc[1:]
    shared_ranking = BaseRanking(
        start=ranking.start,
        end=ranking.end,
        baseline_date=weekly_cases.index[1].date(),
        period_days=ranking.period_days,
        measure=ranking.measure,
        areas=_redact_areas(classify(result, thresholds), weekly_cases, Disclosure.from_dataset(dataset)),
        weekly_cases=mask_suppressed(weekly_cases),
    )
    return SharedFit(names=result.names, peers=_redact_peer_groups(result.peers), ranking=shared_ranking)


@lru_cache(maxsize=16)
def _rerank_for_viewer(result: Fit, dataset: Dataset, study: Study) -> Fit:
    """Return `result` reranked in the whole periods of `study`, without the areas that have a suppressed count there.

    Their statuses in many windows would constrain that count. An area whose baseline is shown as `MIN_BASELINE_CASES`
    is withheld too, since its exclusion would tell on which side of that value the exact count lies.
    """
    start, end = _align_to_weeks(rerank(result, dataset, study).ranking)
    result = rerank(result, dataset, Study(start=start, end=end, measure=study.measure))
    counts = _select_shared_counts(result, dataset)
    is_withheld = counts.eq(SUPPRESSED).any() | (counts.iloc[PRIOR_PERIOD_COUNT - 1] <= MIN_BASELINE_CASES)
    areas = result.ranking.areas
    areas = areas.assign(
        reason=areas["reason"].mask(is_withheld, ExclusionReason.WITHHELD.value),
        residual=areas["residual"].mask(is_withheld),
        improved=areas["improved"] & ~is_withheld,
    )
    return replace(result, ranking=replace(result.ranking, areas=areas))


def _align_to_weeks(ranking: BaseRanking) -> tuple[date, date]:
    """Return the start and end of the whole periods that replace the window of `ranking`, and end no later."""
    if ranking.period is not Period.DAY:
        return ranking.start, ranking.end
    week_count = ((ranking.end - ranking.start).days + 1) // 7
    last_sunday = ranking.end - timedelta(ranking.end.isoweekday() % 7)
    return last_sunday - timedelta(7 * week_count - 1), last_sunday


def _select_shared_counts(result: Fit, dataset: Dataset) -> pd.DataFrame:
    """Return the shared cases of the whole periods of the window of `result`, and of `PRIOR_PERIOD_COUNT` before."""
    start, end = _align_to_weeks(result.ranking)
    cases = get_shared_counts(dataset, result.settings.as_of).cases
    period_count = cases.period.count_between(start, pd.DatetimeIndex([end]))[0] + 1 + PRIOR_PERIOD_COUNT
    dates = cases.period.build_dates(cases.period.shift(end, 1 - period_count), end)
    return cases.periods.areas.reindex(index=dates, columns=result.ranking.areas.index)


def _redact_peer_groups(peers: PeerGroups) -> PeerGroups:
    return PeerGroups(
        areas=peers.areas[[*INDEX_COLUMNS, "peer_group"]],
        loadings=peers.loadings[INDEX_COLUMNS],
        anchors=peers.anchors,
        inertias=peers.inertias,
        descriptions=peers.descriptions,
        dropped_covariates=peers.dropped_covariates,
        imputed_area_count=peers.imputed_area_count,
    )


def _redact_areas(table: pd.DataFrame, weekly_cases: pd.DataFrame, disclosure: Disclosure) -> pd.DataFrame:
    """Return the shared columns of `table`, with statuses where the last row of `weekly_cases` is not suppressed."""
    baseline_cases = weekly_cases.iloc[1]
    final_cases = weekly_cases.iloc[-1]
    is_shown = (table["reason"] == "") & (final_cases > 0)
    statuses = table["status"].where(is_shown, Status.EXCLUDED.value)
    named_keys = named(table.assign(status=statuses)).index
    # Without the midpoint of a suppressed final count, the median would omit the largest falls.
    ratios = final_cases.replace(SUPPRESSED, disclosure.min_count / 2) / mask_suppressed(baseline_cases)
    peer_ratios = ratios.where(baseline_cases >= MIN_BASELINE_CASES).groupby(table["peer_group"]).transform("median")
    return table[COPIED_AREA_COLUMNS].assign(
        status=statuses,
        cases_before=baseline_cases,
        cases_after=final_cases,
        change=ratios.where(is_shown) - 1,
        peers_change=peer_ratios.where(is_shown) - 1,
        reason=table["reason"].where(is_shown, ExclusionReason.WITHHELD.value),
        order=pd.Series(range(1, len(named_keys) + 1), named_keys, "Int64"),
        is_ahead=find_areas_ahead(table) & is_shown,
    )
