import numpy as np
import pandas as pd
import pytest

from epicarta.data.errors import ShareableError
from epicarta.models import deviants
from epicarta.models.deviants import Study
from epicarta.models.deviants.window import Window
from tests.support.deviant_panels import list_areas_with_status, simulate_panel
from tests.support.dominance_panels import create_panel_dataset


def test_measures_match_definitions_from_rolling_mean(panel, panel_fit):
    rolling_means = panel.counts.rolling(7).mean()
    growth_factors = rolling_means / rolling_means.shift()
    changes = rolling_means.iloc[-1] / rolling_means.iloc[-15] - 1
    table = deviants.classify(panel_fit)
    np.testing.assert_allclose(table["inhibition"], np.polyfit(range(14), growth_factors[-14:], 1)[0], atol=1e-12)
    np.testing.assert_allclose(table["prior_growth"], np.exp(np.log(growth_factors[-21:-14]).mean()), rtol=0.003)
    np.testing.assert_allclose(table["change"].dropna(), changes[table["reason"] == ""])


def test_dispersion_recovers_simulated_shape():
    counts = simulate_panel(0, area_count=400, shape=8).counts.astype(float)
    window = Window.from_study(counts, 1, Study(), target_area_count=0)
    assert np.median(window.dispersion) == pytest.approx(1 / 8, rel=0.15)


def test_default_window_skips_trailing_zero_weeks(tmp_path, panel, fit_without_forests):
    weekly_counts = panel.counts.resample("W-SUN").sum()
    padded_dates = pd.date_range(weekly_counts.index[0], periods=14, freq="7D", name="date")
    dataset = create_panel_dataset(tmp_path, weekly_counts.reindex(padded_dates, fill_value=0), panel.covariates)
    result = fit_without_forests(dataset)
    assert result.ranking.end == weekly_counts.index[-1].date()
    assert list_areas_with_status(deviants.classify(result), "deviant") == ["A0000", "A0001"]


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        ({"start": "2021-03-05"}, "outside the data.*between 2021-03-15 and 2021-04-25"),
        ({"end": "2021-04-26"}, "outside the data"),
        ({"start": "2021-04-20"}, "outside the data"),
        ({"start": "2021-04-20", "end": "2021-04-10"}, "must end after it starts"),
    ],
)
def test_invalid_window_raises_shareable_error(panel_fit, panel_dataset, dates, message):
    with pytest.raises(ShareableError, match=message):
        deviants.rerank(panel_fit, panel_dataset, Study(**dates))
