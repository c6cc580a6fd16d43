"""Statistical disclosure control: which locations may be drawn, and which figures may be shared."""

from epicarta.models.disclosure.counts import (
    SharedCounts,
    SharedEvents,
    SharedTable,
    build_shared_events,
    get_shared_counts,
)
from epicarta.models.disclosure.rules import (
    KM_PER_DEGREE,
    PRIVATE_GRID_KM,
    ROUND_TO,
    SUPPRESSED,
    Disclosure,
    floor_to_class,
    format_class,
    format_shared_note,
    mask_suppressed,
)

__all__ = [
    "KM_PER_DEGREE",
    "PRIVATE_GRID_KM",
    "ROUND_TO",
    "SUPPRESSED",
    "Disclosure",
    "SharedCounts",
    "SharedEvents",
    "SharedTable",
    "build_shared_events",
    "floor_to_class",
    "format_class",
    "format_shared_note",
    "get_shared_counts",
    "mask_suppressed",
]
