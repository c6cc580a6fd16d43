"""The files that `epicarta run` writes. They are for the analyst, so no disclosure control is applied here."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from epicarta import __version__
from epicarta.data.dataset import Dataset
from epicarta.models.common.geojson import format_geojson
from epicarta.models.common.settings import Options

BYTE_ORDER_MARK = "\N{ZERO WIDTH NO-BREAK SPACE}"


@dataclass(frozen=True)
class Outputs:
    """The results of one analysis, ready to be written to files."""

    headline: str
    caveats: list[str]
    tables: dict[str, pd.DataFrame]  # by file name without the suffix
    shapes: dict[str, gpd.GeoSeries | None]  # geometry of the tables that also become GeoJSON; None for the areas'
    diagnostics: dict[str, Any]
    seed: int | None = None  # None where no step is random
    texts: dict[str, str] = field(default_factory=dict)  # the contents of any other files, by file name

    def write(self, output_directory: Path, dataset: Dataset, *options: Options) -> None:
        """Write every file to `output_directory`. summary.json records `dataset` and the values of `options`."""
        output_directory.mkdir(parents=True, exist_ok=True)
        for name, table in self.tables.items():
            (output_directory / f"{name}.csv").write_text(format_csv(table.reset_index()), "utf-8", newline="")
        for name, shapes in self.shapes.items():
            geometry = get_area_geometry(dataset) if shapes is None else shapes
            geojson = _format_table_geojson(self.tables[name], geometry)
            (output_directory / f"{name}.geojson").write_text(geojson, "utf-8")
        for file_name, text in self.texts.items():
            (output_directory / file_name).write_text(text, "utf-8")
        summary = {
            "dataset": dataset.name,
            "simulated": dataset.spec.simulated,
            "credit": dataset.spec.credit,
            "headline": self.headline,
            "caveats": self.caveats,
            "settings": {name: value for model in options for name, value in model.model_dump().items()},
            "seed": self.seed,
            "data_hash": dataset.source_digest,
            "version": __version__,
            "diagnostics": self.diagnostics,
        }
        (output_directory / "summary.json").write_text(json.dumps(summary, indent=2, default=str) + "\n", "utf-8")


def format_csv(table: pd.DataFrame) -> str:
    """Return `table` as CSV without its index. Text that a spreadsheet would run as a formula gets a leading '."""
    text_columns = table.select_dtypes(["str", "object", "category"])
    escaped_table = table.assign(**{name: _escape_formulas(table[name]) for name in text_columns})
    return str(escaped_table.to_csv(index=False, header=_escape_formulas(table.columns).tolist()))


def format_excel_csv(table: pd.DataFrame) -> str:
    """Return `format_csv(table)` after a byte order mark, without which Excel does not read a file as UTF-8."""
    return BYTE_ORDER_MARK + format_csv(table)


def get_area_geometry(dataset: Dataset) -> gpd.GeoSeries:
    """Return the boundary of each area of `dataset`, or else its point, or else None."""
    areas = dataset.areas
    points = gpd.GeoSeries.from_xy(areas["lon"], areas["lat"], crs=4326).where(areas["lat"].notna())
    return areas.geometry.fillna(points)


def _escape_formulas(texts: pd.Series | pd.Index) -> pd.Series | pd.Index:
    return texts.astype("str").str.replace(r"^([=+\-@\t\r])", r"'\1", regex=True)


def _format_table_geojson(table: pd.DataFrame, geometry: gpd.GeoSeries) -> str:
    features = gpd.GeoDataFrame(table.reset_index(), geometry=geometry.reindex(table.index).to_numpy(), crs=4326)
    return format_geojson(features)
