import json
import shlex
from pathlib import Path

from click.testing import CliRunner

from compactlab.cli.main import main
from support.formats import EXAMPLES, MESSAGES, encoded, jsonl


def convert(*arguments, data=None):
    return CliRunner().invoke(main, ["convert", *arguments], input=data)


def test_each_conversation_is_one_line():
    Path("a.json").write_bytes(encoded(EXAMPLES["ShareGPT"]))
    result = convert("a.json", "-", data=encoded(EXAMPLES["Plain transcript"]))
    assert [json.loads(line)["messages"] for line in result.stdout.splitlines()] == [MESSAGES] * 2
    assert "2 conversations from ShareGPT, Plain transcript" in result.stderr


def test_bad_records_go_to_standard_error_and_fail_only_when_strict():
    Path("a.jsonl").write_bytes(jsonl(MESSAGES, "{oops"))
    lenient = convert("a.jsonl", "-o", "out.jsonl")
    assert lenient.exit_code == 0 and "a.jsonl, line 2" in lenient.stderr
    written = Path("out.jsonl").read_bytes()
    assert json.loads(written) == {"messages": MESSAGES}
    assert convert("a.jsonl", "--strict", "-o", "out.jsonl").exit_code == 2
    assert Path("out.jsonl").read_bytes() == written


def test_the_suggested_options_settle_each_question():
    Path("a.csv").write_text("time,who is it,words said\n01/02/2026,Left,Hello there\n01/02/2026,Right,Hi to you\n")
    options = []
    for _ in ("columns", "speakers", "dates"):
        refused = convert("a.csv", *options)
        assert (refused.exit_code, refused.stdout) == (2, "")
        options = shlex.split(refused.stderr.partition("add: ")[2])
    assert json.loads(convert("a.csv", *options).stdout)["messages"][1] == {
        "role": "assistant",
        "content": "Hi to you",
        "name": "Right",
        "timestamp": "2026-01-02T00:00:00",
    }


def test_strict_fails_on_text_that_was_not_imported_until_it_is_given_up():
    Path("a.json").write_bytes(encoded({"messages": MESSAGES, "last words": "Send it on please"}))
    refused = convert("a.json", "--strict")
    assert (refused.exit_code, refused.stdout) == (2, "") and "Send it on please" in refused.stderr
    options = shlex.split(refused.stderr.partition("add: ")[2].partition("\n")[0])
    assert json.loads(convert("a.json", "--strict", *options).stdout) == {"messages": MESSAGES}


def test_the_suggested_options_can_say_that_a_column_is_no_id():
    Path("a.csv").write_text("mood,role,content\ncalm,user,a\ncross,bot,b\ncalm,user,c\n")
    options = shlex.split(convert("a.csv").stderr.partition("add: ")[2])
    assert len(json.loads(convert("a.csv", *options).stdout)["messages"]) == 3
