import numpy as np
import pytest

from epicarta.data.errors import InputError
from epicarta.data.period import Period
from epicarta.models import deviants
from tests.support.periods import create_period_dataset, simulate_seasonal_counts


@pytest.mark.parametrize("period", [Period.FORTNIGHT, Period.MONTH])
def test_long_periods_are_compared_and_named(tmp_path, fit_without_forests, period):
    counts = sum(simulate_seasonal_counts(period, year_count=1, area_count=30, seed=seed) for seed in range(8))
    counts.iloc[-2:, 20] //= np.array([2, 6])
    dataset = create_period_dataset(tmp_path, period, counts)
    result = fit_without_forests(dataset)
    table = deviants.classify(result)
    assert (result.ranking.start, result.ranking.end) == tuple(counts.index[-2:].date)
    assert table["cases_before"].tolist() == counts.iloc[-3].tolist()
    assert table["cases_after"].tolist() == counts.iloc[-1].tolist()
    assert table.index[table["status"] == "deviant"].tolist() == ["A20"]

    shared_table = deviants.classify(deviants.redact_result(result, dataset, deviants.Thresholds()))
    assert shared_table.at["A20", "status"] == "deviant"
    assert abs(shared_table.at["A20", "cases_before"] - counts["A20"].iloc[-3]) <= 2
    with pytest.raises(InputError, match=f"two {period.noun}s before it"):
        deviants.rerank(result, dataset, deviants.Study(end=counts.index[1].date()))
