"""The accuracy of the flow forecast over a grid of lags and splits. The method is in docs/flows.md."""

from epicarta.models.common.settings import NoThresholds as Thresholds
from epicarta.models.flow_grid.analysis import Fit, fit
from epicarta.models.flow_grid.redaction import SharedFit, redact_result
from epicarta.models.flow_grid.summary import outputs
from epicarta.models.flows import Settings

__all__ = ["Fit", "Settings", "SharedFit", "Thresholds", "fit", "outputs", "redact_result"]
