"""The definition of the deviants page."""

from epicarta.components.shell import RankingText
from epicarta.pages.common.definition import AnalysisPage
from epicarta.pages.deviants.controls import LIVE_CONTROL_NAMES, SETTING_FIELDS, build_fit_layout
from epicarta.pages.deviants.map import KEY_FIGURES, build_legend, build_payload
from epicarta.pages.deviants.panel import build_panel, summarize_area
from epicarta.pages.deviants.scatter import build_scatter_chart, build_sidebar, register_scatter_callbacks
from epicarta.pages.deviants.tabs import TABS, build_table
from epicarta.pages.deviants.view_model import Controls, DeviantsViewModel

PAGE = AnalysisPage(
    path="/deviants",
    title="Deviants",
    order=60,
    prefetch_order=30,
    analysis="deviants",
    question="Who does better than places like them?",
    view_model=DeviantsViewModel,
    controls_type=Controls,
    preserved_controls=LIVE_CONTROL_NAMES,
    get_setting_fields=lambda _: SETTING_FIELDS,
    key_figures=KEY_FIGURES,
    ranking=RankingText("Ahead of their peers", "By the change in cases, against that of similar areas."),
    tabs=TABS,
    build_fit_layout=build_fit_layout,
    build_payload=build_payload,
    build_legend=build_legend,
    build_table=build_table,
    build_panel=build_panel,
    build_sidebar=build_sidebar,
    build_sidebar_chart=build_scatter_chart,
    summarize_area=summarize_area,
    register_handlers=register_scatter_callbacks,
)
