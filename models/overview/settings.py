"""The overview has the settings of Rt, and no thresholds."""

from epicarta.models import rt
from epicarta.models.common.settings import NoThresholds

Settings = rt.Settings
Thresholds = NoThresholds
