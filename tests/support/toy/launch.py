"""The `epicarta` command with the toy analysis added: its two packages, and one line for each registry."""

from importlib import import_module
from pathlib import Path

from epicarta import cli, models, pages
from epicarta.models.registry import ANALYSES, AnalysisSpec
from epicarta.pages.registry import PAGES

if __name__ == "__main__":
    models.__path__.append(str(Path(__file__).with_name("models")))
    pages.__path__.append(str(Path(__file__).with_name("pages")))
    ANALYSES.append(AnalysisSpec("toy", "The total of each area.", is_instant=True))
    PAGES.append(import_module("epicarta.pages.toy.page").PAGE)
    cli.main()
