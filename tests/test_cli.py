import subprocess
import sys


def test_importing_cli_loads_no_numerical_library_and_leaves_garbage_collector_unchanged():
    script = """
import gc, sys
default_threshold = gc.get_threshold()
import epicarta.cli
assert not {"numpy", "pandas", "dash"} & set(sys.modules)
assert gc.get_threshold() == default_threshold
"""
    subprocess.run([sys.executable, "-c", script], check=True)
