"""A history that is read in pieces gives what it gives when read at once."""

import pytest

from compactlab import load
from compactlab.engine.facts.reading import Reading
from compactlab.engine.facts.sheet import Sheet, sheet_of
from compactlab.engine.history import History
from compactlab.ui.paths import app_folder


def sample(name):
    return next(iter(load(app_folder() / "sample_sessions" / f"{name}.json"))).messages


@pytest.mark.parametrize("name", ["support_en", "support_zh", "tools_en"])
def test_a_bookmark_anywhere_changes_nothing_and_is_not_changed(name):
    history = History(sample(name))
    messages = history.between(0, len(history))
    whole = Reading().finished(messages)
    for mark in range(len(messages)):
        bookmark = Reading().through(messages[:mark])
        assert bookmark.finished(messages) == whole
        assert bookmark.finished(messages[:mark]) == Reading().finished(messages[:mark])


def test_every_cut_of_a_long_history_has_its_own_facts():
    history = History([message for name in ("support_en", "planning_en") for message in sample(name)[1:]] * 3)
    for stop in (770, 769, 767, 600, 513, 512, 511):
        assert sheet_of(history, stop).facts == Sheet(history.between(0, stop)).facts


def test_a_retried_turn_with_other_call_ids_keeps_its_failure():
    def history(call_id):
        call = {"id": call_id, "type": "function", "function": {"name": "cancel", "arguments": '{"id": "AB-12345"}'}}
        talk = [{"role": ("user", "assistant")[at % 2], "content": f"Line {at}."} for at in range(511)]
        result = {"role": "tool", "tool_call_id": call_id, "content": "Error: already shipped"}
        return History([*talk, {"role": "assistant", "tool_calls": [call]}, result, *talk[1:9]])

    sheet_of(history("first"), 514)
    retried = history("second")
    assert sheet_of(retried, 516).notes == Sheet(retried.between(0, 516)).notes
