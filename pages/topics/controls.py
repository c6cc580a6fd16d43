"""The controls and shapes of the topics page that depend on the fit."""

from epicarta.components import controls
from epicarta.models import topics
from epicarta.pages.common import maps
from epicarta.pages.common.content import FitLayout
from epicarta.pages.topics.view_model import COMMUNITIES_KEY, TopicsViewModel

RESOLUTION_SCHEMA = topics.Thresholds.get_field_schemas()["resolution"]


def build_fit_layout(view_model: TopicsViewModel) -> FitLayout:
    """Return the controls, caveats and shapes for the result of `view_model`."""
    result = view_model.result
    map_labels = {COMMUNITIES_KEY: "Communities"} | view_model.topic_labels
    map_key = view_model.mapped_topic or COMMUNITIES_KEY
    resolution = view_model.thresholds.resolution
    return FitLayout(
        shapes=maps.build_area_shapes(view_model, result.area_names),
        controls=[
            controls.build_menu("map", "Show communities, or a topic", map_labels, map_key),
            controls.build_threshold_slider(
                "resolution", RESOLUTION_SCHEMA, resolution, topics.RESOLUTIONS, "of the communities"
            ),
        ],
        defaults={"map": COMMUNITIES_KEY, "resolution": topics.Thresholds().resolution},
        values={"map": map_key, "resolution": resolution},
        resolved_settings={
            "start": result.start,
            "as_of": view_model.dataset.last_date,
            "topics": result.shares.shape[1],
            "seed": topics.Settings().seed,
        },
        caveats=[
            *topics.build_caveats(result),
            *maps.format_unlocated_caveats(view_model.dataset.areas.loc[result.area_names.index]),
        ],
    )
