"""Lookups in the list of pages that an app was created with."""

from collections.abc import Iterable
from typing import Any

import flask

from epicarta.data.errors import ShareableError
from epicarta.pages.common.definition import AnalysisPage, PageDefinition

EXTENSION_KEY = "epicarta.pages"


class PageRegistry:
    """The `pages` of an app, in navigation order."""

    def __init__(self, pages: Iterable[PageDefinition]) -> None:
        self.pages = sorted(pages, key=lambda page: page.order)
        self.analysis_pages: dict[str, AnalysisPage[Any]] = {
            page.analysis: page for page in self.pages if isinstance(page, AnalysisPage)
        }

    @property
    def home_page(self) -> AnalysisPage[Any]:
        """The page that declares the home content."""
        return next(page for page in self.analysis_pages.values() if page.home)

    @property
    def summarized_pages(self) -> list[AnalysisPage[Any]]:
        """The pages that the home page summarises."""
        return [page for page in self.analysis_pages.values() if page.is_summarized and not page.home]

    def get_analysis_page(self, analysis: object) -> AnalysisPage[Any]:
        """Return the page of `analysis`. Raise `ShareableError` if it has none."""
        if not isinstance(analysis, str) or analysis not in self.analysis_pages:
            raise ShareableError("There is no such page.")
        return self.analysis_pages[analysis]


def get_page_registry() -> PageRegistry:
    """Return the registry of the current app."""
    registry: PageRegistry = flask.current_app.extensions[EXTENSION_KEY]
    return registry
