"""The effects that the demo plants are detectable with plain arithmetic."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from epicarta.data.demo.simulate import INCOMPLETE_DAYS, simulate_demo
from epicarta.data.storage.versions import resolve_dataset_file


@pytest.fixture(scope="module")
def simulation():
    return simulate_demo()


def test_simulation_is_determined_by_seed(simulation, demo, tmp_path):
    written_cases = simulation.write_dataset(tmp_path).with_name("cases.csv")
    assert written_cases.read_bytes() == resolve_dataset_file("demo").with_name("cases.csv").read_bytes()
    assert demo.reports[0].total == len(simulation.cases)
    assert not simulate_demo(1).outbreaks.equals(simulation.outbreaks)


def test_demo_is_complete_and_marked_simulated(demo):
    assert (demo.spec.simulated, demo.spec.public, len(demo.areas)) == (True, True, 120)
    assert demo.deaths.curve().sum() / demo.cases.curve().sum() == pytest.approx(0.01, abs=0.002)
    assert demo.cases.entries["visit"].notna().mean() == pytest.approx(0.45, abs=0.03)
    assert demo.covariates.notna().sum().tolist() == [120] * 9
    assert not any(report.warnings or report.repairs or report.rejected_rows for report in demo.reports)


def test_demo_has_reporting_delays(simulation, demo):
    cases = pd.concat([simulation.cases, simulation.unreported_cases])
    report_dates = pd.to_datetime(cases["reported"])
    delays = (report_dates - pd.to_datetime(cases["onset"])).dt.days
    assert (delays <= 3).mean() > 0.8
    assert 14 <= delays.max() <= 16
    assert (report_dates.dt.day_of_week >= 5).mean() < 0.6 * 2 / 7
    assert demo.known_through == date(2024, 11, 10) < simulation.unreported_cases["reported"].min()
    assert demo.incomplete_period_count == INCOMPLETE_DAYS


def test_followers_correlate_with_their_driver(simulation, demo):
    changes = np.sqrt(demo.cases.counts()).diff()
    correlations = (changes - changes.groupby(changes.index.day_of_week).transform("mean")).corr()
    assert simulation.drivers
    for driver, followers in simulation.drivers.items():
        other_areas = correlations.index.difference([driver, *followers])
        assert correlations.loc[driver, followers].mean() > correlations.loc[driver, other_areas].mean() + 0.25


def test_deviants_decline_relative_to_other_areas(simulation, demo):
    counts = demo.cases.counts().iloc[: demo.complete_period_count]
    growth = counts.iloc[-7:].sum() / counts.iloc[-21:-14].sum()
    assert growth[simulation.deviants].max() < growth.drop(simulation.deviants).median() / 2
    assert counts.iloc[-21:-14][simulation.deviants].mean().min() >= 25
