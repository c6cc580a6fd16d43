"""The manual's examples run, its links resolve, and it names every command, flag and dataset key."""

import re
import shlex
import tomllib
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from epicarta.cli import main
from epicarta.data import spec
from epicarta.models.registry import ANALYSES

ROOT = Path(__file__).parent.parent
MANUAL = "\n".join(path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))])


def list_code_blocks(language):
    blocks = re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)
    assert blocks
    return blocks


def list_commands():
    return sorted(set(re.findall(r"(?<!/)\bepicarta ([^#\n]*)", "".join(list_code_blocks("sh")))))


def list_anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.slow
@pytest.mark.parametrize("command_line", list_commands())
def test_command_runs_or_parses(command_line, tmp_path, monkeypatch):
    """A command that serves, downloads or adds an account is only parsed here. Other tests run it."""
    monkeypatch.chdir(tmp_path)
    arguments = shlex.split(command_line)
    if arguments[0] in ("run", "check", "brief"):
        assert CliRunner().invoke(main, arguments, env={"EPICARTA_DATASETS": "{}"}).exit_code == 0
    command = main
    while isinstance(command, click.Group):
        command = command.get_command(None, arguments.pop(0))
    assert command.make_context(command_line, arguments).args == []


def test_reference_names_every_command_analysis_and_flag():
    commands = [f"`epicarta {name}" for name in main.commands]
    analyses = [f"`{analysis.name}`" for analysis in ANALYSES]
    flags = [f"`--{field.replace('_', '-')}" for analysis in ANALYSES for field in analysis.option_fields]
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    assert [name for name in [*commands, *analyses, *flags] if name not in reference] == []


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda path: path.name)
def test_links_and_source_paths_exist(page):
    text = page.read_text("utf-8")
    for link in re.findall(r"\]\((.*?)\)", text):
        relative_path, _, anchor = link.partition("#")
        target = page.parent / (relative_path or page.name)
        assert target.is_file(), link
        assert not anchor or anchor in list_anchors(target), link
    source_paths = re.findall(r"`((?:assets|components|data|models|pages|server|tests)/[a-z_/]+\.\w+)`", text)
    assert [path for path in source_paths if not (ROOT / path).exists()] == []


@pytest.mark.slow
@pytest.mark.parametrize("example", list_code_blocks("python"), ids=lambda text: re.findall("import (.*)", text)[-1])
def test_python_example_prints_results(example, capsys):
    exec(example, {})
    assert capsys.readouterr().out.count("\n") > 3


def test_dataset_file_example_is_valid_and_every_key_is_documented():
    assert spec.Spec.model_validate(tomllib.loads(*list_code_blocks("toml"))).cases.date == "onset"
    sections = (spec.Spec, spec.EventSource, spec.Boundaries, spec.AreaTable)
    keys = {key for section in sections for key in section.model_fields}
    assert [key for key in keys if not re.search(rf"`\[*{key}\]*`", MANUAL)] == []
