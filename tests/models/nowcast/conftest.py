import numpy as np
import pytest

from epicarta.models import nowcast
from tests.support.late_reports import build_report_rows, create_delayed_dataset, simulate_reports


@pytest.fixture(scope="session")
def reports():
    """70 days of growth by 3% a day in two large areas and a very small one."""
    return simulate_reports(np.outer(np.exp(0.03 * np.arange(70)), [60, 30, 0.1]))


@pytest.fixture(scope="session")
def dataset(tmp_path_factory, reports):
    """`reports` as known on a Sunday. One group has the key of an area."""
    groups = {"a0": "a0", "a1": "south", "a2": "south"}
    return create_delayed_dataset(tmp_path_factory.mktemp("delayed"), build_report_rows(reports), 70, groups)


@pytest.fixture(scope="session")
def estimate(dataset):
    return nowcast.estimate_nowcast(dataset.cases, dataset.areas["group"])


@pytest.fixture(scope="session")
def result(dataset):
    return nowcast.fit(dataset)
