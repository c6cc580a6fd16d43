import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.client import Client
from tests.support.servers import run_server

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PACKAGE_DIRECTORIES = ["assets", "commands", "components", "data", "models", "pages", "server"]
TOP_LEVEL_MODULES = ["__init__.py", "app.py", "cli.py", "wsgi.py"]
# Serve from the working directory, with the packages of the `workers` extra made unimportable.
SERVE_SCRIPT = """
import os, sys
sys.modules.update(celery=None, kombu=None, redis=None)
import epicarta.cli
assert epicarta.__file__.startswith(os.getcwd()), epicarta.__file__
epicarta.cli.main(["serve", "--port", "0"])
"""


@pytest.fixture(scope="module")
def source_directory(tmp_path_factory):
    """A copy of the repository, plus an analysis package that no packaging file names."""
    ignored_names = shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info")
    directory = shutil.copytree(ROOT, tmp_path_factory.mktemp("wheel") / "source", ignore=ignored_names)
    (directory / "models/new_analysis").mkdir()
    (directory / "models/new_analysis/__init__.py").touch()
    return directory


@pytest.fixture(scope="module")
def wheel_path(source_directory):
    build_script = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build_script], cwd=source_directory, check=True, stdout=subprocess.DEVNULL)
    return next(source_directory.glob("dist/*.whl"))


def test_wheel_contains_exactly_the_package_files(source_directory, wheel_path):
    with zipfile.ZipFile(wheel_path) as wheel:
        wheel_files = {name for name in wheel.namelist() if ".dist-info/" not in name}
    package_paths = [path for name in PACKAGE_DIRECTORIES for path in (source_directory / name).rglob("*.*")]
    relative_paths = [path.relative_to(source_directory).as_posix() for path in package_paths]
    assert wheel_files == {f"epicarta/{path}" for path in [*TOP_LEVEL_MODULES, *relative_paths]}


def test_wheel_serves_demo_without_workers_extra(wheel_path, tmp_path, home):
    with zipfile.ZipFile(wheel_path) as wheel:
        wheel.extractall(tmp_path)
    with run_server(home=home, command=(sys.executable, "-c", SERVE_SCRIPT), cwd=tmp_path) as server:
        client = Client(server.url)
        for path in ("/assets/js/map.js", "/map/demo.json", "/briefing"):
            assert client.get(path).status_code == 200, path
