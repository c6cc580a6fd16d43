import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from epicarta.cli import main
from epicarta.models import deviants
from epicarta.models.deviants import Settings, Thresholds
from tests.support.dominance_panels import create_panel_dataset

pytestmark = pytest.mark.slow  # the forest kernel is compiled on first use


@pytest.mark.parametrize("final_week_ratio", [0, 1])
def test_outputs_name_no_area_when_all_areas_change_equally(tmp_path, panel, final_week_ratio):
    counts = panel.counts.iloc[:, :12] * 0 + np.arange(30, 42)
    counts.iloc[-7:] *= final_week_ratio
    dataset = create_panel_dataset(tmp_path, counts, panel.covariates[["x0"]][:12])
    result = deviants.fit(dataset, Settings(end=counts.index[-1].date()))
    assert set(deviants.classify(result)["status"]) == {"typical"}
    assert deviants.outputs(result, Thresholds()).headline.startswith("None stands out: no area beat")


def test_run_command_writes_documented_columns(tmp_path, panel):
    create_panel_dataset(tmp_path, *panel)
    command = ["run", "deviants", str(tmp_path / "dataset.toml"), "--out", str(tmp_path)]
    flags = ["--start", "2021-04-12", "--end", "2021-04-25", "--peer-groups", "2", "--predictors", "x0,x4"]
    invocation = CliRunner().invoke(main, [*command, *flags])
    assert "did better than places like them" in invocation.output
    areas = pd.read_csv(tmp_path / "areas.csv")
    models = pd.read_csv(tmp_path / "models.csv")
    assert list(areas)[:6] == ["area", "peer_group", "inhibition", "residual", "stability", "status"]
    assert models["peer_group"].tolist() == ["1", "2", "all"]
    assert "A0000" in models["forest_picks"].str.cat()
