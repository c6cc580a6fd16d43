"""The nowcast has no settings beyond the as-of date, and no thresholds."""

from epicarta.models.common.settings import FitSettings, NoThresholds

Settings = FitSettings
Thresholds = NoThresholds
