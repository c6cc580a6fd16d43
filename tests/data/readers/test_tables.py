"""Every encoding, delimiter and container of a table gives the same counts, or an error that names the cause."""

import bz2
import gzip
import io
import lzma
from datetime import date
from functools import partial

import geopandas as gpd
import pandas as pd
import pyreadstat
import pytest

from epicarta.data.errors import InputError
from epicarta.data.readers.grids import read_grids
from epicarta.data.spec import TableSource
from epicarta.data.validation.report import FileEnding
from tests.support.factories import COUNTS, create_dataset
from tests.support.input_files import CLEAN_CSV, build_workbook, build_zip, get_rejected_rows

EXPECTED_COUNTS = {"Bonn": [0, 7, 0], "Köln": [1200, 0, 3]}
SHEET_ROWS = [
    ["date", "area", "n"],
    [date(2020, 3, 14), "Köln", "1.200"],
    ["2020-03-15", "Bonn", 7.0],
    [43906, "Köln", 3],
]
TITLE_ROWS = "Cases by district\nExported: Monday, 16 March\n\n"
TYPED_TABLE = pd.read_csv(io.StringIO(CLEAN_CSV), parse_dates=["date"]).astype({"area": "category"})
FILE_VARIANTS = {
    "bom.csv": CLEAN_CSV.encode("utf-8-sig"),
    "windows.csv": CLEAN_CSV.replace("\n", "\r\n").encode("cp1252"),
    "unicode.txt": CLEAN_CSV.replace(",", "\t").encode("utf-16"),
    "mac.csv": CLEAN_CSV.replace("\n", "\r"),
    "german.csv": "sep=;\n" + CLEAN_CSV.replace(",", ";").replace("1200", "1.200").replace(";7", ";7,0"),
    "thousands.csv": CLEAN_CSV.replace("1200", '"1,200"'),
    "spaces.csv": CLEAN_CSV.replace(",", ", ").replace("1200", "1\N{NO-BREAK SPACE}200").replace("Bonn", '"Bonn"'),
    "exponent.csv": CLEAN_CSV.replace("1200", "1.200e+03").replace(",7", ",\N{FULLWIDTH DIGIT SEVEN}"),
    "titled.csv": TITLE_ROWS + CLEAN_CSV.replace(",7\n", ",7\n\n,,\n") + "\nSource: us",
    "units.csv": CLEAN_CSV.replace("n\n", "n\n#date,#adm,#cases\n", 1),
    "typed.csv": CLEAN_CSV.replace("date,area,n", " Date ,AREA,N").replace("Köln,3", "köln ,3"),
    "trailing.csv": CLEAN_CSV.replace("\n", ",\n").replace("n,\n", "n\n", 1),
    "total.csv": CLEAN_CSV + "Total,,1210\n",
    "aligned.txt": CLEAN_CSV.replace(",", "   "),
    "write_table.txt": '"date" "area" "n"\n"1" 2020-03-14 "Köln" 1200\n"2" 2020-03-15 "Bonn" 7\n'
    '"3" 2020-03-16 "Köln" 3\n',
    "cases.csv.gz": gzip.compress(CLEAN_CSV.encode()),
    "cases.tsv.bz2": bz2.compress(CLEAN_CSV.replace(",", "\t").encode()),
    "cases.csv.xz": lzma.compress(CLEAN_CSV.encode()),
    "cases.zip": build_zip({"export/cases.csv": CLEAN_CSV, "__MACOSX/._cases.csv": "x"}),
    "cases.XLSX": build_workbook({"Cover": [["About this file"]], "Data": [["Cases"], [], *SHEET_ROWS]}),
    "cases.parquet": TYPED_TABLE.to_parquet(),
}
INVALID_FILES = [
    ("a.csv", "", "is empty"),
    ("a.csv", "date,area,n\n", "a header but no rows"),
    ("a.csv", CLEAN_CSV.replace("Bonn", '"Bonn'), "opens on line 3"),
    ("a.csv", "date,area,n,n\n2020-03-14,A,1,2", "two different columns named 'n'"),
    ("a.csv", "2020-03-14,50.12345,10.12345\n2020-03-15,50.2345,10.2345", "has no header"),
    ("a.csv", "day,place,n\n2020-03-14,A,1", "(?s)no column 'date'.*no column 'area'"),
    ("a.csv", "date,area,n\n2020-03-14,A,3.000\n2020-03-15,A,12.000", "decimals or thousands"),
    ("a.csv", "date,area,n\n" + "2020-03-14,A,0.25\n" * 5, "not rates"),
    ("a.csv.gz", gzip.compress(CLEAN_CSV.encode())[:30], "may be truncated"),
    ("a.xlsx", CLEAN_CSV, "in another format"),
    ("a.xlsx", build_workbook({"March": SHEET_ROWS, "April": SHEET_ROWS}), "March, April all have these columns"),
    ("a.xlsx", build_zip({"sheet": '<dimension ref="A1:XFD1048576"/>'}), "reaches cell XFD1048576"),
    ("a.zip", build_zip({"a": CLEAN_CSV, "b": CLEAN_CSV}), "holds 2 files"),
]


@pytest.mark.parametrize("file_name", FILE_VARIANTS)
def test_file_variants_give_identical_counts(tmp_path, file_name):
    dataset = create_dataset(tmp_path, {file_name: FILE_VARIANTS[file_name]}, cases=COUNTS | {"file": file_name})
    assert dataset.cases.counts().to_dict("list") == EXPECTED_COUNTS
    assert dataset.first_date == date(2020, 3, 14)


@pytest.mark.parametrize(("area_name", "encoding"), [("Köln −", None), ("\x1b[1mKöln", None), ("鹽埕區", "big5")])
def test_decoding_preserves_characters(tmp_path, area_name, encoding):
    content = CLEAN_CSV.replace("Köln", area_name).encode(encoding or "utf-8")
    source = COUNTS | {"encoding": encoding} if encoding else COUNTS
    assert area_name in create_dataset(tmp_path, {"cases.csv": content}, cases=source).areas.index


def test_rejected_rows_use_spreadsheet_row_numbers(tmp_path):
    text = 'Title\n\ndate,area,n\n2020-03-14,"Two\nlines",1\n\nsoon,A,1\n2020-03-15,A,B,1\n2020-03-15,A,many\n,A,2\n'
    report = create_dataset(tmp_path, {"cases.csv": text}, cases=COUNTS).reports[0]
    assert get_rejected_rows(report) == {
        "the date cannot be read": [6],
        "more cells than the header has": [7],
        "the count is not a whole number": [8],
        "no date": [9],
    }
    assert (report.row_count, report.used_row_count, report.total) == (5, 1, 1)


@pytest.mark.parametrize(("file_name", "content", "message"), INVALID_FILES, ids=[case[2] for case in INVALID_FILES])
def test_invalid_file_raises_error_with_cause(tmp_path, file_name, content, message):
    with pytest.raises(InputError, match=message):
        create_dataset(tmp_path, {file_name: content}, cases=COUNTS | {"file": file_name})


def write_dbase(table, path, **options):
    gpd.GeoDataFrame(table, geometry=[None] * len(table), crs=4326).to_file(path.with_suffix(".shp"), **options)


TYPED_WRITERS = {
    "cases.dta": partial(pyreadstat.write_dta, variable_value_labels={"area": {1: "Köln", 2: "Bonn"}}),
    "cases.sav": partial(pyreadstat.write_sav, variable_value_labels={"area": {1: "Köln", 2: "Bonn"}}),
    "cases.xpt": pyreadstat.write_xport,
    "cases.dbf": partial(write_dbase, encoding="cp1252"),
}


def test_truncated_sas_transport_file_is_refused(tmp_path):
    path = tmp_path / "cases.xpt"
    pyreadstat.write_xport(pd.DataFrame({"date": "2021-03-01", "area": "A", "n": range(50)}), path)
    with pytest.raises(InputError, match="may be truncated"):
        create_dataset(tmp_path, {path.name: path.read_bytes()[:-90]}, cases=COUNTS | {"file": path.name})


@pytest.mark.parametrize("file_name", TYPED_WRITERS)
def test_typed_formats_are_read_plain_and_zipped(tmp_path, file_name):
    areas = [1, 2, 1] if file_name.endswith(("dta", "sav")) else ["Köln", "Bonn", "Köln"]
    TYPED_WRITERS[file_name](TYPED_TABLE.assign(area=areas, date=TYPED_TABLE["date"].dt.date), tmp_path / file_name)
    content = (tmp_path / file_name).read_bytes()
    for name, file in {file_name: content, "cases.zip": build_zip({file_name: content, "README.txt": "x"})}.items():
        dataset = create_dataset(tmp_path, {name: file}, cases=COUNTS | {"file": name})
        assert (dataset.cases.counts().to_dict("list"), dataset.first_date) == (EXPECTED_COUNTS, date(2020, 3, 14))
    with pytest.raises(InputError, match="in another format"):
        create_dataset(tmp_path, {file_name: CLEAN_CSV}, cases=COUNTS | {"file": file_name})


@pytest.mark.slow
def test_table_of_11000_columns_is_read(tmp_path):
    names = ",".join(f"Enumeration area {index}" for index in range(11_000))
    (tmp_path / "cases.csv").write_text(f"date,{names}\n2020-03-14{',1' * 11_000}\n")
    assert next(read_grids(tmp_path / "cases.csv", TableSource(file="cases.csv"))).cells.shape == (2, 11_001)


@pytest.mark.parametrize(
    ("removed_count", "expected"), [(0, FileEnding.LINE_BREAK), (1, FileEnding.NO_LINE_BREAK), (4, FileEnding.CUT)]
)
def test_file_ending_is_reported(tmp_path, removed_count, expected):
    files = {"cases.csv": CLEAN_CSV[: len(CLEAN_CSV) - removed_count]}
    assert create_dataset(tmp_path, files, cases=COUNTS).reports[0].ending is expected


@pytest.mark.parametrize(
    ("earlier_values", "last_value", "is_complete"),
    [
        (["0", "41", "17"], "23", True),
        (["0", "41", "17"], "0", True),
        (["0", "41", "17"], "5", False),
        (["Gulu", "Gulu North", "Lira"], "Lira", True),
        (["Gulu", "Gulu North", "Lira"], "Gulu", False),
        (["2021-01-04"], "2021-02-01", True),
        (["2021-01-04"], "2021-02-0", False),
        (["32.125", "32.5"], "33", False),
    ],
)
def test_missing_final_line_break_is_suspect_only_if_last_value_may_be_truncated(
    tmp_path, earlier_values, last_value, is_complete
):
    rows = [f"2021-03-01,A,1,{value}" for value in [*earlier_values * 20, last_value]]
    files = {"cases.csv": "\n".join(["date,area,n,note", *rows])}
    ending = create_dataset(tmp_path, files, cases={"file": "cases.csv", "date": "date"}).reports[0].ending
    assert ending is (FileEnding.COMPLETE_ROW if is_complete else FileEnding.NO_LINE_BREAK)
