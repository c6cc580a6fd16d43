import pandas as pd

from epicarta.models import rt
from tests.support.factories import COUNTS, MONDAY, create_dataset


def test_group_with_key_of_area_gets_prefix(tmp_path):
    dates = pd.date_range(MONDAY, periods=30)
    cases = pd.concat(pd.DataFrame({"date": dates, "area": area, "n": 40}) for area in ("Berlin", "Potsdam", "Cottbus"))
    areas = "key,state\nBerlin,Berlin\nPotsdam,Brandenburg\nCottbus,Brandenburg\n"
    area_table = {"file": "areas.csv", "key": "key", "group": "state"}
    dataset = create_dataset(tmp_path, {"cases.csv": cases, "areas.csv": areas}, cases=COUNTS, areas=area_table)
    estimates = rt.fit(dataset, rt.Settings(serial_mean=4.7, serial_sd=2.9)).estimates
    assert estimates.index.is_unique
    assert set(estimates.index.unique("area")) == {"all", "group:Berlin", "Brandenburg", "Berlin", "Potsdam", "Cottbus"}
