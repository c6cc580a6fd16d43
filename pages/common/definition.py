"""How a page declares itself. Navigation, callbacks, the overview, the area card and the reports derive from this."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import dash
from dash.development.base_component import Component

from epicarta.components.charts.frame import Chart
from epicarta.components.maps.legend import Legend
from epicarta.components.maps.payload import MapPayload
from epicarta.components.maps.shapes import MapShapes
from epicarta.components.shell import KeyFigure, RankingText
from epicarta.components.table import FeatureTable, build_grid
from epicarta.models.common.metadata import DatasetMetadata
from epicarta.models.common.settings import Options
from epicarta.pages.common.content import Content, EpidemicCurve, FitLayout, Priority, SettingFields
from epicarta.pages.common.view_model import BaseViewModel
from epicarta.pages.common.view_state import NoControls
from epicarta.server.fit_request import FitRequest

Query = Mapping[str, str]  # the parameters of a URL, without blanks
ViewModelT = TypeVar("ViewModelT", bound=BaseViewModel[Any, Any, Any])


class Section(NamedTuple):
    """Pages that have one navigation link, which leads to the first of them. `label` names the links between them."""

    title: str
    label: str


PREDICTION_SECTION = Section("Prediction", "Kinds of prediction")


@dataclass(frozen=True)
class Tab(Generic[ViewModelT]):
    """A tab under the map. Only the open tab is built.

    `build_request` names a secondary fit, which starts when the tab opens; `build_content` is called once it is done.
    It returns None where no fit is needed. A tab that `is_live` follows a slider in a drag, and not the selection.
    """

    title: str
    build_content: Callable[[ViewModelT], Content]
    build_request: Callable[[ViewModelT], FitRequest | None] = lambda _: None
    is_live: bool = False

    @classmethod
    def from_table(cls, build_table: Callable[[ViewModelT], FeatureTable], title: str = "Table") -> "Tab[ViewModelT]":
        """Return a tab called `title` that shows the result of `build_table`."""
        return cls(title, lambda view_model: Content(build_grid(build_table(view_model))))


@dataclass(frozen=True)
class SecondaryFit(Generic[ViewModelT]):
    """A fit that the map can use but does not wait for. It has a status card under `title`, and then a repaint.

    It starts once `is_needed`, which receives the key of the open tab, or None for a report.
    """

    key: str
    title: str
    build_request: Callable[[ViewModelT], FitRequest]
    is_needed: Callable[[ViewModelT, str | None], bool]


@dataclass(frozen=True)
class ExportFile(Generic[ViewModelT]):
    """A file that only this page offers, under the menu entry `title`."""

    title: str
    build_text: Callable[[ViewModelT], str]


@dataclass(frozen=True)
class PrioritySource(Generic[ViewModelT]):
    """The priority list of the home page, the area card and the reports. The page's headline is its verdict.

    `list_priorities` returns the entries of the page's own ranking, in order, and needs only the primary fit.
    `format_unit` returns the unit of `Priority.figure`, such as "cases per 100,000 in the next 14 days".
    """

    list_priorities: Callable[[ViewModelT], Sequence[Priority]]
    format_unit: Callable[[ViewModelT], str]


@dataclass(frozen=True)
class HomeContent(Generic[ViewModelT]):
    """What the home page supplies to the area card of every page, and to the first page of the briefing.

    `build_area_header` receives the key of an area, and returns None if the result has no such area.
    """

    build_area_header: Callable[[ViewModelT, str], Content | None]
    get_epidemic_curve: Callable[[ViewModelT], EpidemicCurve]


@dataclass(frozen=True, kw_only=True)
class PageDefinition:
    """A page at `path`, with a navigation link called `title`. Links are sorted by `order`.

    `register_handlers` adds the page's own callbacks and routes to the app. Each is for analysts, unless it has
    `allow_role`.
    """

    path: str
    title: str
    order: int
    register_handlers: Callable[[dash.Dash], None] = lambda _: None


@dataclass(frozen=True, kw_only=True)
class AnalystPage(PageDefinition):
    """A page that only analysts can open. `build_body` receives the name of the dataset and the URL's query.

    `is_about_dataset` is false for a query that shows other data: the page then omits the dataset's badge and credit.
    """

    build_body: Callable[[str, Query], Sequence[Component]]
    is_about_dataset: Callable[[Query], bool] = lambda _: True


@dataclass(frozen=True, kw_only=True)
class AnalysisPage(PageDefinition, Generic[ViewModelT]):
    """The page of `analysis`: a summary band, controls, a map, a sidebar and tabs. Viewers can open it."""

    analysis: str
    question: str  # the headline until there is a result
    view_model: type[ViewModelT]
    key_figures: Mapping[str, KeyFigure]  # by their keys in `MapPayload.figures`
    ranking: RankingText
    tabs: Mapping[str, Tab[ViewModelT]]  # by their keys in the URL; the first is the default

    build_fit_layout: Callable[[ViewModelT], FitLayout]  # once for each result
    build_payload: Callable[[ViewModelT], MapPayload]  # at each step of a live control
    build_legend: Callable[[ViewModelT], Legend]
    build_table: Callable[[ViewModelT], FeatureTable]  # the map as a table, which exports read
    build_panel: Callable[[ViewModelT], Content | None] = lambda _: None  # about the selected feature

    get_setting_fields: Callable[[DatasetMetadata], SettingFields] = lambda _: SettingFields(["as_of"])
    controls_type: type[Options] = NoControls  # the live controls that are not thresholds
    preserved_controls: Collection[str] = ()  # the live controls and thresholds that keep their values over a new fit
    get_feature_key: Callable[[DatasetMetadata, str], str] = lambda _, area: area  # the selection for an area

    section: Section | None = None
    section_title: str = ""  # the title among the pages of `section`, if it differs from `title`
    build_sidebar: Callable[[Component], Sequence[Component]] = lambda ranking: [ranking]
    build_sidebar_chart: Callable[[ViewModelT], Chart | None] = lambda _: None  # for exports
    secondary_fits: Sequence[SecondaryFit[ViewModelT]] = ()
    rebuild_shapes: Callable[[ViewModelT], MapShapes | None] = lambda _: None  # if a secondary fit changes them
    export_files: Mapping[str, ExportFile[ViewModelT]] = field(default_factory=dict)  # by file name

    is_summarized: bool = True  # by the overview, and by the wall and the briefing even if it is not published
    prefetch_order: int = 100  # lower for a faster fit
    summarize_area: Callable[[ViewModelT, str], str] | None = (
        None  # one sentence for the card of the area with this key
    )
    has_area_panel: bool = True  # the panel is about the selected area, so this page's own card omits that sentence
    priorities: PrioritySource[ViewModelT] | None = None
    home: HomeContent[ViewModelT] | None = None
