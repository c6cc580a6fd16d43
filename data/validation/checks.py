"""The data report: totals that reconcile with the files, and anomalies in the counts.

The records are TypedDicts whose keys, in order, are the output of `epicarta check --json`.
"""

from collections.abc import Mapping
from typing import NamedTuple, TypedDict

from epicarta.data.dataset import Dataset
from epicarta.data.errors import format_list
from epicarta.data.validation.anomalies import find_backlogs, find_silent_areas
from epicarta.data.validation.report import FileReport, FileRole, format_rows
from epicarta.data.validation.timeliness import (
    Timeliness,
    format_delays,
    format_incomplete_periods,
    summarize_timeliness,
)


class FileSummary(TypedDict):
    """A `FileReport` as JSON values."""

    role: str
    file: str
    rows: int
    filtered_rows: int
    unlocated_rows: int
    total: int | None
    unlocated_total: int
    rejected: dict[str, list[int]]  # row numbers by reason
    unmatched: dict[str, int]
    repairs: list[str]
    flags: list[str]
    used_rows: int
    rejected_rows: int


class Backlog(TypedDict):
    """One count that is far above the surrounding weeks."""

    area: str
    date: str
    cases: int


class AnalysisReadiness(TypedDict):
    """Whether the dataset has the inputs of an analysis, and if not, the message that names the missing one."""

    ready: bool
    needs: str | None


class DataReport(TypedDict):
    """The report of a whole dataset. Dates are in ISO format."""

    name: str
    simulated: bool
    cases: int | None
    unlocated_cases: int
    rejected_rows: int
    deaths: int | None
    areas: int
    first_date: str
    last_date: str
    period: str  # the noun of a `Period`
    population: int | None
    covariates: list[str]
    files: list[FileSummary]
    areas_without_data: list[str]
    silent_areas: dict[str, str]  # the date of each area's last case
    backlogs: list[Backlog]
    area_names: dict[str, str]  # of the areas in the previous three entries
    analyses: dict[str, AnalysisReadiness]
    data_through: str
    timeliness: list[Timeliness]  # of the cases, and of any deaths


class ReportLine(NamedTuple):
    """One labelled line of the formatted report."""

    label: str
    text: str


def build_data_report(dataset: Dataset, missing_inputs: Mapping[str, str | None]) -> DataReport:
    """Return the report of `dataset`. `missing_inputs` has, for each analysis, the message of its missing input."""
    case_report = dataset.reports[0]
    period_days = dataset.cases.period_days
    counts = dataset.cases.counts()
    entry_counts = dataset.cases.entries["area"].value_counts(sort=False)
    areas_without_data = entry_counts.index[entry_counts == 0]
    silent_areas = find_silent_areas(counts.iloc[: dataset.complete_period_count].dropna(how="all"), period_days)
    backlogs = find_backlogs(counts, period_days)
    labels = dataset.areas["label"][[*areas_without_data, *silent_areas.index, *backlogs["area"]]]
    return DataReport(
        name=dataset.name,
        simulated=dataset.spec.simulated,
        cases=case_report.total,
        unlocated_cases=case_report.unlocated_total,
        rejected_rows=case_report.rejected_row_count,
        deaths=next((report.total for report in dataset.reports if report.role is FileRole.DEATHS), None),
        areas=len(dataset.areas),
        first_date=dataset.first_date.isoformat(),
        last_date=dataset.last_date.isoformat(),
        period=dataset.period.noun,
        population=int(dataset.areas["population"].sum()) or None,
        covariates=list(dataset.covariates),
        files=[_summarize_file(report) for report in dataset.reports],
        areas_without_data=list(areas_without_data),
        silent_areas={area: str(timestamp.date()) for area, timestamp in silent_areas.items()},
        backlogs=[
            Backlog(area=area, date=str(timestamp.date()), cases=int(cases))
            for timestamp, area, cases in backlogs.itertuples(index=False)
        ],
        area_names={area: area if area == label else f"{label} {area}" for area, label in labels.items()},
        analyses={name: AnalysisReadiness(ready=not text, needs=text) for name, text in missing_inputs.items()},
        data_through=dataset.data_through.isoformat(),
        timeliness=[
            summarize_timeliness(dataset, role, events)
            for role, events in ((FileRole.CASES, dataset.cases), (FileRole.DEATHS, dataset.deaths))
            if events
        ],
    )


def format_anomaly_lines(report: DataReport, max_items: int = 8) -> list[ReportLine]:
    """Return a line for each kind of anomaly in `report`, listing up to `max_items` areas."""
    names = report["area_names"]
    areas_without_data = [names[area] for area in report["areas_without_data"]]
    silent_areas = [f"{names[area]} (since {last_date})" for area, last_date in report["silent_areas"].items()]
    backlogs = [f"{names[entry['area']]} ({entry['cases']:,} on {entry['date']})" for entry in report["backlogs"]]
    anomalies = [
        ("No data", "Areas with no row of cases", areas_without_data),
        ("Silent", "Busy areas that dropped to nothing", silent_areas),
        ("Backlogs", "Counts far above the periods around them, which are kept as reported", backlogs),
    ]
    return [ReportLine(label, f"{text}: {format_list(items, max_items)}.") for label, text, items in anomalies if items]


def format_file_lines(file: FileSummary, max_items: int = 8) -> list[ReportLine]:
    """Return the rejections, repairs and warnings of `file`, listing up to `max_items` rows or codes in each."""
    lines = [
        ReportLine("Rejected", f"{reason.capitalize()}: {format_rows(row_numbers, max_items)}.")
        for reason, row_numbers in file["rejected"].items()
    ]
    if file["filtered_rows"]:
        lines.append(ReportLine("Filtered", f"{file['filtered_rows']:,} other rows do not match `where`."))
    if file["unmatched"]:
        codes = [f"{code} ({count:,})" if file["total"] else code for code, count in file["unmatched"].items()]
        lines.append(ReportLine("Unmatched", f"Codes that name no area: {format_list(codes, max_items)}."))
    lines += [ReportLine("Repaired", text) for text in file["repairs"]]
    lines += [ReportLine("Check", text) for text in file["flags"]]
    return lines


def format_timeliness_lines(timeliness: Timeliness) -> list[ReportLine]:
    """Return the delay distribution and the incomplete periods in `timeliness`."""
    return [
        ReportLine("Delays", format_delays(timeliness)),
        ReportLine("Incomplete", format_incomplete_periods(timeliness)),
    ]


def format_row_counts(file: FileSummary) -> str:
    """Return the row count of `file` as the sum of its used, unlocated and rejected rows."""
    return (
        f"{file['rows']:,} rows = {file['used_rows']:,} used + {file['unlocated_rows']:,} unlocated "
        f"+ {file['rejected_rows']:,} rejected"
    )


def format_data_report(report: DataReport) -> str:
    """Return `report` as text for a terminal. Control characters from the files are replaced with spaces."""
    lines = [
        f"{report['name']} (simulated)" if report["simulated"] else report["name"],
        f"{report['cases']:,} cases, {report['unlocated_cases']:,} of them unlocated, by {report['period']} "
        f"from {report['first_date']} to {report['last_date']}, in {report['areas']:,} areas.",
    ]
    for file in report["files"]:
        lines += ["", f"[{file['role']}] {file['file']}: {format_row_counts(file)}"]
        lines += [f"  {line.label}: {line.text}" for line in format_file_lines(file)]
    for timeliness in report["timeliness"]:
        lines += ["", f"[{timeliness['role']}] known through {timeliness['known_through']}"]
        lines += [f"  {line.label}: {line.text}" for line in format_timeliness_lines(timeliness)]
    lines.append("")
    lines += [line.text for line in format_anomaly_lines(report)]
    lines += [f"{name}: {readiness['needs'] or 'ready'}" for name, readiness in report["analyses"].items()]
    return "".join(character if character.isprintable() or character == "\n" else " " for character in "\n".join(lines))


def _summarize_file(report: FileReport) -> FileSummary:
    return FileSummary(
        role=report.role.value,
        file=report.file_name,
        rows=report.row_count,
        filtered_rows=report.filtered_row_count,
        unlocated_rows=report.unlocated_row_count,
        total=report.total,
        unlocated_total=report.unlocated_total,
        rejected={reason.value: row_numbers.tolist() for reason, row_numbers in report.rejected_rows.items()},
        unmatched=report.unmatched_codes,
        repairs=report.repairs,
        flags=report.questions + report.warnings,
        used_rows=report.used_row_count,
        rejected_rows=report.rejected_row_count,
    )
