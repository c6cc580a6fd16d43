import pandas as pd
import plotly.graph_objects as go

from epicarta.components.charts.builders import build_bar_trace, build_figure, set_row_labels
from epicarta.components.charts.exports import build_chart_slide, build_chart_table
from epicarta.components.charts.frame import Chart


def build_bar_chart():
    figure = build_figure([build_bar_trace(pd.Series([3, 5], [10, 20]), "Reported", "#000000")], "Cases")
    return Chart("curve", "Weekly cases", "A note.", figure, subject="Adair")


def test_chart_slide_does_not_modify_source_figure():
    chart = build_bar_chart()
    original_json = chart.figure.to_json()
    assert build_chart_slide(chart, "5 May 2021", "A credit").layout.title.text == "Adair: Weekly cases"
    assert chart.figure.to_json() == original_json


def test_chart_table_has_one_row_per_point():
    table = build_chart_table(build_bar_chart())
    assert table.to_dict("list") == {"series": ["Reported", "Reported"], "x": [10, 20], "y: Cases": [3, 5]}


def test_chart_table_unescapes_heatmap_rows_and_omits_empty_cells():
    figure = set_row_labels(build_figure([go.Heatmap(z=[[1, None], [3, 4]])], ""), ["A & B", "C"], 20)
    table = build_chart_table(Chart("heatmap", "Heatmap", "", figure))
    assert table[["x", "y", "value"]].to_numpy().tolist() == [[1, "A & B", 1], [1, "C", 3], [2, "C", 4]]
