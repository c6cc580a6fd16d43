"""Line lists in which one case can have several rows."""

import numpy as np
import pandas as pd

from epicarta.data.parsing.labels import is_unknown_label
from epicarta.data.validation.report import FileReport, format_rows

LOCATION_COLUMNS = (["code"], ["lat", "lon", "shape"], ["home"])


def parse_case_ids(text: pd.Series, report: FileReport) -> pd.Categorical:
    """Return the ids in `text`, with NaN for a blank cell or a repeated placeholder, which `report` records."""
    ids = pd.Categorical(text.replace("", None))
    row_counts = np.bincount(ids.codes[ids.codes >= 0], minlength=len(ids.categories))
    repeated_ids = ids.categories[row_counts > 1]
    candidates = repeated_ids[~repeated_ids.str.contains("[1-9]")]
    placeholders = [value for value in candidates if value.upper() in ("NA", "0") or is_unknown_label(value)]
    if not placeholders:
        return ids
    rows = format_rows(text.index[text.isin(placeholders)])
    report.repairs.append(f"Read placeholders such as NA as no case id in {rows}. Each row is one case.")
    return ids.remove_categories(placeholders)


def fill_locations_from_undated_rows(entries: pd.DataFrame, report: FileReport) -> pd.DataFrame:
    """Return `entries` with each blank location taken from a row of the same case that has no date.

    REDCap exports the location on the first row of a record, and the dates on its other rows. `report` records it.
    """
    undated = entries[entries["date"].isna() & entries["case"].notna()]
    if undated.empty:
        return entries
    entries = entries.copy()
    is_filled = pd.Series(False, entries.index)
    for columns in LOCATION_COLUMNS:
        if columns[0] not in entries:
            continue
        is_blank = entries[columns[0]].isna() | entries[columns[0]].isin([""])
        donors = undated[~is_blank[undated.index]].drop_duplicates("case").set_index("case")
        is_recipient = is_blank & entries["date"].notna() & entries["case"].isin(donors.index)
        for column in columns:
            entries.loc[is_recipient, column] = donors[column].loc[entries["case"][is_recipient]].to_numpy()
        is_filled |= is_recipient
    if is_filled.any():
        rows = format_rows(entries.index[is_filled])
        report.repairs.append(f"Took the location in {rows} from an undated row with the same case id.")
    return entries


def deduplicate_cases(entries: pd.DataFrame, report: FileReport) -> pd.Series:
    """Return counts in which a case counts on its earliest row, preferably a located one.

    With report dates, it is the earliest of the rows that were reported first, so that no later row changes it.
    Its other rows get a count of 0 and are not dropped, since they hold visits.
    """
    ranked = entries[["case", "date"]].assign(is_unlocated=~find_located_entries(entries))
    sort_columns = ["date", "is_unlocated"]
    if "report_date" in entries:
        ranked["known_date"] = entries["report_date"].fillna(entries["date"])
        sort_columns.insert(0, "known_date")
    ranked = ranked.sort_values(sort_columns, kind="stable")
    is_repeated = (ranked["case"].duplicated() & ranked["case"].notna()).sort_index()
    if is_repeated.any():
        rows = format_rows(is_repeated.index[is_repeated])
        report.repairs.append(f"Counted no new case in {rows}, whose id occurs before.")
    ids = entries["case"].cat.categories
    similar_ids = ids[ids.str.lower().str.replace(" ", "").duplicated(keep=False)]
    if len(similar_ids):  # not merged, because some systems issue case-sensitive ids
        rows = format_rows(entries.index[entries["case"].isin(similar_ids)])
        report.warnings.append(f"The ids in {rows} differ only in capitals or spaces. They count as different cases.")
    return entries["count"].mask(is_repeated, 0.0)


def find_located_entries(entries: pd.DataFrame) -> pd.Series:
    """Return a mask of the `entries` that have an area or a point."""
    has_area = entries["area"].notna()
    return has_area | entries["lat"].notna() if "lat" in entries else has_area
