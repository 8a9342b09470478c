import gzip
import json
import subprocess
import sys
import tracemalloc
import zipfile

import pytest

import compactlab
from compactlab.errors import InputError
from compactlab.formats import SkippedRecordWarning, limits, read
from support.formats import EXAMPLES, EXCHANGE, MESSAGES, conversations, encoded, jsonl, node, only, said, zipped

GOOD = {"messages": MESSAGES}


@pytest.mark.parametrize("good", [GOOD, MESSAGES])
@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"messages": [{"role": "user", "content": "cut', "cut off"),
        ('[{"role": "user", "content": "a"}, {"role": "us', "cut off"),
        ('{"messages": [', "not valid JSON"),
        ("[", "cut"),
        ("[{", "cut off"),
        ('{"conversations": [', "not valid JSON"),
        ("INFO started", "not valid JSON"),
        ({"messages": [{"role": "wizard", "content": "x"}]}, "message 1: the role 'wizard'"),
        ({"messages": [MESSAGES[0], {"content": "x"}]}, "message 2: it has no role"),
        ({"messages": [{"role": "user", "contnet": "x"}]}, "contnet"),
        ({"messages": "hello"}, "not a list"),
        ({"messages": []}, "no messages"),
        ({"level": "info"}, "level"),
        ({"mapping": {"a": node("b", "user", "x"), "b": {"parent": "a"}}}, "ancestors"),
        ("[" * 150 + "]" * 150, "limit of 100 levels"),
        ('{"a":' * 100_000, "limit of 100 levels"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_line_is_reported_and_the_rest_load(good, bad, cause):
    for position in (0, 1, 2):
        records = [good, good]
        records.insert(position, bad)
        imported = read(jsonl(*records), "log.jsonl")
        assert [said(found) for found in imported.conversations] == [EXCHANGE] * 2
        [problem] = imported.problems
        assert str(problem).startswith(f"log.jsonl, line {position + 1}: ") and cause in problem.cause


@pytest.mark.parametrize("good", [GOOD, MESSAGES])
def test_a_line_cut_off_anywhere_costs_only_itself(good):
    line = json.dumps(good)
    for end in range(1, len(line)):
        imported = read(jsonl(good, line[:end], good, good))
        assert [said(found) for found in imported.conversations] == [EXCHANGE] * 3
        assert [problem.line for problem in imported.problems] == [2]


def test_a_broken_element_of_an_indented_list_costs_only_itself():
    text = json.dumps([GOOD, {"title": "BREAK", **GOOD}, GOOD], indent=2).replace('"BREAK"', "oops")
    imported = read(text.encode())
    assert [said(found) for found in imported.conversations] == [EXCHANGE] * 2
    assert imported.problems[0].line == text[: text.index("oops")].count("\n")


@pytest.mark.parametrize("cut", [1, 20])
def test_a_list_that_was_cut_short_says_so(cut):
    imported = read(encoded([GOOD] * 3)[:-cut])
    assert len(imported.conversations) >= 2
    assert "cut" in imported.problems[0].cause


def test_load_warns_of_each_problem(tmp_path):
    (tmp_path / "log.jsonl").write_bytes(jsonl(GOOD, "{oops"))
    with pytest.warns(SkippedRecordWarning, match="log.jsonl, line 2"):
        assert len(compactlab.load(tmp_path / "log.jsonl")) == 1
    with pytest.raises(InputError, match=r"gone\.json.*no such file"):
        compactlab.load("gone.json")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"[]", "known formats"),
        (b"Dear all, hello.\nBest wishes, me\n", "known formats"),
        (b"role,content\n", "no rows"),
        (b'{"data": [' * 400 + b"]}" * 400, "limit of 100 levels"),
        (zipped({"xl/workbook.xml": "<a/>"}), "as an Excel workbook"),
        (zipped({"a.json": GOOD})[:-30], "damaged"),
        (zipped({"a.zip": zipped({"a.json": GOOD})}), "inside an archive"),
        (zipped({"a.json": GOOD}, zipfile.ZIP_BZIP2), "deflate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_when_nothing_loads_the_error_says_why(data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


def test_json_as_people_edit_or_print_it():
    edited = '// mine\n{"messages": [\n {"role": " User", "content": "a,] //b",}, // first\n],}'
    assert said(only(edited)) == [("user", "a,] //b")]
    assert said(only(repr(MESSAGES))) == said(only(repr(GOOD))) == EXCHANGE


def test_nul_and_lone_surrogates_are_cleaned_everywhere():
    odd = "a\0b\ud800"
    call = {"id": odd, "name": odd, "arguments": {odd: odd}}
    message = {"role": "assistant", "content": odd, "name": odd, "model": odd, "tool_calls": [call]}
    conversation = only(json.dumps({"title": odd, "notes": [odd], "tools": [{"name": odd}], "messages": [message]}))
    assert said(conversation) == [("assistant", "ab\ufffd")]
    assert "\\ud800" not in ascii(conversation) and "\\x00" not in ascii(conversation)


def test_a_damaged_byte_is_reported_and_does_not_garble_the_rest():
    line = jsonl(GOOD)
    imported = read(line * 30 + line.replace("包".encode(), "包".encode()[:2]) + line)
    assert [problem.line for problem in imported.problems] == [31]
    assert said(imported.conversations[0]) == EXCHANGE


def test_the_encoding_is_found_when_the_first_chinese_comes_late():
    text = "role,content\n" + "user,hello there my good friend\n" * 12_000 + "user,我要退货\n"
    assert said(only(text.encode("gbk")))[-1] == ("user", "我要退货")


@pytest.mark.parametrize("layout", ['[{"role": "user", "content": "%s"}]', "role,content\nuser,%s", "User: %s"])
def test_a_five_megabyte_message_is_whole(layout):
    text = "字" * 1_400_000 + " " * 1_000_000 + "end"
    assert said(only(layout % text)) == [("user", text)]


def test_an_exports_other_files_are_passed_over():
    export = {
        "user.json": {"id": "u", "email": "a@example.com"},
        "conversations-000.json": [EXAMPLES["ChatGPT export"]],
        "conversations-001.json": [EXAMPLES["ChatGPT export"]],
        "chat.html": "<html>",
        "files/sales.csv": "a,b\n1,2\n",
        "__MACOSX/._conversations.json": b"\0\5",
    }
    assert len(conversations(zipped(export))) == 2


def test_an_unreadable_file_in_a_zip_of_logs_is_reported():
    imported = read(zipped({"a.json": GOOD, "b.json": {"x": 1}}), "logs.zip")
    assert (len(imported.conversations), imported.problems[0].file) == (1, "logs.zip/b.json")


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"a.json": data})])
def test_a_zip_bomb_is_refused(pack):
    with pytest.raises(InputError, match="500 times its size"):
        read(pack(b" " * 25_000_000))


def test_size_limits(monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_CHARACTERS", 1_500_000)
    with pytest.raises(InputError, match="one record is over the limit"):
        read(encoded({"messages": [{"role": "user", "content": "a" * 3_000_000}]}))
    monkeypatch.setattr(limits, "MAX_BYTES", 1_000_000)
    for data in (b" " * 1_000_001, zipped({"a.txt": b" " * 600_000, "b.txt": b" " * 600_000})):
        with pytest.raises(InputError, match="limit of 1 MB"):
            read(data)


def test_endless_junk_is_given_up():
    imported = read(jsonl(GOOD) + b"{}\n" * 100_000)
    assert len(imported.problems) == limits.MAX_PROBLEMS + 1
    assert "stopped" in imported.problems[-1].cause


@pytest.mark.parametrize("layout", [b"%s", b"[%s]", b'{"data": [%s], "page": 1}'])
def test_a_large_log_streams_with_progress(layout):
    records = [
        encoded({"messages": [{"role": "user", "content": f"{n} 字"}], "raw": "🙂" + "x" * 9000}) for n in range(3000)
    ]
    data = layout % (b"\n" if layout == b"%s" else b",").join(records)
    shares = []
    tracemalloc.start()
    found = conversations(data, progress=shares.append)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [said(each)[0][1] for each in found] == [f"{n} 字" for n in range(3000)]
    assert peak < len(data)
    assert shares == sorted(shares) and len(shares) > 20 and shares[-1] == 1


def test_importing_the_readers_loads_nothing_heavy():
    code = "import sys, compactlab.formats; sys.exit(bool({'pandas', 'litellm', 'streamlit'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
