"""Square grid cells as the areas of a line list that has coordinates but no areas."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.models.common.shapes import assign_grid_cells
from epicarta.models.disclosure import Disclosure

GRID_CELLS_ACROSS = 30


def aggregate_to_grid(dataset: Dataset) -> Dataset:
    """Return `dataset` with grid cells as its areas if no case has an area, and otherwise unchanged.

    Cells with too few cases to be drawn are omitted. A cell's key and label name its centre, so they hold on any date.
    """
    entries = dataset.cases.entries
    if not dataset.has_points or entries["area"].notna().any():
        return dataset
    cells, cell_indices = assign_grid_cells(entries, Disclosure.from_dataset(dataset), GRID_CELLS_ACROSS)
    centres = cells[["lat", "lon"]].to_numpy().tolist()
    keys = pd.Index([f"square_{lat:.5f}_{lon:.5f}" for lat, lon in centres], dtype="str")
    labels = pd.array([f"Square at {lat:.3f}, {lon:.3f}" for lat, lon in centres], "str")
    cells = cells.set_axis(keys).assign(label=labels, group="", population=np.nan)
    areas = gpd.GeoDataFrame(cells, geometry=[None] * len(keys))
    cases = replace(dataset.cases, entries=entries.assign(area=pd.Categorical.from_codes(cell_indices, keys)))
    return replace(dataset, areas=areas, cases=cases, deaths=None)
