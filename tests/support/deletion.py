"""A dataset with a marker in its rows, and a search for that marker."""

from pathlib import Path

from tests.support.factories import COUNTS

MARKER = "ZQXMARKER"
MAPPING = {"name": "Marked", "cases": COUNTS}
MARKED_EXPORT = "date,area,n\n" + "".join(f"2021-03-{day:02},{MARKER},{day % 7}\n" for day in range(1, 29))


def find_marked_files(directory):
    """Return the paths, relative to `directory`, of the files that have `MARKER` anywhere in their bytes."""
    paths = [path for path in Path(directory).rglob("*") if path.is_file()]
    return sorted(path.relative_to(directory).as_posix() for path in paths if MARKER.encode() in path.read_bytes())
