"""Compare everything that viewers get from two datasets, figure by figure."""

import re
from dataclasses import fields, is_dataclass

import numpy as np
import pandas as pd

from epicarta.data.errors import InputError
from epicarta.models import runner
from epicarta.models.disclosure import ROUND_TO
from epicarta.models.disclosure.redaction import get_threshold_breaks, redact_fit
from tests.support.private_region import TWIN_COUNTS

MIN_CLASS_STEP = 0.005  # relative; two significant digits step by 1% or more
DISCRETE_NAME_PATTERN = re.compile(
    r"rank|order|moves|moved_by|\.(lat|lon)\b"
)  # ranks, numbers of links, and grid cells


def collect_shared_figures(spec, dataset):
    """Return each figure of the `SharedFit` of the analysis `spec` on `dataset`, as a Series by name.

    Every threshold that a viewer can move is also set to its middle break. A refused fit has the figure `error`.
    """
    module = spec.load_module()
    try:
        result = runner.run(module.fit, dataset, module.Settings())
    except InputError:
        return {"error": pd.Series([True])}
    defaults = module.Thresholds()
    shared_fit = redact_fit(spec, result, dataset, defaults)
    outputs = module.outputs(shared_fit, defaults)
    figures = dict(_flatten_figures("fit", shared_fit, dataset)) | {"headline": pd.Series([outputs.headline])}
    figures["caveats"] = pd.Series([" ".join(outputs.caveats)])
    for name, breaks in get_threshold_breaks(spec).items():
        moved_fit = redact_fit(spec, result, dataset, defaults.model_copy(update={name: breaks[len(breaks) // 2]}))
        for key, values in _flatten_figures("fit", moved_fit, dataset):
            if key not in figures or not values.equals(figures[key]):
                figures[f"{key} at another {name}"] = values
    return figures


def compare_figures(first_figures, second_figures):
    """Return the number of `values` of each figure in either argument, and the numbers `changed` and `unrounded`.

    A change is `unrounded` if it is smaller than any step between classes, or is that of the hidden count itself.
    """
    rows = {}
    for name in first_figures | second_figures:
        first, second = (_get_figure(figures, name) for figures in (first_figures, second_figures))
        if first.equals(second):
            rows[name] = {"values": len(first), "changed": 0, "unrounded": 0}
        else:
            first, second = _format_values(first).align(_format_values(second), fill_value="nan")
            unrounded_count = 0 if DISCRETE_NAME_PATTERN.search(name) else _count_unrounded_changes(first, second)
            rows[name] = {"values": len(first), "changed": (first != second).sum(), "unrounded": unrounded_count}
    return pd.DataFrame.from_dict(rows, "index")


def _count_unrounded_changes(first_texts, second_texts):
    first, second = (pd.to_numeric(texts, "coerce") for texts in (first_texts, second_texts))
    changes = (first - second).abs()
    is_small = changes.between(0, MIN_CLASS_STEP * first.abs(), "neither") & (changes % ROUND_TO != 0)
    return (is_small | (changes == np.ptp(TWIN_COUNTS))).sum()


def _get_figure(figures, name):
    """Return the figure `name`. One that a moved threshold left unchanged is that of the default thresholds."""
    return figures.get(name, figures.get(name.partition(" at ")[0], pd.Series()))


def _format_values(values):
    """Return `values` as text, with a unique index of text."""
    labels = pd.Series(values.index.to_flat_index().map(str), dtype="str")
    unique_labels = labels + "#" + labels.groupby(labels).cumcount().astype("str")
    return pd.Series([str(value) for value in values], unique_labels, object)


def _flatten_figures(name, value, dataset):
    """Yield the name and the values of each leaf of `value`. A table's named columns are separate leaves."""
    if isinstance(value, pd.DataFrame):
        if {"source", "target"} <= set(value):  # compare links by their ends, and not by their row numbers
            value = value.set_index(list(value.filter(["period", "source", "target"]))).assign(is_listed=True)
        if all(isinstance(label, str) for label in value.columns) and not value.columns.isin(dataset.areas.index).any():
            for column in value:
                yield f"{name}.{column}", value[column]
        else:
            yield (
                name,
                pd.Series(
                    value.to_numpy().ravel(), pd.MultiIndex.from_product([value.index.map(str), value.columns.map(str)])
                ),
            )
    elif isinstance(value, pd.Series):
        yield name, value
    elif isinstance(value, np.ndarray | pd.Index | pd.Categorical):
        yield name, pd.Series(np.ravel(value))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _flatten_figures(f"{name}[{index}]", item, dataset)
    elif is_dataclass(value):
        for field in fields(value):
            yield from _flatten_figures(f"{name}.{field.name}", getattr(value, field.name), dataset)
    elif isinstance(value, dict) or hasattr(value, "_asdict"):
        for key, item in (value if isinstance(value, dict) else value._asdict()).items():
            yield from _flatten_figures(f"{name}.{key}", item, dataset)
    else:
        yield name, pd.Series([repr(value)])
