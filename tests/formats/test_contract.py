"""What holds for every format in the registry."""

import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compactlab.engine.conversation import Conversation, Probe
from compactlab.errors import InputError
from compactlab.formats import FORMAT_NAMES, read, to_record
from support.formats import EXAMPLES, EXCHANGE, MESSAGES, conversations, encoded, jsonl, only, said, zipped

ROOT = Path(__file__).parents[2]
JSON_FORMATS = [name for name in FORMAT_NAMES if not isinstance(EXAMPLES[name], str)]
every_format = pytest.mark.parametrize("name", FORMAT_NAMES)


@every_format
def test_it_is_detected_read_and_written_back(name):
    conversation = only(EXAMPLES[name])
    assert (conversation.source, said(conversation)) == (name, EXCHANGE)
    assert only(to_record(conversation)) == conversation


@every_format
def test_it_is_documented_and_named_when_a_format_is_unknown(name):
    assert name in (ROOT / "docs/formats.md").read_text(encoding="utf-8")
    with pytest.raises(InputError, match=name):
        read(b'{"weather": "fine"}')


@every_format
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "gbk"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_encodings_and_line_ends_change_nothing(name, encoding, line_end):
    example = EXAMPLES[name]
    text = example if isinstance(example, str) else json.dumps(example, ensure_ascii=False, indent=2)
    assert only(text.replace("\n", line_end).encode(encoding)) == only(example)


@every_format
def test_it_loads_from_an_archive_or_a_code_fence(name):
    data = encoded(EXAMPLES[name])
    for packed in (zipped({"logs/a.txt": data}), gzip.compress(data), b"```\n" + data.strip() + b"\n```\n"):
        assert only(packed) == only(data)


@pytest.mark.parametrize("name", JSON_FORMATS)
@pytest.mark.parametrize("indent", [None, 2])
def test_many_records_load_from_lines_lists_and_wrappers(name, indent):
    records = [EXAMPLES[name], json.loads(json.dumps(EXAMPLES[name]).replace("Leeds", "York"))]
    expected = [only(record) for record in records]
    assert conversations(jsonl(*(json.dumps(record, indent=indent) for record in records))) == expected
    for shape in (
        records,
        {"total": 2, "data": records, "meta": {"page": 1}},
        {"train": records[:1], "test": records[1:]},
        dict(zip("ab", records, strict=True)),
    ):
        assert conversations(json.dumps(shape, indent=indent)) == expected


def test_a_record_keeps_every_field():
    probes = (Probe("Where?", ("Leeds",), ("York",), source=1), Probe("Which?", ("P-77",), origin="model", upto=1))
    tools = [{"type": "function", "function": {"name": "track", "parameters": {"type": "object"}}}]
    messages = [MESSAGES[0] | {"name": "李", "timestamp": "2026-03-01T09:05"}, MESSAGES[1] | {"model": "qwen"}]
    conversation = Conversation(messages, "Parcel", "ShareGPT", tools, probes, ("A note.",), synthetic=True)
    assert only(to_record(conversation)) == conversation


def test_probes_follow_their_message_past_a_dropped_one():
    probe = {"question": "Where?", "answers": ["Leeds"], "source": 2}
    assert only({"messages": [{"role": "user", "content": ""}, *MESSAGES], "probes": [probe]}).probes[0].source == 1
    with pytest.raises(InputError, match="probe 1 points outside"):
        only({"messages": MESSAGES, "probes": [probe]})


def loads_cleanly_or_explains(data):
    try:
        imported = read(data)
    except InputError as error:
        assert str(error).encode()
        return
    assert all(str(problem).encode() for problem in imported.problems)
    for conversation in imported.conversations:
        for message in conversation.messages:
            assert message["role"] in ("system", "user", "assistant", "tool")
            assert message.keys() <= {"role", "content", "name", "timestamp", "model", "tool_calls", "tool_call_id"}
            assert bool(message.get("tool_call_id")) == (message["role"] == "tool")
        assert only(to_record(conversation)) == conversation


def places(value):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from places(child)


KEYS = st.sampled_from(
    [
        *sorted({key for _, key in places(list(EXAMPLES.values())) if isinstance(key, str)}),
        *("tool_calls", "function", "name", "arguments", "functionCall", "response", "timestamp", "tools", "probes"),
        *("system", "model", "session_id", "choices", "source", "image_url", "title", "notes", "request", "kwargs"),
    ]
)
WORDS = st.sampled_from(["user", "assistant", "tool", "text", "image", "tool_use", "tool_result", "function_call", "a"])
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=500)
@given(st.sampled_from(JSON_FORMATS), st.data())
def test_any_value_in_any_place_loads_or_is_explained(name, data):
    record = json.loads(json.dumps(EXAMPLES[name]))
    for _ in range(data.draw(st.integers(1, 3))):
        parent, key = data.draw(st.sampled_from(list(places(record))))
        if isinstance(parent, dict) and data.draw(st.booleans()):
            key = data.draw(KEYS)
        parent[key] = data.draw(JUNK)
    loads_cleanly_or_explains(json.dumps(record).encode())


@settings(max_examples=500)
@given(st.sampled_from(FORMAT_NAMES), st.sampled_from([bytes, gzip.compress, lambda b: zipped({"a": b})]), st.data())
def test_damaged_bytes_load_or_are_explained(name, pack, data):
    damaged = bytearray(pack(encoded(EXAMPLES[name])))
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(damaged)))
        patch = data.draw(st.binary(max_size=4) | st.text('\n",:[]{}\\\t', max_size=3).map(str.encode))
        damaged[start : start + data.draw(st.sampled_from([0, 1, len(patch), 999]))] = patch
    loads_cleanly_or_explains(bytes(damaged))


@pytest.mark.parametrize("name", JSON_FORMATS)
def test_the_order_of_keys_changes_nothing(name):
    backwards = json.loads(json.dumps(EXAMPLES[name]), object_pairs_hook=lambda pairs: dict(reversed(pairs)))
    assert only(backwards) == only(EXAMPLES[name])
