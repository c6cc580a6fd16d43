"""The live controls of the deviants page, and the ranking of the study window that they select."""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, lru_cache
from typing import NamedTuple

import pandas as pd
from pydantic import Field

from epicarta.data.errors import InputError
from epicarta.data.period import Period
from epicarta.models import deviants
from epicarta.models.deviants import Fit, PublishedStudy, SharedFit, Study, Thresholds
from epicarta.models.deviants.window import DEFAULT_WINDOW_DAYS, MAX_WINDOW_DAYS, MAX_WINDOW_WEEKS
from epicarta.pages.common.view_model import BaseViewModel
from epicarta.server.auth.access import get_current_user
from epicarta.server.publishing.policy import list_viewer_entries, matches_entry

DATE_RANGE = (date(1800, 1, 1), date(2200, 1, 1))  # a typed date is clipped to it, so that shifts cannot overflow
_classify_cached = lru_cache(maxsize=32)(deviants.classify)


class Controls(Study):
    """The live controls. The page sets the window by `end` and `days` or `periods`. A link can give `start`."""

    days: int = Field(
        DEFAULT_WINDOW_DAYS,
        ge=7,
        le=MAX_WINDOW_DAYS,
        title="Window",
        description="Its last week is compared with the week before it.",
    )
    periods: int = Field(
        2,
        ge=2,
        le=MAX_WINDOW_WEEKS,
        title="Window",
        description="For fortnightly and monthly counts. Its last period is compared with the period before it.",
    )


class _Refinement(NamedTuple):
    result: Fit | SharedFit
    error_message: str


@dataclass(frozen=True)
class DeviantsViewModel(BaseViewModel[Fit | SharedFit, Thresholds, Controls]):
    """The ranking that the controls select. `result` is the fit of the default window, whose peer groups it reuses."""

    @property
    def period_noun(self) -> str:
        """The name of the periods that are compared: `week`, `fortnight` or `month`."""
        return self.result.ranking.period_noun

    @property
    def length_name(self) -> str:
        """The name of the control that sets the length of the window."""
        return "days" if self.length_unit is Period.DAY else "periods"

    @property
    def length_unit(self) -> Period:
        """The unit of the window's length: days for daily and weekly counts, and otherwise the reporting period."""
        period = self.result.ranking.period
        return Period.DAY if period.analysis_period is Period.WEEK else period

    @cached_property
    def window_end(self) -> date:
        """The last day of the requested window."""
        controls = self.controls
        if controls.end:
            return controls.end
        if controls.start:
            return self._shift_boundary(controls.start, 1)
        return self.result.ranking.end

    @cached_property
    def window_start(self) -> date:
        """The first day of the requested window."""
        return self.controls.start or self._shift_boundary(self.window_end, -1)

    @property
    def window_length(self) -> int:
        """The length of the requested window, in `length_unit`."""
        previous_day = Period.DAY.shift(_clip_date(self.window_start), -1)
        return int(self.length_unit.count_between(previous_day, pd.DatetimeIndex([self.window_end]))[0])

    @property
    def window_result(self) -> Fit | SharedFit:
        """The fit for the requested window. If there is an `error_message`, only its peer groups may be used."""
        return self._refinement.result

    @property
    def error_message(self) -> str:
        """The reason why the requested window has no ranking, or an empty string."""
        return self._refinement.error_message

    @cached_property
    def table(self) -> pd.DataFrame:
        """The result of `deviants.classify` for the requested window. It has no rows if there is an `error_message`."""
        table = _classify_cached(self.window_result, self.thresholds)
        return table.iloc[:0] if self.error_message else table

    @property
    def selected_key(self) -> str | None:
        """The key of the selected area, if it is in `table`."""
        key = self.state.selected
        return key if key in self.table.index else None

    @cached_property
    def better_peers(self) -> pd.DataFrame:
        """The result of `deviants.learn_from` for the selected area. It has no rows without a selection."""
        if self.selected_key is None:
            return self.table.iloc[:0]
        return deviants.learn_from(self.table, self.selected_key)

    @cached_property
    def _refinement(self) -> _Refinement:
        try:
            result = self.require_secondary_result(replace(self.request, refinement=self._resolve_study()))
        except InputError as error:
            return _Refinement(self.result, str(error))
        return _Refinement(result, "")

    def _shift_boundary(self, boundary: date, direction: int) -> date:
        """Return the other end of the window at `boundary`: later for a `direction` of 1, and earlier for -1."""
        shifted = self.length_unit.shift(_clip_date(boundary), direction * getattr(self.controls, self.length_name))
        return date.fromordinal(shifted.toordinal() - direction)

    def _build_study(self) -> Study:
        """Return the study of the controls. At their defaults it has no dates, so that `result` is not reranked."""
        study = Study(min_cases=self.controls.min_cases, measure=self.controls.measure)
        has_default_length = self.window_length == Controls.model_fields[self.length_name].default
        if has_default_length and self.window_end == self.result.ranking.end and study == Study():
            return study
        return study.model_copy(update={"start": self.window_start, "end": self.window_end})

    def _resolve_study(self) -> Study:
        """Return the study of the controls, as a `PublishedStudy` if an analyst chose its window and measure."""
        study = self._build_study()
        if not self.is_shared:
            return study
        if get_current_user().is_analyst:
            return PublishedStudy(**study.model_dump())
        entries = list_viewer_entries(self.request.analysis, self.request.dataset)
        for query in [*(entry.query for entry in entries if matches_entry(self.request, entry)), {}]:
            published = replace(self, state=replace(self.state, controls=Controls.parse_leniently(query)))
            if published._window_and_measure == self._window_and_measure:
                return PublishedStudy(**published._build_study().model_dump())
        return study

    @property
    def _window_and_measure(self) -> tuple[date, date, str]:
        return self.window_start, self.window_end, self.controls.measure


def _clip_date(day: date) -> date:
    return min(max(day, DATE_RANGE[0]), DATE_RANGE[1])
