"""The settings and thresholds of the hot-spot analysis, with their ranges and help text."""

from collections.abc import Mapping
from datetime import date
from enum import StrEnum
from typing import Self

from pydantic import Field, model_validator

from epicarta.data.errors import InputError
from epicarta.models.common.settings import FitSettings, Options
from epicarta.models.hotspots.thresholds import RecentThresholds, ResolvedThresholds, Rule

DEFAULT_RULE = Rule.RECENT
THRESHOLD_NAMES = {Rule.RECENT: RecentThresholds._fields, Rule.PAPER: ("preset", *ResolvedThresholds._fields)}
CALIBRATION_NAMES = ("calibration_start", "calibration_end")


def _list_provided_names(values: Mapping[str, object], names: tuple[str, ...]) -> list[str]:
    return [name for name in names if values.get(name) not in (None, "")]


def infer_rule(values: Mapping[str, object]) -> object:
    """Return the `rule` of `values`, or else the rule whose options they name, or else the default."""
    if values.get("rule"):
        return values["rule"]
    if _list_provided_names(values, THRESHOLD_NAMES[Rule.PAPER] + CALIBRATION_NAMES):
        return Rule.PAPER
    return Rule.RECENT if _list_provided_names(values, THRESHOLD_NAMES[Rule.RECENT]) else DEFAULT_RULE


def _list_inapplicable_thresholds(values: Mapping[str, object]) -> list[str]:
    """Return the thresholds in `values` that belong to another rule than theirs."""
    other_rule = Rule.RECENT if infer_rule(values) == Rule.PAPER else Rule.PAPER
    return _list_provided_names(values, THRESHOLD_NAMES[other_rule])


class Settings(FitSettings):
    """The parameters of `fit`. An unset value is estimated from the data."""

    rule: Rule = Field(
        DEFAULT_RULE,
        title="Rule",
        description="Judge recent incidence and its trend, or the wave's running total as the paper does. "
        "Any of the paper's thresholds or calibration dates selects its rule.",
    )
    start: date | None = Field(
        None, title="Wave starts", description="First day of the wave. By default, read from the epidemic curve."
    )
    calibration_start: date | None = Field(
        None,
        title="Calibration from",
        description="First day of the wave that sets the thresholds. By default, the last large one.",
    )
    calibration_end: date | None = Field(None, title="Calibration to", description="Last day of that wave.")
    clusters: int | None = Field(
        None,
        ge=1,
        le=50_000,
        title="Clusters",
        description="Divide the whole wave into this many, at most one per 10 cases. By default they follow the "
        "current cases; under the paper's rule, one per 146 cases of the calibration wave.",
    )

    @classmethod
    def parse(cls, values: Mapping[str, object]) -> Self:
        """Parse `values`. Without a `rule`, those that name a threshold of the paper select its rule."""
        return super().parse({**values, "rule": infer_rule(values)})

    @model_validator(mode="before")
    @classmethod
    def _select_rule(cls, values: Mapping[str, object]) -> Mapping[str, object]:
        """Let calibration dates select the paper's rule in the constructor too. The recent rule has no use for them."""
        rule = infer_rule(values)
        unused_values = dict.fromkeys(CALIBRATION_NAMES) if rule == Rule.RECENT else {}
        return {**values, **unused_values, "rule": rule}

    @property
    def has_calibration_dates(self) -> bool:
        """Whether the start or the end of the calibration wave is set."""
        return bool(self.calibration_start or self.calibration_end)

    @model_validator(mode="after")
    def _check_calibration_date_order(self) -> Self:
        if self.calibration_start and self.calibration_end and self.calibration_start > self.calibration_end:
            raise ValueError(
                f"The calibration wave ends before it starts: calibration_end is {self.calibration_end}, "
                f"and calibration_start is {self.calibration_start}. Swap the two dates."
            )
        return self


class Preset(StrEnum):
    """The source of the thresholds that are not set explicitly."""

    CALIBRATED = "calibrated"
    PAPER = "paper"


class Thresholds(Options):
    """The parameters of `classify`, which need no new fit. An unset value is its rule's default, or from `preset`."""

    ratio: float | None = Field(
        None,
        ge=0,
        title="Hot spot above",
        description="Recent incidence as a multiple of the incidence everywhere else. "
        "Above 1, the excess must also be more than chance.",
    )
    incidence: float | None = Field(
        None,
        ge=0,
        title="And at least",
        description="Recent cases per km² of a cluster's 1-SD ellipse; with counts per area, per 100,000 people.",
    )
    growth: float | None = Field(
        None,
        title="Rising above",
        description="Percentage by which recent cases exceed the mean of the three periods before. "
        "A rising hot spot above this is at high risk, and another rising cluster is emerging.",
    )
    peak_share: float | None = Field(
        None,
        ge=0,
        title="Spent below",
        description="Recent cases as a share of the peak of the last five periods. "
        "A hot spot that has declined below this is spent.",
    )
    preset: Preset = Field(
        Preset.CALIBRATED,
        title="Preset",
        description="Thresholds calibrated on this dataset, or those published for Gauteng in 2020.",
    )
    density: float | None = Field(
        None,
        ge=0,
        title="Hot spot above",
        description="Cases per km² of a cluster's 1-SD ellipse; with counts per area, per 100,000 people.",
    )
    activity: float | None = Field(
        None,
        ge=0,
        title="Active below",
        description="Cases so far as a share of the fitted plateau. A hot spot below this is still growing.",
    )
    risk_hot: float | None = Field(
        None,
        title="High risk above",
        description="Risk index of a hot spot: the percentage by which its cases exceed its fitted curve.",
    )
    risk_other: float | None = Field(
        None,
        title="Emerging above",
        description="Risk index above which a cluster that is not a hot spot is called emerging.",
    )

    @classmethod
    def parse(cls, values: Mapping[str, object]) -> Self:
        """Parse `values`. Raise `InputError` if one is invalid, or is a threshold of the rule that does not apply."""
        if names := _list_inapplicable_thresholds(values):
            raise InputError(
                f"{', '.join(names)} does not apply under rule={infer_rule(values)}. Remove it, or change the rule."
            )
        return super().parse(values)

    @classmethod
    def parse_leniently(cls, values: Mapping[str, object]) -> Self:
        """Parse `values` with the default in place of each invalid threshold, and of those of the other rule."""
        return super().parse_leniently({**values, **dict.fromkeys(_list_inapplicable_thresholds(values))})

    @property
    def has_paper_thresholds(self) -> bool:
        """Whether a threshold of the paper's rule differs from its default."""
        return bool(self.to_json().keys() & THRESHOLD_NAMES[Rule.PAPER])
