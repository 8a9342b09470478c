"""What the commands print and write."""

import os
import secrets
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from compactlab.errors import InputError
from compactlab.text import printable

FILE = click.Path(dir_okay=False, path_type=Path)


def say(text: str, err: bool = False) -> None:
    """Without the control characters that a terminal would obey."""
    click.echo(printable(text), err=err)


def check_outputs(inputs: Sequence[Path | None], outputs: Sequence[Path | None]) -> None:
    """Before the work, so that a slip of the hand costs neither a log nor a run."""
    for path in filter(None, outputs):
        if not path.absolute().parent.is_dir():
            raise InputError(f"Cannot write {path}: its folder does not exist.")
        if path.is_file() and any(given.exists() and path.samefile(given) for given in filter(None, inputs)):
            raise InputError(f"{path} is an input of this command. Choose another name for the output.")


def write(path: Path, pieces: Iterable[bytes], *, private: bool = True) -> None:
    """An earlier file stays until the new one is whole, and passes on its mode. `private` is for users' text."""
    try:
        if path.exists() and not _replaceable(path.resolve()):
            with path.open("wb") as stream:
                stream.writelines(pieces)
        else:
            _replace(path.resolve(), pieces, 0o600 if private else 0o666)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _replaceable(path: Path) -> bool:
    """Not a pipe or a device, a file mounted into a container, or one in a read-only folder."""
    return path.is_file() and not os.path.ismount(path) and os.access(path.parent, os.W_OK)


def _replace(path: Path, pieces: Iterable[bytes], mode: int) -> None:
    # click's atomic files take the earlier file's place even after an error.
    unfinished = path.with_name(f".compactlab-{secrets.token_hex(4)}")
    try:
        with open(unfinished, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.writelines(pieces)
        if path.exists():
            unfinished.chmod(path.stat().st_mode)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
