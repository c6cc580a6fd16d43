"""A submission to a hubverse forecast hub, with the name, dates, horizons and levels of the hub's `tasks.json`."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any, NamedTuple

import pandas as pd
from pydantic import BaseModel, ValidationError

from epicarta.data.errors import InputError, format_list
from epicarta.data.period import Period
from epicarta.models.forecast.analysis import Fit
from epicarta.models.forecast.quantiles import QUANTILE_LEVELS
from epicarta.models.forecast.settings import HORIZONS
from epicarta.models.nowcast.series import NowcastLevel

MODEL_ID_PATTERN = re.compile(r"[A-Za-z0-9_+]{1,16}-[A-Za-z0-9_+]{1,16}")
LOCATION_ID = "location"
HORIZON_ID = "horizon"
TARGET_ID = "target"
END_DATE_ID = "target_end_date"


class _Values(BaseModel):
    """The values that a task id or an output type id may have."""

    required: list[Any] | None = None
    optional: list[Any] | None = None

    @property
    def allowed(self) -> list[Any]:
        return [*(self.required or []), *(self.optional or [])]


class _OutputType(BaseModel):
    output_type_id: _Values = _Values()


class _ModelTask(BaseModel):
    task_ids: dict[str, _Values]
    output_type: dict[str, _OutputType]


class _Round(BaseModel):
    round_id: str
    model_tasks: list[_ModelTask]


class _Config(BaseModel):
    rounds: list[_Round]


class HubTask(NamedTuple):
    """One weekly quantile target of a hub."""

    target: str
    date_id: str  # the task id of the round's date, such as reference_date
    task_ids: dict[str, _Values]
    levels: list[float]

    @property
    def reference_dates(self) -> list[date]:
        """The dates of the hub's rounds, in order."""
        return sorted(map(date.fromisoformat, self.task_ids[self.date_id].allowed))

    def find_week_end(self, last_date: date, period: Period) -> date:
        """Return the end of the last hub week in data by `period` up to `last_date`.

        A weekly row may be dated by its first or its last day. Raise `InputError` if it is neither of a hub week.
        """
        days_after_end = (last_date - self.reference_dates[0]).days % 7
        if period is Period.DAY or (period is Period.WEEK and days_after_end == 0):
            return last_date - timedelta(days_after_end)
        if period is Period.WEEK and days_after_end == 1:
            return last_date + timedelta(6)
        raise InputError(
            f"The hub's weeks end on {self.reference_dates[0]:%A}s, and these data are {period.adjective}, "
            f"with a last date on a {last_date:%A}. Use daily data, or weeks that match the hub's."
        )


class Submission(NamedTuple):
    """A `table` for the hub, its `file_name`, and the keys of the areas that the hub does not list."""

    file_name: str
    table: pd.DataFrame
    unlisted_areas: list[str]


def parse_hub_task(content: bytes, target: str | None) -> HubTask:
    """Return the task of `target` in `content`, a tasks.json. Raise `InputError` unless exactly one matches."""
    try:
        tasks = list(_list_quantile_tasks(_Config.model_validate_json(content)))
    except ValidationError as error:
        raise InputError(f"This is not a hubverse tasks.json: {error.errors()[0]['msg']}.") from None
    matches = [task for task in tasks if target in (None, task.target)]
    if len({task.target for task in matches}) != 1:
        names = format_list(sorted({task.target for task in tasks})) or "none"
        raise InputError(
            f"Choose a --target. The hub's targets with dated rounds, horizons and quantiles are: {names}."
        )
    return max(matches, key=lambda task: task.reference_dates[-1])


def build_submission(
    result: Fit, task: HubTask, model_id: str, reference_date: date | None, whole_location: str | None
) -> Submission:
    """Return the submission of `result` to `task` by `model_id`, for `reference_date` or else the week after the data.

    The areas and groups keep their keys, and the whole is included as `whole_location`. Raise `InputError` if the
    hub would refuse the file.
    """
    if not MODEL_ID_PATTERN.fullmatch(model_id):
        raise InputError(f"The model id '{model_id}' must be TEAM-MODEL, each of 1 to 16 letters, digits, _ or +.")
    week_end = task.find_week_end(result.as_of, result.data_period)
    reference_date = reference_date or week_end + timedelta(weeks=1)
    if reference_date not in task.reference_dates:
        raise InputError(f"The hub has no round on {reference_date}. Set --as-of or --reference-date.")
    if unknown_levels := sorted(set(task.levels) - set(QUANTILE_LEVELS)):
        raise InputError(f"The forecast lacks the hub's quantile levels {format_list(map(str, unknown_levels))}.")

    rows = _list_quantiles(result, whole_location)[task.levels].stack().dropna().astype(int)
    table = rows.rename_axis([HORIZON_ID, LOCATION_ID, "output_type_id"]).reset_index(name="value")
    table[END_DATE_ID] = table[HORIZON_ID].map({h: str(week_end + timedelta(weeks=h)) for h in HORIZONS})
    table[HORIZON_ID] += (week_end - reference_date).days // 7
    table = table.assign(**{task.date_id: str(reference_date), TARGET_ID: task.target}, output_type="quantile")
    for name, values in task.task_ids.items():
        table = _apply_task_id(table, name, values)
    return Submission(
        file_name=f"{reference_date}-{model_id}.csv",
        table=table[[*task.task_ids, "output_type", "output_type_id", "value"]],
        unlisted_areas=result.areas.index.difference(task.task_ids[LOCATION_ID].allowed).tolist(),
    )


def _list_quantile_tasks(config: _Config) -> Iterator[HubTask]:
    for hub_round in config.rounds:
        for task in hub_round.model_tasks:
            required_ids = (hub_round.round_id, TARGET_ID, HORIZON_ID, LOCATION_ID)
            if "quantile" in task.output_type and all(
                task.task_ids.get(name, _Values()).allowed for name in required_ids
            ):
                levels = sorted(task.output_type["quantile"].output_type_id.allowed)
                for target in task.task_ids[TARGET_ID].allowed:
                    yield HubTask(target, hub_round.round_id, task.task_ids, levels)


def _list_quantiles(result: Fit, whole_location: str | None) -> pd.DataFrame:
    """Return the quantiles of `result` by horizon and location. Of an area and a group with one key, the area stays."""
    tables = [result.area_quantiles, result.totals.drop(NowcastLevel.TOTAL, level="level").droplevel("level")]
    if whole_location:
        whole = result.totals.xs(NowcastLevel.TOTAL, level="level")
        tables.append(whole.rename(lambda _: whole_location, level="key"))
    table = pd.concat(tables)
    return table[~table.index.duplicated()]


def _apply_task_id(table: pd.DataFrame, name: str, values: _Values) -> pd.DataFrame:
    """Return the rows of `table` whose column `name` has one of `values`, and check that the required ones occur."""
    if name not in table:
        if len(values.allowed) > 1:
            raise InputError(f"The hub divides this target by '{name}', which the forecast does not have.")
        return table.assign(**{name: values.allowed[0] if values.allowed else "NA"})
    table = table[table[name].isin(values.allowed)]
    if table.empty:
        examples = format_list(map(str, values.allowed))
        raise InputError(f"No forecast has a {name} that the hub accepts, such as {examples}.")
    if name in (HORIZON_ID, LOCATION_ID) and (missing := set(values.required or []) - set(table[name])):
        raise InputError(
            f"The hub requires the {name} {format_list(sorted(map(str, missing)))}, which has no forecast."
        )
    return table
