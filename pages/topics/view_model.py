"""The live controls and the view model of the topics page."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from epicarta.components.theme import CATEGORY_COLOURS
from epicarta.models import topics
from epicarta.models.common.settings import Options
from epicarta.pages.common.view_model import BaseViewModel

COMMUNITIES_KEY = "communities"


class Controls(Options):
    """The live controls that are not thresholds."""

    map: str = COMMUNITIES_KEY  # or the key of a topic; the keys depend on the result


@dataclass(frozen=True)
class TopicsViewModel(BaseViewModel[topics.Fit | topics.SharedFit, topics.Thresholds, Controls]):
    """The topics, and the communities at one resolution."""

    @property
    def mapped_topic(self) -> str | None:
        """The key of the topic that colours the map, or None if the communities do."""
        return self.controls.map if self.controls.map in self.result.shares else None

    @cached_property
    def topic_labels(self) -> dict[str, str]:
        """The number and the title of each topic, by key."""
        return {key: f"{number}. {title}" for number, (key, title) in enumerate(self.result.titles.items(), 1)}

    @cached_property
    def table(self) -> pd.DataFrame:
        """Every area's community and topic shares."""
        return topics.classify(self.result, self.thresholds)

    @cached_property
    def profiles(self) -> pd.DataFrame:
        """Every community's size, title, incidence and topic z-scores."""
        return topics.build_community_profiles(self.result, self.thresholds)


def get_community_token(community: int) -> str:
    """Return the colour token of `community`. Those beyond the palette, which are the smallest, are all grey."""
    return f"kind-{community - 1}" if community <= len(CATEGORY_COLOURS) else "muted"
