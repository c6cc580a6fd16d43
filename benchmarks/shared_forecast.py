"""The coverage of shared forecast intervals against the analyst's, week by week, on small seasons marked private."""

import pandas as pd

from benchmarks.harness import create_scratch_directory
from epicarta.data.load import load_dataset
from epicarta.data.weeks import sum_weeks
from epicarta.models import forecast, prediction
from tests.support.real_data import write_dataset_file

SEASONS = {
    "Kaohsiung 2011": ("kaohsiung", "2011-08-28", "2011-12-18"),
    "Tainan 2007": ("tainan", "2007-07-15", "2007-12-09"),
    "Influenza 2007": ("flu", "2007-01-15", "2007-04-16"),
}


def score_week(dataset, as_of, weekly_counts):
    """Return the 80% interval of each area and horizon as of `as_of` in both views, with its `actual` count."""
    result = forecast.fit(dataset, forecast.Settings(as_of=as_of, backtest_weeks=1))
    shared_result = forecast.redact_result(result, dataset, forecast.Thresholds())
    tables = []
    for horizon in forecast.HORIZONS:
        thresholds = forecast.Thresholds(horizon=horizon)
        bounds = forecast.classify(result, thresholds)[["lower", "upper"]]
        shared_bounds = forecast.classify(shared_result, thresholds)
        tables.append(
            bounds.assign(
                shared_lower=shared_bounds["lower"].clip(lower=0),
                shared_upper=shared_bounds["upper"].clip(lower=dataset.spec.min_count - 1),
                actual=weekly_counts.loc[pd.Timestamp(result.get_target_date(horizon))],
                as_of=as_of,
                horizon=horizon,
            )
        )
    return pd.concat(tables).dropna()


def summarize_coverage(table):
    """Return the coverage and mean width of both views in `table`, and the weeks in which the shared covers less."""
    is_covered = table["actual"].between(table["lower"], table["upper"])
    is_shared_covered = table["actual"].between(table["shared_lower"], table["shared_upper"])
    return {
        "forecasts": len(table),
        "weeks": table["as_of"].nunique(),
        "analyst": is_covered.mean(),
        "shared": is_shared_covered.mean(),
        "weeks worse": table["as_of"][is_covered & ~is_shared_covered].nunique(),
        "analyst width": (table["upper"] - table["lower"]).mean(),
        "shared width": (table["shared_upper"] - table["shared_lower"]).mean(),
    }


def count_listed_empty_areas(dataset, first_date, last_date):
    """Return the entries of the shared prediction's weekly rankings, and those for an area without a case."""
    result = prediction.fit(dataset, prediction.Settings(start=first_date, as_of=last_date))
    shared_result = prediction.redact_result(result, dataset, prediction.Thresholds())
    has_no_case = result.observed.sum() == 0
    listed_areas = [area for areas in shared_result.highest_areas for area in areas]
    return {
        "areas without a case": has_no_case.sum(),
        "ranking entries": len(listed_areas),
        "entries without a case": has_no_case[listed_areas].sum(),
    }


if __name__ == "__main__":
    coverages = {}
    rankings = {}
    for season, (name, first_date, last_date) in SEASONS.items():
        dataset = load_dataset(write_dataset_file(create_scratch_directory(), name))
        weekly_counts = sum_weeks(dataset.cases.counts(), dataset.cases.period_days)
        dates = pd.date_range(first_date, last_date, freq="7D").date
        coverages[season] = summarize_coverage(pd.concat(score_week(dataset, as_of, weekly_counts) for as_of in dates))
        rankings[season] = count_listed_empty_areas(dataset, first_date, last_date)
    print(pd.DataFrame(coverages).T.round(2).to_string())
    print(pd.DataFrame(rankings).T.to_string())
