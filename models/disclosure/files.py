"""Shared tables and summaries as they are written to files, which state that they are rounded and suppressed."""

from dataclasses import replace
from typing import Any

import pandas as pd

from epicarta.models.common.outputs import Outputs
from epicarta.models.disclosure.rules import ROUND_TO, SUPPRESSED, Disclosure, format_shared_note


def annotate_outputs(outputs: Outputs, disclosure: Disclosure) -> Outputs:
    """Return the `outputs` of a `SharedFit` with `annotate_table` applied, and the rules of `disclosure` stated."""
    note = format_shared_note(disclosure.min_count)
    rules = {"min_count": disclosure.min_count, "rounded_to": ROUND_TO}
    return replace(
        outputs,
        caveats=list(dict.fromkeys([note, *outputs.caveats])),
        tables={name: annotate_table(table, disclosure) for name, table in outputs.tables.items()},
        diagnostics=_format_suppressed_values(outputs.diagnostics, disclosure) | {"disclosure": rules},
    )


def annotate_table(table: pd.DataFrame, disclosure: Disclosure) -> pd.DataFrame:
    """Return the shared `table` with a blank for `SUPPRESSED`, and two more columns.

    `under_min_count` names the columns that are suppressed in each row, and `disclosure` states the rules.
    """
    is_suppressed = table.isin([SUPPRESSED])
    suppressed_names = pd.Series("", table.index, dtype="str")
    for name in table.columns[is_suppressed.any()]:
        suppressed_names += is_suppressed[name].map({True: f" {name}", False: ""})
    return table.mask(is_suppressed).assign(
        under_min_count=suppressed_names.str.lstrip(),
        disclosure=f"rounded to {ROUND_TO}; under {disclosure.min_count} suppressed",
    )


def _format_suppressed_values(value: Any, disclosure: Disclosure) -> Any:
    """Return the JSON `value` with text such as `under 5` for `SUPPRESSED`, which JSON cannot represent."""
    if isinstance(value, dict):
        return {key: _format_suppressed_values(item, disclosure) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_format_suppressed_values(item, disclosure) for item in value]
    return disclosure.format_count(value) if value == SUPPRESSED else value
