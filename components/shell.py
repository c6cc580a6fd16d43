"""The building blocks of a page: links, the summary band, the ranking, panel headers and notices."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode

from dash import dcc, get_relative_path, html
from dash.development.base_component import Component

from epicarta.components.controls import build_aria_attributes
from epicarta.components.ids import Id, Kind
from epicarta.components.maps.legend import build_swatch

MAP_CREDIT = "Base map: Natural Earth and US Census Bureau."
WALL_PATH = "/briefing"
MISSING_FIGURE = "–"


class KeyFigure(NamedTuple):
    """The `caption` of a number in the summary band, and the colour `token` of its mark.

    A figure that `has_note` has a line of small text from `MapPayload.figure_notes`, such as an interval.
    """

    caption: str
    token: str = "line"
    has_note: bool = False


class RankingText(NamedTuple):
    """The text around a page's ranked list."""

    title: str
    explanation: str
    empty_message: str = "There is none."


class NavigationLink(NamedTuple):
    """A link to the page at `path`. One that `is_external` is served outside Dash, so the browser must load it."""

    path: str
    title: str
    is_current: bool
    is_external: bool = False


def build_page_url(path: str, dataset: str, /, **query: str) -> str:
    """Return the URL of the page at `path` for `dataset`, with the other `query` parameters."""
    return f"{get_relative_path(path)}?{urlencode({'dataset': dataset} | query)}"


def build_links(group: str, links: Sequence[NavigationLink], dataset: str, query: Mapping[str, str]) -> list[dcc.Link]:
    """Return `links` for `dataset` and `query`. `group` makes their ids unique when a page has several lists."""
    return [
        dcc.Link(
            link.title,
            id=Kind.LINK.build_id(f"{group} {link.path}"),
            href=build_page_url(link.path, dataset, **query),
            className="here" if link.is_current else "",
            refresh=link.is_external,
        )
        for link in links
    ]


def get_link_path(link_id: Mapping[str, str]) -> str:
    """Return the path in `link_id`, the id of a link from `build_links`."""
    return link_id["name"].split()[1]


def build_summary_band(title: str, figures: Mapping[str, KeyFigure], date_label: str = "") -> html.Section:
    """Return the band with `date_label`, the headline `title`, and an empty cell for each of `figures`."""
    cells = [_build_figure_cell(key, figure) for key, figure in figures.items()]
    heading = html.Div([html.P(date_label, id=Id.DATE_LABEL, className="dated"), html.H1(title, id=Id.HEADLINE)])
    return html.Section([heading, html.Dl(cells, className="figures")], className="summary")


def _build_figure_cell(key: str, figure: KeyFigure) -> html.Div:
    children = [html.Dt(figure.caption), html.Dd(MISSING_FIGURE, id=f"figure-{key}")]
    if figure.has_note:
        children.append(html.Dd(id=f"figure-note-{key}", className="figure-note"))
    return html.Div(children, style={"--mark": f"var(--{figure.token})"})


def build_ranking(text: RankingText) -> html.Div:
    """Return the empty ranked list with its `text`. The browser fills it from each map payload."""
    attributes: dict[str, Any] = {"data-empty": text.empty_message}
    items = html.Ol(id=Id.RANKING, className="ranking", **attributes)
    return html.Div([html.H2(text.title), html.P(text.explanation, className="help"), items])


def build_panel_header(title: str, token: str, subtitle: str) -> list[Component]:
    """Return a panel's `title` with a close button, and its `subtitle` beside a swatch of the colour `token`."""
    empty_selection: dict[str, Any] = {"data-feature": ""}
    close_button = html.Button("×", className="close", **empty_selection, **build_aria_attributes(label="Close"))
    return [
        html.Div([html.H2(title), close_button], className="panel-head"),
        html.P([build_swatch(token), subtitle], className="help"),
    ]


def build_fact_list(facts: Mapping[str, str]) -> html.Dl:
    """Return a description list of the labels and values in `facts`."""
    return html.Dl([html.Div([html.Dt(label), html.Dd(value)]) for label, value in facts.items()], className="facts")


def build_notice(title: str, text: str) -> html.Div:
    """Return an alert with `title` and `text` that replaces the body of a page."""
    return html.Div([html.H1(title), html.P(text)], className="notice-page", role="alert")


def build_collapsible(children: Sequence[Component], title: str = "Advanced") -> html.Details:
    """Return `children` collapsed under `title`."""
    return html.Details([html.Summary(title), *children], className="advanced")
