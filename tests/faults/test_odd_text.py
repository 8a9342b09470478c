"""Text that breaks tokenizers, databases and terminals, from a file to the reports."""

import json
from pathlib import Path

import pytest

from compactlab import load
from compactlab.store import open_store
from support.commands import run
from support.logs import order_chat

ODD = "half\ud83d nul\0 <|endoftext|> \x1b[2J"
CLEAN = "half\ufffd nul <|endoftext|> \x1b[2J"


@pytest.mark.parametrize("filler", [" " * 1_000_000, "word " * 1_000_000], ids=["a million spaces", "5 MB"])
def test_it_is_imported_stored_found_converted_and_reported(filler):
    messages = order_chat(0, 4).messages
    messages[3] = {"role": "assistant", "content": f"{ODD}{filler}needle"}
    probes = [{"question": f"{ODD}?", "answers": ["ORD-48213"]}]
    Path("log.json").write_text(json.dumps({"title": ODD, "messages": messages, "probes": probes}))
    conversations = open_store().conversations
    [id] = conversations.add(load("log.json")).ids
    assert conversations.find("<|endoftext|> needle") == [id]
    converted = json.loads(run("convert", "log.json").stdout)["messages"]
    assert converted == conversations.get(id).messages and converted[3]["content"] == f"{CLEAN}{filler}needle"
    result = run("eval", "log.json", "--source", "user", "--csv", "a.csv", "--html", "a.html", "--name", ODD)
    assert result.exit_code == 0 and "100% (1/1)" in result.stdout and "\x1b" not in result.output
    assert "half\ufffd nul <|endoftext|>" in Path("a.csv").read_text("utf-8")
    assert "&lt;|endoftext|&gt;" in Path("a.html").read_text("utf-8")
