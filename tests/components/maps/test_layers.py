import numpy as np
import pandas as pd

from epicarta.components.maps.layers import Scale


def test_scale_assigns_break_to_upper_class_and_nan_to_missing_token():
    scale = Scale.from_breaks("Risk", [0, 10])
    assert scale.names == ["under 0", "0 to 10", "10 or more"]
    assert scale.assign_colours(pd.Series([-1, 0, 10, np.nan])).tolist() == ["heat-0", "heat-1", "heat-2", "none"]
