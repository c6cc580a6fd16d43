import pytest

from epicarta.models import overview
from epicarta.models.nowcast import compute_trend_signs
from tests.support.landscapes import create_landscape_dataset, simulate_landscape
from tests.support.overviews import fit_overview
from tests.support.periods import create_period_dataset, simulate_seasonal_counts

AREAS, COUNTS = simulate_landscape(area_count=12, day_count=42)


@pytest.mark.parametrize(
    ("cases", "previous_cases", "expected"),
    [
        (6, 3, "about as many as the week before"),
        (150, 100, "up 50% on the week before"),
        (10_300, 10_000, "about as many as the week before"),
        (9, 0, "up from none the week before"),
        (0, 0, ""),
    ],
)
def test_format_change_requires_significance_and_five_percent(cases, previous_cases, expected):
    week = dict.fromkeys(["cases", "estimated_cases", "estimated_lower", "estimated_upper"], cases)
    week |= dict.fromkeys(["before", "estimated_before", "comparable_before"], previous_cases)
    assert overview.format_change(week | {"trend": compute_trend_signs(cases, previous_cases).item()}) == expected


def test_shared_headline_has_true_total_and_distinguishes_suppressed_week_from_zero(tmp_path):
    counts = COUNTS[:"2021-04-04"] * 0
    counts.loc[["2021-03-28", "2021-04-04"]] = 3
    counts.iloc[-1, 0] = 37
    result = fit_overview(create_landscape_dataset(tmp_path, AREAS, counts), is_shared=True)
    headlines = [overview.format_headline(result, overview.classify(result, index), index) for index in (-1, -2, -3)]
    assert headlines == ["70 cases, up 100% on the week before.", "35 cases, rising.", "Under 5 cases in the week."]


def test_suppressed_last_period_is_not_called_unknown(tmp_path):
    counts = simulate_seasonal_counts(area_count=2)
    counts.iloc[-1] = 1
    result = fit_overview(create_period_dataset(tmp_path, counts=counts), is_shared=True)
    assert overview.format_season_note(result).endswith("its count is suppressed.")


def test_short_history_gives_no_seasonal_verdict(tmp_path):
    result = overview.fit(create_landscape_dataset(tmp_path, AREAS, COUNTS))
    assert "time of year" not in overview.format_headline(result, overview.classify(result))
    assert overview.format_season_note(result).startswith("Too few years are known")


def test_shared_headline_has_no_percentage_of_a_small_rounded_count(tmp_path):
    counts = COUNTS * 0
    counts.loc[["2021-04-04", "2021-04-11"], "A000"] = [7, 48]
    result = fit_overview(create_landscape_dataset(tmp_path, AREAS, counts), is_shared=True)
    assert overview.format_headline(result, overview.classify(result)) == "50 cases, up from 5 the week before."
