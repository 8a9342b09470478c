"""The files that the commands write, and a data folder that cannot take their run."""

import os
import subprocess
from pathlib import Path

import pytest

from compactlab.store import data_folder
from support.commands import COMMAND, run
from support.logs import order_chat, write_log

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and limits")


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "log.jsonl", [order_chat(number, 10) for number in range(3)])


def test_files_with_users_text_are_private_and_those_to_commit_are_not(log):
    before = os.umask(0o022)
    Path("shared.csv").touch(0o640)
    run("convert", log, "-o", "out.jsonl")
    run("eval", log, "--csv", "shared.csv")
    run("optimize", log, "--csv", "a.csv", "--html", "a.html", "--out", "policy.json")
    run("check", "policy.json", log, "--save-baseline", "baseline.json")
    os.umask(before)
    modes = {path.name: path.stat().st_mode & 0o777 for path in Path().iterdir() if path.name != "log.jsonl"}
    private, public = ("out.jsonl", "a.csv", "a.html"), ("policy.json", "baseline.json")
    assert modes == {"shared.csv": 0o640} | dict.fromkeys(private, 0o600) | dict.fromkeys(public, 0o644)


def test_a_full_disk_leaves_the_earlier_output(log):
    import resource

    Path("out.jsonl").write_text("earlier")
    result = subprocess.run(
        [*COMMAND, "convert", log, "-o", "out.jsonl"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (2, "Error: Cannot write out.jsonl: File too large.\n")
    assert (Path("out.jsonl").read_text(), len(list(Path().iterdir()))) == ("earlier", 2)


def test_convert_never_overwrites_its_input(log):
    before = Path(log).read_bytes()
    assert "is an input" in run("convert", log, "-o", "log.jsonl").stderr
    assert Path(log).read_bytes() == before


def test_a_damaged_database_costs_no_other_export(log):
    data_folder().mkdir()
    (data_folder() / "compactlab.db").write_text("not a database" * 100)
    result = run("eval", log, "--name", "Mine", "--csv", "a.csv")
    assert result.exit_code == 2 and "is damaged" in result.stderr
    assert "ORD-48213" in Path("a.csv").read_text("utf-8")
