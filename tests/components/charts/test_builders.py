import pandas as pd
import plotly.graph_objects as go

from epicarta.components.charts.builders import shade_incomplete_periods


def test_incomplete_label_is_right_aligned_to_avoid_clipping():
    figure = shade_incomplete_periods(go.Figure(), pd.date_range("2021-03-01", periods=30), 2, 1)
    (shape,) = figure.layout.shapes
    assert (shape.label.text, shape.label.textposition) == ("incomplete", "top right")
