"""The description of a dataset that pages receive in place of its cases."""

from dataclasses import dataclass
from datetime import date
from typing import Self

import geopandas as gpd
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.spec import Spec
from epicarta.models.disclosure import Disclosure
from epicarta.models.registry import find_missing_inputs


@dataclass(frozen=True, eq=False)
class DatasetMetadata:
    """The fields of a `Dataset` that hold no case and no count, so that any user may see them."""

    name: str
    spec: Spec
    source_digest: str
    disclosure: Disclosure
    areas: gpd.GeoDataFrame
    area_names: pd.Series
    covariate_names: list[str]
    dates: pd.DatetimeIndex
    first_date: date
    last_date: date
    known_through: date
    period_days: int
    complete_period_count: int
    has_points: bool
    has_deaths: bool
    has_flows: bool
    missing_inputs: dict[str, str | None]  # by analysis

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> Self:
        """Describe `dataset`."""
        return cls(
            name=dataset.name,
            spec=dataset.spec,
            source_digest=dataset.source_digest,
            disclosure=Disclosure.from_dataset(dataset),
            areas=dataset.areas,
            area_names=dataset.area_names,
            covariate_names=list(dataset.covariates),
            dates=dataset.cases.dates,
            first_date=dataset.first_date,
            last_date=dataset.last_date,
            known_through=dataset.known_through,
            period_days=dataset.cases.period_days,
            complete_period_count=dataset.complete_period_count,
            has_points=dataset.has_points,
            has_deaths=dataset.deaths is not None,
            has_flows=dataset.flows is not None,
            missing_inputs=find_missing_inputs(dataset),
        )
