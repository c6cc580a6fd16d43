"""The declaration of the topics page."""

from epicarta.components.shell import RankingText
from epicarta.pages.common.content import SettingFields
from epicarta.pages.common.definition import PREDICTION_SECTION, AnalysisPage
from epicarta.pages.topics.controls import build_fit_layout
from epicarta.pages.topics.map import KEY_FIGURES, build_legend, build_payload
from epicarta.pages.topics.panel import build_panel
from epicarta.pages.topics.tabs import TABS, build_table
from epicarta.pages.topics.view_model import Controls, TopicsViewModel

PAGE = AnalysisPage(
    path="/topics",
    title="Topics",
    order=52,
    is_summarized=False,
    section=PREDICTION_SECTION,
    analysis="topics",
    question="Which areas are alike?",
    view_model=TopicsViewModel,
    controls_type=Controls,
    preserved_controls=["map", "resolution"],
    get_setting_fields=lambda _: SettingFields(["start", "as_of"], ["topics", "seed"]),
    key_figures=KEY_FIGURES,
    ranking=RankingText("Communities", "With their mean incidence. A pin marks the most typical area."),
    tabs=TABS,
    build_fit_layout=build_fit_layout,
    build_payload=build_payload,
    build_legend=build_legend,
    build_table=build_table,
    build_panel=build_panel,
)
