"""The effect of the sliders on the map, and their stops in the shared view."""

import numpy as np
import pytest

from epicarta.models import hotspots
from epicarta.pages.hotspots.map import STATUS_EMPHASES
from epicarta.pages.hotspots.page import PAGE
from epicarta.pages.hotspots.sliders import get_stops
from tests.support.hotspot_views import create_view_model
from tests.support.strips import create_strip_dataset

TOWN_VALUES = {"as_of": "2021-04-25", "clusters": 12}


@pytest.fixture(scope="module")
def strip(tmp_path_factory):
    """Weekly counts with a rising, a steady and a declining hot spot, and a rising area that is none."""
    counts = np.tile([50, 50, 50, 10, 50, 50, 50, 50], (8, 1))
    counts[:, 0] = [60, 60, 60, 60, 200, 300, 330, 480]
    counts[:, 1] = 300
    counts[:, 2] = [50, 200, 400, 600, 700, 600, 450, 300]
    counts[-1, 3] = 40
    return create_strip_dataset(tmp_path_factory.mktemp("strip"), counts, period_days=7)


def test_each_status_is_drawn_differently():
    assert len({STATUS_EMPHASES[status] for status in hotspots.Status}) == len(hotspots.Status)


@pytest.mark.parametrize(
    ("rule", "is_shared", "slider_count"), [("recent", False, 4), ("paper", False, 4), ("recent", True, 3)]
)
def test_every_slider_changes_map_in_default_colouring(strip, rule, is_shared, slider_count):
    view_model = create_view_model(strip, rule=rule, shared=is_shared)
    assert view_model.colouring == "risk_index"
    assert len(view_model.slider_values) == slider_count
    for name in view_model.slider_values:
        stops = get_stops(view_model, name)
        end_view_models = [
            create_view_model(strip, rule=rule, shared=is_shared, **{name: stops[index]}) for index in (0, -1)
        ]
        lowest, highest = (PAGE.build_payload(end).layer["emphasis"] for end in end_view_models)
        assert not lowest.equals(highest), name


def test_shared_sliders_have_only_class_breaks_and_no_histogram(town):
    view_model = create_view_model(town, **TOWN_VALUES, shared=True)
    stops = {name: tuple(get_stops(view_model, name)) for name in view_model.slider_values}
    assert stops == hotspots.THRESHOLD_BREAKS
    assert len({style["--bars"] for style in PAGE.build_payload(view_model).histograms.values()}) == 1
    assert not create_view_model(town, **TOWN_VALUES, rule="paper", shared=True).slider_values


def test_viewer_slider_defaults_to_published_threshold(strip, monkeypatch):
    published = hotspots.Thresholds(ratio=2.2)
    monkeypatch.setattr("epicarta.pages.hotspots.view_model.is_analyst", lambda: False)
    monkeypatch.setattr(
        "epicarta.pages.hotspots.view_model.authorize_request", lambda request: request.restrict_thresholds(published)
    )
    view_model = create_view_model(strip, shared=True, ratio=1.5)
    assert (view_model.slider_values["ratio"], view_model.slider_defaults["ratio"]) == (1.5, 2.2)
    assert get_stops(view_model, "ratio") == sorted([*hotspots.THRESHOLD_BREAKS["ratio"], 2.2])
