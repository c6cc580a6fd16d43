"""The subcommands of `epicarta`. Each imports its dependencies when it runs, so that `--help` is fast.

Click shows the docstring of a command as its help text.
"""
