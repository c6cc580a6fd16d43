"""Assembly of a dataset from the files that its dataset file names."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from epicarta.data.builders.areas import AreaData, complete_areas, read_areas
from epicarta.data.builders.end_dates import extend_events, report_unknown_periods
from epicarta.data.builders.events import read_events, read_flows
from epicarta.data.dataset import Dataset
from epicarta.data.events import Events
from epicarta.data.spec import Spec
from epicarta.data.validation.report import FileRole

MAX_POPULATION_ERROR = 0.005  # of a total row, against the sum of the areas


def parse_dataset(spec: Spec, directory: Path, name: str, source_digest: str) -> Dataset:
    """Read the files that `spec` names, relative to `directory`, into a dataset with `name` and `source_digest`."""
    with ThreadPoolExecutor(1) as pool:
        area_future = pool.submit(read_areas, spec, directory)
        cases, case_report = read_events(directory, spec.cases, FileRole.CASES, spec, area_future.result)
        area_data = _select_areas(area_future.result(), cases)
    areas = area_data.areas
    if len(areas) < len(cases.area_keys):
        cases = cases.reindex_areas(areas.index)
    reports = [case_report]
    deaths = None
    if spec.deaths:
        deaths, death_report = read_events(directory, spec.deaths, FileRole.DEATHS, spec, lambda: area_data)
        deaths = deaths.reindex_areas(areas.index)
        reports.append(death_report)
    data_through = spec.data_through or max(events.known_through for events in (cases, deaths) if events)
    is_declared = spec.data_through is not None
    cases = extend_events(cases, data_through, case_report, is_declared=is_declared)
    report_unknown_periods(cases, case_report)
    if deaths:
        deaths = extend_events(deaths, data_through, death_report, is_declared=is_declared)
        deaths = deaths.select_known(max(deaths.known_through, cases.known_through))
        report_unknown_periods(deaths, death_report)
    flows = None
    if spec.flows:
        flows, flow_report = read_flows(directory, spec.flows, spec, area_data)
        reports.append(flow_report)
    return Dataset(
        name=name,
        spec=spec,
        source_digest=source_digest,
        cases=cases,
        deaths=deaths,
        flows=flows,
        areas=areas,
        covariates=area_data.covariates.reindex(areas.index),
        reports=reports + area_data.reports,
    )


def _select_areas(area_data: AreaData, cases: Events) -> AreaData:
    """Return `area_data` with the areas of `cases`, and without a total of the other areas' populations."""
    if not len(area_data.areas):
        return area_data._replace(areas=complete_areas(pd.DataFrame(index=cases.area_keys)))
    areas = area_data.areas[area_data.areas.index.isin(cases.area_keys)]
    population = areas["population"]
    is_total = ((2 * population - population.sum()).abs() <= MAX_POPULATION_ERROR * population) & areas.geometry.isna()
    if len(areas) > 2 and is_total.any() and not cases.entries["area"].isin(areas.index[is_total]).any():
        area_data.reports[0].repairs.append(f"Left out '{is_total.idxmax()}', whose population is that of all others.")
        areas = areas[~is_total]
    return area_data._replace(areas=areas, aliases=area_data.aliases[area_data.aliases.index.isin(areas.index)])
