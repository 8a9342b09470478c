"""Thinking, tool calls and the reasoning that must go back with them."""

import json

import pytest

from compactlab.models.calls import Endpoint, ModelError, Request
from compactlab.models.thinking import output_limit, thinking_room
from support import limits
from support.standins import BINDING_CLAUDE, Fail, Say

ASK = [{"role": "user", "content": "Where is my order?"}]
TOOLS = [{"type": "function", "function": {"name": "find", "parameters": {"type": "object", "properties": {}}}}]
FIND = Say(
    "Let me look. ", reasoning="It is in the log.", calls=(("find", {"query": "订单"}), ("find", {"message": 3}))
)


def answered(reply):
    results = [{"role": "tool", "tool_call_id": call["id"], "content": "Porto"} for call in reply.tool_calls]
    return [reply.tool_step, *results]


@pytest.mark.parametrize("effort", [None, "high"])
def test_thinking_leaves_the_answer_its_room(client, server, provider, effort):
    server.thinking, server.reply = 3000, "It left Porto today."
    model = {"anthropic": BINDING_CLAUDE, "ollama": "ollama_chat/qwen3:8b"}.get(provider)
    reply = client.complete(Request(server.endpoint(provider, model, reasoning_effort=effort), ASK, max_tokens=20))
    assert (reply.text, reply.finish) == ("It left Porto today.", "stop")
    thought = (provider, effort) != ("openai", None)
    assert reply.usage.output_tokens == limits.count_tokens(reply.text) + 3000 * thought
    assert provider == "ollama" or reply.usage.thinking_tokens == 3000 * thought


def test_thinking_past_its_room_cuts_the_reply_off(client, server):
    server.thinking = 50_000
    reply = client.complete(Request(server.endpoint("deepseek"), ASK, max_tokens=20))
    assert (reply.text, reply.finish) == ("", "length")


@pytest.mark.parametrize(
    ("provider", "model"),
    [("deepseek", None), ("azure", None), ("openrouter", None), ("ollama", "ollama/qwen3:8b"), ("openai", "alias")],
)
def test_the_effort_reaches_the_server_even_under_a_name_that_is_not_known(client, server, provider, model):
    for effort in ("none", "low"):
        client.complete(Request(server.endpoint(provider, model, reasoning_effort=effort), ASK))
    assert [limits.thinks(call) for call in server.calls] == [False, True]


def test_a_model_that_does_not_think_gets_no_room():
    assert thinking_room(Endpoint(model="gpt-4o", reasoning_effort="high")) == 0
    assert thinking_room(Endpoint(model="anthropic/claude-haiku-4-5")) == 0
    assert thinking_room(Endpoint(model="deepseek/deepseek-v4-pro", reasoning_effort="none")) == 0
    assert thinking_room(Endpoint(model=BINDING_CLAUDE, reasoning_effort="none")) > 0


def test_the_room_stays_inside_the_window():
    long = [{"role": "user", "content": " address" * 2000}]
    assert 500 < output_limit(Request(Endpoint(model="alias", context_window=4096), long, 500)) < 4096 - 2000
    assert output_limit(Request(Endpoint(model="alias", context_window=2100), long, 50)) == 50


def test_a_server_that_refuses_the_room_is_asked_without_it(client, server, way):
    server.queue(Fail(400, "max_tokens is too large: this model supports at most 4096."))
    assert way(client, Request(server.endpoint(model="alias"), ASK, 100)).text == "OK."
    assert [call.body["max_tokens"] for call in server.calls] == [100 + 8192, 100]


def test_azure_gets_the_limit_by_its_new_name_also_behind_a_gateway(client, server, way):
    way(client, Request(server.endpoint("azure"), ASK, 100))
    assert not server.refusals
    assert way(client, Request(server.endpoint("azure", "openai/alias"), ASK, 100)).text == "OK."


@pytest.mark.parametrize("provider", ["openai", "anthropic", "openrouter"])
def test_cache_writes_are_reported(client, server, provider, way):
    server.queue(Say("Fine.", cached=1, cache_written=3))
    usage = way(client, Request(server.endpoint(provider), ASK)).usage
    assert (usage.input_tokens, usage.cached_tokens, usage.cache_write_tokens) == (5, 1, 3)


def test_tool_calls_come_back_in_a_message_that_the_provider_takes_again(client, server, provider, way):
    endpoint = server.endpoint(provider, BINDING_CLAUDE if provider == "anthropic" else None)
    server.queue(FIND, FIND)
    messages = list(ASK)
    for _ in range(2):
        reply = way(client, Request(endpoint, messages, tools=TOOLS))
        assert reply.finish == "tool_calls"
        assert [json.loads(call["function"]["arguments"]) for call in reply.tool_calls] == [c[1] for c in FIND.calls]
        messages += json.loads(json.dumps(answered(reply)))
    assert way(client, Request(endpoint, messages, tools=TOOLS)).text == "OK."
    assert "find" in json.dumps(server.calls[0].body["tools"])
    assert provider in ("openai", "azure") or FIND.reasoning in server.calls[-1].text


def test_openrouter_refuses_a_tool_turn_without_its_reasoning(client, server):
    server.queue(FIND)
    step, *results = answered(client.complete(Request(server.endpoint("openrouter"), ASK, tools=TOOLS)))
    del step["reasoning_details"]
    with pytest.raises(ModelError, match="reasoning_details"):
        client.complete(Request(server.endpoint("openrouter"), [*ASK, step, *results], tools=TOOLS))


@pytest.mark.parametrize(
    ("question", "removed", "taken"),
    [("", (), True), ("", (1,), True), ("", (4,), False), ("Changed", (), False), ("Changed", (1, 4, 7), True)],
)
def test_claudes_thinking_is_bound_to_what_came_before(client, server, question, removed, taken):
    endpoint, messages = server.endpoint("anthropic", BINDING_CLAUDE), list(ASK)
    server.queue(FIND, FIND, FIND)
    for _ in range(3):
        messages += answered(client.complete(Request(endpoint, messages, tools=TOOLS)))
    messages[0] = {"role": "user", "content": question or ASK[0]["content"]}
    for index in removed:
        del messages[index]["thinking_blocks"], messages[index]["reasoning_content"]
    if taken:
        assert client.complete(Request(endpoint, messages, tools=TOOLS)).text == "OK."
    else:
        with pytest.raises(ModelError, match="bound to a different conversation"):
            client.complete(Request(endpoint, messages, tools=TOOLS))


def test_deepseek_continues_a_final_message_that_is_marked_as_a_prefix(client, server):
    prefill = {"role": "assistant", "content": "It is in", "prefix": True}
    client.complete(Request(server.endpoint("deepseek"), [*ASK, prefill]))
    assert server.calls[0].body["messages"][-1]["prefix"] is True
