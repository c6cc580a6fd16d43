"""Collect every response that a viewer can get over HTTP, and identify the counts among its numbers."""

import base64
import io
import json
import re
from collections import defaultdict
from contextlib import suppress
from itertools import combinations, product

import numpy as np
import pandas as pd

from epicarta.models.disclosure import SUPPRESSED, get_shared_counts
from epicarta.models.disclosure.redaction import get_threshold_breaks
from epicarta.models.registry import get_analysis
from epicarta.pages.common.page_registry import PageRegistry
from epicarta.pages.registry import PAGES
from tests.support.disclosure_oracle import MIN_COUNT, Audit, compute_bounds
from tests.support.factories import MONDAY
from tests.support.private_region import AREA_KEYS, GROUPS, WEEK_COUNT

ANALYSIS_PAGES = PageRegistry(PAGES).analysis_pages
SIDEBAR_OUTPUTS = {"dominance": "dominance-heatmap.figure", "deviants": "deviants-side.children"}
DAY_COUNT = 7 * WEEK_COUNT
SWEEP_DATES = [f"{MONDAY + pd.Timedelta(days=DAY_COUNT - age):%Y-%m-%d}" for age in (8, 10, 15)]
SWEEP_NUMBERS = [0, 0.37, 3, 250]
NUMBER_PATTERN = re.compile(rf"under {MIN_COUNT}\b|(?<![\w.])\d[\d,]*\.?\d*")
MIN_MATCHED_COUNT = 6  # with fewer positive values, a series would match some window by chance
# The outcome, first day and stop day of every window, with whole calendar weeks first.
WINDOWS = sorted(
    ((outcome, *days) for outcome in range(2) for days in combinations(range(DAY_COUNT + 1), 2)),
    key=lambda window: bool(window[1] % 7 or window[2] % 7),
)


def list_overrides(analysis):
    """Return single values across the range of each threshold and live control of the page of `analysis`."""
    spec = get_analysis(analysis)
    schemas = spec.load_module().Thresholds.get_field_schemas()
    schemas |= ANALYSIS_PAGES[analysis].controls_type.get_field_schemas()
    overrides = []
    for name, schema in schemas.items():
        values = schema.get("enum") or (SWEEP_DATES if schema.get("format") == "date" else SWEEP_NUMBERS)
        values = [True, False] if schema.get("type") == "boolean" else values
        overrides += [{name: value} for value in [*values, *get_threshold_breaks(spec).get(name, [])]]
    return overrides + [{name: day} for name in ("as_of", "week") for day in SWEEP_DATES]


def collect_page_responses(viewer, analysis, dataset_name):
    """Return, by a description, what `viewer` gets from the page of `analysis`: JSON values, tables and texts."""
    page = ANALYSIS_PAGES[analysis]
    request = {"analysis": analysis, "dataset": dataset_name}
    map_table = _fetch_table(viewer, analysis, "map.csv", dataset=dataset_name)
    assert isinstance(map_table, pd.DataFrame), map_table
    layout = viewer.fetch_updates("shapes.data", {"fit-request": request, "query": {}})
    responses = {"map.csv": map_table, "layout": layout}
    for file_name in ("map.geojson", *page.export_files):
        responses[file_name] = viewer.fetch_export(analysis, file_name, dataset=dataset_name).text
    payloads = {}  # the first of each distinct one
    for override in [{}, *list_overrides(analysis)]:
        response = viewer.fetch_map_payload(request | override)
        if response.content:
            payload = response.json() | {"keys": layout["shapes"]["data"]["keys"], "view": None}
            payloads.setdefault(json.dumps(payload), (f"payload {override}", payload))
    responses |= payloads.values()
    containers = {}
    for selected in map_table["feature"].iloc[[0, -1]]:
        view = request | {"selected": selected}
        for name in ("panel", "card"):
            containers[name, "selected", selected] = viewer.fetch_updates(f"{name}.children", {"view-state": view})
    for tab_key in page.tabs:
        containers["tab", "tab", tab_key] = fetch_tab(viewer, request, tab_key)
    if output := SIDEBAR_OUTPUTS.get(analysis):
        containers["sidebar", "tab", ""] = viewer.fetch_updates(output, {"view-state": request})
    for (container_id, name, value), updates in containers.items():
        responses[f"{container_id} {value}"] = updates
        for chart_key in re.findall(r'"data-chart": "(.*?)"', json.dumps(updates)):
            form = {"part": container_id, "chart": chart_key}
            chart_table = _fetch_table(viewer, analysis, "chart.csv", form, dataset=dataset_name, **{name: value})
            responses[f"chart.csv {chart_key} {value}"] = chart_table
    return responses


def fetch_tab(client, view, tab_key):
    """Return the updates that render the tab `tab_key` of `view` for `client`, once any job of that tab has ended."""
    values = {"tabs": tab_key, "view-state": view}
    updates = client.fetch_updates("..tab.children", values)
    if "tab-job" in updates:
        client.wait_for_outcome(client.start_job(**updates["tab-job"]["data"]["request"]))
        updates = client.fetch_updates("..tab.children", values)
    return updates


def serialize_response(response):
    """Return a value of `collect_page_responses` as text."""
    if isinstance(response, pd.DataFrame):
        return response.to_csv()
    return response if isinstance(response, str) else json.dumps(response, ensure_ascii=False)


class RegionAudit(Audit):
    """An `Audit` of the cases and deaths of `region` by day and area. It starts with all shared counts of `dataset`.

    It does not rely on headings: a column or a curve is identified by trying every window of days on the true counts.
    """

    def __init__(self, region, dataset):
        self.true_counts = np.stack([_count_by_day(rows) for rows in (region.cases, region.deaths)])
        super().__init__(self.true_counts.shape)
        areas = region.areas
        memberships = [*np.eye(len(areas), dtype=bool), *(GROUPS.eq(key) for key in GROUPS.unique()), GROUPS.notna()]
        self.memberships = pd.DataFrame(np.array(memberships), [*AREA_KEYS, *GROUPS.unique(), "all"])
        self.populations = self.memberships @ areas["people"].to_numpy()
        self.keys_by_name = dict(zip(areas["name"], AREA_KEYS, strict=True))
        self.cumulative_counts = np.pad(self.true_counts.cumsum(axis=1), ((0, 0), (1, 0), (0, 0))) @ np.transpose(
            memberships
        )
        outcomes, starts, stops = np.transpose(WINDOWS)
        self.window_counts = (
            self.cumulative_counts[outcomes, stops] - self.cumulative_counts[outcomes, starts]
        ).astype(np.int16, order="F")
        self.identified_sources = set()
        self._seen_series = {}
        shared_counts = get_shared_counts(dataset)
        for outcome, events in enumerate([shared_counts.cases, shared_counts.deaths]):
            for table, day_count in ((events.periods, 7), (events.blocks, 28)):
                for (day, key), value in table.areas.join(table.groups).assign(all=table.total).stack().items():
                    stop = (day - MONDAY).days + 1
                    self._add_window(outcome, max(stop - day_count, 0), stop, key, value)

    def add_response(self, source, response):
        """Add each series of counts or rates in `response` as constraints, and remember `source` if it has one."""
        for series in _extract_series(response):
            fingerprint = tuple(series.items())
            if fingerprint not in self._seen_series:
                is_curve = isinstance(series.index, pd.DatetimeIndex)
                self._seen_series[fingerprint] = self._add_curve(series) if is_curve else self._add_column(series)
            if self._seen_series[fingerprint]:
                self.identified_sources.add(source)

    def _add_match(self, outcome, start, stop, key, value):
        """Add `value` if it is true. A false one is an estimate, or a shared total that is already known."""
        series_index = self.memberships.index.get_loc(key)
        true_count = np.diff(self.cumulative_counts[outcome, [start, stop], series_index])[0]
        lower, upper = compute_bounds(value)
        if lower <= true_count <= upper:
            self._add_window(outcome, start, stop, key, value)

    def _add_window(self, outcome, start, stop, key, value):
        self.add_figure((outcome, slice(start, stop), self.memberships.loc[key].to_numpy()), value)

    def _add_column(self, column):
        """Add `column`, which is by area or group, if it is a count or a rate of one window. Return whether it is."""
        column = column.rename(self.keys_by_name)
        column = column[column.index.isin(self.memberships.index)]
        window_counts = self.window_counts[:, self.memberships.index.get_indexer(column.index)]
        for values in (column, (column * self.populations[column.index] / 100_000).round()):
            if (match := _find_match(values.to_numpy(), window_counts)) is not None:
                for key, value in values.items():
                    self._add_match(*WINDOWS[match], key, value)
                return True
        return False

    def _add_curve(self, curve):
        """Add `curve` if it has the sums of one series in windows that follow its dates. Return whether it has."""
        days = (curve.index - MONDAY).days.to_numpy()
        for day_count, offset, outcome in product((7, 28, 1, 14, DAY_COUNT), (1, 7, 4), range(2)):
            is_observed = (days + offset > 0) & (days + offset <= DAY_COUNT)
            stops = days[is_observed] + offset
            starts = (stops - day_count).clip(0)
            window_counts = self.cumulative_counts[outcome, stops] - self.cumulative_counts[outcome, starts]
            if (match := _find_match(curve.to_numpy()[is_observed], window_counts.T)) is not None:
                for start, stop, value in zip(starts, stops, curve[is_observed], strict=True):
                    self._add_match(outcome, start, stop, self.memberships.index[match], value)
                return True
        return False


def _find_match(values, candidates):
    """Return the index of the first row of `candidates` of which `values` are a copy or a rounded copy, or None."""
    shown_values = values[values > 0]
    if len(shown_values) < MIN_MATCHED_COUNT or len(set(shown_values)) < 3:
        return None
    max_error = 0 if (shown_values % 5).any() else 3
    indices = np.flatnonzero(np.abs(candidates[:, values.argmax()] - values.max()) <= max_error)
    errors = np.where(
        values == SUPPRESSED, 5 * (candidates[indices] >= MIN_COUNT), np.abs(values - candidates[indices])
    )
    matches = indices[errors.max(axis=1) <= max_error]
    return matches[0] if len(matches) else None


def _count_by_day(rows):
    counts = np.zeros((DAY_COUNT, len(AREA_KEYS)), int)
    np.add.at(counts, ((rows["date"] - MONDAY).dt.days, AREA_KEYS.get_indexer(rows["area"])), 1)
    return counts


def _fetch_table(viewer, analysis, file_name, form=None, **query):
    response = viewer.fetch_export(analysis, file_name, form, **query)
    return pd.read_csv(io.BytesIO(response.content), dtype={"feature": str}) if response.ok else response.text


def _extract_series(value):
    """Yield the numbers in the response `value` as Series, by feature, by name or by date."""
    if isinstance(value, str) and value.startswith("{"):
        yield from _extract_series(json.loads(value))
    elif isinstance(value, pd.DataFrame):
        for _, table in value.groupby("series") if "series" in value else [(None, value)]:
            key_column = table.columns.drop("series", errors="ignore")[0]
            yield from _parse_columns(table[key_column], table.drop(columns=key_column))
    elif isinstance(value, list):
        records = [item.get("properties", item) for item in value if isinstance(item, dict)]
        if records and all("feature" in record for record in records):
            table = pd.DataFrame(records)
            yield from _parse_columns(table["feature"], table)
        for item in value:
            yield from _extract_series(item)
    elif isinstance(value, dict):
        if "layer" in value and "keys" in value:
            labels = value["layer"]["label"]
            yield from _parse_columns(value["keys"][: len(labels)], pd.DataFrame(labels))
        if value.get("body"):
            cells = pd.DataFrame(value["body"])
            yield from _parse_columns(cells[0], cells)
        if isinstance(value.get("x"), list) and isinstance(value.get("y"), list | dict):
            values = value["y"]
            values = np.frombuffer(base64.b64decode(values["bdata"]), values["dtype"]) if "bdata" in values else values
            yield from _parse_columns(value["x"][: len(values)], pd.DataFrame({"y": values[: len(value["x"])]}))
        for item in value.values():
            yield from _extract_series(item)


def _parse_columns(labels, table):
    """Yield a Series by `labels` for each column of numbers in `table`, and for each slot of a repeated sentence."""
    index = pd.Index([str(label) for label in labels])
    if index.str.match(r"\d{4}-\d\d-\d\d").all():
        index = pd.to_datetime(index.str[:10])
    for _, column in table.items():
        slots = defaultdict(dict)
        for label, cell in zip(index, column, strict=False):
            text = str(cell)
            for match in NUMBER_PATTERN.finditer(text):
                following_word = re.match(r"\W*([a-z]*)", text[match.end() :])[1]
                with suppress(ValueError):
                    number = SUPPRESSED if match[0].startswith("under") else float(match[0].replace(",", ""))
                    occurrence = sum(label in slot for key, slot in slots.items() if key[0] == following_word)
                    slots[following_word, occurrence][label] = number
        for slot in slots.values():
            if len(slot) < MIN_MATCHED_COUNT:
                continue
            series = pd.Series(slot)
            yield series[series != 0]  # a chart may draw a suppressed count at 0
