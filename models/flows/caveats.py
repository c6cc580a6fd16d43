"""The caveats of the flows analysis."""

from epicarta.models.flows.analysis import Fit
from epicarta.models.flows.forecast import Forecast
from epicarta.models.flows.links import CELL_KEY_PREFIX, DEFAULT_CELL_M
from epicarta.models.flows.predictors import BASELINE_RULES, Model


def build_caveats(result: Fit, *, is_shared: bool = False) -> list[str]:
    """Return the caveats on the data and the forecast of `result`. If `is_shared`, none gives advice or a model."""
    if result.is_inferred:
        caveats = [
            "Flows are inferred from the timing of cases that share a place. They do not show who infected whom."
        ]
    else:
        caveats = ["The flows are those of the dataset’s own table, up to the last date of its cases."]
    if result.unknown_flow_count:
        caveats.append("Flows with a missing or suppressed count are neither drawn nor taken as absent.")
    if not is_shared and result.is_inferred and (result.places["cases"] == 1).mean() > 0.5:
        has_only_cells = result.places.index.str.startswith(CELL_KEY_PREFIX).all()
        suggestion = "larger cells" if has_only_cells else f"cells of {DEFAULT_CELL_M} metres"
        caveats.append(f"Most places have one case, so few flows can show. Try {suggestion} as the places.")
    if result.incomplete_period_count:
        caveats.append(
            "The latest dates are still filling up. They show too few flows, and the forecast passes over them."
        )
    if not result.forecast:
        return [*caveats, result.no_forecast_reason]
    if not is_shared:
        caveats.append(_format_model_caveat(result.forecast))
    f1_scores = result.forecast.scores["f1"]
    if f1_scores[result.forecast.model] <= f1_scores[list(BASELINE_RULES)].max():
        caveats.append("On the test days the forecast did no better than a simple rule, so do not lean on it.")
    return caveats


def _format_model_caveat(forecast: Forecast) -> str:
    caveat = f"The forecast uses “{forecast.model}”"
    if forecast.model != Model.CNN:
        caveat += ", which did better than the convolutional network before the test days"
    return f"{caveat}."
