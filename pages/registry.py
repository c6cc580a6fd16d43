"""The only list of pages. Each page's `order` sets its position in the navigation."""

from importlib import import_module

from epicarta.pages.common.definition import PageDefinition

# Each is a package of `epicarta.pages`, whose module `page` has a `PAGE`.
PAGE_PACKAGES = [
    "overview",
    "hotspots",
    "dominance",
    "flows",
    "prediction",
    "forecast",
    "topics",
    "deviants",
    "reports",
    "data",
]

PAGES: list[PageDefinition] = [import_module(f"epicarta.pages.{name}.page").PAGE for name in PAGE_PACKAGES]
