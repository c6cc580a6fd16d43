"""The `run` command, which has one subcommand for each analysis."""

from pathlib import Path

import click

from epicarta.commands.progress import start_progress_output
from epicarta.models.registry import ANALYSES, AnalysisSpec, get_analysis


class AnalysisGroup(click.Group):
    """A group with one command for each registered analysis. Only the invoked analysis is imported."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """Return the names of the analyses."""
        return [spec.name for spec in ANALYSES]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write the name and description of each analysis to `formatter`."""
        with formatter.section("Analyses"):
            formatter.write_dl([(spec.name, spec.description) for spec in ANALYSES])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Return the command of the analysis `cmd_name`, or None if there is no such analysis."""
        if cmd_name not in self.list_commands(ctx):
            return None
        return _build_analysis_command(get_analysis(cmd_name))


@click.group("run", cls=AnalysisGroup, subcommand_metavar="ANALYSIS DATASET --out DIR [SETTINGS]")
def run_analysis() -> None:
    """Run an analysis and write its tables, GeoJSON and summary.json."""


def _build_analysis_command(spec: AnalysisSpec) -> click.Command:
    """Return the command that runs `spec`, with a flag for each field of its settings and thresholds."""
    from epicarta.data.load import load_dataset
    from epicarta.models import runner
    from epicarta.models.disclosure import Disclosure
    from epicarta.models.disclosure.files import annotate_outputs
    from epicarta.models.disclosure.redaction import redact_fit
    from epicarta.server.jobs.backend import create_date_executor

    analysis = spec.load_module()

    @click.command(spec.name, help=spec.description)
    @click.argument("source", metavar="DATASET")
    @click.option(
        "--out",
        "output_directory",
        required=True,
        type=click.Path(file_okay=False, path_type=Path),
        help="The output directory.",
    )
    @click.option(
        "--shared",
        "is_shared",
        type=bool,
        default=False,
        help="On a private dataset, write only what a viewer gets: rounded, with small counts suppressed.",
    )
    def write_outputs(source: str, output_directory: Path, *, is_shared: bool, **flags: str | None) -> None:
        settings = analysis.Settings.parse(flags)
        thresholds = analysis.Thresholds.parse(flags)
        progress = start_progress_output()
        dataset = load_dataset(source)
        result = runner.run(analysis.fit, dataset, settings, progress, executor=create_date_executor())
        if is_shared and not dataset.spec.public:
            shared_result = redact_fit(spec, result, dataset, thresholds)
            outputs = annotate_outputs(analysis.outputs(shared_result, thresholds), Disclosure.from_dataset(dataset))
        else:
            outputs = analysis.outputs(result, thresholds)
        outputs.write(output_directory, dataset, settings, thresholds)
        click.echo("\n".join([outputs.headline, *outputs.caveats]))
        if dataset.spec.simulated:
            click.echo("The data are simulated.")
        click.echo(f"Written to {output_directory}")

    field_schemas = analysis.Settings.get_field_schemas() | analysis.Thresholds.get_field_schemas()
    for field_name, schema in field_schemas.items():
        flag = f"--{field_name.replace('_', '-')}"
        metavar = "|".join(schema.get("enum", [])) or schema.get("format", schema["type"]).upper()
        write_outputs.params.append(click.Option([flag], metavar=metavar, help=schema["description"]))
    return write_outputs


COMMANDS = (run_analysis,)
