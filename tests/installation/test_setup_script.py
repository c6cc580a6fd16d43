"""scripts/setup.sh, run with fake `python`, `pip`, `uv` and `uname` commands that log their arguments."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CPU_INDEX_OPTION = "--index-url https://download.pytorch.org/whl/cpu"
FAKE_COMMANDS = {
    # The version check runs in a real interpreter, with a patched `sys.version_info`.
    "python3": """
        case "$1 $2" in
          "--version ") echo "Python 3.$MINOR_VERSION.0" ;;
          "-m venv") mkdir -p "$3/bin"; cp "$FAKE_DIRECTORY/pip" "$3/bin"; touch "$3/bin/activate" ;;
          *) "$REAL_PYTHON" -S -c "import sys; sys.version_info = (3, $MINOR_VERSION, 0); $2" ;;
        esac""",
    "python": '[ -n "$HAS_TORCH" ]',
    "pip": 'if [ "$1" = config ]; then echo "$PIP_SETTINGS"; else echo "pip $*" >>"$COMMAND_LOG"; fi',
    "uv": 'echo "uv $*" >>"$COMMAND_LOG"',
    "uname": 'echo "$SYSTEM_NAME"',
}


@pytest.fixture
def checkout(tmp_path):
    directory = tmp_path / "a checkout"
    for name in ("scripts", "fakes"):
        (directory / name).mkdir(parents=True)
    for name in ("scripts/setup.sh", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, directory / name)
    for name, script in FAKE_COMMANDS.items():
        (directory / "fakes" / name).write_text(f"#!/bin/sh\n{script}\n")
        (directory / "fakes" / name).chmod(0o755)
    return directory


def run_setup(checkout, extras="", **variables):
    """Source the script as ./start does, and return the completed process and the logged commands."""
    log_path = checkout / "commands.log"
    log_path.write_text("")
    environment = {
        "PATH": f"{checkout / 'fakes'}:/usr/bin:/bin",
        "PYTHON": "python3",
        "FAKE_DIRECTORY": checkout / "fakes",
        "COMMAND_LOG": log_path,
        "REAL_PYTHON": sys.executable,
        "MINOR_VERSION": "12",
        "SYSTEM_NAME": "Linux",
    }
    command = ["bash", "-euo", "pipefail", "-c", f'source scripts/setup.sh "{extras}"']
    process = subprocess.run(command, cwd=checkout, env=environment | variables, capture_output=True, text=True)
    return process, log_path.read_text().splitlines()


@pytest.mark.parametrize("minor_version", ["10", "15"])
def test_unsupported_python_is_rejected_before_venv_is_created(checkout, minor_version):
    process, commands = run_setup(checkout, MINOR_VERSION=minor_version)
    assert process.returncode == 1
    assert "needs Python 3.11 to 3.14" in process.stderr
    assert f"Python 3.{minor_version}.0" in process.stderr
    assert commands == []
    assert not (checkout / ".venv").exists()


@pytest.mark.parametrize("minor_version", ["11", "14"])
def test_supported_python_installs_project_with_constraints(checkout, minor_version):
    process, commands = run_setup(checkout, MINOR_VERSION=minor_version)
    assert process.returncode == 0
    assert commands[-1].endswith(f"--constraint {checkout}/.venv/constraints.txt --editable {checkout}")
    assert "\nnumpy==" in (checkout / ".venv/constraints.txt").read_text()


@pytest.mark.parametrize(
    ("variables", "expects_cpu_index"),
    [
        ({}, True),
        ({"PIP_SETTINGS": "global.timeout='60'"}, True),
        ({"SYSTEM_NAME": "Darwin"}, False),
        ({"PIP_SETTINGS": "global.index-url='https://packages.example/simple'"}, False),
        ({"PIP_SETTINGS": "install.extra-index-url='https://packages.example/simple'"}, False),
        ({"PIP_SETTINGS": ":env:.find-links='/wheels'"}, False),
    ],
)
def test_torch_comes_from_cpu_index_only_on_linux_with_default_pip_sources(checkout, variables, expects_cpu_index):
    _, (torch_command, project_command) = run_setup(checkout, **variables)
    assert " torch==" in torch_command
    assert (CPU_INDEX_OPTION in torch_command) == expects_cpu_index
    assert CPU_INDEX_OPTION not in project_command


def test_installed_torch_is_not_replaced(checkout):
    _, (project_command,) = run_setup(checkout, HAS_TORCH="1")
    assert "--editable" in project_command
    assert "\ntorch==" not in (checkout / ".venv/constraints.txt").read_text()


def test_dev_install_uses_uv_for_everything_but_torch(checkout):
    _, commands = run_setup(checkout, "dev,workers")
    (torch_command,) = [command for command in commands if " torch==" in command]
    (project_command,) = [command for command in commands if "--editable" in command]
    assert torch_command.startswith("pip install")
    assert CPU_INDEX_OPTION in torch_command
    assert project_command.startswith("uv pip install --quiet --excludes")
    assert project_command.endswith("[dev,workers]")


def test_dev_install_uses_only_pip_when_it_has_its_own_index(checkout):
    _, commands = run_setup(checkout, "dev", PIP_SETTINGS="global.index-url='https://packages.example/simple'")
    assert {command.split()[0] for command in commands} == {"pip"}


def test_install_is_repeated_only_when_constraints_change(checkout):
    run_setup(checkout)
    assert run_setup(checkout)[1] == []
    with (checkout / "constraints.txt").open("a") as constraints_file:
        constraints_file.write("six==1.17.0\n")
    assert run_setup(checkout)[1] != []
