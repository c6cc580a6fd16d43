"""A minimal page: a map, a key figure, a table and a sentence for the area card."""

import numpy as np

from epicarta.components.formatting import format_count
from epicarta.components.maps.layers import Emphasis, Scale, build_layer_table
from epicarta.components.maps.legend import Legend
from epicarta.components.maps.payload import MapPayload
from epicarta.components.shell import KeyFigure, RankingText
from epicarta.components.table import Column, FeatureTable
from epicarta.pages.common.content import FitLayout
from epicarta.pages.common.definition import AnalysisPage, Tab
from epicarta.pages.common.maps import build_area_shapes
from epicarta.pages.common.view_model import BaseViewModel

SCALE = Scale.from_breaks("Cases", [100, 1000])


def build_payload(view_model):
    """Return the map of `view_model`. It shows every field of the result, as a careless page might."""
    totals = view_model.result.totals
    total_text = format_count(totals.sum())
    return MapPayload(
        layer=build_layer_table(totals, SCALE, np.full(len(totals), Emphasis.PLAIN), list(map(format_count, totals))),
        headline=f"Toy total: {total_text}.",
        date_label="All dates",
        figures={"total": total_text},
        ranking=[],
        caveats=[value for value in vars(view_model.result).values() if isinstance(value, str)],
    )


def build_table(view_model):
    """Return the totals of `view_model`."""
    return FeatureTable(view_model.result.totals.to_frame("cases"), {"cases": Column("Cases", ",.0f")})


PAGE = AnalysisPage(
    path="/toy",
    title="Toy",
    order=70,
    analysis="toy",
    question="How many cases has each area had?",
    view_model=BaseViewModel,
    key_figures={"total": KeyFigure("Cases")},
    ranking=RankingText("Areas", "Nothing is ranked."),
    tabs={"table": Tab.from_table(build_table)},
    build_fit_layout=lambda view_model: FitLayout(shapes=build_area_shapes(view_model, view_model.dataset.area_names)),
    build_payload=build_payload,
    build_legend=lambda _: Legend(SCALE, {}),
    build_table=build_table,
    summarize_area=lambda view_model, area: f"Toy cases here: {format_count(view_model.result.totals[area])}.",
)
