"""Rounded totals must not determine a suppressed count. The oracle is an integer program."""

import numpy as np
import pandas as pd
import pytest

from epicarta.data.period import Period
from epicarta.models.disclosure import Disclosure, build_shared_events, protection
from tests.support.disclosure_oracle import audit_shared_events

PRIVATE = Disclosure(public=False, min_count=5)


def share_table(rows, group_keys="", period=Period.WEEK):
    """Return the shared form of `rows`, which start a block, and the groups: a letter of `group_keys` by column."""
    counts = pd.DataFrame(rows, period.build_dates(pd.Timestamp("2001"), pd.Timestamp("2002"))[: len(rows)])
    groups = pd.Series(list(group_keys), dtype="str").reindex(counts.columns, fill_value="")
    return build_shared_events(counts, period, PRIVATE, groups=groups), groups


def stack_values(table):
    return np.c_[table.areas, table.groups, table.total]


@pytest.mark.parametrize(("row", "expected_total"), [([7, 7, 4], 15), ([4, 4], 5), ([8, 7, 4], 20)])
def test_only_total_that_determines_count_takes_other_multiple(row, expected_total):
    shared, _ = share_table([row])
    assert shared.periods.total.tolist() == [expected_total]
    np.testing.assert_array_equal(shared.periods.areas, PRIVATE.round_counts(np.array([row])))


@pytest.mark.parametrize(
    ("rows", "group_keys", "period"),
    [
        ([[4, 4, 30]], "aab", Period.WEEK),
        ([[7, 20], [7, 20], [4, 20]], "", Period.MONTH),  # across a quarter
        ([[2, 7, 7, 7], [2, 7, 7, 7]], "", Period.FORTNIGHT),  # each week gives 2 or more, and the block 4 or fewer
    ],
)
def test_count_that_nearest_rounding_determines_is_protected(monkeypatch, rows, group_keys, period):
    assert audit_shared_events(*share_table(rows, group_keys, period)).find_determined_counts() == {}
    monkeypatch.setattr(protection._Tables, "remove_exposures", lambda *_: None)
    assert audit_shared_events(*share_table(rows, group_keys, period)).find_determined_counts()


def test_many_protected_groups_leave_total_within_four():
    shared, groups = share_table([[4] * 20], "aabbccddeeffgghhiijj")
    assert audit_shared_events(shared, groups).find_determined_counts() == {}
    assert abs(shared.periods.total.iloc[0] - 80) <= 4


@pytest.mark.slow
def test_random_tables_at_rounding_bounds_determine_no_count_and_keep_their_weeks():
    generator = np.random.default_rng(0)
    changed_count = 0
    for _ in range(25):
        rows = generator.choice([0, 1, 2, 3, 4, 4, 4, 5, 7, 7, 8, 8], (4, 5))
        shared, groups = share_table(rows, "aabbb")
        sums = np.c_[rows, rows[:, :2].sum(axis=1), rows[:, 2:].sum(axis=1), rows.sum(axis=1)]
        sums = np.vstack([sums, sums.sum(axis=0)])
        values = np.vstack([stack_values(shared.periods), stack_values(shared.blocks)])
        assert np.abs(np.where(values > 0, values, sums.clip(max=4)) - sums).max() <= 4
        assert audit_shared_events(shared, groups).find_determined_counts() == {}
        earlier, _ = share_table(rows[:-1], "aabbb")
        np.testing.assert_array_equal(stack_values(earlier.periods), values[:3])
        changed_count += (values != PRIVATE.round_counts(sums)).any()
    assert changed_count >= 5
