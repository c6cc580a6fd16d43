"""The declaration of the forecast page."""

from epicarta.components.shell import RankingText
from epicarta.pages.common.definition import PREDICTION_SECTION, AnalysisPage, ExportFile
from epicarta.pages.forecast.controls import build_fit_layout, get_setting_fields
from epicarta.pages.forecast.map import KEY_FIGURES, build_legend, build_payload
from epicarta.pages.forecast.panel import build_panel, summarize_area
from epicarta.pages.forecast.tabs import TABS, build_table, format_hubverse_csv
from epicarta.pages.forecast.view_model import Controls, ForecastViewModel

PAGE = AnalysisPage(
    path="/forecast",
    title="Forecast",
    order=51,
    prefetch_order=20,
    section=PREDICTION_SECTION,
    analysis="forecast",
    question="What should we expect in the coming weeks?",
    view_model=ForecastViewModel,
    controls_type=Controls,
    preserved_controls=["map", "horizon"],
    get_setting_fields=get_setting_fields,
    key_figures=KEY_FIGURES,
    ranking=RankingText("Most likely to pass", "By the chance of passing the threshold."),
    tabs=TABS,
    build_fit_layout=build_fit_layout,
    build_payload=build_payload,
    build_legend=build_legend,
    build_table=build_table,
    build_panel=build_panel,
    summarize_area=summarize_area,
    export_files={"hubverse.csv": ExportFile("Forecast in hubverse format (CSV)", format_hubverse_csv)},
)
