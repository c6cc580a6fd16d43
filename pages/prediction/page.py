"""The declaration of the spatial prediction page."""

from epicarta.components.shell import RankingText
from epicarta.pages.common.definition import PREDICTION_SECTION, AnalysisPage
from epicarta.pages.prediction.controls import build_fit_layout, get_setting_fields
from epicarta.pages.prediction.map import KEY_FIGURES, build_legend, build_payload
from epicarta.pages.prediction.panel import build_panel
from epicarta.pages.prediction.tabs import TABS, build_table
from epicarta.pages.prediction.view_model import Controls, PredictionViewModel

PAGE = AnalysisPage(
    path="/prediction",
    title="Prediction",
    order=50,
    prefetch_order=50,
    section=PREDICTION_SECTION,
    section_title="Spatial",
    analysis="prediction",
    question="What is happening where nobody reports?",
    view_model=PredictionViewModel,
    controls_type=Controls,
    preserved_controls=["map", "outline", "week"],
    get_setting_fields=get_setting_fields,
    key_figures=KEY_FIGURES,
    ranking=RankingText("Highest estimates", "Areas with no report on this date, or else those held out as a test."),
    tabs=TABS,
    build_fit_layout=build_fit_layout,
    build_payload=build_payload,
    build_legend=build_legend,
    build_table=build_table,
    build_panel=build_panel,
)
