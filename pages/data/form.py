"""The import form, with a field for each common key of the dataset file."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from epicarta.components.controls import build_aria_attributes, build_label
from epicarta.components.shell import build_collapsible
from epicarta.data.importing.drafts import Draft
from epicarta.data.importing.profile import exclude_sidecar_files
from epicarta.data.period import Period
from epicarta.data.readers.boundaries import is_boundary_file
from epicarta.data.spec import AreaTable, Boundaries, EventSource, Flows, Layout, RawSection, Section, Spec
from epicarta.data.validation.report import FileRole
from epicarta.pages.data.ids import DataKind
from epicarta.pages.data.mapping import (
    CONFIRMATION_ADDRESS,
    EMPTY_LIST_OPTIONS,
    TOP_LEVEL_ADDRESS,
    WHERE_VALUES_KEY,
    get_inapplicable_keys,
    get_questions,
    get_role,
    get_sections,
    profile_section,
)


class SectionForm(NamedTuple):
    """The fields of one section. `advanced_keys` are collapsed."""

    title: str
    model: type[Section]
    main_keys: list[str]
    advanced_keys: list[str]
    advanced_title: str = "More"


_EVENT_KEYS = ["layout", "date", "date_type", "report_date", "area", "count", "cumulative", "lat", "lon"]
_CALENDAR_KEYS = ["date_order", "date_origin", "year", "month", "week", "weeks", "period"]
_ADVANCED_EVENT_KEYS = ["where", "strata", "totals", "blank", "columns", "crs", *_CALENDAR_KEYS]
_LINE_LIST_KEYS = ["case_id", "home", "visit", "visit_lat", "visit_lon"]
_READER_KEYS = ["sheet", "encoding", "decimal", "header"]
TOP_LEVEL_FORM = SectionForm(
    "", Spec, ["name", "public"], ["incomplete_days", "data_through", "serial_mean", "serial_sd"], "Timing"
)
SECTION_FORMS = {
    FileRole.CASES: SectionForm(
        "Cases", EventSource, _EVENT_KEYS, [*_ADVANCED_EVENT_KEYS, *_LINE_LIST_KEYS, *_READER_KEYS]
    ),
    FileRole.BOUNDARIES: SectionForm(
        "Boundaries", Boundaries, ["key", "label"], ["population", "group", "where", "crs", "layer", "encoding"]
    ),
    FileRole.AREAS: SectionForm(
        "Table of areas",
        AreaTable,
        ["key", "population"],
        ["label", "group", "lat", "lon", "crs", "where", *_READER_KEYS],
    ),
    FileRole.DEATHS: SectionForm("Deaths", EventSource, _EVENT_KEYS, [*_ADVANCED_EVENT_KEYS, *_READER_KEYS]),
    FileRole.FLOWS: SectionForm(
        "Ready-made flows", Flows, ["date", "source", "target", "count"], ["report_date", "date_order", *_READER_KEYS]
    ),
}
TEXT_KEYS = {"name", "crs", "sheet", "encoding", "layer", "data_through", "date_origin"}
TAG_KEYS = {"header", "totals"}
MULTIPLE_COLUMN_KEYS = {"strata", "columns"}
NUMBER_KEYS = {"incomplete_days", "serial_mean", "serial_sd"}
PLACEHOLDERS = {
    "date_type": "Choose: onset or report?",
    "incomplete_days": "automatic",
    "data_through": "YYYY-MM-DD",
    "date_origin": "YYYY-MM-DD",
    "columns": "all with counts",
    "period": "from the dates",
    "blank": "Missing",
}
UNTITLED_KEYS = {"columns": {"title": "Columns", "description": "The columns that hold the counts of an area."}}
NON_CLEARABLE_KEYS = {"layout", "public"}
FIXED_OPTIONS = {
    "layout": {
        "rows": "A row per case or count",
        "dates-across": "A column per date",
        "areas-across": "A column per area",
    },
    "date_type": {"onset": "Onset, sample or death: reports come later", "report": "The day of the report"},
    "cumulative": {"false": "New cases", "true": "Running totals"},
    "public": {"false": "Private", "true": "Already published"},
    "date_order": {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"},
    "weeks": {"iso": "ISO, from Monday", "mmwr": "MMWR, from Sunday"},
    "period": {period.noun: period.adjective.capitalize() for period in Period},
    "blank": {"missing": "Missing", "zero": "Zero"},
    "decimal": {".": "Point", ",": "Comma"},
}
MAX_UNSEARCHABLE_OPTIONS = 8


def build_form(draft: Draft, mapping: RawSection) -> list[Component]:
    """Return the fields for `mapping`, with the files of `draft` and their columns as options."""
    values = {"public": False} | mapping
    children: list[Component] = [_build_question(key_path, text) for key_path, text in get_questions(mapping).items()]
    children += _build_fields(TOP_LEVEL_ADDRESS, TOP_LEVEL_FORM, values, {})
    has_boundaries = {path.name: is_boundary_file(path) for path in exclude_sidecar_files(draft.list_files())}
    for address, section in get_sections(mapping).items():
        role = get_role(address)
        form = SECTION_FORMS[role]
        file_options = {name: name for name in has_boundaries if has_boundaries[name] == (role is FileRole.BOUNDARIES)}
        children += [html.H3(form.title), _build_field(address, form, "file", section.get("file"), file_options)]
        if section.get("file"):
            children += _build_column_fields(draft, address, form, section)
    return children


def _build_question(key_path: str, text: object) -> html.Div:
    """Return the question `text`, which the user answers by changing the key at `key_path` or by confirming it."""
    checkbox = dmc.Checkbox(label="The choice below is right", value="yes", size="xs")
    field_id = DataKind.FORM_FIELD.build_id(f"{CONFIRMATION_ADDRESS}/{key_path}")
    return html.Div([html.P(str(text)), dmc.CheckboxGroup(checkbox, id=field_id, value=[])], className="decision stack")


def _build_column_fields(draft: Draft, address: str, form: SectionForm, section: RawSection) -> list[Component]:
    profile = profile_section(draft, section)
    column_types = profile.column_types if profile else {}
    options = {name: f"{name} ({column_type})" for name, column_type in column_types.items()}
    values = {"layout": Layout.ROWS.value} | section
    return _build_fields(address, form, values, options)


def _build_fields(address: str, form: SectionForm, values: RawSection, options: Mapping[str, str]) -> list[Component]:
    inapplicable_keys = get_inapplicable_keys(values)

    def build_fields(keys: list[str]) -> list[Component]:
        return [
            _build_field(address, form, key, values.get(key), options) for key in keys if key not in inapplicable_keys
        ]

    return [*build_fields(form.main_keys), build_collapsible(build_fields(form.advanced_keys), form.advanced_title)]


def _build_field(address: str, form: SectionForm, key: str, value: Any, options: Mapping[str, str]) -> html.Div:
    """Return the label and control for `key`. `value` is an unvalidated TOML value."""
    field = form.model.model_fields[key]
    texts = UNTITLED_KEYS.get(key, {"title": str(field.title), "description": str(field.description)})
    aria_label = f"{form.title}: {texts['title']}" if form.title else texts["title"]
    props = _build_control_props(f"{address}/{key}", aria_label)
    control: Component
    if key in TEXT_KEYS:
        control = dmc.TextInput(value=str(value or ""), placeholder=PLACEHOLDERS.get(key, ""), debounce=True, **props)
    elif key in NUMBER_KEYS:
        control = dmc.NumberInput(
            value=value,
            min=0,
            placeholder=PLACEHOLDERS.get(key, "none"),
            allowDecimal=key != "incomplete_days",
            hideControls=True,
            debounce=True,
            **props,
        )
    elif key in MULTIPLE_COLUMN_KEYS:
        control = _build_multiple_select(key, value, options, props)
    elif key in TAG_KEYS:
        tags = _list_extra_options(key) if value == [] else _list_values(value)
        control = dmc.TagsInput(value=tags, data=_list_extra_options(key), placeholder="type, then Enter", **props)
    elif key == "year":  # a column, or the year itself
        control = dmc.Autocomplete(
            value=str(value or ""), data=list(options), placeholder="none", debounce=True, **props
        )
    elif key == "where":
        column, accepted_values = next(iter((value or {}).items()), (None, []))
        tag_props = _build_control_props(f"{address}/{WHERE_VALUES_KEY}", f"{aria_label} equals")
        tags_input = dmc.TagsInput(
            value=_list_values(accepted_values), placeholder="is one of", splitChars=[], mt=4, **tag_props
        )
        control = html.Div([_build_select(key, column, options, props), tags_input])
    else:
        control = _build_select(key, str(value).lower() if isinstance(value, bool) else value, options, props)
    label = build_label(texts | {"description": f"{texts['description']} In the dataset file: {key}."})
    return html.Div([label, control], className="field")


def _build_control_props(field_name: str, aria_label: str) -> dict[str, Any]:
    return {"id": DataKind.FORM_FIELD.build_id(field_name), "size": "xs", **build_aria_attributes(label=aria_label)}


def _list_values(value: object) -> list[str]:
    """Return the unvalidated TOML `value`, which may be absent, one value or a list, as a list of text."""
    if value is None:
        return []
    return list(map(str, value if isinstance(value, list) else [value]))


def _list_extra_options(key: str) -> list[str]:
    return [EMPTY_LIST_OPTIONS[key]] if key in EMPTY_LIST_OPTIONS else []


def _build_multiple_select(
    key: str, value: object, options: Mapping[str, str], props: Mapping[str, Any]
) -> dmc.MultiSelect:
    extra_options = _list_extra_options(key)
    values = extra_options if value == [] else _list_values(value)
    return dmc.MultiSelect(
        data=list(dict.fromkeys([*values, *options, *extra_options])),
        value=values,
        placeholder="" if values else PLACEHOLDERS.get(key, "none"),
        searchable=len(options) > MAX_UNSEARCHABLE_OPTIONS,
        **props,
    )


def _build_select(key: str, value: str | None, options: Mapping[str, str], props: Mapping[str, Any]) -> dmc.Select:
    if key in FIXED_OPTIONS:
        options = FIXED_OPTIONS[key]
    elif value:
        options = {value: value, **options}  # keeps a value that is not in the file selectable
    return dmc.Select(
        data=[{"value": name, "label": label} for name, label in options.items()],
        value=value,
        placeholder=PLACEHOLDERS.get(key, "none"),
        clearable=key not in NON_CLEARABLE_KEYS,
        allowDeselect=False,
        searchable=len(options) > MAX_UNSEARCHABLE_OPTIONS,
        **props,
    )
