"""The header and the footer around the body of every page."""

from collections.abc import Callable, Sequence
from typing import Any
from uuid import uuid4

from dash import get_relative_path, html
from dash.development.base_component import Component

from epicarta.components.header import build_account_menu, build_header
from epicarta.components.ids import Id
from epicarta.components.shell import MAP_CREDIT, NavigationLink, build_links, build_notice
from epicarta.components.status import build_ignored_notice, build_warning_banner
from epicarta.data.errors import InputError
from epicarta.data.storage.catalog import get_dataset_titles, get_held_update, get_served_datasets, read_served_specs
from epicarta.data.storage.served_files import HELD_UPDATE_NOTICE
from epicarta.pages.common.definition import AnalysisPage, AnalystPage, PageDefinition, Query, Section
from epicarta.pages.common.page_registry import get_page_registry
from epicarta.pages.common.query import quote_parameters, select_carried_parameters
from epicarta.server.auth.access import get_current_user
from epicarta.server.auth.accounts import Role
from epicarta.server.auth.sign_in import SIGN_OUT_PATH
from epicarta.server.results import redact_error_message


def get_page_role(page: PageDefinition) -> Role:
    """Return the least role that can open `page`. A plain definition only links to a route, which has its own role."""
    if isinstance(page, AnalysisPage):
        return Role.VIEWER
    return Role.ANALYST if isinstance(page, AnalystPage) else Role.SCREEN


def list_section_pages(section: Section) -> list[AnalysisPage[Any]]:
    """Return the pages of `section`, in navigation order."""
    return [page for page in get_page_registry().analysis_pages.values() if page.section == section]


def build_frame(
    page: PageDefinition,
    query: Query,
    build_body: Callable[[str], Sequence[Component]],
    tools: Sequence[Component] = (),
) -> html.Div:
    """Return `page` with its header, which holds `tools`, and its footer.

    `build_body` receives the name of the dataset in `query`, or of the first served dataset if that is unknown.
    """
    served_names = list(get_served_datasets())
    requested_name = query.get("dataset", served_names[0])
    dataset_name = requested_name if requested_name in served_names else served_names[0]
    try:
        body = build_body(dataset_name)
    except (InputError, OSError) as error:
        message = redact_error_message(_convert_error(error), dataset_name, get_current_user())
        body = [build_notice("This dataset cannot be opened", message)]
        tools = ()

    specs = read_served_specs()
    is_about_dataset = not isinstance(page, AnalystPage) or page.is_about_dataset(query)
    spec = specs.get(dataset_name) if is_about_dataset else None
    header = build_header(
        page.path,
        dataset_name,
        get_dataset_titles(specs),
        links=build_links("header", _list_navigation_links(page), dataset_name, select_carried_parameters(query)),
        is_simulated=bool(spec and spec.simulated),
        tools=[*tools, *_build_account_tools()],
    )
    notice = build_ignored_notice(quote_parameters(query, [] if requested_name == dataset_name else ["dataset"]))
    if isinstance(page, AnalysisPage) and get_held_update(dataset_name):
        body = [build_warning_banner(HELD_UPDATE_NOTICE), *body]
    main = html.Main([notice, *body], id=Id.MAIN, tabIndex=-1)
    footer = html.Footer(f"{spec.credit} {spec.licence} {MAP_CREDIT}" if spec else "")
    # React and the script that drops stale responses tell page loads apart by this key.
    return html.Div([header, main, footer], key=uuid4().hex)


def _convert_error(error: InputError | OSError) -> InputError:
    return error if isinstance(error, InputError) else InputError(str(error))


def _list_navigation_links(current_page: PageDefinition) -> list[NavigationLink]:
    """Return a link to each page that the user can open, with one link for all the pages of a section."""
    links = []
    for page in get_page_registry().pages:
        section = page.section if isinstance(page, AnalysisPage) else None
        members = list_section_pages(section) if section else [page]
        if page is members[0] and get_page_role(page) <= get_current_user().role:
            is_current = any(member is current_page for member in members)
            is_external = not isinstance(page, AnalysisPage | AnalystPage)
            links.append(NavigationLink(page.path, section.title if section else page.title, is_current, is_external))
    return links


def _build_account_tools() -> list[Component]:
    user = get_current_user()
    if not user.name:
        return []
    sign_out_url = get_relative_path(SIGN_OUT_PATH) if user.has_credentials else None
    return [build_account_menu(user.name, user.role.name.capitalize(), sign_out_url)]
