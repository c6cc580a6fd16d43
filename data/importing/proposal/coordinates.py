"""The search for columns of coordinates."""

from epicarta.data.importing.profile import ColumnType, FileProfile, split_words
from epicarta.data.importing.proposal.result import get_first
from epicarta.data.importing.proposal.vocabulary import has_word
from epicarta.data.spec import RawSection

LAT_PATTERN = r"\blat|northing|breite|\by$"
LON_PATTERN = r"\blon|\blng|easting|lange|\bx$"
EXACT_NAMES = {"lat", "latitude", "lon", "longitude", "x", "y", "easting", "northing"}
PAIR_PATTERN = r"gps|coord|geo|lat.*lon|position|location"
VISIT_WORDS = r"work\w*|visit\w*|school"
_PAIR_VALUE_PATTERN = r"[\[(]?-?\d+\.\d+[,; ]+-?\d+\.\d+\b.*"


def propose_coordinate_keys(profile: FileProfile) -> RawSection:
    """Return each complete pair of `lat` and `lon`, and of `visit_lat` and `visit_lon`."""
    lat_columns = _find_coordinate_columns(profile, LAT_PATTERN)
    lon_columns = _find_coordinate_columns(profile, LON_PATTERN)
    keys: RawSection = {}
    for prefix, is_visit in (("", False), ("visit_", True)):
        lat_column = get_first(name for name in lat_columns if has_word(VISIT_WORDS, name) == is_visit)
        lon_column = get_first(name for name in lon_columns if has_word(VISIT_WORDS, name) == is_visit)
        if lat_column and lon_column:
            keys |= {f"{prefix}lat": lat_column, f"{prefix}lon": lon_column}
    if keys:
        return keys
    for name in profile.find_columns(PAIR_PATTERN, ColumnType.TEXT):
        if profile.sample.get_text(name).str.fullmatch(_PAIR_VALUE_PATTERN).mean() > 0.5:
            return {"lat": name, "lon": name}
    return {}


def _find_coordinate_columns(profile: FileProfile, name_pattern: str) -> list[str]:
    """Return the matching decimal columns. Integers (metres) need an exact name, which excludes `latency`."""
    return [
        name
        for name in profile.find_columns(name_pattern, ColumnType.DECIMAL, ColumnType.INTEGER)
        if profile.column_types[name] is ColumnType.DECIMAL or " ".join(split_words(name)) in EXACT_NAMES
    ]
