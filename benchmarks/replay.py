"""Threshold replay of both hot-spot rules on real data, beside the rule "sort by last week's rate"."""

import argparse

import pandas as pd

from benchmarks.harness import create_scratch_directory
from epicarta.data.load import load_dataset
from epicarta.models import hotspots, replay
from tests.support import real_data

# Each replay covers the 26 weeks up to its date. The dengue files have report dates.
RUNS = {
    "germany-2020": ("districts", "2021-01-03"),
    "germany-2021": ("districts", "2022-01-02"),
    "germany-2022": ("districts", "2023-01-01"),
    "counties-2020": ("counties", "2020-11-29"),
    "influenza-2007": ("flu", "2007-05-28"),
    "kaohsiung-2015": ("kaohsiung-notified", "2016-01-17"),
    "tainan-2023": ("tainan-notified", "2023-12-31"),
}


def run_backtest(name, rule):
    """Return the metrics of the replay `name` of `RUNS` under `rule`, at its default thresholds."""
    dataset_name, as_of = RUNS[name]
    dataset = load_dataset(real_data.write_dataset_file(create_scratch_directory(), dataset_name))
    result = replay.fit(dataset, replay.Settings(as_of=as_of, rule=rule))
    return replay.classify(result, result.latest.resolve_thresholds(replay.Thresholds())).metrics._asdict()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=list(RUNS), help=f"any of {', '.join(RUNS)}")
    parser.add_argument("--rule", type=hotspots.Rule, default=hotspots.Rule.RECENT)
    arguments = parser.parse_args()
    print(pd.DataFrame({name: run_backtest(name, arguments.rule) for name in arguments.runs}).round(2).to_string())
