"""Discover the subpackages. The finder in pyproject.toml cannot treat the repository's root as a package."""

from setuptools import find_packages, setup

subpackages = find_packages(exclude=["benchmarks*", "scripts*", "tests*"])
setup(
    packages=["epicarta", *(f"epicarta.{name}" for name in subpackages)],
    script_name="setup.py",  # excludes this file from the root package
)
