"""Real files as their publishers wrote them. Each expected value is from the data's own notes, or from pandas."""

from datetime import date

import pandas as pd
import pytest

from epicarta.data.builders.areas import read_areas
from epicarta.data.importing.fetch import fetch_example
from epicarta.data.importing.propose import propose_dataset
from epicarta.data.load import load_dataset
from epicarta.data.spec import Spec
from tests.support.factories import COUNTS
from tests.support.real_data import DATA_DIRECTORY

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("real")]

GERMAN_BOUNDARIES = {"file": "germany-districts/districts.geojson", "key": "AGS"}
US_BOUNDARIES = {"file": "us-counties/boundaries/counties-10m.json", "key": "id"}
BERLIN_MERGE = {"11000": [str(code) for code in range(11001, 11013)]}
# For each file: its key column, a covariate, one area with its value, and the number of areas that have a value.
GERMAN_AREA_TABLES = {
    "inkar.csv": ("Kennziffer", "Bruttoinlandsprodukt in 1000 Euro 2000", "01001", 2_487_282, 401),
    "inkar2.csv": ("Kennziffer", "Einwohnerdichte 1996", "01001", 1534.9, 400),
    "ref-de-districts.tsv": ("LK_ID", "Population", "01001", 91_113, 399),
}
US_AREA_TABLES = {
    "census/demographics_by_county.csv.gz": ("id", "Total_population", "01001", 55_601, 3142),
    "census/housing_area_density_national_2010_census.csv.gz": (
        "GCT_STUB.target-geo-id2",
        "HD02",
        "01005",
        11_829,
        3218,
    ),
    "usda-ers/PopulationEstimates.csv.gz": ("FIPS", "POP_ESTIMATE_2018", "01001", 55_601, 3220),
}


def read_covariates(boundaries, area_tables):
    return read_areas(Spec(cases=COUNTS, boundaries=boundaries, areas=area_tables), DATA_DIRECTORY).covariates


def read_german_reference(column):
    return pd.read_csv(DATA_DIRECTORY / "germany-districts/districts.csv", dtype={"ags": str}, index_col="ags")[column]


@pytest.mark.usefixtures("empty_home")
def test_us_example_matches_published_totals():
    fetch_example("us-counties", DATA_DIRECTORY)
    dataset = load_dataset("us-counties").select(date(2021, 3, 21))
    assert (dataset.cases.curve().sum(), dataset.deaths.curve().sum()) == (29_923_606, 542_778)
    assert dataset.cases.counts().min().min() == 0
    unemployment_path = DATA_DIRECTORY / "us-counties/usda-ers/Unemployment.csv.gz"
    expected = pd.read_csv(unemployment_path, skiprows=4, index_col="FIPS").loc[1001]
    covariates = dataset.covariates.loc["01001"]
    assert covariates["MEDHHINC_2018"] == float(expected["Median_Household_Income_2018"].strip(" $").replace(",", ""))
    assert covariates["Unemployment_rate_2018"] == expected["Unemployment_rate_2018"]
    assert dataset.areas.loc["46102", ["label", "group"]].tolist() == ["Shannon", "South Dakota"]


@pytest.mark.usefixtures("empty_home")
def test_german_example_matches_published_totals():
    fetch_example("germany-districts", DATA_DIRECTORY)
    dataset = load_dataset("germany-districts")
    case_path = DATA_DIRECTORY / "germany-districts/original/cases-rki-by-ags_19082020.txt"
    assert dataset.reports[0].total == pd.read_csv(case_path, sep=";", index_col=0).loc["sum_cases"].iloc[-1]
    assert dataset.areas["population"].sum() == 83_019_213
    assert dataset.covariates.loc["01001", ["einwohnerdichte_2017", "siedlungsdichte_2017"]].tolist() == [1560, 2965.5]
    assert dataset.covariates["einwohnerdichte_2017"].to_dict() == read_german_reference("population_density").to_dict()


@pytest.mark.usefixtures("empty_home")
def test_taiwan_example_has_coordinates_delays_and_district_names():
    fetch_example("taiwan-dengue", DATA_DIRECTORY)
    dataset = load_dataset("taiwan-dengue")
    assert (dataset.reports[0].total, dataset.reports[0].unlocated_total) == (14_999, 0)  # the rows not imported
    assert dataset.cases.entries["lat"].count() >= 14_996
    assert dataset.cases.delays is not None
    assert len(dataset.areas) == 38
    assert dataset.area_names[dataset.cases.counts().sum().nlargest(2).index].tolist() == ["Sanmin", "Fengshan"]


def test_chinese_dengue_file_loads_with_proposed_mapping(real):
    file_name = "taiwan-dengue/Dengue_Daily_2014_64000_zh.csv.gz"
    cases = propose_dataset([DATA_DIRECTORY / file_name]).keys["cases"] | {"file": file_name}
    report = load_dataset(real("zh", {"cases": cases})).reports[0]
    assert (report.row_count, report.unlocated_row_count, report.rejected_row_count) == (15_043, 3, 0)


def test_unfiltered_dengue_file_has_expected_totals_and_dates(real):
    columns = {"date": "Date_Onset", "lat": "Enumeration_unit_lat", "lon": "Enumeration_unit_long"}
    dataset = load_dataset(real("all", {"cases": {"file": "taiwan-dengue/Dengue_Daily_EN.csv.gz", **columns}}))
    assert (dataset.reports[0].total, dataset.reports[0].unlocated_total) == (107_117, 787)
    assert (dataset.first_date, dataset.last_date) == (date(1998, 1, 2), date(2024, 9, 10))


def test_merged_german_districts_keep_total(real):
    dataset = load_dataset(real("districts"))
    assert (dataset.cases.counts().sum().sum(), len(dataset.areas)) == (38_428_685, 400)


def test_where_excludes_withdrawn_rki_cases(real):
    file_name = "germany-districts/original/RKI_COVID19.csv"
    columns = {"date": "Meldedatum", "area": "IdLandkreis", "count": "AnzahlFall"}
    cases = {"file": file_name, **columns, "where": {"NeuerFall": [0, 1]}}
    dataset = load_dataset(real("rki", {"cases": cases, "boundaries": GERMAN_BOUNDARIES, "merge": BERLIN_MERGE}))
    report = dataset.reports[0]
    assert (report.filtered_row_count, report.unlocated_total) == (70, 0)
    rows = pd.read_csv(DATA_DIRECTORY / file_name, usecols=["NeuerFall", "AnzahlFall"])
    assert report.total == rows.query("NeuerFall >= 0")["AnzahlFall"].sum()


@pytest.mark.parametrize(
    ("boundaries", "directory", "tables"),
    [
        (GERMAN_BOUNDARIES, "germany-districts/original", GERMAN_AREA_TABLES),
        (US_BOUNDARIES, "us-counties", US_AREA_TABLES),
    ],
    ids=["germany", "us"],
)
def test_area_tables_give_expected_covariates(boundaries, directory, tables):
    sources = [
        {"file": f"{directory}/{file_name}", "key": key, "covariates": [column]}
        for file_name, (key, column, *_) in tables.items()
    ]
    covariates = read_covariates(boundaries, sources)
    assert len(covariates.columns) == 3
    for _, column, area, expected_value, expected_count in tables.values():
        assert (covariates.loc[area, column], covariates[column].count()) == (expected_value, expected_count), column


def test_xls_workbook_with_two_header_rows_matches_reference():
    source = {"file": "germany-districts/original/E_Haushaltseinkommen.xls", "key": "Kennziffer"}
    income = read_covariates(GERMAN_BOUNDARIES, [source]).filter(like="2017").squeeze()
    expected = read_german_reference("household_income")
    assert income.to_numpy() == pytest.approx(expected.to_numpy(), abs=0.51, nan_ok=True)


def test_cumulative_counts_with_gaps_decreases_and_duplicate_date_keep_totals(real):
    file_name = "gauteng-boundaries/provincial_gp_cumulative.csv"
    districts = ["Ekurhuleni", "Johannesburg", "Sedibeng", "Tshwane", "West Rand"]
    cases = {
        "file": file_name,
        "layout": "areas-across",
        "date": "date",
        "cumulative": True,
        "columns": [f"{district} Cases" for district in districts],
    }
    totals = load_dataset(real("gauteng", {"cases": cases})).cases.counts().sum()
    expected = pd.read_csv(DATA_DIRECTORY / file_name)[[f"{district}\tCases" for district in districts]]
    assert totals.tolist() == expected.ffill().iloc[-1].tolist()
