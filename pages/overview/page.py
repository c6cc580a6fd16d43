"""The definition of the overview page."""

from epicarta.pages.common.definition import AnalysisPage, HomeContent
from epicarta.pages.overview.area_header import build_area_header
from epicarta.pages.overview.controls import build_fit_layout, get_setting_fields
from epicarta.pages.overview.digest import RANKING_TEXT, build_sidebar, register_digest_callback
from epicarta.pages.overview.map import build_legend
from epicarta.pages.overview.payload import KEY_FIGURES, build_payload
from epicarta.pages.overview.priorities import PRIORITY_FIT
from epicarta.pages.overview.tabs import TABS, build_table, get_epidemic_curve
from epicarta.pages.overview.view_model import Controls, OverviewViewModel

PAGE = AnalysisPage(
    path="/",
    title="Overview",
    order=10,
    analysis="overview",
    question="What is the situation?",
    view_model=OverviewViewModel,
    get_setting_fields=get_setting_fields,
    controls_type=Controls,
    preserved_controls=["map"],
    key_figures=KEY_FIGURES,
    ranking=RANKING_TEXT,
    tabs=TABS,
    build_fit_layout=build_fit_layout,
    build_payload=build_payload,
    build_legend=build_legend,
    build_table=build_table,
    build_sidebar=build_sidebar,
    secondary_fits=[PRIORITY_FIT],
    register_handlers=register_digest_callback,
    home=HomeContent(build_area_header, get_epidemic_curve),
)
