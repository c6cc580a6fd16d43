"""Text fragments that the summaries of several analyses share."""

from collections.abc import Sequence

import pandas as pd

from epicarta.data.errors import format_list


def join_names(names: Sequence[str]) -> str:
    """Return the non-empty `names` as "a, b and c", or as "a, b, c and 12 more" if there are more than four."""
    if len(names) > 4:
        return format_list(names, 3)
    return " and ".join(filter(None, [format_list(names[:-1]), names[-1]]))


def format_exclusion_caveats(reasons: pd.Series) -> list[str]:
    """Return one caveat that counts the excluded areas by their `reasons`, or none if every reason is empty."""
    area_counts = reasons[reasons != ""].value_counts()
    if area_counts.empty:
        return []
    descriptions = [f"{reason} ({area_count:,})" for reason, area_count in area_counts.items()]
    return [f"Areas left out: {'; '.join(descriptions)}."]
