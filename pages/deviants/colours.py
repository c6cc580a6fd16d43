"""The colours of the statuses and the peer groups, which the map, the lists and the charts share."""

from epicarta.components.theme import get_colour
from epicarta.models.deviants import Status

STATUS_TOKENS = {Status.DEVIANT: "accent", Status.CANDIDATE: "muted", Status.TYPICAL: "border", Status.EXCLUDED: "none"}
GROUP_TOKENS = ["cool", "warm", "violet", "urgent", "accent", "notice-text", "muted"]


def get_group_token(group: int) -> str:
    """Return the colour token of the peer group numbered `group`, from 1. The tokens repeat."""
    return GROUP_TOKENS[(group - 1) % len(GROUP_TOKENS)]


def get_group_colour(group: int) -> str:
    """Return the hex colour of `group` for charts, which use one colour in both themes."""
    return get_colour(get_group_token(group), is_dark=True)
