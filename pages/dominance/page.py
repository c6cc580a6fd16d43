"""The definition of the dominance page."""

from epicarta.components.shell import RankingText
from epicarta.pages.common.content import SettingFields
from epicarta.pages.common.definition import AnalysisPage
from epicarta.pages.dominance.controls import build_fit_layout
from epicarta.pages.dominance.map import KEY_FIGURES, build_legend, build_payload
from epicarta.pages.dominance.panel import build_panel, summarize_area
from epicarta.pages.dominance.sidebar import build_sidebar, build_sidebar_chart, register_handlers
from epicarta.pages.dominance.tabs import TABS, build_table
from epicarta.pages.dominance.view_model import DominanceViewModel

PAGE = AnalysisPage(
    path="/dominance",
    title="Dominance",
    order=30,
    prefetch_order=60,
    analysis="dominance",
    question="Which areas drive the epidemic?",
    view_model=DominanceViewModel,
    key_figures=KEY_FIGURES,
    ranking=RankingText("Dominant areas", "By dominance: how much of the others’ changes each explains."),
    tabs=TABS,
    build_fit_layout=build_fit_layout,
    build_payload=build_payload,
    build_legend=build_legend,
    build_table=build_table,
    build_panel=build_panel,
    get_setting_fields=lambda _: SettingFields(["start", "as_of", "lag_days"], ["measure", "bandwidth", "seed"]),
    preserved_controls=["stability"],  # a cut is on the scale of one fit's norms
    build_sidebar=build_sidebar,
    build_sidebar_chart=build_sidebar_chart,
    summarize_area=summarize_area,
    register_handlers=register_handlers,
)
