"""The backtest uses no data from after each origin."""

import numpy as np
import pytest

from epicarta.models.common.progress import ignore_progress
from epicarta.models.forecast import Settings, paper
from epicarta.models.forecast.quantiles import QUANTILE_LEVELS, SCORED_LEVELS
from epicarta.models.forecast.rolling_origin import generate_forecasts
from epicarta.models.forecast.vintages import Vintages
from tests.support.landscapes import create_landscape_dataset, simulate_landscape

AREA_TABLE, COUNTS = simulate_landscape(area_count=24, day_count=126)
LAST_ORIGIN = 104  # the end of week 15, so that the paper's model is in its second block of origins


@pytest.mark.parametrize(("model", "incomplete_days"), [("pooled", 0), ("pooled", 3), ("paper", 0)])
def test_forecast_does_not_depend_on_later_weeks_or_corrections(tmp_path, model, incomplete_days):
    def compute_quantiles_by_origin(name, totals):
        dataset = create_landscape_dataset(
            tmp_path / name, AREA_TABLE, totals, cumulative=True, incomplete_days=incomplete_days
        )
        settings = Settings(model=model, backtest_weeks=4)
        forecasts = generate_forecasts(Vintages.from_dataset(dataset, settings), ignore_progress)
        return {forecast.origin: forecast.quantiles for forecast in forecasts}

    totals = COUNTS.cumsum()
    truncated = compute_quantiles_by_origin("truncated", totals.iloc[: LAST_ORIGIN + 1])
    # A negative correction, and then a tripled incidence.
    totals.iloc[LAST_ORIGIN + 1 :] = totals.iloc[LAST_ORIGIN + 1 :] * 3 - totals.iloc[LAST_ORIGIN] * 2.5 // 1
    extended = compute_quantiles_by_origin("extended", totals)

    assert np.isfinite(extended[LAST_ORIGIN - 7]).all()
    np.testing.assert_array_equal(extended[LAST_ORIGIN - 7], truncated[LAST_ORIGIN - 7])
    is_scored = np.isin(QUANTILE_LEVELS, SCORED_LEVELS)
    np.testing.assert_array_equal(extended[LAST_ORIGIN], truncated[LAST_ORIGIN][..., is_scored])


def test_paper_model_has_medians_in_every_block_of_origins(tmp_path):
    vintages = Vintages.from_dataset(create_landscape_dataset(tmp_path, AREA_TABLE, COUNTS), Settings(model="paper"))
    origins = np.arange(41, 126, 7)  # the first block ends at 90
    assert np.isfinite(paper.predict_medians(vintages, origins, ignore_progress)).all()
