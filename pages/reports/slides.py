"""A page's view without its controls, as the exports, the wall and the briefing show it."""

from base64 import b64encode
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from epicarta.components.maps.legend import Legend
from epicarta.components.maps.payload import MapPayload
from epicarta.components.shell import MAP_CREDIT, MISSING_FIGURE
from epicarta.data.errors import InputError
from epicarta.models.common.metadata import DatasetMetadata
from epicarta.models.disclosure import format_shared_note
from epicarta.pages.common.content import FitLayout
from epicarta.pages.common.definition import AnalysisPage, Query
from epicarta.pages.common.maps import get_base_map
from epicarta.pages.common.page_registry import get_page_registry
from epicarta.pages.common.query import find_invalid_parameters, omit_keys
from epicarta.pages.common.view_state import ViewState
from epicarta.pages.common.views import ViewModel, get_page, load_view_model, parse_link
from epicarta.server.datasets import get_dataset_metadata, load_request_dataset
from epicarta.server.fit_request import SHARED_KEY
from epicarta.server.publishing.playlist import read_entries
from epicarta.server.publishing.policy import is_look_back

if TYPE_CHECKING:
    from epicarta.components.maps.static_renderer import Scene

MAX_FIGURE_COUNT = 3


class SlideFigure(NamedTuple):
    """A key figure's `caption`, its formatted value `text`, its colour `token`, and a `note` such as an interval."""

    caption: str
    text: str
    token: str
    note: str


@dataclass(frozen=True)
class Slide:
    """A shared `view` with the analyst's `note`. Its properties are lazy, and need the fits of `view` to be done.

    A slide that `is_look_back` was published for an earlier date than that of its report.
    """

    view: ViewState
    note: str = ""
    is_look_back: bool = False

    @classmethod
    def from_query(cls, analysis: str, dataset_name: str, query: Query, note: str = "") -> "Slide":
        """Return the shared view of `analysis` on `dataset_name` for the valid parameters of `query`, with `note`."""
        page = get_page_registry().get_analysis_page(analysis)
        invalid_names = find_invalid_parameters(query, page, get_dataset_metadata(dataset_name))
        return cls(parse_link(analysis, dataset_name, {**omit_keys(query, invalid_names), SHARED_KEY: True}), note)

    @property
    def page(self) -> AnalysisPage[Any]:
        """The page that shows the view."""
        return get_page(self.view)

    @property
    def title(self) -> str:
        """The title of the page, marked if the slide `is_look_back`."""
        return f"Look back: {self.page.title}" if self.is_look_back else self.page.title

    @cached_property
    def view_model(self) -> ViewModel:
        """The view model, from which the page's own builders make every part of the slide."""
        return load_view_model(self.view)

    @cached_property
    def payload(self) -> MapPayload:
        """The map and its texts. Raise `InputError` if the view has no finding."""
        payload = self.page.build_payload(self.view_model)
        if not payload.has_finding:
            raise InputError(payload.headline)
        return payload

    @cached_property
    def layout(self) -> FitLayout:
        """The shapes, caveats and resolved settings."""
        return self.page.build_fit_layout(self.view_model)

    @cached_property
    def legend(self) -> Legend:
        """The key to the map's colours."""
        return self.page.build_legend(self.view_model)

    @property
    def figures(self) -> list[SlideFigure]:
        """The first few key figures that have a value."""
        texts = self.payload.figures
        notes = self.payload.figure_notes
        figures = [
            SlideFigure(figure.caption, texts[key], figure.token, notes.get(key, ""))
            for key, figure in self.page.key_figures.items()
        ]
        return [figure for figure in figures if figure.text != MISSING_FIGURE][:MAX_FIGURE_COUNT]

    @property
    def caveats(self) -> list[str]:
        """The caveats of the payload, and then those of the result."""
        return [*self.payload.caveats, *self.layout.caveats]

    @property
    def settings(self) -> dict[str, str]:
        """The effective value of each setting and threshold, by title."""
        fields = omit_keys(self.view.request.spec.option_fields, [SHARED_KEY])
        values = {
            **{name: field.default for name, field in fields.items()},
            **self.layout.resolved_settings,
            **self.layout.values,
            **self.view.request.to_json(),
        }
        return {
            str(field.title): str(values[name]) for name, field in fields.items() if values[name] not in (None, "", ())
        }

    @cached_property
    def scene(self) -> "Scene":
        """The input of the static renderer."""
        from epicarta.components.maps.static_renderer import Scene  # matplotlib would slow every start

        base_map = get_base_map(load_request_dataset(self.view.request.dataset))
        shapes = replace(self.layout.shapes, initial_bounds=self.view.extent)
        return Scene(base_map, shapes, self.payload, self.legend, self.view.selected)


def list_slides(dataset_name: str, as_of: date | None = None) -> list[Slide]:
    """Return the published views of `dataset_name` in order, and then the defaults of each other summarised page.

    A page that is published only as a look back has its defaults too, and the first slide is no look back. No slide
    uses data after `as_of`.
    """
    slides = []
    for entry in read_entries(dataset_name):
        slide = Slide.from_query(entry.analysis, dataset_name, _limit_date(entry.query, as_of), entry.note)
        slides.append(replace(slide, is_look_back=is_look_back(entry.query, dataset_name, as_of)))
    current_pages = [slide.page for slide in slides if not slide.is_look_back]
    for analysis, page in get_page_registry().analysis_pages.items():
        if page.is_summarized and all(page is not current_page for current_page in current_pages):
            slides.append(Slide.from_query(analysis, dataset_name, _limit_date({}, as_of)))
    first_index = next(index for index, slide in enumerate(slides) if not slide.is_look_back)
    slides.insert(0, slides.pop(first_index))
    return slides


def format_credit(dataset: DatasetMetadata, *, has_map: bool = True) -> str:
    """Return the notices that accompany anything made from `dataset`, with the base map's if it `has_map`."""
    spec = dataset.spec
    notices = []
    if spec.simulated and "simulated" not in spec.credit.lower():
        notices.append("Simulated data.")
    if not spec.public:
        notices.append(format_shared_note(spec.min_count))
    notices += [spec.credit, spec.licence]
    if has_map:
        notices.append(MAP_CREDIT)
    return " ".join(filter(None, notices))


def encode_image(webp: bytes) -> str:
    """Return the image `webp` as a data URL."""
    return f"data:image/webp;base64,{b64encode(webp).decode()}"


def _limit_date(query: Query, as_of: date | None) -> Query:
    if as_of is None:
        return query
    limit = as_of.isoformat()
    return {**query, "as_of": min(query.get("as_of", limit), limit)}
