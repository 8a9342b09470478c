"""`compactlab convert`: any known format to OpenAI-format JSONL."""

import shlex
import sys
from pathlib import Path
from typing import Any

import click

from compactlab.cli.output import FILE, check_outputs, say, write
from compactlab.errors import InputError
from compactlab.formats import AmbiguousColumnsError, Batch, Columns
from compactlab.formats.written_record import record_line
from compactlab.text import counted

_COLUMNS = {
    "role": "who speaks",
    "content": "what is said",
    "user": "the question, where a row is an exchange",
    "assistant": "the answer, where a row is an exchange",
    "conversation": "the conversation's id",
    "timestamp": "the time",
    "model": "the model's name",
}


def _column_options(function: Any) -> Any:
    for field, holds in reversed(_COLUMNS.items()):
        function = click.option(f"--{field}-column", field, metavar="HEADER", help=f"The column with {holds}.")(
            function
        )
    return function


@click.command("convert")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("-o", "--output", type=FILE, default="-", help="Default: standard output.")
@_column_options
@click.option("--dates", type=click.Choice(["day-first", "month-first"]), help="How to read 01/02/2026.")
@click.option("--user-name", "user_names", multiple=True, help="A speaker who is the user. Repeatable.")
@click.option("--assistant-name", "assistant_names", multiple=True, help="A speaker who is the assistant. Repeatable.")
@click.option("--ignore-name", "ignored_names", multiple=True, help="A speaker to leave out. Repeatable.")
@click.option("--ignore-field", "ignored_fields", multiple=True, help="A column or field to leave out. Repeatable.")
@click.option("--header/--no-header", default=None, help="Whether a table starts with a header. Default: detect it.")
@click.option("--order", type=click.Choice(["oldest-first", "newest-first"]), help="Which way a table's rows run.")
@click.option("--strict", is_flag=True, help="Write nothing, and exit with 2, if any record or text is not imported.")
def command(files: tuple[str, ...], output: Path, strict: bool, **choices: Any) -> None:
    """Convert logs and exports to one OpenAI-format conversation to a line.

    The format is detected, and - reads standard input. Bad records, and any text that was not imported, are listed on
    standard error. Where the columns, speakers or dates are unclear, it stops and suggests options to add.
    """
    target = None if output == Path("-") else output
    check_outputs(list(map(Path, files)), [target])
    with Batch() as batch:
        for file in files:
            _read(batch, file, Columns(**choices))
        for problem in batch.problems:
            say(str(problem), err=True)
        if fields := dict.fromkeys(problem.field for problem in batch.problems if problem.field):
            options = shlex.join(word for field in fields for word in ("--ignore-field", field))
            say(f"If that text is no part of the conversations, add: {options}", err=True)
        if strict and batch.problems:
            raise InputError("Nothing was written, because of the problems above.")
        lines = (piece.encode() for conversation in batch for piece in record_line(conversation))
        if target:
            write(target, lines)
        else:
            sys.stdout.buffer.writelines(lines)
    say(f"Converted {counted(sum(batch.formats.values()), 'conversation')} from {', '.join(batch.formats)}.", err=True)


def _read(batch: Batch, file: str, columns: Columns) -> None:
    source = sys.stdin.buffer if file == "-" else Path(file)
    try:
        with click.progressbar(length=100, label="Reading", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
            batch.read(source, columns=columns, progress=lambda share: bar.update(round(share * 100) - bar.pos))
    except AmbiguousColumnsError as error:
        raise InputError(f"{error}.\nFor example, add: {shlex.join(_options(error.guess))}") from None


def _options(guess: Columns) -> list[str]:
    pairs = [(f"--{field}-column", getattr(guess, field)) for field in _COLUMNS] + [("--dates", guess.dates)]
    pairs += [("--user-name", name) for name in guess.user_names]
    pairs += [("--assistant-name", name) for name in guess.assistant_names]
    pairs += [("--ignore-name", name) for name in guess.ignored_names]
    words = [word for pair in pairs if pair[1] for word in pair]
    # An empty header says that there is no such column, which answers a question too.
    return (
        words + ["--conversation-column", ""] * (guess.conversation == "") + ["--no-header"] * (guess.header is False)
    )
