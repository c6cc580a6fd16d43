"""The settings and thresholds of the deviants analysis, with their ranges and help texts."""

from datetime import date
from enum import StrEnum
from typing import Annotated

from pydantic import BeforeValidator, Field

from epicarta.models.common.settings import FitSettings, Options


def _parse_name_list(names: object) -> object:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else names


CovariateNames = Annotated[
    tuple[str, ...], BeforeValidator(_parse_name_list), Field(json_schema_extra={"format": "name,name"})
]
CovariateName = Annotated[str, Field(json_schema_extra={"format": "name"})]


class Measure(StrEnum):
    """The outcome by which areas are ranked. Lower is better for both."""

    CHANGE = "change"
    INHIBITION = "inhibition"


class Penalty(StrEnum):
    """The regularisation of the regression in each peer group."""

    RIDGE = "ridge"
    NONE = "none"


class Study(Options):
    """The settings that `rerank` can change without a new fit, because the peer groups do not depend on them."""

    start: date | None = Field(
        None, title="From", description="First day of the study window. By default it has 14 days, or 2 longer periods."
    )
    end: date | None = Field(
        None,
        title="To",
        description="Last day of the study window. By default the latest complete day on which enough areas qualify.",
    )
    min_cases: int = Field(
        5,
        ge=1,
        le=10**6,
        title="Start threshold",
        description="An area enters once it has had this many new cases in one day; in other data, in one period.",
    )
    measure: Measure = Field(
        Measure.CHANGE,
        title="Measure",
        description="The change in cases, or the paper's inhibition coefficient, which rewards a spike.",
    )


class PublishedStudy(Study):
    """A study that an analyst chose. The shared view applies it unchanged, so that its statuses are the analyst's."""


LIVE_SETTINGS = tuple(Study.model_fields)


class Settings(Study, FitSettings):
    """The parameters of `fit`."""

    peer_groups: int | None = Field(
        None, ge=1, le=50, title="Peer groups", description="How many. By default, the elbow of the k-means curve."
    )
    first_index: CovariateNames = Field(
        (), title="First index", description="Its covariates. By default, all that the second index does not name."
    )
    first_anchor: CovariateName = Field(
        "", title="First anchor", description="The first index rises with this covariate. By default, its heaviest."
    )
    second_index: CovariateNames = Field(
        (), title="Second index", description="Its covariates. By default, all that the first index does not name."
    )
    second_anchor: CovariateName = Field(
        "", title="Second anchor", description="The second index rises with this covariate. By default, its heaviest."
    )
    predictors: CovariateNames = Field(
        (), title="Predictors", description="The covariates that set what is expected of an area. By default, all."
    )
    penalty: Penalty = Field(
        Penalty.RIDGE,
        title="Penalty",
        description="Ridge copes with many predictors. None is the paper's least squares, which needs larger groups.",
    )
    seed: int = Field(0, ge=0, lt=2**32, title="Seed", description="For k-means, the resamples and the forests.")


class Thresholds(Options):
    """The parameters of `classify`, which applies them to a fit in milliseconds."""

    per_group: int = Field(
        2,
        ge=1,
        le=20,
        title="Number per group",
        description="This many of each group's best are candidates. One that beats chance is named whatever its rank.",
    )
    stability: float = Field(
        0.8,
        ge=0,
        le=1,
        title="Stable from",
        description="The share of resamples in which a deviant must stay clearly ahead of its peers.",
    )
