"""The command line, in this process or in one of its own."""

import sys

from click.testing import CliRunner

from compactlab.cli.main import main

COMMAND = (sys.executable, "-c", "from compactlab.cli.main import main; main()")


def run(*arguments):
    """An error that is not ours fails the test."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
