"""What the commands that score policies share: options, progress and output."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click
from rich import box
from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar
from rich.table import Column, Table
from rich.text import Text

from compactlab.cli.output import FILE, say, write
from compactlab.engine.conversation import Conversation
from compactlab.engine.policy import Policy
from compactlab.formats import read
from compactlab.lab.probes import SOURCES
from compactlab.lab.results import Result, Row
from compactlab.lab.summaries.summary import Summary
from compactlab.lab.workers import Progress
from compactlab.text import printable, shorten

_MOST_FALSE = 30


class _Share(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "share"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        text = str(value).strip()
        share = click.FLOAT(text.removesuffix("%"), param, ctx) / (100 if text.endswith("%") else 1)
        if not 0 <= share <= 1:
            self.fail(f"{text} is not a share. Write 0.95 or 95%.", param, ctx)
        return float(share)


SHARE = _Share()


source_option = click.option(
    "--source",
    "sources",
    multiple=True,
    type=click.Choice(list(SOURCES)),
    help="Count only the probes from this source. Repeat it for more sources.",
)
dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Print the number of calls and their estimated cost, and stop."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the tables.")


def export_options(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option("--name", help="Store the run under this name, to open it in the app.")(command)
    command = click.option(
        "--html", "html_file", type=FILE, help="Write a report to this HTML file, which needs no network."
    )(command)
    return click.option("--csv", "csv_file", type=FILE, help="Write every row to this CSV file.")(command)


def export(result: Result, kind: str, name: str | None, csv_file: Path | None, html_file: Path | None) -> None:
    # Each is tried whatever became of the others, since the run may have been paid for.
    with ExitStack() as exports:
        if name:
            exports.callback(_store, result, kind, name)
        if html_file:
            exports.callback(write, html_file, [result.to_html(name or "").encode()])
        if csv_file:
            exports.callback(write, csv_file, [result.to_csv()])


def _store(result: Result, kind: str, name: str) -> None:
    from compactlab.store import open_store

    store = open_store()
    with store.transaction():
        store.runs.update(store.runs.start(kind, name, {}), "done", result.to_json())


def starting_policy(given: Path | None, out: Path | None) -> Policy | None:
    """An earlier policy in the output's place is the start, so that only what is searched changes in it."""
    path = given or (out if out and out.is_file() and out.stat().st_size else None)
    return Policy.load(path) if path else None


def conversations_in(file: Path) -> list[Conversation]:
    imported = read(file)
    for problem in imported.problems:
        say(f"Skipped {problem}", err=True)
    return imported.conversations


@contextmanager
def progress_bar() -> Iterator[Progress]:
    console = Console(stderr=True)
    columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Bar(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=1)
        yield lambda share, text: bar.update(task, completed=share, description=printable(text))


def print_table(rows: Sequence[Row]) -> None:
    if rows:
        table = Table(*(Column(Text(name), overflow="fold") for name in rows[0]), box=box.SIMPLE_HEAD)
        for row in rows:
            table.add_row(*(Text(printable("" if value is None else str(value))) for value in row.values()))
        console = Console()
        # In a pipe or a CI log nothing is folded, so that a value can be searched for.
        console = console if console.is_terminal else Console(width=400)
        console.print(table)


def print_false(summaries: Iterable[tuple[str, str, Summary]]) -> None:
    """Each summary comes after its policy's name and its conversation's title."""
    rows = [
        {"Policy": policy, "Conversation": title, "False statement": shorten(false.text, 160), "Why": false.finding}
        for policy, title, summary in summaries
        for false in summary.false
    ]
    print_table(rows[:_MOST_FALSE])
    if len(rows) > _MOST_FALSE:
        say(f"There are {len(rows) - _MOST_FALSE:,} more false statements, which --json lists.")


def print_json(value: Any) -> None:
    # Bytes, so that the output is UTF-8 whatever the console's code page.
    click.echo(json.dumps(value, ensure_ascii=False, indent=2).encode(errors="replace"))
