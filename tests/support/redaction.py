"""Checks that an analysis's redaction is an allow-list."""

import copy
import pickle
from dataclasses import fields, is_dataclass

import pandas as pd

PLANTED_NAME = "planted_private_figure"


def assert_new_fields_are_withheld(module, result, dataset, matrix_fields=()):
    """Assert that `module.redact_result` passes on no field or column that is added to `result`, a fit of `dataset`.

    A field is planted in every nested dataclass, and a column in every table, except in a table whose columns are
    areas or covariates, or whose field is named in `matrix_fields`.
    """
    data_labels = {*dataset.areas.index, *dataset.covariates}
    planted_result = _plant_figure(result, data_labels, matrix_fields)
    assert PLANTED_NAME.encode() in pickle.dumps(planted_result)
    shared_result = module.redact_result(planted_result, dataset, module.Thresholds())
    assert type(shared_result) is module.SharedFit
    assert not isinstance(shared_result, module.Fit)
    assert PLANTED_NAME.encode() not in pickle.dumps(shared_result)


def _plant_figure(value, data_labels, matrix_fields):
    if isinstance(value, pd.DataFrame):
        has_named_columns = all(isinstance(label, str) and label not in data_labels for label in value.columns)
        return value.assign(**{PLANTED_NAME: 3.0}) if has_named_columns and len(value.columns) else value
    if isinstance(value, dict):
        return {key: _plant_figure(item, data_labels, matrix_fields) for key, item in value.items()}
    if not is_dataclass(value):
        return value
    planted = copy.copy(value)
    for field in fields(value):
        if field.name not in matrix_fields:
            vars(planted)[field.name] = _plant_figure(getattr(value, field.name), data_labels, matrix_fields)
    vars(planted)[PLANTED_NAME] = 3
    return planted
