"""Map places to the nodes that a map may draw: every place to an area, and drawable places also to themselves."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np
import pandas as pd
import shapely

from epicarta.data.builders.geometry import find_containing_shapes
from epicarta.data.dataset import Dataset
from epicarta.models.common.kernels import IntArray
from epicarta.models.disclosure import KM_PER_DEGREE, Disclosure
from epicarta.models.flows.links import CELL_KEY_PREFIX, ENDPOINTS

MIN_AREA_COUNT = 4  # with fewer areas, grid squares replace them
SQUARES_PER_SIDE = 10
MIN_SQUARE_KM = 2
BOUNDARY_TOLERANCE_DEGREES = 0.01  # a place within this distance of an area's boundary belongs to the area
FALLBACK_AREA_KEY = "(elsewhere)"
# The arguments of `Disclosure.is_drawable_location`, and how each is aggregated over the places of a square.
DISCLOSURE_AGGREGATIONS = {"cases": "sum", "residents": "sum", "homes_span_km": "max"}


class Level(StrEnum):
    """The level of aggregation of a network."""

    AREAS = "areas"
    PLACES = "places"


@dataclass(frozen=True, eq=False)
class NodeMapping:
    """The nodes of a map, which are the areas followed by the drawable places, and each place's nodes."""

    nodes: pd.DataFrame  # by key: name, lat, lon
    area_count: int
    area_indices: IntArray  # (places,): the node of the place's area
    node_indices: IntArray  # (places,): the place's node if it is drawable, or else that of its area
    disclosure: Disclosure

    @classmethod
    def from_places(cls, places: pd.DataFrame, dataset: Dataset) -> Self:
        """Return the mapping of `places` (see `Movement.places`) under the disclosure rules of `dataset`."""
        disclosure = Disclosure.from_dataset(dataset)
        area_indices, areas = _assign_areas(places, dataset, disclosure)
        has_only_area_position = places["lat"].isna().to_numpy() & areas["lat"].notna().to_numpy()[area_indices]
        is_drawable = disclosure.is_drawable_location(*places[list(DISCLOSURE_AGGREGATIONS)].to_numpy().T)
        is_drawable &= ~places["is_area"].to_numpy() & ~has_only_area_position

        area_names = areas["name"].where(areas.index.isin(dataset.areas.index))
        labelled_places = places.assign(number=np.arange(len(places)) + 1, area_name=area_names.array[area_indices])
        place_nodes = _build_place_nodes(labelled_places[is_drawable], disclosure)
        node_indices = np.where(is_drawable, len(areas) + is_drawable.cumsum() - 1, area_indices)
        return cls(pd.concat([areas, place_nodes]), len(areas), area_indices, node_indices, disclosure)

    @property
    def area_nodes(self) -> pd.DataFrame:
        """The rows of `nodes` that are areas."""
        return self.nodes[: self.area_count]

    def map_endpoints(self, flows: pd.DataFrame, level: Level) -> pd.DataFrame:
        """Return `flows` with `source` and `target` converted from place indices to node indices at `level`.

        Both endpoints of a row with too few `cases` to be drawn are mapped to their areas.
        """
        is_place_level = self.disclosure.is_drawable(flows["cases"].to_numpy()) & (level is Level.PLACES)
        endpoints = {
            endpoint: np.where(is_place_level, self.node_indices[flows[endpoint]], self.area_indices[flows[endpoint]])
            for endpoint in ENDPOINTS
        }
        return flows.assign(**endpoints)


def _build_place_nodes(places: pd.DataFrame, disclosure: Disclosure) -> pd.DataFrame:
    """Return a node for each of `places`. Its `number` replaces an id that may be an address, or a cell's key."""
    numbers = places["number"].astype("str").rename(None)
    is_nameable = disclosure.is_nameable(places["residents"].to_numpy())
    names = places.index.to_series().where(is_nameable, "Homes " + numbers)
    names = names.mask(places.index.str.startswith(CELL_KEY_PREFIX), "Cell " + numbers)
    full_names = (names + " in " + places["area_name"]).fillna(names)
    lat, lon = disclosure.snap_to_grid(*places[["lat", "lon"]].to_numpy().T)
    return pd.DataFrame({"name": full_names, "lat": lat, "lon": lon}).set_axis("place-" + numbers)


def _assign_areas(places: pd.DataFrame, dataset: Dataset, disclosure: Disclosure) -> tuple[IntArray, pd.DataFrame]:
    """Return each place's index in a table of area nodes, and that table.

    A located place in no area that the map can draw is assigned to a grid square. The last row is the fallback area.
    """
    areas = dataset.areas
    is_located = places["lat"].notna().to_numpy()
    area_keys = places["area"].fillna(_find_containing_areas(places, dataset))
    has_drawable_area = area_keys.isin(areas.index[areas["lat"].notna()]) & (len(areas) >= MIN_AREA_COUNT)
    area_keys = area_keys.where(has_drawable_area | places["is_area"] | ~is_located)
    nodes = areas[["lat", "lon"]].round(4).assign(name=dataset.area_names)

    is_unassigned = area_keys.isna().to_numpy() & is_located
    if is_unassigned.any():
        square_keys, squares = _assign_squares(places[is_unassigned], _compute_square_km(places), disclosure)
        area_keys[is_unassigned] = square_keys
        nodes = pd.concat([nodes, squares])
    nodes = pd.concat([nodes, pd.DataFrame({"name": ["Elsewhere"]}, [FALLBACK_AREA_KEY])])
    return nodes.index.get_indexer(area_keys.fillna(FALLBACK_AREA_KEY)), nodes[["name", "lat", "lon"]]


def _find_containing_areas(places: pd.DataFrame, dataset: Dataset) -> pd.Series:
    """Return the key of the area that contains each place or lies within the tolerance of it, or else NaN."""
    lat, lon = places[["lat", "lon"]].to_numpy().T
    shape_indices = find_containing_shapes(dataset.areas.geometry.to_numpy(), lon, lat)
    outside_indices = np.flatnonzero((shape_indices < 0) & ~np.isnan(lat))
    points = shapely.points(lon[outside_indices], lat[outside_indices])
    point_indices, nearest_shapes = dataset.areas.sindex.nearest(points, max_distance=BOUNDARY_TOLERANCE_DEGREES)
    shape_indices[outside_indices[point_indices]] = nearest_shapes
    keys = np.array([*dataset.areas.index, None], object)  # index -1 selects None
    return pd.Series(keys[shape_indices], places.index, "str")


def _compute_square_km(places: pd.DataFrame) -> float:
    """Return the least power of two at which `SQUARES_PER_SIDE` squares span the central 96% of `places`."""
    span_degrees = max(np.ptp(np.nanquantile(places[axis].to_numpy(), [0.02, 0.98])) for axis in ("lat", "lon"))
    square_km = max(span_degrees * KM_PER_DEGREE / SQUARES_PER_SIDE, MIN_SQUARE_KM)
    return float(2 ** np.ceil(np.log2(square_km)))


def _assign_squares(places: pd.DataFrame, square_km: float, disclosure: Disclosure) -> tuple[pd.Index, pd.DataFrame]:
    """Return the key of each place's grid square, or NaN if that is not drawable, and the drawable squares."""
    lat, lon = places[["lat", "lon"]].to_numpy().T
    centre_lat, centre_lon = disclosure.snap_to_grid(lat, lon, square_km)
    by_square = places.assign(lat=centre_lat, lon=centre_lon).groupby(["lat", "lon"])
    totals = by_square.agg(DISCLOSURE_AGGREGATIONS)
    is_drawable = disclosure.is_drawable_location(*totals.to_numpy().T)
    numbers = pd.Index(is_drawable.cumsum()).astype("str")
    keys = [f"square_{lat:.5f}_{lon:.5f}" for lat, lon in totals.index]  # unlike a number, stable across as-of dates
    squares = totals.index.to_frame(index=False).assign(name="Square " + numbers).set_axis(pd.Index(keys, "str"))
    return squares.index.where(is_drawable)[by_square.ngroup()], squares[is_drawable]
