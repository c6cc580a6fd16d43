"""The shared overview and priority list of small real seasons, against the truth and the analyst's, week by week."""

import sys

import pandas as pd

from benchmarks.harness import create_scratch_directory
from epicarta.data.load import load_dataset
from tests.support import real_data
from tests.support.shared_views import compare_shared_view

SEASONS = {  # the name in `real_data.SPECS`, the first and last as-of dates, and the days between them
    "kaohsiung-2011": ("kaohsiung", "2011-08-07", "2012-01-29", 7),
    "kaohsiung-2011-late-reports": ("kaohsiung-notified", "2011-08-07", "2012-01-29", 7),
    "kaohsiung-2011-mid-week": ("kaohsiung-notified", "2011-08-10", "2012-01-29", 7),
    "tainan-2007": ("tainan", "2007-06-17", "2008-01-13", 7),
    "tainan-2007-late-reports": ("tainan-notified", "2007-06-17", "2008-01-13", 7),
    "influenza": ("flu", "2001-01-15", "2008-12-22", 7),
}


def report_season(spec_name, first_date, last_date, step_days):
    """Print the largest error of a shared count of `spec_name`, and how many other figures equal the analyst's."""
    dataset = load_dataset(real_data.write_dataset_file(create_scratch_directory(), spec_name))
    dates = pd.date_range(first_date, last_date, freq=f"{step_days}D").date
    comparisons = [compare_shared_view(dataset, as_of) for as_of in dates]
    max_error = max(comparison.max_count_error for comparison in comparisons)
    print(f"  {len(dates)} dates. Largest error of a count: {max_error:.0f}")
    for name in comparisons[0].checks:
        checks = [check for comparison in comparisons for check in comparison.checks[name]]
        print(f"  {name}: {sum(checks):,} of {len(checks):,} agree")


if __name__ == "__main__":
    for season in sys.argv[1:] or SEASONS:
        print(season)
        report_season(*SEASONS[season])
