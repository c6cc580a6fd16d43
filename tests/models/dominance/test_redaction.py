from dataclasses import fields

import numpy as np
import pytest

from epicarta.models import dominance
from epicarta.models.dominance import Thresholds
from tests.support.dominance_panels import create_panel_dataset, simulate_planted_panel
from tests.support.redaction import assert_new_fields_are_withheld


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    counts = simulate_planted_panel(0, 1, area_count=10)
    counts = counts.assign(sparse=[1] * 3 + [0] * 119, thin=(np.arange(122) % 10 == 0).astype(int))
    return create_panel_dataset(tmp_path_factory.mktemp("private"), counts)


@pytest.fixture(scope="module")
def result(dataset):
    return dominance.fit(dataset)


def test_area_whose_counts_are_all_suppressed_is_excluded(result, dataset):
    """The area `thin` has over 10 cases, so the analyst's fit includes it."""
    shared_result = dominance.redact_result(result, dataset, Thresholds())
    assert result.areas.at["thin", "reason"] == ""
    assert shared_result.areas.loc[["sparse", "thin"], "reason"].tolist() == ["too little data"] * 2
    assert shared_result.areas.at["thin", "status"] == "excluded"
    assert "thin" not in shared_result.link_table.to_numpy()


def test_shared_fit_has_no_model_figure(result, dataset):
    shared_result = dominance.redact_result(result, dataset, Thresholds())
    field_names = {field.name for field in fields(shared_result)}
    assert field_names == {"start", "end", "lag_days", "areas", "link_table", "has_norm_above_null"}
    assert list(shared_result.link_table) == ["source", "target"]
    expected_columns = {"name", "rank", "status", "moves", "moved_by", "reason"}
    assert set(shared_result.areas) == expected_columns


@pytest.mark.parametrize(
    ("thresholds", "expected_headline"),
    [
        (Thresholds(), "A0000 is dominant: changes elsewhere move with changes there."),
        (Thresholds(cut=99), "No dominant region: no area is above the cut."),
    ],
)
def test_shared_fit_has_statuses_of_full_data(result, dataset, thresholds, expected_headline):
    shared_result = dominance.redact_result(result, dataset, thresholds)
    areas = shared_result.areas.drop("thin")
    expected_areas = dominance.classify(result, thresholds).drop("thin")
    assert areas["status"].equals(expected_areas["status"])
    assert areas["rank"].dropna().equals(dominance.dominant(expected_areas)["rank"].sort_index())
    assert dominance.format_headline(shared_result, shared_result.areas) == expected_headline


def test_new_fields_are_withheld(result, dataset):
    assert_new_fields_are_withheld(dominance, result, dataset)
