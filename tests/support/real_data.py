"""Dataset files for the real data in EPICARTA_TEST_DATA, which is not part of this repository."""

import os
from pathlib import Path

import tomli_w

DATA_DIRECTORY = Path(os.environ.get("EPICARTA_TEST_DATA", Path(__file__).parents[3] / "shared/data")).resolve()


def build_dengue_spec(city, *, has_report_date=False):
    """Return the spec of the locally acquired dengue cases in `city`: Kaohsiung or Tainan.

    With `has_report_date`, a case is known from its notification date, and otherwise from its onset.
    """
    delay_keys = {"report_date": "Date_Notification"} if has_report_date else {"date_type": "report"}
    return {
        "name": f"{city} dengue",
        "cases": {
            "file": "taiwan-dengue/Dengue_Daily_EN.csv.gz",
            "date": "Date_Onset",
            **delay_keys,
            "count": "Number_of_confirmed_cases",
            "lat": "Enumeration_unit_lat",
            "lon": "Enumeration_unit_long",
            "where": {"County_living": f"{city} City", "Imported": "N"},
        },
        "boundaries": {
            "file": "taiwan-dengue/districts_kaohsiung_tainan.geojson",
            "key": "TOWN_ID",
            "label": "TOWN_EN",
            "where": {"COUNTY_ID": {"Kaohsiung": 64000, "Tainan": 67000}[city]},
        },
    }


JHU_LAYOUT = {"layout": "dates-across", "area": "FIPS", "cumulative": True}
SPECS = {
    "kaohsiung": build_dengue_spec("Kaohsiung"),
    "tainan": build_dengue_spec("Tainan"),
    "kaohsiung-notified": build_dengue_spec("Kaohsiung", has_report_date=True),
    "tainan-notified": build_dengue_spec("Tainan", has_report_date=True),
    "counties": {
        "public": True,
        "cases": {"file": "us-counties/jhu/time_series_covid19_confirmed_US.csv.gz", **JHU_LAYOUT},
        "boundaries": {"file": "us-counties/boundaries/counties-10m.json", "key": "id", "label": "name"},
        "areas": {"file": "us-counties/county_features.csv", "key": "fips", "population": "population"},
    },
    "flu": {
        "cases": {"file": "flu-south-germany/cases.csv", "date": "date", "area": "key", "count": "cases"},
        "boundaries": {"file": "flu-south-germany/areas.geojson", "key": "id", "label": "name"},
        "areas": {"file": "flu-south-germany/areas.csv", "key": "key", "population": "population_2007"},
    },
    "districts": {
        "public": True,
        "cases": {"file": "germany-districts/cases_daily_2020_2023.csv", "layout": "areas-across", "date": "date"},
        "boundaries": {"file": "germany-districts/districts.geojson", "key": "AGS", "label": "GEN"},
        "areas": {"file": "germany-districts/districts.csv", "key": "ags", "population": "population"},
        "merge": {"11000": [str(borough) for borough in range(11001, 11013)], "16063": ["16056"]},
    },
}
SPECS["states"] = SPECS["counties"] | {
    "deaths": {"file": "us-counties/jhu/time_series_covid19_deaths_US.csv.gz", **JHU_LAYOUT},
    "areas": SPECS["counties"]["areas"] | {"group": "state", "lat": "lat", "lon": "lon"},
}


def write_dataset_file(directory, name, spec=None):
    """Write `spec`, by default `SPECS[name]`, to `name`.toml in `directory`, and return that path."""
    resolved_spec = {key: _resolve_file_path(section) for key, section in (spec or SPECS[name]).items()}
    path = directory / f"{name}.toml"
    path.write_text(tomli_w.dumps(resolved_spec), "utf-8")
    return path


def _resolve_file_path(section):
    if isinstance(section, dict) and "file" in section:
        return section | {"file": str(DATA_DIRECTORY / section["file"])}
    return section
