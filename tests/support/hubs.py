"""A small hubverse configuration, laid out like FluSight's."""

import json

FLUSIGHT_LEVELS = [0.01, 0.025, *(round(0.05 * step, 2) for step in range(1, 20)), 0.975, 0.99]


def build_tasks_json(reference_dates, locations, **task_ids):
    """Return a tasks.json with a quantile target and a categorical one, for `reference_dates` and `locations`."""

    def build_task(target, output_type):
        optional_values = {
            "reference_date": reference_dates,
            "target": [target],
            "horizon": [-1, 0, 1, 2, 3],
            "location": locations,
        }
        ids = {name: {"required": None, "optional": values} for name, values in optional_values.items()}
        return {"task_ids": ids | task_ids, "output_type": output_type}

    quantiles = {"quantile": {"output_type_id": {"required": FLUSIGHT_LEVELS}}, "sample": {"output_type_id_params": {}}}
    categories = {"pmf": {"output_type_id": {"required": ["decrease", "increase"]}}}
    tasks = [build_task("wk rate change", categories), build_task("wk inc flu hosp", quantiles)]
    return json.dumps(
        {"rounds": [{"round_id_from_variable": True, "round_id": "reference_date", "model_tasks": tasks}]}
    )
