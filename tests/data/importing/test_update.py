import io
import shutil

import numpy as np
import pandas as pd
import pytest

from epicarta.data.errors import InputError
from epicarta.data.importing.drafts import Draft
from epicarta.data.importing.saving import SuspectDataError, reject_faults
from epicarta.data.importing.update import restore_version, save_edited_draft, update_dataset
from epicarta.data.load import load_dataset
from epicarta.data.storage.paths import get_data_directory
from epicarta.data.storage.summaries import list_version_entries
from epicarta.data.storage.versions import list_versions
from tests.support.drafts import FIRST_EXPORT, SECOND_EXPORT, create_draft, load_version_totals, simulate_export
from tests.support.factories import COUNTS, write_dataset

pytestmark = pytest.mark.usefixtures("empty_home")

LINE_LIST = {"file": "cases.csv", "date": "date", "area": "area"}


def accept_faults(_faults):
    return True


def store_table(table, source=COUNTS):
    return create_draft({"cases.csv": table.to_csv(index=False)}, {"cases": source}).save_version()


def upload_table(table):
    return create_draft({"cases.csv": table.to_csv(index=False)})


def expand_counts(table):
    return table.loc[table.index.repeat(table["n"])].drop(columns="n")


def spread_dates(table):
    return table.pivot_table("n", "area", "date", "sum").reset_index()


def spread_areas(table):
    return table.pivot_table("n", "date", "area", "sum").reset_index()


LAYOUTS = {
    "counts": (pd.DataFrame.copy, COUNTS),
    "line list": (expand_counts, LINE_LIST),
    "dates-across": (spread_dates, {"file": "cases.csv", "layout": "dates-across", "area": "area"}),
    "areas-across": (spread_areas, {"file": "cases.csv", "layout": "areas-across", "date": "date"}),
}


def test_update_and_restore_append_versions(stored_name):
    workbook = io.BytesIO()
    pd.read_csv(io.StringIO(SECOND_EXPORT)).to_excel(workbook, index=False)
    saved = update_dataset(stored_name, create_draft({"week 10.xlsx": workbook.getvalue()}))
    assert saved.format_text().startswith("Updated to 25 cases from 2021-03-01 to 2021-03-08. It was 5 cases from")
    uploads = create_draft({"only.csv": "date,area,n\n2021-03-09,A,2\n"})
    with pytest.raises(SuspectDataError, match="start on 2021-03-09, and started on 2021-03-01"):
        update_dataset(stored_name, uploads)
    assert load_version_totals(stored_name) == [5, 25]
    update_dataset(stored_name, uploads, accept_faults)
    assert not update_dataset(stored_name, uploads).is_stored
    restore_version(stored_name, "000002")
    assert load_version_totals(stored_name) == [5, 25, 2, 25]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"cases.csv": "date,area\n2021-03-01,A"}, "no column 'n'"),
        ({"new.csv": ""}, "is empty"),
        ({"new.csv": "x,y\n1,2"}, "other columns"),
        ({"a.csv": FIRST_EXPORT, "b.csv": SECOND_EXPORT}, "one newer file for each"),
    ],
)
def test_failed_update_leaves_no_version_or_draft(stored_name, files, message):
    uploads = create_draft(files)
    with pytest.raises(InputError, match=message):
        update_dataset(stored_name, uploads)
    assert load_version_totals(stored_name) == [5]
    assert list(get_data_directory("drafts").iterdir()) == [uploads.directory]


def test_update_removes_data_through_of_previous_export():
    name = create_draft({"cases.csv": FIRST_EXPORT}, {"data_through": "2021-03-03", "cases": COUNTS}).save_version()
    assert "data_through was 2021-03-03" in update_dataset(name, create_draft({"cases.csv": SECOND_EXPORT})).note
    assert load_version_totals(name) == [5, 25]


@pytest.mark.parametrize(
    ("change_table", "message"),
    [
        (lambda table: table[:-3], "cases are dated 2021-03-27, and were dated 2021-03-28"),
        (lambda table: table.assign(n=table["n"] // 2), "up to 2021-03-28 fall from"),
        (lambda table: table.assign(area=table["area"].replace("C", "")), "located in an area falls from 100%"),
        (
            lambda table: table.assign(date=table["date"].mask(table.index % 5 == 1, "soon")),
            "rows of cases.csv are rej",
        ),
    ],
)
def test_collapse_is_refused_with_its_cause(change_table, message):
    name = store_table(simulate_export(28))
    with pytest.raises(SuspectDataError, match=message):
        update_dataset(name, upload_table(change_table(simulate_export(28))))


def test_missing_week_of_a_long_table_is_refused():
    table = simulate_export(140)
    with pytest.raises(SuspectDataError, match="in the week of 8 March 2021 fall"):
        update_dataset(store_table(table), upload_table(table.drop(range(21, 42))))


def test_every_version_is_listed_with_file_cases_last_date_and_revisions(stored_name):
    revised_export = SECOND_EXPORT.replace("A,4", "A,7").replace("B,1", "B,0")
    update_dataset(stored_name, create_draft({"week 10.csv": revised_export}))
    restore_version(stored_name, "000002")
    version = list_versions(stored_name)[-1]
    for number in range(4, 14):
        shutil.copytree(version, version.with_name(f"{number:06}"))
    (list_versions(stored_name)[2] / ".stored.json").write_text("[]")
    descriptions = [entry.description for entry in list_version_entries(stored_name)]
    assert len(descriptions) == 13
    assert descriptions[0].endswith("Restored version 2. No earlier count was revised.")
    assert descriptions[-3:] == [
        f"datasets/{stored_name}/000003/.stored.json is damaged. Restore it from a backup.",
        "week 10.csv: 27 cases from 2021-03-01 to 2021-03-08. "
        "Revised from 2021-03-01 to 2021-03-02: 3 added, 1 removed.",
        "cases.csv: 5 cases from 2021-03-01 to 2021-03-02.",  # its record has no summary, as in format 1
    ]


def test_ambiguous_version_of_format_1_opens_and_is_restored(empty_home):
    rows = [f"2021-03-0{day},A,{disease},{day % 3}" for day in range(1, 7) for disease in ("flu", "RSV")]
    files = {
        "cases.csv": "\n".join(["date,area,disease,n", *rows]),
        ".stored.json": '{"format": 1, "saved": "2025-01-02T10:00:00+00:00"}',
    }
    write_dataset(empty_home / "datasets/old/000001", files, cases=COUNTS)
    restore_version("old", "000001")
    assert load_version_totals("old") == [12, 12]
    with pytest.raises(InputError, match="several diseases"):
        update_dataset("old", create_draft({"cases.csv": files["cases.csv"]}))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_append_with_revised_overlap_equals_full_export(layout):
    arrange_table, source = LAYOUTS[layout]
    full_table = simulate_export(35)
    name = store_table(arrange_table(full_table[:84]), source)
    full_table.loc[80, "n"] += 4
    update_dataset(name, upload_table(arrange_table(full_table[63:])), should_append=True)
    counts = load_dataset(name).cases.counts()
    np.testing.assert_array_equal(counts.to_numpy().ravel(), full_table["n"])


def test_append_by_report_date_keeps_earlier_reports_of_the_same_dates():
    rows = expand_counts(simulate_export(28))
    rows["reported"] = pd.to_datetime(rows["date"]) + pd.to_timedelta(np.arange(len(rows)) % 6, "D")
    is_new = rows["reported"] > "2021-03-24"
    name = store_table(rows[~is_new], LINE_LIST | {"report_date": "reported"})
    update_dataset(name, upload_table(rows[is_new]), should_append=True)
    assert load_version_totals(name)[-1] == len(rows)


@pytest.mark.parametrize(
    ("select_text", "message"),
    [
        (lambda table: table[table["date"] > "2021-04-05"].to_csv(index=False), "starts only on 2021-04-06"),
        (lambda table: table[table["date"] > "2021-03-28"].to_csv(index=False)[:-4], "last row of cases.csv is cut"),
        (lambda table: table[table["date"] > "2021-03-26"][12:].to_csv(index=False), "lacks 12 of them"),
    ],
)
def test_append_refuses_gap_cut_row_and_partial_overlap(select_text, message):
    name = store_table(expand_counts(simulate_export(28)), LINE_LIST)
    uploads = create_draft({"cases.csv": select_text(expand_counts(simulate_export(42)))})
    with pytest.raises(SuspectDataError, match=message):
        update_dataset(name, uploads, should_append=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("layout", "sort_column", "is_ascending"),
    [
        *((layout, "date", True) for layout in LAYOUTS),
        ("counts", "area", True),
        ("counts", "date", False),
        ("line list", "area", True),
    ],
)
def test_truncated_export_never_becomes_current(layout, sort_column, is_ascending):
    """Any cut within a row is refused, and so is a cut between rows that loses a stored row."""
    arrange_table, source = LAYOUTS[layout]
    tables = [
        simulate_export(days).sort_values(sort_column, ascending=is_ascending, kind="stable") for days in (21, 28)
    ]
    stored_text, new_text = (arrange_table(table).to_csv(index=False) for table in tables)
    name = store_table(arrange_table(tables[0]), source)
    random = np.random.default_rng(7)
    stored_rows = stored_text.splitlines(keepends=True)
    cut_texts = [new_text[:length].rstrip() for length in [len(new_text) - 2, *random.integers(len(new_text), size=2)]]
    cut_texts += ["".join(stored_rows[:count]) for count in (-1, random.integers(len(stored_rows)))]
    for text in cut_texts:
        with pytest.raises(InputError):
            update_dataset(name, create_draft({"cases.csv": text}))
    update_dataset(name, create_draft({"cases.csv": new_text}))
    assert load_version_totals(name) == [table["n"].sum() for table in tables]


def test_count_table_that_ends_within_its_new_date_is_refused():
    with pytest.raises(SuspectDataError, match="end partway"):
        update_dataset(store_table(simulate_export(21)), upload_table(simulate_export(28)[:-1]))


@pytest.mark.parametrize("file_name", ["cases.csv", "week 10.csv"])
def test_edit_keeps_an_update_made_meanwhile(stored_name, file_name):
    draft = Draft.start_import().copy_version(list_versions(stored_name)[-1])
    conflicting_draft = Draft.start_import().copy_version(list_versions(stored_name)[-1])
    update_dataset(stored_name, create_draft({file_name: SECOND_EXPORT}))
    draft.write_mapping(draft.read_mapping() | {"name": "Renamed"})
    save_edited_draft(draft, stored_name, reject_faults)
    assert load_dataset(stored_name).name == "Renamed"

    conflicting_draft.add_file("cases.csv", io.BytesIO(FIRST_EXPORT.replace("A,4", "A,5").encode()))
    with pytest.raises(InputError, match="updated while this page was open"):
        save_edited_draft(conflicting_draft, stored_name, accept_faults)
    assert load_version_totals(stored_name) == [5, 25, 25]


@pytest.mark.parametrize("title", ["../KÖLN:  flu", "Demo epidemic"])
def test_menu_name_of_another_dataset_is_refused(stored_name, title):
    draft = create_draft({"cases.csv": FIRST_EXPORT}, {"name": title, "cases": COUNTS})
    with pytest.raises(InputError, match="Another dataset is already named"):
        save_edited_draft(draft, None, reject_faults)
