"""The headline and the output files of a driver-traits fit."""

from epicarta.data.errors import format_list
from epicarta.models.common.outputs import Outputs
from epicarta.models.driver_traits.results import BaseFit, Fit
from epicarta.models.driver_traits.settings import Thresholds

SIGNIFICANCE_LEVEL = 0.05


def format_headline(result: BaseFit) -> str:
    """Return a sentence that names the most important covariate of `result`, or says that it is not significant."""
    scores = f"AUC {result.auc:.2f}, p = {result.p_value:.2f} against shuffled labels"
    if result.p_value > SIGNIFICANCE_LEVEL:
        return f"The traits carry no signal ({scores}), so their ranking may be chance."
    top_covariate = result.importance.iloc[0]
    direction = "higher" if top_covariate["difference_sd"] > 0 else "lower"
    return f"Dominant areas differ most in {top_covariate.name}, which is {direction} there ({scores})."


def outputs(result: BaseFit, _thresholds: Thresholds) -> Outputs:
    """Return the tables and diagnostics of `result`, for `epicarta run`."""
    caveats = ["A trait that goes with dominance need not be its cause."]
    diagnostics: dict[str, object] = {
        "auc": result.auc,
        "auc_sd": result.auc_sd,
        "p_value": result.p_value,
        "cutoff": result.cutoff,
        "trees": result.tree_count,
        "shuffled_auc": float(result.null_aucs.mean()),
    }
    seed = None
    if isinstance(result, Fit):
        diagnostics |= {"mtry": result.mtry, "dropped": result.dropped_covariates}
        seed = result.seed
        if result.dropped_covariates:
            caveats.append(f"Left out as nearly constant or mostly missing: {format_list(result.dropped_covariates)}.")
    return Outputs(
        headline=format_headline(result),
        caveats=caveats,
        tables={
            "importance": result.importance,
            "roc": result.roc.set_index("false_positive_rate"),
            "confusion": result.confusion,
        },
        shapes={},
        diagnostics=diagnostics,
        seed=seed,
    )
