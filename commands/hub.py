"""The `hub` command, which writes a forecast as a submission to a hubverse hub."""

from datetime import datetime
from pathlib import Path

import click

from epicarta.commands.progress import start_progress_output

DATE = click.DateTime(["%Y-%m-%d"])


@click.command("hub")
@click.argument("source", metavar="DATASET")
@click.option(
    "--tasks",
    "tasks_path",
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The hub's tasks.json.",
)
@click.option("--model-id", required=True, help="TEAM-MODEL, as registered with the hub.")
@click.option(
    "--out",
    "output_directory",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The output directory, such as the hub's model-output/TEAM-MODEL.",
)
@click.option("--target", help="The hub's target, if it has several with quantiles.")
@click.option("--outcome", type=click.Choice(["cases", "deaths"]), default="cases", help="What is forecast.")
@click.option("--as-of", type=DATE, help="The last day whose data are used.")
@click.option("--reference-date", type=DATE, help="The round. By default, the end of the week after the data.")
@click.option("--whole-location", help="The hub's location for the whole dataset, such as US.")
def write_submission(
    source: str,
    *,
    tasks_path: Path,
    model_id: str,
    output_directory: Path,
    target: str | None,
    outcome: str,
    as_of: datetime | None,
    reference_date: datetime | None,
    whole_location: str | None,
) -> None:
    """Forecast DATASET and write the file that a hubverse hub accepts. Its counts are not suppressed."""
    from epicarta.data.errors import format_list
    from epicarta.data.load import load_dataset
    from epicarta.models import forecast, runner
    from epicarta.models.forecast.submission import build_submission, parse_hub_task

    task = parse_hub_task(tasks_path.read_bytes(), target)
    dataset = load_dataset(source)
    last_date = dataset.select(as_of and as_of.date()).cases.dates[-1].date()
    last_date = min(last_date, task.find_week_end(last_date, dataset.period))
    settings = forecast.Settings.parse({"outcome": outcome, "as_of": last_date})
    result = runner.run(forecast.fit, dataset, settings, start_progress_output())
    submission = build_submission(result, task, model_id, reference_date and reference_date.date(), whole_location)
    output_directory.mkdir(parents=True, exist_ok=True)
    submission.table.to_csv(output_directory / submission.file_name, index=False)
    if submission.unlisted_areas:
        click.echo(f"Left out, since the hub does not list them: {format_list(submission.unlisted_areas)}.")
    click.echo(f"Written to {output_directory / submission.file_name}")


COMMANDS = (write_submission,)
