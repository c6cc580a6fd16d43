import pandas as pd
import pytest

from epicarta.data.errors import InputError
from tests.support.factories import COUNTS, POINTS, create_dataset
from tests.support.input_files import get_rejected_rows


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["2999-01-01", "2999-01-02"], "every date is in the future"),
        ([f"{year}-01-0{day}" for year in range(1950, 2020) for day in (1, 2)], "the limit is 50 years"),
    ],
)
def test_unsupported_date_range_is_rejected(tmp_path, dates, message):
    with pytest.raises(InputError, match=message):
        create_dataset(tmp_path, {"cases.csv": pd.DataFrame({"date": dates, "area": "A", "n": 1})}, cases=COUNTS)


def test_outlier_years_are_reported_and_do_not_extend_date_range(tmp_path):
    dates = [f"2020-03-{day:02}" for day in range(1, 31)] + ["1020-03-04", "2002-03-04", "2202-03-04", "2021-03-04"]
    dataset = create_dataset(tmp_path, {"cases.csv": pd.DataFrame({"date": dates, "lat": 50, "lon": 10})}, cases=POINTS)
    report = dataset.reports[0]
    assert get_rejected_rows(report) == {
        "the date is in the future": [34],
        "the date is years away from the others": [32, 33],
    }
    assert "row 35 is months from the others" in report.warnings[0]
    assert len(dataset.cases.dates) == 369
