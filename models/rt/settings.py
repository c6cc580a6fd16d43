"""The serial interval as a setting. Rt has no thresholds."""

from pydantic import Field

from epicarta.data.errors import InputError
from epicarta.data.spec import Spec
from epicarta.models.common.settings import FitSettings, NoThresholds
from epicarta.models.rt.serial_interval import SerialInterval

MAX_SERIAL_DAYS = 60


class Settings(FitSettings):
    """The settings of Rt, and of the overview that shows it."""

    serial_mean: float | None = Field(
        None,
        gt=1,
        le=MAX_SERIAL_DAYS,
        title="Serial interval, days",
        description="The mean number of days from the onset of a case to that of a case that it infects. "
        "Rt needs it. By default, the dataset file's serial_mean.",
    )
    serial_sd: float | None = Field(
        None,
        ge=0.01,
        le=MAX_SERIAL_DAYS,
        title="Its standard deviation",
        description="The standard deviation of the serial interval, in days. By default, the dataset file's serial_sd.",
    )

    def find_serial_interval(self, spec: Spec) -> SerialInterval | None:
        """Return the serial interval, with the value of `spec` for each that is not set, or None if one is missing."""
        mean_days = self.serial_mean or spec.serial_mean
        sd_days = self.serial_sd or spec.serial_sd
        return SerialInterval(mean_days, sd_days) if mean_days and sd_days else None

    def require_serial_interval(self, spec: Spec) -> SerialInterval:
        """Return `find_serial_interval(spec)`. Raise `InputError` if that is None."""
        serial_interval = self.find_serial_interval(spec)
        if serial_interval is None:
            raise InputError(
                "Rt needs the serial interval of the disease, which has no safe default. Give its mean and standard "
                "deviation in days, with --serial-mean and --serial-sd or as serial_mean and serial_sd in the dataset "
                "file. The growth rate of `epicarta run overview` needs neither."
            )
        return serial_interval


Thresholds = NoThresholds
