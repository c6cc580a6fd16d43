import json

import networkx as nx
import pandas as pd
import pytest
from click.testing import CliRunner

from epicarta.cli import main
from tests.support.factories import MONDAY


@pytest.mark.slow
def test_run_command_forecasts_every_pair_with_an_infectious_case(city, tmp_path):
    assert CliRunner().invoke(main, ["run", "flows", str(city.path), "--out", str(tmp_path)]).exit_code == 0
    flows = pd.read_csv(tmp_path / "flows.csv")
    forecast = pd.read_csv(tmp_path / "forecast.csv")
    assert list(flows)[:3] == ["date", "source", "target"]
    assert list(forecast)[:3] == ["source", "target", "probability"]

    infectious_cases = city.cases[city.cases["date"] > city.cases["date"].max() - pd.Timedelta(days=7)]
    outbound_pairs = set(zip(infectious_cases["home"], infectious_cases["visit"], strict=True))
    expected_pairs = outbound_pairs | {(visit, home) for home, visit in outbound_pairs}
    assert sorted(zip(forecast["source"], forecast["target"], strict=True)) == sorted(expected_pairs)
    assert forecast["probability"].between(0, 1).all()
    assert nx.read_graphml(tmp_path / "network.graphml").size("weight") == flows["cases"].sum()
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["diagnostics"]["forecast_date"] == str((MONDAY + pd.Timedelta(days=45)).date())
