"""The panel of the selected area: its observed rates, and their estimate from the other areas."""

from epicarta.components import theme
from epicarta.components.charts.builders import add_vertical_line, build_band_traces, build_figure, build_line_trace
from epicarta.components.charts.frame import Chart, render_chart
from epicarta.components.shell import build_fact_list, build_panel_header
from epicarta.models.disclosure import mask_suppressed
from epicarta.models.prediction import Role, SharedFit
from epicarta.pages.common.content import Content
from epicarta.pages.prediction.view_model import ROLE_TOKENS, PredictionViewModel

ROLE_DESCRIPTIONS = {
    Role.TRAINING: "Reports. Estimated from the other areas.",
    Role.HELD_OUT: "Reports, but held out: the model never saw it.",
    Role.UNREPORTED: "Has no report in this range.",
    Role.EXCLUDED: "Left out: it has no population, or too few cases yet.",
}


def build_panel(view_model: PredictionViewModel) -> Content | None:
    """Return the panel of the area that `view_model` selects, or None if the result has no such area."""
    area = view_model.selected_area
    if area is None or area not in view_model.table.index:
        return None
    row = view_model.table.loc[area]
    header = build_panel_header(row["name"], ROLE_TOKENS[row["role"]], ROLE_DESCRIPTIONS[row["role"]])
    if row["role"] == Role.EXCLUDED:
        return Content(header)
    chart = _build_rate_chart(view_model, area)
    facts = {
        f"Observed, {view_model.period_label}": view_model.format_rate(row["observed"]),
        "Predicted": view_model.format_estimate(row["predicted"], row["lower"], row["upper"]),
    }
    return Content([*header, render_chart(chart), build_fact_list(facts)], [chart])


def _build_rate_chart(view_model: PredictionViewModel, area: str) -> Chart:
    result = view_model.result
    upper = result.upper[area]
    if isinstance(result, SharedFit):  # a suppressed bound is drawn at the outer end of its range
        upper = upper.clip(lower=result.limit_rates[area])
    traces = [
        *build_band_traces(result.lower[area].clip(lower=0), upper, "90%", theme.MODEL),
        build_line_trace(mask_suppressed(result.predicted[area]), "Predicted", theme.MODEL),
        build_line_trace(mask_suppressed(result.observed[area]), "Observed", theme.HOT),
    ]
    figure = build_figure(traces, "", "Day" if view_model.is_initial_phase else None, yaxis_hoverformat=".1f")
    add_vertical_line(figure, result.observed.index[view_model.period_index])
    figure.update_shapes(line={"color": theme.NEUTRAL, "width": 1})
    note = "Nine in ten values should fall in the band."
    return Chart(
        "area-rates", result.unit.capitalize(), note, figure, height=210, subject=result.areas.at[area, "name"]
    )
