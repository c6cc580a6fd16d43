"""pyproject.toml declares what the code imports, and constraints.txt pins what it declares."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
SOURCE_PATTERNS = [
    "app.py",
    "cli.py",
    "wsgi.py",
    *(f"{name}/**/*.py" for name in ("commands", "components", "data", "models", "pages", "server")),
]
WORKER_MODULES = {ROOT / "server/jobs/broker.py", ROOT / "server/jobs/worker.py"}
LOCAL_PACKAGES = {"benchmarks", "epicarta", "tests"}


@pytest.fixture(scope="module")
def distributions_by_package():
    return packages_distributions()


def parse_requirements(lines):
    requirements = [Requirement(line) for line in lines if line and not line.startswith("#")]
    return {canonicalize_name(requirement.name): requirement for requirement in requirements}


def find_files(patterns):
    paths = {path for pattern in patterns for path in ROOT.glob(pattern)}
    assert paths
    return paths


def find_imported_distributions(paths, distributions_by_package):
    """Return the third-party distributions that the files at `paths` import, at any nesting level."""
    module_names = set()
    for path in paths:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                module_names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module_names.add(node.module)
    packages = {name.partition(".")[0] for name in module_names} - sys.stdlib_module_names - LOCAL_PACKAGES
    return {canonicalize_name(distributions_by_package.get(package, [package])[0]) for package in packages}


def test_dependencies_equal_imports_outside_worker_modules(distributions_by_package):
    imported = find_imported_distributions(find_files(SOURCE_PATTERNS) - WORKER_MODULES, distributions_by_package)
    assert imported == parse_requirements(PROJECT["dependencies"]).keys()


def test_workers_extra_equals_additional_imports_of_worker_modules(distributions_by_package):
    imported = find_imported_distributions(WORKER_MODULES, distributions_by_package)
    assert imported - parse_requirements(PROJECT["dependencies"]).keys() == parse_requirements(EXTRAS["workers"]).keys()


def test_imports_of_tests_and_tools_are_declared(distributions_by_package):
    paths = find_files(["setup.py", "benchmarks/**/*.py", "scripts/**/*.py", "tests/**/*.py"])
    declared = parse_requirements([*PROJECT["dependencies"], *EXTRAS["workers"], *EXTRAS["dev"]])
    assert find_imported_distributions(paths, distributions_by_package) - declared.keys() == set()


def test_constraints_pin_every_dependency_within_its_range():
    constraints = parse_requirements((ROOT / "constraints.txt").read_text("utf-8").splitlines())
    declared = parse_requirements([*PROJECT["dependencies"], *EXTRAS["workers"]])
    assert "torch" in declared
    for name, requirement in declared.items():
        (pin,) = constraints[name].specifier
        assert pin.operator == "==", name
        assert pin.version in requirement.specifier, name
        assert Version(pin.version).local is None, name


def test_torch_dependency_is_a_range():
    specifier = parse_requirements(PROJECT["dependencies"])["torch"].specifier
    assert {clause.operator for clause in specifier} == {">=", "<"}
