"""Settings of the factor ablation."""

from pydantic import Field

from epicarta.models import flows
from epicarta.models.common.settings import NoThresholds


class Settings(flows.Settings):
    """Parameters of `fit`: those of the flows analysis, and the number of subsets to check by refitting."""

    refits: int = Field(
        20, ge=0, le=200, title="Refits", description="For how many subsets to train a network anew, as a check."
    )


Thresholds = NoThresholds
