"""Small input files for the reader, parser and builder tests."""

import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd

from tests.support.factories import BOUNDARIES, COUNTS, MONDAY, POINTS, build_square_boundaries, create_dataset

LINE_LIST = {"file": "cases.csv", "date": "date", "date_type": "report", "area": "area"}
DATES_ACROSS = {"file": "cases.csv", "layout": "dates-across", "area": "area"}
AREAS_ACROSS = {"file": "cases.csv", "layout": "areas-across", "date": "date"}
CLEAN_CSV = "date,area,n\n2020-03-14,Köln,1200\n2020-03-15,Bonn,7\n2020-03-16,Köln,3\n"
INTERIOR_POINTS = [(50.05, 10.05), (50.06, 10.15), (50.02, 10.12)]  # one in the first square, two in the second


def build_zip(members):
    """Return a zip archive of `members` (name: text or bytes)."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def build_workbook(sheets):
    """Return an Excel workbook of `sheets` (name: rows)."""
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()


def build_single_day_counts(*codes):
    """Return counts of 1, 2, 4... for `codes` on one date, so that a sum identifies its rows."""
    return pd.DataFrame({"date": MONDAY, "area": codes, "n": 2 ** np.arange(len(codes))})


def build_point_cases(points):
    """Return a line list on one date with a case at each of `points` (latitude, longitude)."""
    return pd.DataFrame(points, columns=["lat", "lon"]).assign(date=MONDAY)


def create_area_dataset(directory, cases, codes, source=COUNTS, **spec):
    """Return a dataset in `directory` of `cases`, mapped by `source`, with a square for each of `codes` and `spec`."""
    files = {"cases.csv": cases, "areas.geojson": build_square_boundaries(codes)}
    return create_dataset(directory, files, cases=source, boundaries=BOUNDARIES, **spec)


def create_point_dataset(directory, points, boundary_content=None, source=POINTS, **boundary_keys):
    """Return a dataset in `directory` with cases at `points`, mapped by `source`.

    Its boundary file has `boundary_content`, by default two squares, and is mapped with `boundary_keys`.
    """
    boundaries = BOUNDARIES | boundary_keys
    files = {"cases.csv": build_point_cases(points)}
    files[boundaries["file"]] = boundary_content or build_square_boundaries("AB")
    return create_dataset(directory, files, cases=source, boundaries=boundaries)


def get_rejected_rows(report):
    """Return the rejected row numbers of `report` as lists, by reason."""
    return {reason: row_numbers.tolist() for reason, row_numbers in report.rejected_rows.items()}
