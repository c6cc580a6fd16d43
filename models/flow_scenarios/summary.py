"""The headline and output files of the factor ablation."""

import numpy as np

from epicarta.models.common.outputs import Outputs
from epicarta.models.flow_scenarios.analysis import Fit
from epicarta.models.flow_scenarios.redaction import SharedFit
from epicarta.models.flow_scenarios.settings import Thresholds
from epicarta.models.flows import FACTORS

MIN_REFIT_CORRELATION = 0.85  # below it, the headline includes a warning
CAUSATION_CAVEAT = "A factor that helps to forecast a flow need not cause it."


def headline(result: Fit | SharedFit) -> str:
    """Return a sentence that names up to two factors of `result` with the largest Shapley values."""
    if isinstance(result, SharedFit):
        share_classes = result.factors["share_class"]
        top_factors = share_classes[share_classes > 0].nlargest(2).index
        if top_factors.empty:
            return "No factor stands out."
    elif result.has_useful_factor:
        top_factors = result.factors["shapley_brier"].nlargest(2).index
    else:
        return "No factor stands out: the network forecasts about as well without them."
    labels = " and ".join(f"“{FACTORS[name].lower()}”" for name in top_factors)
    text = f"The network leans most on {labels}."
    if isinstance(result, Fit) and result.refit_correlation < MIN_REFIT_CORRELATION:
        text += " Networks trained anew rank the subsets otherwise, so take this as rough."
    return text


def outputs(result: Fit | SharedFit, _thresholds: Thresholds) -> Outputs:
    """Return what `epicarta run flow-scenarios` writes for `result`."""
    if isinstance(result, SharedFit):
        return Outputs(headline(result), [CAUSATION_CAVEAT], {"factors": result.factors}, shapes={}, diagnostics={})
    removed_factors = [" ".join(result.get_removed_factors(subset)) for subset in result.subsets.index]
    subsets = result.subsets.assign(removed=removed_factors).join(result.refit_scores.add_prefix("refit_"))
    correlation = result.refit_correlation
    return Outputs(
        headline=headline(result),
        caveats=[CAUSATION_CAVEAT],
        tables={
            "scenarios": subsets,
            "factors": result.factors,
            "interactions": result.interactions,
            "before": result.lag_profiles,
        },
        shapes={},
        diagnostics={"spearman_with_refits": None if np.isnan(correlation) else correlation},
        seed=result.seed,
    )
