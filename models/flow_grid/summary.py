"""The headline and output table of the grid of lags and splits."""

from epicarta.models.common.outputs import Outputs
from epicarta.models.common.settings import NoThresholds
from epicarta.models.flow_grid.analysis import Fit
from epicarta.models.flow_grid.redaction import SharedFit


def outputs(result: Fit | SharedFit, _thresholds: NoThresholds) -> Outputs:
    """Return what `epicarta run flow-grid` writes for `result`."""
    if isinstance(result, SharedFit):
        headline = "The class of each network’s median F1 over the lags."
        return Outputs(headline=headline, caveats=[], tables={"grid": result.scores}, shapes={}, diagnostics={})
    ranges = [f"{f1.min():.3f} to {f1.max():.3f} for the {model}" for model, f1 in result.scores["f1"].groupby("model")]
    return Outputs(
        headline=f"F1 runs from {', and '.join(ranges)}.",
        caveats=[],
        tables={"grid": result.scores},
        shapes={},
        diagnostics={},
        seed=result.seed,
    )
