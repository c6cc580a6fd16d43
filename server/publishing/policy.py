"""The requests that a viewer may make: those with the settings, and the locked thresholds, of a published view."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date

from epicarta.data.errors import InputError, ShareableError
from epicarta.server.datasets import is_private_dataset, load_request_dataset
from epicarta.server.fit_request import FitRequest
from epicarta.server.publishing.playlist import PlaylistEntry, read_entries
from epicarta.server.request_cache import cache_per_request

DEFAULT_ENTRY_ID = "default"
DATE_KEYS = ("as_of", "week")


class UnpublishedError(ShareableError):
    """A viewer asked for settings that no playlist entry has."""

    def __init__(self) -> None:
        super().__init__("These settings are not published. Load the page again to see those that are.")


def list_published_entries(analysis: str, dataset_name: str) -> list[PlaylistEntry]:
    """Return the playlist entries of `analysis` on `dataset_name`, in playlist order."""
    return [entry for entry in read_entries(dataset_name) if entry.analysis == analysis]


def is_look_back(query: Mapping[str, str], dataset_name: str, as_of: date | None = None) -> bool:
    """Return whether the as-of date or the week in `query` precedes the last date of `dataset_name`, or `as_of`."""
    for name in query.keys() & DATE_KEYS:
        with suppress(ValueError, InputError):  # some time sliders have no dates, and the page reports invalid data
            last_date = load_request_dataset(dataset_name).last_date
            if date.fromisoformat(query[name]) < min(last_date, as_of or last_date):
                return True
    return False


@cache_per_request
def list_viewer_entries(analysis: str, dataset_name: str) -> list[PlaylistEntry]:
    """Return the views of `analysis` on `dataset_name` that a viewer may open. At least one is not a look back.

    They are the published entries with valid settings, followed by the defaults if each of those is a look back.
    """
    entries = []
    for entry in list_published_entries(analysis, dataset_name):
        with suppress(InputError):
            _parse_entry_request(entry, dataset_name)
            entries.append(entry)
    if all(is_look_back(entry.query, dataset_name) for entry in entries):
        default_entry = PlaylistEntry.model_construct(
            id=DEFAULT_ENTRY_ID, path=f"/{analysis}", dataset=dataset_name, query={}, note="", by="", saved=""
        )
        entries.append(default_entry)
    return entries


def list_current_entries(analysis: str, dataset_name: str) -> list[PlaylistEntry]:
    """Return the entries of `list_viewer_entries` that are not look backs."""
    entries = list_viewer_entries(analysis, dataset_name)
    return [entry for entry in entries if not is_look_back(entry.query, dataset_name)]


def matches_entry(request: FitRequest, entry: PlaylistEntry) -> bool:
    """Return whether `request` has the settings of `entry` and, on a private dataset, its locked thresholds."""
    published = _parse_entry_request(entry, request.dataset)
    if request.settings != published.settings:
        return False
    locked_names = request.spec.locked_thresholds if is_private_dataset(request.dataset) else ()
    return all(getattr(request.thresholds, name) == getattr(published.thresholds, name) for name in locked_names)


@cache_per_request
def restrict_request(request: FitRequest) -> FitRequest:
    """Return the closest request to `request` that a viewer may make. On a private dataset it is shared.

    With published settings, its thresholds are restricted by the closest entry that has them. With other settings, it
    is the request of the first entry that is not a look back.
    """
    dataset_name = request.dataset
    request = replace(request, is_shared=is_private_dataset(dataset_name))
    entries = list_viewer_entries(request.analysis, dataset_name)
    entries = [entry for entry in entries if matches_entry(request, entry)] or entries
    published_requests = [_parse_entry_request(entry, dataset_name) for entry in entries]
    published_thresholds = [other.thresholds for other in published_requests if other.settings == request.settings]
    if not published_thresholds:
        published = _parse_entry_request(list_current_entries(request.analysis, dataset_name)[0], dataset_name)
        return replace(request, settings=published.settings, thresholds=published.thresholds)
    if not request.is_shared:
        return request
    candidates = [request.restrict_thresholds(thresholds) for thresholds in published_thresholds]
    return request if request in candidates else candidates[0]


def check_published(request: FitRequest) -> None:
    """Raise `UnpublishedError` unless a viewer may make `request`, or the request from which it is derived."""
    primary = request.parent or request
    allowed = restrict_request(primary)
    if (primary.settings, primary.thresholds) != (allowed.settings, allowed.thresholds):
        raise UnpublishedError


def _parse_entry_request(entry: PlaylistEntry, dataset_name: str) -> FitRequest:
    return _parse_request(entry.analysis, dataset_name, tuple(entry.query.items()))


@cache_per_request
def _parse_request(analysis: str, dataset_name: str, parameters: tuple[tuple[str, str], ...]) -> FitRequest:
    return FitRequest.from_view(dict(parameters) | {"analysis": analysis, "dataset": dataset_name})
