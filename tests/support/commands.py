"""Invoke the `epicarta` command in the test process."""

from click.testing import CliRunner

from epicarta.cli import main


def invoke_cli(*arguments, stdin=None):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], stdin, catch_exceptions=False)
