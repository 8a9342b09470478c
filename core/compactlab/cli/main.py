"""The command group. With no subcommand it opens the app."""

import importlib
from typing import Any

import click

from compactlab.errors import CompactlabError

# Each is a module of this package with a click `command`, imported only when it runs.
SUBCOMMANDS = ("compact", "convert", "eval", "summaries", "improve", "optimize", "check")


class _Failure(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUBCOMMANDS:
            return None
        command: click.Command = importlib.import_module(f"compactlab.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CompactlabError as error:
            raise _Failure(str(error)) from None


@click.group(cls=_Commands, invoke_without_command=True)
@click.option("--port", type=click.IntRange(1, 65535), help="The app's port. Default: 8501, or the next free one.")
@click.version_option(package_name="compactlab")
@click.pass_context
def main(ctx: click.Context, port: int | None) -> None:
    """Tune, test and ship conversation compaction. With no command, opens the app."""
    if ctx.invoked_subcommand is None:
        from compactlab.cli.launch import launch

        launch(port)
