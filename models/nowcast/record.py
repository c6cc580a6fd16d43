"""The nowcast's record on the user's data: past nowcasts of the total, for weeks that are now nearly complete."""

import numpy as np
import pandas as pd

from epicarta.models.nowcast.engine import Nowcast
from epicarta.models.nowcast.estimator import Changes, Estimator
from epicarta.models.nowcast.uncertainty import compute_change_quantiles, estimate_dispersions, sum_by_horizon

MAX_RECORD_LENGTH = 20
MAX_UNPOOLED_AREA_COUNT = 500  # with more areas, past nowcasts use their sum, which is many times faster
MIN_OUTCOME_COMPLETENESS = 0.95
INTERVAL_QUANTILES = (0.025, 0.975)
RECORD_COLUMNS = ["date", "as_of", "reported_then", "estimate", "lower", "upper", "reported_now"]


def compute_record(nowcast: Nowcast) -> pd.DataFrame:
    """Return `RECORD_COLUMNS` of past nowcasts of a week as recent as the last usable one of `nowcast`, by `date`.

    Each estimate and its 95% interval use only the reports up to its `as_of`.
    """
    estimator = nowcast.estimator
    triangle = estimator.triangle
    if len(nowcast.events.area_keys) > MAX_UNPOOLED_AREA_COUNT:
        estimator = Estimator(triangle.pool_areas())
    week_length = triangle.periods_per_week
    horizon = triangle.start + triangle.last_origin + 1 - nowcast.usable_period_count
    max_horizon = estimator.recent_period_count - week_length
    week_completeness = nowcast.completeness.rolling(week_length).mean().to_numpy()
    curve = nowcast.events.curve().to_numpy()
    rows: list[list[object]] = []
    for origin in estimator.list_past_origins(triangle.last_origin, triangle.last_origin):
        week_stop = triangle.start + origin - horizon + 1
        if len(rows) == MAX_RECORD_LENGTH or week_stop < week_length or horizon > max_horizon:
            break
        reported_now = curve[week_stop - week_length : week_stop].sum()
        if week_completeness[week_stop - 1] >= MIN_OUTCOME_COMPLETENESS and not np.isnan(reported_now):
            age = pd.Timedelta(days=(triangle.last_origin - origin) * triangle.period_days)
            as_of = pd.Timestamp(nowcast.events.known_through) - age
            date = nowcast.events.dates[week_stop - 1]
            rows.append([date, as_of, *_estimate_past_week(estimator, origin, horizon), reported_now])
    return pd.DataFrame(rows[::-1], columns=RECORD_COLUMNS).set_index("date")


def _estimate_past_week(estimator: Estimator, origin: int, horizon: int) -> list[float]:
    """Return the total reported at `origin` for the week at `horizon`, its estimate, and the limits of its interval."""
    week_length = estimator.triangle.periods_per_week
    estimate = estimator.get_estimate(origin)
    reported, net, removed = (
        sum_by_horizon(estimator.select_recent(values), week_length)[horizon].sum(keepdims=True)
        for values in (estimate.reported, *estimate.predict_changes())
    )
    errors = estimator.compute_past_errors(origin).aggregate_areas(lambda values: values.sum(axis=-1, keepdims=True))
    dispersions = estimate_dispersions(errors, week_length)[horizon]
    limits = compute_change_quantiles(Changes(net, removed), dispersions, INTERVAL_QUANTILES)[0]
    return [float(max(reported[0] + change, 0)) for change in (0, net[0].round(1), *limits)]
