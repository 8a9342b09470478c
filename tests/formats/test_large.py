"""What happens only to large files, with the thresholds brought down to the size of the examples."""

import json
import random
import tracemalloc

import pytest

from compactlab.formats import Batch, read
from compactlab.formats.files import decoded_text, json_scanner, long_json
from compactlab.formats.grouping import temporary_storage
from support.formats import EXAMPLES, MESSAGES, encoded, jsonl

CHAINED = [
    {"request": {"input": f"Question {n}", "model": "m", "previous_response_id": n and f"resp_{n - 1}"}}
    | {"response": {"id": f"resp_{n}", "output": [{"role": "assistant", "content": f"Answer {n}"}]}}
    for n in range(1, 60)
]
GROWING = [
    {"request": {"messages": MESSAGES * n + MESSAGES[:1]}, "response": {"model": f"m{n}", **MESSAGES[1]}}
    for n in range(12)
]
ROWS = [f"{n % 7},{n},{1 + n % 14}/02/2026,{('user', 'assistant')[n % 2]},第{n}句\n" for n in range(400)]
SHUFFLED = "session_id,turn,time,role,content\n" + "".join(random.Random(0).sample(ROWS, len(ROWS)))


def in_a_batch(data):
    with Batch() as batch:
        batch.read(data)
        return list(batch), batch.problems


@pytest.mark.parametrize(
    "data",
    [*map(encoded, EXAMPLES.values()), jsonl(*CHAINED), jsonl(*GROWING), SHUFFLED.encode()],
    ids=[*EXAMPLES, "chained responses", "growing calls", "shuffled rows"],
)
def test_what_waited_on_disk_comes_back_the_same(monkeypatch, data):
    expected = read(data)
    monkeypatch.setattr(temporary_storage, "HELD_BYTES", 1)
    monkeypatch.setattr(decoded_text, "_PIECE", 2000)
    assert in_a_batch(data) == (expected.conversations, expected.problems)


def test_a_date_that_a_later_call_takes_over_is_settled_too():
    calls = [call | {"timestamp": when} for call, when in zip(GROWING, ["01/02/2026", "13/02/2026"], strict=False)]
    [conversation] = read(jsonl(*calls)).conversations
    assert conversation.messages[1]["timestamp"] == "2026-02-01T00:00:00"


LONG = {"n": 1234567890.5, "messages": MESSAGES * 200, "tools": [], "title": "Long"}


@pytest.mark.parametrize(
    "record",
    [
        encoded(LONG).decode(),
        json.dumps(LONG, indent=1),
        json.dumps(LONG, indent=1).replace('"Long"', '"Long", // edited'),
        encoded(LONG).decode().partition('], "tools"')[0] + ",",
        encoded(LONG).decode().replace('"title"', "7"),
        encoded(LONG).decode().replace('"Long"', "[" * 150 + "]" * 150),
    ],
    ids=["one line", "indented", "edited", "cut off", "broken", "too deep"],
)
def test_a_long_record_reads_as_a_short_one_does(monkeypatch, record):
    data = jsonl(MESSAGES, record, MESSAGES, "{oops", MESSAGES)
    expected = read(data)
    for module, name in ((json_scanner, "_WINDOW"), (long_json, "_WINDOW"), (decoded_text, "_PIECE")):
        monkeypatch.setattr(module, name, 1000)
    assert read(data) == expected


def test_a_batch_holds_little_of_a_log_of_short_messages(monkeypatch):
    monkeypatch.setattr(temporary_storage, "HELD_BYTES", 10_000)
    monkeypatch.setattr(decoded_text, "_PIECE", 10_000)
    data = ("session_id,role,content\n" + "".join(f"{n // 50},user,{n}🙂\n" for n in range(20_000))).encode()
    in_a_batch(data[:20_000])  # The first reading loads what tells the encoding.
    tracemalloc.start()
    with Batch() as batch:
        batch.read(data, "log.csv")
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        assert sum(len(conversation.messages) for conversation in batch) == 20_000
    assert held < 2 * len(data)
