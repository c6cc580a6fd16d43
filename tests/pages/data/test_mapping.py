from epicarta.pages.data.mapping import apply_form_values, merge_proposal, propose_for_changed_files, use_dropped_files
from tests.support.drafts import FIRST_EXPORT, create_draft
from tests.support.factories import BOUNDARIES, COUNTS, build_square_boundaries


def test_form_values_keep_unlisted_keys_and_drop_inapplicable_ones():
    mapping = {"credit": "Office", "cases": COUNTS | {"where": {"sex": "F", "age": 5}}, "areas": {"file": "a.csv"}}
    field_values = {
        "/public": "true",
        "cases/layout": "dates-across",
        "cases/where": "town",
        "cases/equals": ["X"],
        "areas.0/file": None,
        "areas.1/file": "b.csv",
    }
    assert apply_form_values(mapping, field_values) == {
        "credit": "Office",
        "public": True,
        "cases": {"file": "cases.csv", "area": "area", "layout": "dates-across", "where": {"age": 5, "town": ["X"]}},
        "areas": [{"file": "b.csv"}],
    }
    assert mapping["cases"]["date"] == "date"


def test_new_proposal_does_not_overwrite_corrections():
    old_proposal = {"name": "cases", "cases": COUNTS}
    corrections = {"cases": COUNTS | {"date": "onset"}, "areas": [{"file": "a.csv", "key": "id"}]}
    new_proposal = {"name": "export", "cases": COUNTS, "areas": [{"file": "a.csv"}, {"file": "b.csv"}]}
    assert merge_proposal(old_proposal | corrections, old_proposal, new_proposal) == {
        "name": "export",
        "cases": corrections["cases"],
        "areas": [{"file": "a.csv", "key": "id"}, {"file": "b.csv"}],
    }


def test_changed_file_gets_proposal_only_if_mapped_columns_are_absent():
    draft = create_draft({"cases.csv": FIRST_EXPORT})
    mapping = {"cases": {"file": "cases.csv", "date": "date"}, "deaths": {"file": "cases.csv", "date": "died"}}
    assert propose_for_changed_files(draft, mapping, old_structure={}) == {
        "cases": mapping["cases"],
        "deaths": {"file": "cases.csv", "date": "date", "area": "area", "count": "n"},
    }


def test_question_is_answered_by_change_or_confirmation():
    mapping = {"cases": COUNTS, "questions": {"cases.count": "Count?", "cases.area": "Area?"}}
    assert apply_form_values(mapping, {"cases/count": "n", "confirm/cases.count": []}) == mapping
    assert apply_form_values(mapping, {"cases/count": None})["questions"] == {"cases.area": "Area?"}
    answered = apply_form_values(mapping, {"confirm/cases.count": ["yes"], "confirm/cases.area": ["yes"]})
    assert answered == {"cases": COUNTS}
    assert merge_proposal(answered, mapping, mapping) == answered
    assert merge_proposal(mapping, mapping, mapping) == mapping


def test_empty_lists_survive_the_form():
    field_values = {"cases/strata": ["(rows that repeat)"], "cases/totals": ["(none)"], "cases/header": []}
    assert apply_form_values({"cases": COUNTS}, field_values) == {"cases": COUNTS | {"strata": [], "totals": []}}


def test_dropped_files_replace_those_of_their_kind():
    files = {
        "cases.csv": FIRST_EXPORT,
        "areas.geojson": build_square_boundaries("AB"),
        "week 10.csv": "day,zone,cases\n2021-03-01,A,4\n2021-03-02,B,1",
        "new.geojson": build_square_boundaries("ABC"),
        "census.csv": "name,Total population\nArea A,900\nArea B,800",
    }
    mapping = {"data_through": "2021-03-03", "cases": COUNTS, "boundaries": BOUNDARIES}
    assert use_dropped_files(create_draft(files), mapping, list(files)[2:]) == {
        "cases": {"file": "week 10.csv", "date": "day", "area": "zone", "count": "cases"},
        "boundaries": BOUNDARIES | {"file": "new.geojson"},
        "areas": [{"file": "census.csv", "key": "name", "population": "Total population"}],
    }
