"""Progress of a command, on standard error."""

import click

from epicarta.models.common.progress import ProgressCallback


def start_progress_output() -> ProgressCallback:
    """Print the first step, and return a callback that prints each later step once to standard error."""
    printed_steps: set[str] = set()

    def print_progress(fraction: float, step: str) -> None:
        if step not in printed_steps:
            printed_steps.add(step)
            click.echo(f"{fraction:4.0%} {step}", err=True)

    print_progress(0, "Reading the data")
    return print_progress
