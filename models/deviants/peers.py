"""Two principal-component indices of the covariates, and k-means peer groups on those indices."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from epicarta.data.errors import InputError, format_list, format_suggestion
from epicarta.models.deviants.settings import Settings

MIN_GROUP_SIZE = 10  # the areas that a group needs for a regression
MIN_DEFAULT_GROUP_SIZE = 2 * MIN_GROUP_SIZE  # the default number of groups is lowered until each has this many areas
MAX_DEFAULT_GROUP_COUNT = 10
MAX_MISSING_SHARE = 0.3  # of the areas, for one covariate
MAX_Z_SCORE = 4
MIN_DESCRIBED_Z_SCORE = 0.3  # a group's description names a covariate whose mean is further than this from 0
INDEX_COLUMNS = ["first_index", "second_index"]


@dataclass(frozen=True, eq=False)
class PeerGroups:
    """The peer groups and their indices. They depend on the covariates only, and on no count."""

    areas: pd.DataFrame  # `INDEX_COLUMNS` and `peer_group`, numbered from 1, of each area that has covariates
    loadings: pd.DataFrame  # covariates by `INDEX_COLUMNS`; NaN where a covariate is not in an index
    anchors: list[str]  # for each index, the covariate with which it correlates positively
    inertias: pd.Series  # the within-group sum of squares, by the number of groups
    descriptions: pd.Series  # the most distinctive covariates of each group, as text
    dropped_covariates: list[str]  # constant or mostly missing
    imputed_area_count: int  # areas in which a missing covariate was replaced by the median


@dataclass(frozen=True, eq=False)
class PeerModel(PeerGroups):
    """The peer groups, with the covariates of the regression in each."""

    predictors: pd.DataFrame  # areas by covariates, standardised


def find_peer_groups(covariates: pd.DataFrame, settings: Settings) -> PeerModel:
    """Return the peer groups of the areas in `covariates` (areas by covariates).

    Raise `InputError` if `settings` name an unusable covariate, or ask for more groups than the areas allow.
    """
    usable_covariates = _select_usable_covariates(covariates, settings)
    imputed_covariates = usable_covariates.fillna(usable_covariates.median())
    z_scores = compute_z_scores(compute_z_scores(imputed_covariates).clip(-MAX_Z_SCORE, MAX_Z_SCORE))
    loadings, anchors = _compute_loadings(z_scores, settings)
    indices = z_scores[loadings.index] @ loadings.fillna(0)
    groups, inertias = _cluster_areas(indices, settings)
    group_means = z_scores[loadings.index].groupby(groups).mean()
    return PeerModel(
        areas=indices.assign(peer_group=groups),
        loadings=loadings,
        anchors=anchors,
        inertias=inertias,
        descriptions=group_means.apply(_describe_group, axis="columns"),
        dropped_covariates=list(covariates.columns.difference(usable_covariates.columns)),
        imputed_area_count=int(usable_covariates.isna().any(axis="columns").sum()),
        predictors=z_scores[list(dict.fromkeys(settings.predictors or z_scores.columns))],
    )


def compute_z_scores(values: pd.DataFrame) -> pd.DataFrame:
    """Return each column of `values` with mean 0 and SD 1. A constant column becomes 0."""
    return (values - values.mean()) / values.std(ddof=0).replace(0, 1)


def _select_usable_covariates(covariates: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """Return the covariates that vary and are mostly known, for the areas that have at least half of them."""
    anchor_names = filter(None, [settings.first_anchor, settings.second_anchor])
    requested_names = [*settings.first_index, *settings.second_index, *settings.predictors, *anchor_names]
    for name in requested_names:
        if name not in covariates:
            raise InputError(f"There is no covariate '{name}'. {format_suggestion(name, covariates.columns)}")
    table = covariates.dropna(how="all")
    table = table.loc[:, (table.isna().mean() <= MAX_MISSING_SHARE) & (table.nunique() > 1)]
    if unusable_names := [name for name in requested_names if name not in table]:
        raise InputError(
            f"These covariates are constant, or missing for over {MAX_MISSING_SHARE:.0%} of areas: "
            f"{format_list(unusable_names)}. Choose others."
        )
    table = table[table.notna().mean(axis="columns") >= 0.5]
    if len(table) < MIN_GROUP_SIZE:
        raise InputError(
            f"A peer group needs {MIN_GROUP_SIZE} areas with non-constant covariates, and there are {len(table)}. "
            "Fill in the missing covariates under [[areas]], or use smaller areas."
        )
    return table


def _compute_loadings(z_scores: pd.DataFrame, settings: Settings) -> tuple[pd.DataFrame, list[str]]:
    """Return the loadings and the anchor of each index, which is the first principal component of its covariates.

    If both indices have the same covariates, the second index is their second component.
    """
    first_names = _select_index_covariates(z_scores.columns, settings.first_index, settings.second_index)
    second_names = _select_index_covariates(z_scores.columns, settings.second_index, settings.first_index)
    second_component = 1 if second_names.equals(first_names) and len(second_names) > 1 else 0
    first_loadings, first_anchor = _compute_component(z_scores, first_names, 0, settings.first_anchor)
    second_loadings, second_anchor = _compute_component(
        z_scores, second_names, second_component, settings.second_anchor
    )
    loadings = pd.DataFrame({"first_index": first_loadings, "second_index": second_loadings})
    return loadings.rename_axis("covariate"), [first_anchor, second_anchor]


def _select_index_covariates(
    covariate_names: pd.Index, requested_names: Sequence[str], other_index_names: Sequence[str]
) -> pd.Index:
    """Return `requested_names`, or else the covariates outside `other_index_names`, or else all covariates."""
    if requested_names:
        return covariate_names[covariate_names.isin(requested_names)]
    remaining_names = covariate_names.drop(list(other_index_names))
    return covariate_names if remaining_names.empty else remaining_names


def _compute_component(
    z_scores: pd.DataFrame, names: pd.Index, component_index: int, anchor: str
) -> tuple[pd.Series, str]:
    """Return the loadings of a principal component of the columns `names`, and the anchor that sets their sign.

    An empty `anchor` is replaced by the covariate with the largest absolute loading.
    """
    components = np.linalg.svd(z_scores[names], full_matrices=False).Vh
    loadings = pd.Series(components[component_index], names)
    anchor = anchor or loadings.abs().round(9).idxmax()
    if z_scores[names] @ loadings @ z_scores[anchor] < 0:
        loadings = -loadings
    return loadings, anchor


def _cluster_areas(indices: pd.DataFrame, settings: Settings) -> tuple[np.ndarray, pd.Series]:
    """Return each area's k-means group, numbered from 1 along the first index, and the inertia by group count."""
    from sklearn.cluster import KMeans  # deferred: the import takes a second, and pages import this module

    distinct_count = len(indices.round(9).drop_duplicates())
    max_group_count = min(distinct_count, len(indices) // MIN_GROUP_SIZE)
    requested_count = settings.peer_groups or 1
    if requested_count > max_group_count:
        raise InputError(
            f"{requested_count} peer groups would be too small for their predictors: each needs {MIN_GROUP_SIZE} "
            f"areas, and there are {len(indices):,}, with {distinct_count:,} distinct index values. "
            f"Set peer groups to {max_group_count} at most."
        )
    largest_fitted_count = max(min(MAX_DEFAULT_GROUP_COUNT, distinct_count), requested_count)
    with threadpool_limits(1):
        models = {
            group_count: KMeans(group_count, n_init=5, random_state=settings.seed).fit(indices.to_numpy())
            for group_count in range(1, largest_fitted_count + 1)
        }
    inertias = pd.Series({group_count: model.inertia_ for group_count, model in models.items()})
    admissible_counts = [
        group_count
        for group_count in range(1, _find_elbow(inertias) + 1)
        if np.bincount(models[group_count].labels_).min() >= MIN_DEFAULT_GROUP_SIZE
    ]
    selected_model = models[settings.peer_groups or max(admissible_counts, default=1)]
    group_numbers = selected_model.cluster_centers_[:, 0].argsort().argsort() + 1
    return group_numbers[selected_model.labels_], inertias


def _find_elbow(inertias: pd.Series) -> int:
    """Return the group count at which the logarithm of `inertias` lies furthest below its chord."""
    log_inertias = np.log(inertias + inertias.iloc[0] / 1000 + 1e-9)
    chord = np.linspace(log_inertias.iloc[0], log_inertias.iloc[-1], len(inertias))
    return int((chord - log_inertias).idxmax())


def _describe_group(mean_z_scores: pd.Series) -> str:
    """Return up to two covariates in which a group is furthest from the average, such as "high income, low age"."""
    extremes = mean_z_scores[mean_z_scores.abs().nlargest(2).index]
    extremes = extremes[extremes.abs() > MIN_DESCRIBED_Z_SCORE]
    phrases = [f"{'high' if z_score > 0 else 'low'} {name}" for name, z_score in extremes.items()]
    return ", ".join(phrases) or "near the average"
