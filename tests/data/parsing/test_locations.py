import pytest

from tests.support.factories import BOUNDARIES, COUNTS, build_square_boundaries, create_dataset
from tests.support.input_files import LINE_LIST, build_single_day_counts, create_area_dataset


@pytest.mark.parametrize(
    ("id_pairs", "expected"),
    [
        (["Mill A,mill a", "MillA,School", "Mill A,"], ["Mill A,Mill A", "Mill A,School", "Mill A,"]),
        (["12,13.0", "13,", "013,12.0"], ["12,13", "13,", "013,12"]),
        (["1,2.0", "2,3", "01,"], ["01,02", "02,02", "01,"]),  # area codes, of which 03 is merged into 02
        (["1,3", "7,8", "8,9"], ["1,3", "7,8", "8,9"]),  # ids that equal area codes by chance
    ],
)
def test_location_spellings_resolve_to_one_key(tmp_path, id_pairs, expected):
    text = "date,area,home,visit\n" + "\n".join(f"2020-03-02,01,{pair}" for pair in id_pairs)
    source = LINE_LIST | {"home": "home", "visit": "visit"}
    dataset = create_area_dataset(tmp_path, text, ["01", "02", "03"], source, merge={"02": ["03"]})
    assert dataset.cases.entries[["home", "visit"]].to_csv(index=False, header=False).splitlines() == expected


def test_flow_endpoints_use_merged_keys_and_canonical_spellings(tmp_path):
    files = {
        "cases.csv": build_single_day_counts("01", "02"),
        "areas.geojson": build_square_boundaries(["01", "02", "03"]),
        "flows.csv": "day,from,to\n2021-03-01,3,Port\n2021-03-01,PORT,1\n2021-03-01,Port,2",
    }
    flows = {"file": "flows.csv", "date": "day", "source": "from", "target": "to"}
    dataset = create_dataset(tmp_path, files, cases=COUNTS, flows=flows, boundaries=BOUNDARIES, merge={"02": ["03"]})
    assert dataset.flows[["source", "target"]].to_numpy().tolist() == [["02", "Port"], ["Port", "01"], ["Port", "02"]]
    assert "Matched places despite case or spacing in row 3." in dataset.reports[1].repairs
