import numpy as np
import pandas as pd

from epicarta.data.delays import estimate_delays
from tests.support.report_tables import DELAY_PROBABILITIES, get_day


def build_exact_history(day_count):
    """Return the noise-free reports of an epidemic that grows 20% a day, as known on its last day."""
    rows = [
        (get_day(day), get_day(day + delay), 100 * 1.2**day * probability)
        for day in range(day_count)
        for delay, probability in enumerate(DELAY_PROBABILITIES)
        if day + delay < day_count
    ]
    return pd.DataFrame(rows, columns=["date", "report_date", "count"])


def test_chain_ladder_corrects_right_truncation():
    delays = estimate_delays(build_exact_history(20), get_day(19), 1)
    np.testing.assert_allclose(delays.reported_shares[:6], np.cumsum(DELAY_PROBABILITIES))
    assert delays.compute_quantile_days(0.9) == 4


def test_initial_backlog_is_ignored():
    history = build_exact_history(20)
    history.loc[len(history)] = [get_day(-30), get_day(0), 1e6]
    assert estimate_delays(history, get_day(19), 1).compute_quantile_days(0.9) == 4


def test_short_history_has_no_estimate():
    assert estimate_delays(build_exact_history(10), get_day(9), 1) is None
