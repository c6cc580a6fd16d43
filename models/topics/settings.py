"""The settings and thresholds of the topic analysis, with their ranges and help texts."""

from datetime import date

from pydantic import Field

from epicarta.models.common.settings import FitSettings, Options

RESOLUTIONS = [tenths / 10 for tenths in range(2, 16)]


class Settings(FitSettings):
    """The settings of `topics.fit`."""

    start: date | None = Field(
        None, title="From", description="First day of the incidence that topics are set against. By default, the first."
    )
    topics: int | None = Field(
        None, ge=2, le=20, title="Topics", description="By default, as many as make the perplexity fall quickly."
    )
    seed: int = Field(0, ge=0, title="Seed", description="For the Louvain runs whose consensus is shown.")


class Thresholds(Options):
    """The options of `topics.classify`, which need no new fit."""

    resolution: float = Field(
        0.7,
        ge=RESOLUTIONS[0],
        le=RESOLUTIONS[-1],
        multiple_of=0.1,
        title="Resolution",
        description="Higher gives more and smaller communities. In steps of 0.1.",
    )


def get_resolution_index(resolution: float) -> int:
    """Return the index of `resolution` in `RESOLUTIONS`."""
    return RESOLUTIONS.index(round(resolution, 1))
