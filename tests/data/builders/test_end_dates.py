import pandas as pd

from tests.support.factories import COUNTS, MONDAY, create_dataset


def test_busy_count_table_is_not_extended_with_zeros_to_late_data_through(tmp_path):
    dates = pd.date_range(MONDAY, periods=60)
    rows = pd.concat(
        pd.DataFrame({"date": dates, "reported": dates + pd.Timedelta(days=delay), "area": "A", "n": 50})
        for delay in (0, 1, 3)
    )
    rows = rows[rows["reported"] <= dates[-1]]
    data_through = (dates[-1] + pd.Timedelta(days=40)).date()
    columns = COUNTS | {"report_date": "reported"}
    dataset = create_dataset(tmp_path, {"cases.csv": rows}, cases=columns, data_through=data_through)
    assert dataset.known_through == dates[-1].date()
    assert (dataset.select().cases.curve() > 0).all()
    assert any("missing, not zero" in warning for warning in dataset.reports[0].warnings)
