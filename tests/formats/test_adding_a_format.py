"""Follows the steps under "Adding a format" in docs/formats.md, with the code that stands there and no other."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from compactlab.errors import InputError
from compactlab.formats import ExportFormat, register_format
from support.commands import COMMAND

DOCS = Path(__file__).parents[2] / "docs/formats.md"


@pytest.fixture
def blocks():
    section = DOCS.read_text("utf-8").partition("## Adding a format")[2]
    [log], [reader, program], [project] = (
        re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL) for language in ("json", "python", "toml")
    )
    Path("visit.json").write_text(log, "utf-8")
    Path("kiosk_format.py").write_text(reader, "utf-8")
    return program, tomllib.loads(project)["project"]["entry-points"]


def run(*command):
    path = os.pathsep.join(filter(None, [os.getcwd(), os.environ.get("PYTHONPATH")]))
    return subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True, check=False)


def install(groups):
    """What pip leaves behind for a package with these entry points."""
    folder = Path("kiosk-1.0.dist-info")
    folder.mkdir()
    (folder / "METADATA").write_text("Name: kiosk\nVersion: 1.0\n")
    lines = [line for group, points in groups.items() for line in (f"[{group}]", *map(" = ".join, points.items()))]
    (folder / "entry_points.txt").write_text("\n".join(lines))


def test_a_program_registers_it(blocks):
    assert run(sys.executable, "-c", blocks[0]).stdout == "Kiosk log\n"


def test_an_installed_package_adds_it_to_the_commands(blocks):
    install(blocks[1])
    record = json.loads(run(*COMMAND, "convert", "visit.json", "--strict").stdout)
    assert record["source_format"] == "Kiosk log"
    assert [message["role"] for message in record["messages"]] == ["user", "assistant"]
    visit = json.loads(Path("visit.json").read_text("utf-8")) | {"farewell": "Have a good trip"}
    Path("visit.json").write_text(json.dumps(visit))
    overlooked = run(*COMMAND, "convert", "visit.json", "--strict")
    assert overlooked.returncode == 2 and "'farewell' was not imported" in overlooked.stderr


def test_a_broken_package_is_named_and_stops_nothing():
    install({"compactlab.formats": {"gone": "no_such_module:FORMAT"}})
    Path("a.txt").write_text("User: Hi\nBot: Yes\n")
    result = run(*COMMAND, "convert", "a.txt")
    assert result.returncode == 0 and "The format gone (no_such_module:FORMAT) could not be loaded" in result.stderr


@pytest.mark.parametrize(("reader", "cause"), [(len, "four kinds"), (ExportFormat("ShareGPT", bool, dict), "built-in")])
def test_what_cannot_be_registered(reader, cause):
    with pytest.raises(InputError, match=cause):
        register_format(reader)
