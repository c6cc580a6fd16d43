import numpy as np
import pandas as pd

from epicarta.components.maps.layers import Emphasis, Scale, build_layer_table
from epicarta.components.maps.payload import MapPayload


def test_payload_omits_colour_and_label_of_hidden_feature():
    emphasis = np.array([Emphasis.HIDDEN, Emphasis.PLAIN])
    layer = build_layer_table(pd.Series([3.0, 30.0]), Scale.from_breaks("", [10]), emphasis, ["3 cases", "30 cases"])
    serialized_layer = MapPayload(layer, headline="", date_label="", figures={}, ranking=[]).to_json()["layer"]
    assert serialized_layer["colour"] == ["none", "heat-1"]
    assert serialized_layer["label"] == ["", "30 cases"]
