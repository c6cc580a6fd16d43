"""The agreement between the models of a full fit, and the files that `epicarta run deviants` writes."""

from dataclasses import replace

import pandas as pd

from epicarta.data.errors import InputError
from epicarta.models.common.outputs import Outputs
from epicarta.models.deviants.analysis import BaseFit, Fit, classify
from epicarta.models.deviants.comparison import POOLED_GROUP, ModelComparison
from epicarta.models.deviants.ranking import Ranking, compute_group_ranks
from epicarta.models.deviants.settings import Thresholds
from epicarta.models.deviants.summary import format_caveats, headline, sort_areas

COUNT_COLUMNS = ["cases_before", "cases_after"]


def get_comparison(result: Fit) -> ModelComparison:
    """Return the model comparison of `result`. Raise `InputError` if `result` comes from `rerank`."""
    if result.comparison is None:
        raise InputError("A result of `rerank` has no forests. Call `fit` with the same `start` and `end`.")
    return result.comparison


def build_model_table(result: Fit, thresholds: Thresholds) -> pd.DataFrame:
    """Return, for each group of `result`, both models' R², their top `thresholds.per_group` areas and their agreement.

    The last row compares the top areas of the pooled linear model with those of the groups' linear models.
    Raise `InputError` if `result` has no forests.
    """
    ranking = result.ranking
    comparison = get_comparison(result)
    areas = ranking.areas.join(comparison.residuals)
    groups = areas["peer_group"].astype("string")
    linear_top = _select_top_areas(ranking, areas["residual"], groups, thresholds.per_group)
    forest_top = _select_top_areas(ranking, areas["forest"], groups, thresholds.per_group)
    pooled_top = _select_top_areas(ranking, areas["pooled"], pd.Series(POOLED_GROUP, areas.index), len(linear_top))
    rows = {}
    for group in comparison.metrics.index.drop(POOLED_GROUP):
        linear_keys = linear_top.index[linear_top == group]
        forest_keys = forest_top.index[forest_top == group]
        residuals = areas.loc[groups == group, ["residual", "forest"]]
        rows[group] = _compute_agreement(result.names[linear_keys], result.names[forest_keys], residuals)
    pooled_row = _compute_agreement(
        result.names[pooled_top.index], result.names[linear_top.index], areas[["pooled", "residual"]]
    )
    rows[POOLED_GROUP] = pooled_row | {"forest_picks": ""}
    return comparison.metrics.join(pd.DataFrame.from_dict(rows, "index"))


def _select_top_areas(ranking: Ranking, residuals: pd.Series, groups: pd.Series, max_rank: int) -> pd.Series:
    """Return the elements of `groups` whose `residuals` have a rank up to `max_rank` in their group, sorted by rank."""
    ranks = compute_group_ranks(ranking, residuals, groups)
    return groups[ranks[ranks <= max_rank].sort_values().index]


def _compute_agreement(linear_names: pd.Series, other_names: pd.Series, residuals: pd.DataFrame) -> dict[str, object]:
    """Return the agreement columns for two models' top areas, and for the two columns of their `residuals`."""
    return {
        "linear_picks": "; ".join(linear_names),
        "forest_picks": "; ".join(other_names),
        "picks": len(linear_names),
        "shared_picks": len(linear_names.index.intersection(other_names.index)),
        "rank_correlation": residuals.corr("spearman").iloc[0, 1],
    }


def outputs(result: BaseFit, thresholds: Thresholds) -> Outputs:
    """Return the tables and summary of `result` at `thresholds`. Raise `InputError` for a `Fit` without forests."""
    ranking = result.ranking
    peers = result.peers
    table = sort_areas(classify(result, thresholds))
    common_outputs = Outputs(
        headline=headline(result, table),
        caveats=format_caveats(result),
        tables={"areas": table, "loadings": peers.loadings},
        shapes={"areas": None},
        diagnostics={
            "window": {"start": ranking.start, "end": ranking.end},
            "counted_periods": {"cases_before": ranking.baseline_date, "cases_after": ranking.final_date},
            "peer_groups": peers.descriptions.to_dict(),
            "anchors": peers.anchors,
            "elbow": peers.inertias.to_dict(),
            "statuses": table["status"].value_counts(sort=False).to_dict(),
        },
    )
    if not isinstance(result, Fit):
        return common_outputs
    comparison = get_comparison(result)
    area_table = table.join(comparison.residuals.add_suffix("_residual"))
    area_table[COUNT_COLUMNS] = area_table[COUNT_COLUMNS].round().astype("Int64")
    model_tables = {"models": build_model_table(result, thresholds), "predictors": comparison.predictors}
    return replace(
        common_outputs,
        tables=common_outputs.tables | {"areas": area_table} | model_tables,
        diagnostics=common_outputs.diagnostics | {"chance_level": result.ranking.chance_level},
        seed=result.settings.seed,
    )
