import numpy as np
import pandas as pd
import pytest

from epicarta.data.importing.propose import propose_dataset
from tests.support.factories import MONDAY, build_square_boundaries, create_dataset, simulate_town, write_dataset

ZONES = ["North", "South", "East"]
CODES = ["01", "02", "03"]


def propose_files(directory, files):
    write_dataset(directory, files)
    return propose_dataset([directory / name for name in sorted(files)])


def propose_for_files(directory, files):
    return propose_files(directory, files).build_mapping()


def simulate_grid(area_column, *count_columns):
    """Return 8 weeks of 3 zones, with random counts in each of `count_columns`."""
    table = pd.MultiIndex.from_product([pd.date_range(MONDAY, periods=8, freq="7D"), ZONES]).to_frame(index=False)
    counts = np.random.default_rng(0).integers(0, 90, (len(count_columns), len(table)))
    return table.set_axis(["date", area_column], axis="columns").assign(**dict(zip(count_columns, counts, strict=True)))


def test_proposal_uses_column_names_types_and_matching_codes(tmp_path):
    cases = simulate_town().rename(columns={"date": "Onset", "lat": "Latitude", "lon": "lng"})
    files = {
        "export.csv": cases.assign(birth_date="1980-05-17", age=40).iloc[:, ::-1],
        "map.geojson": build_square_boundaries(["01", "02"]),
        "census.csv": "x,ref,Population,density\n5,1,900,1.5\n6,2,800,2.5",
        "deaths.csv": "day,where,deaths\n2021-03-20,1,2\n2021-03-21,1,1\n2021-03-21,2,1",
    }
    assert propose_for_files(tmp_path, files) == {
        "name": "export",
        "cases": {"file": "export.csv", "date": "Onset", "date_type": "onset", "lat": "Latitude", "lon": "lng"},
        "deaths": {"file": "deaths.csv", "date": "day", "area": "where", "count": "deaths"},
        "boundaries": {"file": "map.geojson", "key": "code", "label": "name"},
        "areas": [{"file": "census.csv", "key": "ref", "population": "Population"}],
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("code,3/13/20,3/14/20\nA,1,2\nB,0,1", {"layout": "dates-across", "area": "code"}),
        ("date,A,B\n2020-03-13,1,2\n2020-03-14,0,1", {"layout": "areas-across", "date": "date"}),
        (
            "Year,Week,district,cases\n2020,3,A,1\n2020,4,A,1",
            {"year": "Year", "week": "Week", "weeks": "iso", "area": "district", "count": "cases"},
        ),
    ],
)
def test_proposal_detects_layout(tmp_path, text, expected):
    assert propose_for_files(tmp_path, {"a.csv": text})["cases"] == {"file": "a.csv", **expected}


@pytest.mark.parametrize(
    ("offset_days", "expected_date", "expected_report_date"),
    [
        ({"Date_Confirmation": 6, "Date_Notification": 3, "Date_Onset": 0}, "Date_Onset", "Date_Notification"),
        ({"Meldedatum": 2, "Refdatum": 0}, "Refdatum", "Meldedatum"),
        ({"report_date": 40, "date": 0}, "date", "report_date"),
        ({"dx_report": 5, "onset_report": 9, "onset": 0}, "onset", "onset_report"),
        ({"reported_onset": 0, "notified": 2}, "reported_onset", "notified"),
        ({"report_date": 0}, "report_date", None),
        ({"onset": 0, "reported": 0}, "onset", None),
        ({"date_reported": 0, "date_discharged": 9}, "date_reported", None),
        ({"date_reported": 200, "date_vaccinated": 0}, "date_reported", None),
    ],
)
def test_proposal_finds_report_date(tmp_path, offset_days, expected_date, expected_report_date):
    dates = pd.date_range(MONDAY, periods=20)
    table = pd.DataFrame({name: dates + pd.Timedelta(days=days) for name, days in offset_days.items()})
    section = propose_for_files(tmp_path, {"a.csv": table.assign(area="A")})["cases"]
    assert (section["date"], section.get("report_date")) == (expected_date, expected_report_date)


@pytest.mark.parametrize(
    ("area_column", "count_column", "other_columns"),
    [
        ("Woreda", "Erkrankte", []),
        ("municipio", "casos_confirmados", ["fallecidos", "poblacion", "tasa"]),
        ("areaName", "newCasesBySpecimenDate", ["newCasesRollingSum", "newDeaths"]),
        ("facility", "value", ["contact_count", "cases_per_100k", "cases_7day_avg"]),
        ("state", "tests_positive", ["tests_total", "active_cases"]),
        ("LHA", "cases", ["imported_cases", "county_cases"]),
    ],
)
def test_count_table_is_recognized_by_its_shape(tmp_path, area_column, count_column, other_columns):
    mapping = propose_for_files(tmp_path, {"a.csv": simulate_grid(area_column, *other_columns, count_column)})
    assert mapping == {
        "name": "a",
        "cases": {"file": "a.csv", "date": "date", "area": area_column, "count": count_column},
    }


def test_new_counts_are_preferred_and_running_totals_need_name_and_shape(tmp_path):
    table = simulate_grid("zone", "cases")
    table.insert(2, "confirmed", table.groupby("zone")["cases"].cumsum())
    assert propose_for_files(tmp_path, {"a.csv": table})["cases"]["count"] == "cases"
    totals = table.drop(columns="cases").rename(columns={"confirmed": "cum_cases"})
    assert propose_for_files(tmp_path, {"b.csv": totals})["cases"]["cumulative"] is True


@pytest.mark.parametrize(
    "table",
    [
        simulate_grid("zone", "malaria", "cholera"),
        simulate_grid("zone", "male_cases", "female_cases"),
        simulate_grid("zone", "incidence"),
        simulate_grid("zone", "hospitalised"),
        simulate_grid("zone", "score").assign(zone=list("ABCDEFGH") * 3, date=pd.date_range(MONDAY, periods=24)),
        simulate_grid("zone", "ill", "tests", "deaths", "sick").query("zone == 'East'").drop(columns="zone"),
    ],
)
def test_uncertain_count_is_a_question(tmp_path, table):
    assert list(propose_files(tmp_path, {"a.csv": table}).questions) == ["cases.count"]


@pytest.mark.parametrize("column", ["contact_count", "age", "secondary_cases", "case_number", "platelet_count"])
def test_attribute_of_a_case_is_no_count(tmp_path, column):
    cases = pd.concat([simulate_grid("district", column)] * 2).assign(**{column: np.arange(48) % 7})
    mapping = propose_for_files(tmp_path, {"a.csv": cases})
    assert mapping == {"name": "a", "cases": {"file": "a.csv", "date": "date", "area": "district"}}


@pytest.mark.parametrize(
    ("area_columns", "other_columns"),
    [
        (["N", "S"], ["N_7d", "S_7d"]),
        (["New York", "Ohio", "New Jersey"], ["Ohio rate"]),
        (["cases_east", "cases_west"], ["cum_cases_east", "cum_cases_west", "deaths_east", "probable_cases_east"]),
        (["East new", "West new"], ["East total", "West total"]),
    ],
)
def test_one_column_is_taken_for_each_area(tmp_path, area_columns, other_columns):
    table = simulate_grid("zone", *other_columns, *area_columns).query("zone == 'East'").drop(columns="zone")
    assert propose_for_files(tmp_path, {"a.csv": table})["cases"]["columns"] == area_columns


def test_two_unknown_columns_are_areas_only_if_the_user_says_so(tmp_path):
    table = simulate_grid("zone", "malaria", "cholera").query("zone == 'East'").drop(columns="zone")
    proposal = propose_files(tmp_path, {"a.csv": table})
    proposal.answer_question("cases.count", proposal.questions["cases.count"].choices[-1])
    assert proposal.build_mapping()["cases"] == {"file": "a.csv", "date": "date", "layout": "areas-across"}


@pytest.mark.parametrize(
    "columns", [["sembuh", "dirawat", "isolasi"], [f"col{letter}" for letter in "abcdef"], ["cases_u5", "cases_o5"]]
)
def test_columns_are_not_added_without_a_question(tmp_path, columns):
    table = simulate_grid("zone", *columns).query("zone == 'East'").drop(columns="zone")
    proposal = propose_files(tmp_path, {"a.csv": table})
    assert proposal.questions["cases.count"].choices == ["areas-across", *columns]
    proposal.answer_question("cases.count", columns[0])
    assert proposal.build_mapping()["cases"] == {"file": "a.csv", "date": "date", "count": columns[0]}


def test_numbered_columns_are_weeks_unless_the_rows_have_dates(tmp_path):
    counts = pd.DataFrame(2, range(3), [f"{week:02}" for week in range(1, 21)])
    files = {"a.csv": counts.assign(Kreis=ZONES)}
    section = propose_for_files(tmp_path, files)["cases"]
    assert section == {"file": "a.csv", "layout": "dates-across", "weeks": "iso", "area": "Kreis"}
    assert create_dataset(tmp_path, files, cases=section | {"year": 2021}).cases.curve().tolist() == [6] * 20
    dated_table = counts.assign(date=pd.date_range(MONDAY, periods=3))
    assert propose_for_files(tmp_path, {"b.csv": dated_table})["cases"]["layout"] == "areas-across"


def test_measures_beside_a_plain_count_are_no_areas(tmp_path):
    table = simulate_grid("zone", "cases", "ventilated", "isolated").query("zone == 'East'").drop(columns="zone")
    assert propose_for_files(tmp_path, {"a.csv": table})["cases"] == {"file": "a.csv", "date": "date", "count": "cases"}


@pytest.mark.parametrize(
    ("census", "expected_keys"),
    [
        ({"Male population": 4, "Total population": 9, "Population density": 2}, {"population": "Total population"}),
        ({"pop_2011": 7, "POP_ESTIMATE_2020": 8, "Population 2024": 9}, {"population": "POP_ESTIMATE_2020"}),
        ({"2010": 7, "2022": 8}, {"population": "2022"}),
        ({"year": [2011, 2020], "pop": [7, 8]}, {"population": "pop", "where": {"year": "2020"}}),
        (
            {"sex": ["F", "Both sexes"], "Einwohner": [4, 8]},
            {"population": "Einwohner", "where": {"sex": "Both sexes"}},
        ),
    ],
)
def test_population_is_the_total_of_the_nearest_year(tmp_path, census, expected_keys):
    table = pd.concat([pd.DataFrame({"zone": zone} | census, range(2)) for zone in ZONES]).drop_duplicates()
    mapping = propose_for_files(tmp_path, {"a.csv": simulate_grid("zone", "cases"), "census.csv": table})
    assert mapping["areas"] == [{"file": "census.csv", "key": "zone"} | expected_keys]


@pytest.mark.parametrize(
    ("case_areas", "census_areas", "boundary_names"),
    [(ZONES, {"ref": CODES}, ZONES), (CODES, {"ref": ZONES}, ZONES), (ZONES, {"ref": CODES, "text": ZONES}, CODES)],
)
def test_areas_match_by_code_or_name_in_any_file(tmp_path, case_areas, census_areas, boundary_names):
    files = {
        "a.csv": simulate_grid("unit", "cases").assign(unit=case_areas * 8),
        "census.csv": pd.DataFrame(census_areas | {"population": [700, 800, 900]}),
        "map.geojson": build_square_boundaries(CODES, names=boundary_names),
    }
    dataset = create_dataset(tmp_path, files, **propose_for_files(tmp_path, files))
    assert dataset.areas["population"].to_dict() == {"01": 700, "02": 800, "03": 900}
    assert dataset.cases.counts().sum().tolist() == files["a.csv"].groupby("unit", sort=False)["cases"].sum().tolist()


def test_population_is_taken_from_the_cases(tmp_path):
    files = {"a.csv": simulate_grid("zone", "cases").assign(population=[700, 800, 900] * 8)}
    dataset = create_dataset(tmp_path, files, **propose_for_files(tmp_path, files))
    assert dataset.areas["population"][ZONES].tolist() == [700, 800, 900]


def test_every_unused_file_is_named(tmp_path):
    files = {
        "a.csv": simulate_grid("zone", "cases"),
        "older.csv": simulate_grid("zone", "cases").head(12),
        "map.geojson": build_square_boundaries(ZONES),
        "other.geojson": build_square_boundaries("XY"),
        "prices.csv": "item,price\nnet,4\nspray,9",
        "broken.xlsx": "x",
    }
    proposal = propose_files(tmp_path, files)
    assert proposal.unused_files.keys() == {"older.csv", "other.geojson", "prices.csv", "broken.xlsx"}
    assert all(name in reason for name, reason in proposal.unused_files.items())
    assert proposal.questions["cases.file"].choices == ["a.csv", "older.csv"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ano,mes,uf,casos\n2021,1,A,3\n2021,2,A,4", {"year": "ano", "month": "mes", "area": "uf", "count": "casos"}),
        ("year,week,n\n2014,52,3\n2014,53,4", {"year": "year", "week": "week", "weeks": "mmwr", "count": "n"}),
        (
            "zone,year,Jan,Feb,Mar,Apr\nA,2021,1,2,3,4\nB,2021,4,3,2,1",
            {"layout": "dates-across", "year": "year", "area": "zone"},
        ),
    ],
)
def test_proposal_finds_calendar_columns(tmp_path, text, expected):
    assert propose_for_files(tmp_path, {"a.csv": text})["cases"] == {"file": "a.csv", **expected}
