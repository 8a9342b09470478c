"""Other tests lean on the stand-ins' refusals. litellm repairs some faults, so these go to the rules directly."""

import pytest

from compactlab.models.calls import Endpoint, ModelError, Request
from support.refusals import RefusedError, check
from support.scripted import ScriptedClient
from support.signatures import SIGNATURES

USER, REPLY = {"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}
CALL = {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "f", "arguments": "{}"}}]}
RESULT = {"role": "tool", "tool_call_id": "a", "content": "1"}
SYSTEM = {"role": "system", "content": "Rules"}
MARKED = {"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral"}}


def claude(*blocks):
    return {"role": "assistant", "content": list(blocks)}


def gemini(role, **part):
    return {"role": role, "parts": [part]}


ASK, ANSWER = gemini("user", text="Hi"), gemini("user", functionResponse={})


@pytest.mark.parametrize(
    ("name", "messages", "problem"),
    [
        ("openai", [USER, RESULT], "preceding tool call"),
        ("openai", [USER, CALL, USER], "not answered"),
        ("openai", [USER, CALL, RESULT, CALL, RESULT], "Duplicate"),
        ("openai", [{**USER, "timestamp": "now"}], "Unknown fields"),
        ("openai", [{**USER, "content": ""}], "empty"),
        ("openai", [{**USER, "content": [{"type": "compaction", "encrypted_content": "x"}]}], "Unknown part"),
        ("deepseek", [USER, CALL, RESULT], "reasoning_content"),
        ("deepseek", [USER, USER], "alternate"),
        ("deepseek", [USER, REPLY], "prefill"),
        ("deepseek", [USER, {**REPLY, "prefix": True}, USER], "Only the last"),
        ("openai", [USER, {**REPLY, "prefix": True}], "Unknown fields"),
        ("anthropic", [{"role": "user", "content": [MARKED] * 5}], "maximum of 4"),
        ("dashscope", [USER, REPLY, SYSTEM, USER], "beginning"),
        ("anthropic", [REPLY, USER], "first turn"),
        ("anthropic", [USER, SYSTEM, USER], "Unexpected role"),
        ("anthropic", [USER, claude({"type": "tool_use", "id": "f:0", "input": {}})], "pattern"),
        ("anthropic", [USER, claude({"type": "tool_use", "id": "a", "input": {}}), USER], "tool_result"),
        ("anthropic", [USER, claude({"type": "thinking", "signature": SIGNATURES["gemini"]}), USER], "signature"),
        ("gemini", [ASK, gemini("model", functionCall={}), ANSWER], "missing a thought_signature"),
        ("gemini", [ASK, gemini("model", text="a", thoughtSignature=SIGNATURES["anthropic"]), ASK], "Corrupted"),
        ("gemini", [ASK, ANSWER], "must match"),
    ],
)
def test_a_provider_refuses(name, messages, problem):
    with pytest.raises(RefusedError, match=problem):
        check(name, "gemini-3", {"contents" if name == "gemini" else "messages": messages})


def test_a_refusal_reaches_the_caller_and_is_recorded(client, server):
    with pytest.raises(ModelError, match="not answered"):
        client.complete(Request(server.endpoint(), [USER, CALL, USER]))
    assert len(server.refusals) == 1


def test_the_scripted_client_follows_its_script():
    client = ScriptedClient("first", ModelError("down"), reply=lambda request: request.endpoint.model)
    request = Request(Endpoint(model="m"), [USER])
    assert client.complete(request).text == "first"
    with pytest.raises(ModelError):
        client.complete(request)
    assert list(client.stream(request))[-1].text == "m"
    assert client.requests == [request] * 3
