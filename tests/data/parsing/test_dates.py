import pandas as pd
import pytest

from epicarta.data.errors import InputError
from epicarta.data.parsing.dates import parse_dates
from epicarta.data.spec import DatedSource
from tests.support.factories import create_dataset


def parse_column(cells, **options):
    return parse_dates(pd.Series(cells, dtype="str"), DatedSource(file="cases.csv", **options), "cases.csv")


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["03/04/2020", "13/04/2020"], {}, ["2020-04-03", "2020-04-13"]),
        (["3/4/20", "3/22/20 14:05"], {}, ["2020-03-04", "2020-03-22"]),
        (["03/04/2020", "05/04/2020"], {"date_order": "mdy"}, ["2020-03-04", "2020-05-04"]),
        (["04.03.2020", "05.03.2020"], {}, ["2020-03-04", "2020-03-05"]),
        (["2015/09/20", "20150921", "2015年9月22日"], {}, ["2015-09-20", "2015-09-21", "2015-09-22"]),
        (["43894", "43895.75"], {}, ["2020-03-04", "2020-03-05"]),
        (["2020-03-04T23:30:00-08:00", "2020-03-05 00:10:00+09:00"], {}, ["2020-03-04", "2020-03-05"]),
        (["4 Mar 2020", "05-Mar-20", "March 6 2020", "March 2020"], {}, ["2020-03-04", "2020-03-05", "2020-03-06"]),
        (["2020-W53", "2021-W01", "2021-W53", "2021-W00"], {}, ["2020-12-28", "2021-01-04"]),
        (["2025-W52", "2025-W53"], {"weeks": "mmwr"}, ["2025-12-21", "2025-12-28"]),
        (["2025-W52", "2026-W01"], {"weeks": "iso"}, ["2025-12-22", "2025-12-29"]),
    ],
)
def test_parse_dates_reads_each_format(cells, options, expected):
    assert parse_column(cells, **options).dropna().astype("str").tolist() == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["03/04/2020", "05/04/2020"], "could be day first or month first"),
        (["13/04/2020", "04/14/2020"], "both day first and month first"),
    ],
)
def test_parse_dates_rejects_ambiguous_day_month_order(cells, message):
    with pytest.raises(InputError, match=message):
        parse_column(cells)


@pytest.mark.parametrize(
    ("week_system", "year", "week", "first_date"), [("iso", 2021, 1, "2021-01-04"), ("mmwr", 2020, 53, "2020-12-27")]
)
def test_year_and_week_columns_require_and_use_week_system(tmp_path, week_system, year, week, first_date):
    source = {"file": "cases.csv", "year": "y", "week": "w", "area": "area", "count": "n"}
    files = {"cases.csv": f"y,w,area,n\n{year},{week},A,4\n2021,3,A,2"}
    dataset = create_dataset(tmp_path, files, cases=source | {"weeks": week_system})
    assert (str(dataset.first_date), dataset.cases.period_days) == (first_date, 7)
    assert week_system.upper() in dataset.reports[0].repairs[0]
    with pytest.raises(InputError, match="how the weeks are numbered"):
        create_dataset(tmp_path, files, cases=source)


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (
            ["2024SunW1", "2024WedW2", "2024BiW2", "2024-W01-3"],
            {},
            ["2023-12-31", "2024-01-10", "2024-01-15", "2024-01-03"],
        ),
        (["2025-EW53", "epiweek 1 2026", "SE 02/2026"], {}, ["2025-12-28", "2026-01-04", "2026-01-11"]),
        (["202401", "202402"], {"weeks": "mmwr"}, ["2023-12-31", "2024-01-07"]),
        (["202401", "202402"], {"period": "month"}, ["2024-01-01", "2024-02-01"]),
        (["2024-01", "2024-02"], {"weeks": "iso"}, ["2024-01-01", "2024-01-08"]),
        (["201201", "201213"], {"date_order": "ymd"}, ["2020-12-01", "2020-12-13"]),
        (["W1 2024-01-01 - 2024-01-07", "2024-01-08 to 2024-01-14"], {}, ["2024-01-01", "2024-01-08"]),
        (["4 de enero de 2024", "05-ago-2024", "mar. 6 dic 2022"], {}, ["2024-01-04", "2024-08-05", "2022-12-06"]),
        (["3 févr. 2024", "4 aout 2024", "5 juil. 2024"], {}, ["2024-02-03", "2024-08-04", "2024-07-05"]),
        (["3. März 2024", "4. Okt. 2024"], {}, ["2024-03-03", "2024-10-04"]),
        (["3 января 2024", "4 мая 2024"], {}, ["2024-01-03", "2024-05-04"]),
        (["janeiro 2024", "out/2024"], {}, ["2024-01-01", "2024-10-01"]),
        (["04MAR2024", "Jan-30"], {}, ["2024-03-04"]),
        (["43963"], {"date_origin": "1904-01-01"}, ["2024-05-13"]),
    ],
)
def test_parse_dates_reads_period_labels_and_month_names(cells, options, expected):
    assert parse_column(cells, **options).dropna().astype("str").tolist() == expected


@pytest.mark.parametrize("cells", [["202401", "202402"], ["200513", "200514"], ["240513", "240514"]])
def test_ambiguous_six_digit_dates_require_a_key(cells):
    with pytest.raises(InputError, match="date_order"):
        parse_column(cells)


@pytest.mark.parametrize(
    ("text", "keys", "first_date", "period_days"),
    [
        ("y,m,area,n\n2023,12,A,4\n2024,1,A,2", {"year": "y", "month": "m", "count": "n"}, "2023-12-01", 30),
        ("y,m,area,n\n2023,Dezember,A,4\n2024,Januar,A,2", {"year": "y", "month": "m", "count": "n"}, "2023-12-01", 30),
        ("Epi week,area,n\nWeek 1,A,4\nWeek 2,A,2", {"year": 2024, "week": "Epi week", "count": "n"}, "2023-12-31", 7),
        ("area,Week 1,Week 2\nA,4,2", {"layout": "dates-across", "year": 2024}, "2024-01-01", 7),
        ("area,y,Jan,Dec\nA,2023,,4\nA,2024,2,", {"layout": "dates-across", "year": "y"}, "2023-12-01", 30),
    ],
)
def test_year_completes_weeks_and_months(tmp_path, text, keys, first_date, period_days):
    cases = create_dataset(tmp_path, {"cases.csv": text}, cases={"file": "cases.csv", "area": "area"} | keys).cases
    assert cases.curve()[first_date:].head(2).tolist() == [4, 2]
    assert cases.period_days == period_days


def test_fixed_year_is_rejected_for_weeks_of_a_season(tmp_path):
    rows = pd.DataFrame({"w": [*range(45, 53), *range(1, 9)], "n": 3})
    source = {"file": "cases.csv", "year": 2023, "week": "w", "weeks": "iso", "count": "n"}
    with pytest.raises(InputError, match="run into the next year"):
        create_dataset(tmp_path, {"cases.csv": rows}, cases=source)
