"""The one function that turns a fit into its shared form, and the thresholds that a viewer may give it."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from types import ModuleType
from typing import Any

from epicarta.data.dataset import Dataset
from epicarta.models.common.settings import Options
from epicarta.models.disclosure.rules import floor_to_class
from epicarta.models.registry import AnalysisSpec


def redact_fit(spec: AnalysisSpec, result: object, dataset: Dataset, thresholds: Options) -> Any:
    """Return the `SharedFit` of `result`, a fit of the analysis `spec` on `dataset`.

    Redaction applies those of `thresholds` that are locked or have breaks. The others act on shared values alone.
    """
    applied_names = {*spec.locked_thresholds, *get_threshold_breaks(spec)}
    applied_thresholds = type(thresholds)().model_copy(update=thresholds.model_dump(include=applied_names))
    return _redact_cached(spec.load_module(), result, dataset, applied_thresholds)


def get_threshold_breaks(spec: AnalysisSpec) -> Mapping[str, Sequence[float]]:
    """Return the `THRESHOLD_BREAKS` of the analysis `spec`: the values to which a viewer may move each threshold."""
    return getattr(spec.load_module(), "THRESHOLD_BREAKS", {})


def restrict_thresholds(spec: AnalysisSpec, requested: Options, published: Options) -> Options:
    """Return the closest thresholds to `requested` that a viewer of the `published` ones of `spec` may use.

    A threshold that could be dragged freely would reveal, where a status flips, the figure that it is compared with.
    """
    values = {name: getattr(published, name) for name in spec.locked_thresholds}
    for name, breaks in get_threshold_breaks(spec).items():
        value = getattr(requested, name)
        if value is None or value == getattr(published, name):
            values[name] = getattr(published, name)
        else:
            values[name] = type(value)(floor_to_class(value, breaks))
    return requested.model_copy(update=values)


@lru_cache(maxsize=64)
def _redact_cached(module: ModuleType, result: object, dataset: Dataset, thresholds: Options) -> object:
    """Redact once for all viewers and slider steps. Results and datasets hash by identity."""
    return module.redact_result(result, dataset, thresholds)
