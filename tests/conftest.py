import pytest

from epicarta.data.load import load_dataset
from epicarta.models import runner
from epicarta.models.registry import get_analysis
from tests.support import real_data


def pytest_collection_modifyitems(items):
    """Mark every test that uses a browser."""
    for item in items:
        if "browser_context" in item.fixturenames:
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory, worker_id):
    """A temporary data directory. All test processes use the same one, so they share its cached fits."""
    directory = tmp_path_factory.getbasetemp() / ("home" if worker_id == "master" else "../home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EPICARTA_HOME", str(directory))
        patch.delenv("EPICARTA_DATASETS", raising=False)
        yield directory


@pytest.fixture(scope="session")
def demo(home):
    return load_dataset("demo")


@pytest.fixture(scope="session")
def demo_fits(demo):
    """Cache the default fits that the demo's pages open with. A fit in this process is faster than a server job."""
    for name in ("hotspots", "replay", "signals", "dominance", "flows", "prediction", "forecast", "topics", "deviants"):
        module = get_analysis(name).load_module()
        runner.run(module.fit, demo, module.Settings())


@pytest.fixture(scope="session")
def real(tmp_path_factory):
    """A function that writes the dataset file of one of `real_data.SPECS`, or of a given spec, and returns its path."""
    if not real_data.DATA_DIRECTORY.is_dir():
        pytest.skip(f"no real data in {real_data.DATA_DIRECTORY}; set EPICARTA_TEST_DATA")
    return lambda name, spec=None: real_data.write_dataset_file(tmp_path_factory.mktemp(name), name, spec)
