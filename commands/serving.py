"""The commands that serve the app, run its fits and write its briefing."""

from pathlib import Path

import click

from epicarta.commands.progress import start_progress_output


@click.command("serve")
@click.argument("datasets", nargs=-1, metavar="[DATASET]...")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but a loopback address needs sign-in.")
@click.option("--port", default=8050, show_default=True, type=click.IntRange(0, 65535))
@click.option("--open", "open_browser", is_flag=True, help="Open the app in the default browser.")
def serve_datasets(datasets: tuple[str, ...], host: str, port: int, open_browser: bool) -> None:
    """Serve these datasets, and show the first."""
    from epicarta.app import serve_app

    serve_app(datasets, host, port, open_browser=open_browser)


@click.command("worker")
def start_worker() -> None:
    """Run fits for a server with the same EPICARTA_BROKER and EPICARTA_SHARED."""
    from epicarta.server.jobs.backend import check_worker_packages

    check_worker_packages()
    from epicarta.server.jobs.worker import run_worker

    run_worker()


@click.command("brief")
@click.argument("source", metavar="DATASET")
@click.option(
    "--out", "output_path", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The HTML file."
)
@click.option("--as-of", metavar="DATE", help="Use nothing after this date. By default, the last date in the data.")
def write_briefing(source: str, output_path: Path, as_of: str | None) -> None:
    """Write the briefing: one HTML file that opens offline and prints."""
    from epicarta.app import build_briefing
    from epicarta.models.common.settings import FitSettings

    output_path.parent.mkdir(parents=True, exist_ok=True)
    as_of_date = FitSettings.parse({"as_of": as_of}).as_of
    html = build_briefing(source, as_of_date, start_progress_output())
    output_path.write_text(html, "utf-8")
    click.echo(f"Written to {output_path}")


COMMANDS = (serve_datasets, start_worker, write_briefing)
