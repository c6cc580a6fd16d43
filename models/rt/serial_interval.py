"""The distribution of the time between the onset of a case and that of a case that it infects."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammainc, gammainccinv

from epicarta.models.common.kernels import FloatArray

MAX_TAIL_PROBABILITY = 1e-13  # of the lags that are omitted
MAX_LAG_DAYS = 2000


class SerialInterval(NamedTuple):
    """A gamma distribution that is shifted by one day. `mean_days` must exceed 1, and `sd_days` must exceed 0."""

    mean_days: float
    sd_days: float

    def compute_weights(self, period_days: int = 1) -> FloatArray:
        """Return the probability of each lag from 0, in periods of `period_days`.

        Daily weights equal those of EpiEstim's `discr_si`. Weekly weights assume that cases are uniform within a
        week, so lag 0 has the probability that both onsets are in one week.
        """
        shape = ((self.mean_days - 1) / self.sd_days) ** 2
        scale = self.sd_days**2 / (self.mean_days - 1)
        max_lag = min(int(gammainccinv(shape, MAX_TAIL_PROBABILITY) * scale) + 3, MAX_LAG_DAYS)
        # The linear interpolation of a density onto the integers is the second difference of its integrated CDF.
        days = np.arange(-2, max_lag + 1).clip(0)
        integrated_cdf = days * gammainc(shape, days / scale) - shape * scale * gammainc(shape + 1, days / scale)
        daily_weights = np.diff(integrated_cdf, 2).clip(0)
        lags = np.arange(len(daily_weights)) / period_days
        period_lags = np.arange(np.ceil(lags[-1]) + 1)
        return np.asarray((1 - np.abs(period_lags[:, None] - lags)).clip(0) @ daily_weights)
