"""Input size limits. Each is far above real use, and is checked before the work that it bounds."""

from pathlib import Path

from epicarta.data.errors import InputError

MAX_UPLOAD_BYTES = 1024**3
MAX_UNPACKED_BYTES = 2 * 1024**3
MAX_COLUMN_COUNT = 25_000
MAX_AREA_COUNT = 50_000
MAX_SPAN_DAYS = 50 * 366
MAX_CELL_COUNT = 100_000_000  # areas times periods
MAX_PLAYLIST_ENTRIES = 100
MAX_NOTE_CHARACTERS = 300


def check_upload_size(file_name: str, size_bytes: int) -> None:
    """Raise `InputError` for `file_name` if `size_bytes` exceeds `MAX_UPLOAD_BYTES`."""
    if size_bytes > MAX_UPLOAD_BYTES:
        raise InputError(
            f"{file_name} exceeds the limit of {MAX_UPLOAD_BYTES // 1024**2:,} MB. "
            "Compress it, or export fewer columns."
        )


def check_unpacked_size(path: Path, size_bytes: int) -> None:
    """Raise `InputError` for `path` if its decompressed `size_bytes` exceeds `MAX_UNPACKED_BYTES`."""
    if size_bytes > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path.name} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 1024**2:,} MB. "
            "Export fewer columns or a shorter period."
        )


def check_area_count(file_name: str, area_count: int) -> None:
    """Raise `InputError` for `file_name` if `area_count` exceeds `MAX_AREA_COUNT`."""
    if area_count > MAX_AREA_COUNT:
        raise InputError(
            f"{file_name} names {area_count:,} areas, and the limit is {MAX_AREA_COUNT:,}. "
            "Check that the column holds area codes, or use larger areas."
        )


def check_cell_count(file_name: str, area_count: int, period_count: int) -> None:
    """Raise `InputError` for `file_name` if `area_count` times `period_count` exceeds `MAX_CELL_COUNT`."""
    if area_count * period_count > MAX_CELL_COUNT:
        raise InputError(
            f"{file_name}: {area_count:,} areas over {period_count:,} dates exceed the limit of "
            f"{MAX_CELL_COUNT:,} counts. Use larger areas or a shorter period."
        )


def check_playlist(entry_count: int, note: str) -> None:
    """Raise `InputError` if a playlist's `entry_count` or the length of an entry's `note` exceeds its limit."""
    if entry_count > MAX_PLAYLIST_ENTRIES:
        raise InputError(f"A playlist holds up to {MAX_PLAYLIST_ENTRIES} views. Remove one first.")
    if len(note) > MAX_NOTE_CHARACTERS:
        raise InputError(f"A note has up to {MAX_NOTE_CHARACTERS} characters. Shorten it.")
