"""Validation of the query of a page's URL. The browser writes that query."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, TypeVar

from epicarta.components.maps.location_keys import get_location_kind
from epicarta.data.storage.records import RecordError
from epicarta.models.common.metadata import DatasetMetadata
from epicarta.models.common.settings import Options
from epicarta.models.registry import get_analysis
from epicarta.pages.common.content import FitLayout
from epicarta.pages.common.definition import AnalysisPage, Query
from epicarta.pages.common.page_registry import get_page_registry
from epicarta.pages.common.view_state import parse_extent
from epicarta.server.auth.access import is_analyst
from epicarta.server.fit_request import SHARED_KEY, JsonObject
from epicarta.server.publishing.playlist import PlaylistEntry
from epicarta.server.publishing.policy import DATE_KEYS, list_published_entries

Value = TypeVar("Value")

AREA_PREFIX = "area:"  # marks the key of an area on a map of other features; the map's script has the same constant
PUBLISHED_KEY = "published"  # the id of a playlist entry; it marks a complete query
COMMON_KEYS = ("dataset", "as_of", "week", "area", "selected", SHARED_KEY, PUBLISHED_KEY, "tab", "extent")
MAX_QUOTED_COUNT = 8
MAX_QUOTED_LENGTH = 32


def parse_query(parameters: Mapping[str, str | list[str]]) -> dict[str, str]:
    """Return `parameters` without blank values. A repeated name keeps its last value."""
    last_values = {name: value[-1] if isinstance(value, list) else value for name, value in parameters.items()}
    return {name: value for name, value in last_values.items() if value != ""}


def parse_iso_date(value: object) -> date | None:
    """Return the date that `value` spells as YYYY-MM-DD, or None."""
    with suppress(ValueError):
        parsed = date.fromisoformat(str(value))
        if parsed.isoformat() == str(value):
            return parsed
    return None


def omit_keys(values: Mapping[str, Value], names: Collection[str]) -> dict[str, Value]:
    """Return a copy of `values` without `names`."""
    return {name: value for name, value in values.items() if name not in names}


def select_carried_parameters(query: Query) -> dict[str, str]:
    """Return the parameters of `query` that links to other pages carry over. A viewer's dates may be published ones."""
    carried = {name: query[name] for name in ("area", SHARED_KEY) if name in query}
    if not is_analyst():
        return carried
    dates = {name: query[name] for name in DATE_KEYS if parse_iso_date(query.get(name))}
    return dates | carried | select_home_settings(query)


def select_home_settings(values: JsonObject) -> dict[str, str]:
    """Return the home page's valid settings in `values`, except the date. An analyst's apply to every area card."""
    if not is_analyst():
        return {}
    settings_type = get_analysis(get_page_registry().home_page.analysis).load_module().Settings
    settings = settings_type.parse_leniently(omit_keys(values, ["as_of", SHARED_KEY]))
    return {name: str(value) for name, value in settings.to_json().items()}


def quote_parameters(query: JsonObject, names: Sequence[str]) -> list[str]:
    """Return `name=value` for the first few `names` of `query`, truncated so that a link cannot fill the page."""
    texts = [f"{name}={query[name]}" for name in names[:MAX_QUOTED_COUNT]]
    quoted = [text if len(text) <= MAX_QUOTED_LENGTH else f"{text[:MAX_QUOTED_LENGTH]}…" for text in texts]
    if len(names) > MAX_QUOTED_COUNT:
        quoted.append(f"and {len(names) - MAX_QUOTED_COUNT} more")
    return quoted


def quote_ignored_parameters(analysis: str, dataset_name: str, query: JsonObject, names: Sequence[str]) -> list[str]:
    """Quote the ignored `names` of `query`, except those that a published view of `analysis` on `dataset_name` has.

    A published view is a valid link, even where the shared view has no use for a part of it.
    """
    entries = find_published_entries(analysis, dataset_name) if names else []
    unpublished = [name for name in names if all(entry.query.get(name) != query[name] for entry in entries)]
    return quote_parameters(query, unpublished)


def find_published_entries(analysis: str, dataset_name: str) -> list[PlaylistEntry]:
    """Return the playlist entries of `analysis` on `dataset_name`. A damaged file has none: a banner reports it."""
    with suppress(RecordError):
        return list_published_entries(analysis, dataset_name)
    return []


def find_invalid_fields(values: JsonObject, options_type: type[Options]) -> set[str]:
    """Return the names in `values` that are fields of `options_type`, and have the wrong type or range."""
    return (options_type.model_fields.keys() & values.keys()) - options_type.parse_valid_fields(values).keys()


def find_invalid_parameters(query: Query, page: AnalysisPage[Any], dataset: DatasetMetadata) -> list[str]:
    """Return the names in `query` whose values are invalid for `page` and `dataset`, whatever the result."""
    validators: dict[str, Callable[[str], bool]] = {
        "analysis": lambda _: False,
        "as_of": lambda value: _is_date_in_range(value, dataset, margin_days=0),
        # The stops of some time sliders are not dates.
        "week": lambda value: not parse_iso_date(value) or _is_date_in_range(value, dataset, margin_days=7),
        "area": lambda value: _is_area(value, dataset),
        SHARED_KEY: lambda value: value.lower() in ("true", "1"),
        "tab": lambda value: value in page.tabs,
        "extent": lambda value: parse_extent(value) is not None,
    }
    module = get_analysis(page.analysis).load_module()
    invalid = find_invalid_fields(query, module.Settings) | find_invalid_fields(query, module.Thresholds)
    invalid |= {name for name, is_valid in validators.items() if name in query and not is_valid(query[name])}
    return [name for name in query if name in invalid]


def find_unused_parameters(query: JsonObject, analysis: str, dataset: DatasetMetadata, layout: FitLayout) -> list[str]:
    """Return the names in `query` that match no option of `analysis`, part of `layout` or area of `dataset`."""
    known_names = {*COMMON_KEYS, *get_analysis(analysis).option_fields, *select_home_settings(query)}

    def is_used(name: str, value: str) -> bool:
        if name == "selected":
            if layout.shapes.ellipses is not None and get_location_kind(value):
                return True
            return value in layout.shapes.keys or _is_area(value.removeprefix(AREA_PREFIX), dataset)
        if name == "week":
            return parse_iso_date(value) is not None or value == layout.values.get(name)
        if name in known_names:
            return True
        with suppress(KeyError, ValueError):
            return value == layout.values[name] or float(value) == float(layout.values[name])
        return False

    return [name for name, value in query.items() if not is_used(name, str(value))]


def _is_date_in_range(text: str, dataset: DatasetMetadata, margin_days: int) -> bool:
    """A date after the end of the data is valid: it selects all the data."""
    parsed = parse_iso_date(text)
    return parsed is not None and parsed >= dataset.first_date - timedelta(margin_days)


def _is_area(key: str, dataset: DatasetMetadata) -> bool:
    """Where no area has a position, the home page's grid cells count as areas, and any key is accepted."""
    return key in dataset.areas.index or (dataset.has_points and dataset.areas["lat"].isna().all())
