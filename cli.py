"""The `epicarta` command. Its subcommands are in `epicarta.commands`."""

import io
import sys
from typing import Any

import click

from epicarta import __version__
from epicarta.commands import accounts, datasets, hub, run, serving
from epicarta.data.errors import InputError
from epicarta.server.garbage_collection import tune_garbage_collector


class RootGroup(click.Group):
    """The top-level group, which reports input and system errors without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        """Configure the process, and return the result of the subcommand of `ctx`."""
        tune_garbage_collector()
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # the console's encoding may lack the characters of an area name
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{error.filename or 'System error'}: {error.strerror or error}.") from None


@click.group(
    cls=RootGroup,
    commands=[*accounts.COMMANDS, *datasets.COMMANDS, *hub.COMMANDS, *run.COMMANDS, *serving.COMMANDS],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
@click.pass_context
def main(ctx: click.Context) -> None:
    """Turn case data into answers on a map. With no command, serve the demo and the stored datasets.

    A DATASET is the path of a dataset file, or the name of a stored one; `demo` is built in.
    """
    if not ctx.invoked_subcommand:
        ctx.invoke(serving.serve_datasets)
