import json
from pathlib import Path

import pytest

from compactlab.engine.matching import Haystack

FOLDER = Path(__file__).parents[1] / "sample_sessions"
SAMPLES = {path.stem: json.loads(path.read_bytes()) for path in sorted(FOLDER.glob("*.json"))}
every_sample = pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)


def text_of(messages):
    return "\n".join(message["content"] or "" for message in messages)


@every_sample
def test_a_sample_is_marked_synthetic_and_ends_on_a_reply(sample):
    assert sample["synthetic"] is True
    assert sample["messages"][-1]["role"] == "assistant"
    assert 10 <= len(sample["probes"]) <= 16


@every_sample
def test_answers_are_in_their_source_and_outdated_values_come_before_it(sample):
    messages = sample["messages"]
    for probe in sample["probes"]:
        assert any(answer in Haystack(messages[probe["source"]]["content"]) for answer in probe["answers"])
        for answer in probe["answers"]:
            assert answer in messages[probe["source"]]["content"]
            assert answer not in probe["question"]
        for value in probe["outdated"]:
            assert value in text_of(messages[: probe["source"]])


@pytest.mark.parametrize("name", ["support_en", "support_zh"])
def test_the_last_five_support_rounds_hold_the_return_but_not_the_address(name):
    messages = SAMPLES[name]["messages"]
    address, return_number = SAMPLES[name]["probes"][:2]
    assert [message["role"] for message in messages] == ["system", *["user", "assistant"] * 30]
    assert len(address["outdated"]) == 2
    assert address["answers"][0] not in text_of(messages[-10:])
    assert return_number["answers"][0] in text_of(messages[-10:-2])
    assert return_number["answers"][0] not in text_of(messages[-2:])


def test_every_tool_call_is_declared_and_answered():
    sample = SAMPLES["tools_en"]
    calls = [call for message in sample["messages"] for call in message.get("tool_calls", [])]
    results = [message for message in sample["messages"] if message["role"] == "tool"]
    assert [call["id"] for call in calls] == [result["tool_call_id"] for result in results]
    assert {call["function"]["name"] for call in calls} == {tool["function"]["name"] for tool in sample["tools"]}
    assert all(json.loads(result["content"]) for result in results)


def test_the_coding_agent_takes_eighty_steps_with_declared_tools():
    sample = SAMPLES["coding_en"]
    calls = [call for message in sample["messages"] for call in message.get("tool_calls", [])]
    assert len(calls) >= 80
    assert [call["id"] for call in calls] == [m["tool_call_id"] for m in sample["messages"] if m["role"] == "tool"]
    assert {call["function"]["name"] for call in calls} == {tool["function"]["name"] for tool in sample["tools"]}


def test_the_planning_chat_is_long_and_runs_forward_over_several_days():
    times = [message["timestamp"] for message in SAMPLES["planning_en"]["messages"][1:]]
    assert len(times) >= 200
    assert times == sorted(times)
    assert len({time[:10] for time in times}) >= 5
