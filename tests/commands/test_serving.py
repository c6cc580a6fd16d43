import sys

import pytest

from epicarta.server.jobs.backend import get_job_queue
from epicarta.server.publishing.playlist import publish_entry
from tests.support.commands import invoke_cli
from tests.support.factories import POINTS, write_dataset


@pytest.fixture
def failing_listener(monkeypatch):
    monkeypatch.setattr("waitress.create_server", lambda *_, **__: pytest.fail("The server was about to listen"))


@pytest.mark.usefixtures("failing_listener")
@pytest.mark.parametrize(
    ("arguments", "variables", "expected_message"),
    [
        (["serve", "--host", "0.0.0.0"], {}, "no sign-in"),
        (["serve"], {"URL": "https://health.example"}, "no sign-in"),
        (["serve"], {"URL": "health.example"}, "must be an absolute URL"),
        (["serve"], {"PROXY": "the proxy"}, "cannot be parsed"),
        (["serve"], {"USER_HEADER": "Remote-User"}, "needs EPICARTA_URL"),
        (["worker"], {}, "needs a Redis URL"),
        (["worker"], {"BROKER": "somewhere"}, "must be a Redis URL"),
    ],
)
def test_unsafe_or_incomplete_configuration_does_not_start(monkeypatch, arguments, variables, expected_message):
    for name, value in variables.items():
        monkeypatch.setenv(f"EPICARTA_{name}", value)
    result = invoke_cli(*arguments)
    assert result.exit_code == 1
    assert expected_message in result.stderr


@pytest.mark.usefixtures("failing_listener")
@pytest.mark.parametrize("arguments", [["worker"], ["serve"], ["run", "overview", "dataset.toml", "--out", "out"]])
def test_broker_without_workers_extra_reports_install_command(tmp_path, monkeypatch, town_cases, arguments):
    write_dataset(tmp_path, {"cases.csv": town_cases}, cases=POINTS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EPICARTA_BROKER", "redis://")
    monkeypatch.setitem(sys.modules, "celery", None)
    get_job_queue.cache_clear()
    result = invoke_cli(*arguments)
    assert result.exit_code == 1
    assert "missing: celery" in result.stderr
    assert "'.[workers]'" in result.stderr


@pytest.mark.slow
def test_brief_as_of_excludes_later_cases_and_rejects_date_outside_data(tmp_path, monkeypatch, town_cases):
    monkeypatch.setenv("EPICARTA_DATASETS", "{}")  # restores the variable, which the command sets
    dataset_file = write_dataset(tmp_path / "early", {"cases.csv": town_cases}, cases=POINTS, public=True)
    output_path = tmp_path / "briefing.html"
    publish_entry("early", "/hotspots", {"as_of": "2021-05-02"}, "Pinned")
    publish_entry("early", "/overview", {"week": "2021-05-02"})
    assert invoke_cli("brief", dataset_file, "--out", output_path, "--as-of", "2021-04-11").exit_code == 0
    html = output_path.read_text("utf-8")
    last_week_cases = town_cases.query("'2021-04-05' <= date <= '2021-04-11'")
    assert f"{len(last_week_cases)} cases" in html
    assert "Pinned" in html
    assert "Left out. This needs cases in at least 4" in html
    assert "May 2021" not in html

    result = invoke_cli("brief", dataset_file, "--out", output_path, "--as-of", "2020-01-01")
    assert result.exit_code == 1
    assert "The data run from" in result.stderr
    assert output_path.read_text("utf-8") == html
