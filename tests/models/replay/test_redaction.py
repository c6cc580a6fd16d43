from epicarta.models import replay
from tests.support.redaction import assert_new_fields_are_withheld
from tests.support.replays import create_town_dataset, fit_replay


def test_shared_fit_has_only_names_of_drawable_clusters(tmp_path):
    dataset = create_town_dataset(tmp_path, last_date="2021-03-21")
    result = fit_replay(dataset, clusters=12)

    shared = replay.redact_result(result, dataset, replay.Thresholds())
    outputs = replay.outputs(shared, replay.Thresholds())

    assert vars(shared).keys() == {"names"}
    weekly_counts = result.latest.counts.resample("W-SUN").sum()
    assert shared.names.equals(result.names[(weekly_counts >= 5).any()])
    assert 0 < len(shared.names) < len(result.names)
    assert list(outputs.tables) == ["names"]
    assert not outputs.diagnostics
    assert_new_fields_are_withheld(replay, result, dataset)
