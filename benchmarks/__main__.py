"""Run the named benchmarks, or all of them, one process at a time."""

import subprocess
import sys
import time
from pathlib import Path

SUPPORT_MODULES = ("__main__", "choropleth", "harness")

all_names = sorted(path.stem for path in Path(__file__).parent.glob("*.py") if path.stem not in SUPPORT_MODULES)
failed_names = []
for name in sys.argv[1:] or all_names:
    print(f"\n## {name}", flush=True)
    start_time = time.perf_counter()
    if subprocess.call([sys.executable, "-u", "-m", f"benchmarks.{name}"]) != 0:
        failed_names.append(name)
    print(f"({time.perf_counter() - start_time:.0f} s)")
sys.exit(f"Failed: {', '.join(failed_names)}" if failed_names else 0)
