"""Contexts go through the real litellm to stand-ins that refuse what each provider refuses."""

import pytest

from compactlab import Compactor, Policy
from compactlab.engine.policy import MODES
from compactlab.models.calls import Request
from compactlab.models.client import LiteLLMClient
from support.histories import assistant, calling, numbered, result, sample, system, text_of, user
from support.standins import BINDING_CLAUDE, PROVIDERS, Fail, Say, StandIns

SIGNED = {
    "thinking_blocks": [{"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}],
    "model": "gemini/gemini-3.5-flash",
}
MESSY = [
    assistant("Welcome!", timestamp="2026-01-01T08:00:00"),
    user("Hello.", name="小 王"),
    user("Anyone?", name="Ada"),
    system("Late rules."),
    calling("same.id", "other", **SIGNED),
    result("other", ""),
    result("same.id", "Found."),
    assistant(""),
    assistant("Here.", model="some/model", reasoning_items=[{"type": "reasoning", "encrypted_content": "eA=="}]),
    result("orphan", "Stray."),
    user("Again."),
    calling("same.id", "unanswered"),
    result("same.id", "Half."),
    user("Once more."),
    calling("same.id"),
    result("same.id", "Found again."),
]


@pytest.fixture(scope="module")
def server():
    with StandIns(reply="The traveller is going to Denver.") as running:
        yield running


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("mode", MODES)
def test_every_provider_accepts_every_mode(server, provider, mode):
    endpoint = server.endpoint(provider)
    compactor = Compactor(Policy(mode=mode, history_tokens=900, summarizer="current"))
    for messages in (
        MESSY,
        sample("tools_en")["messages"] + MESSY,
        [*sample("support_zh")["messages"], user("地址是？")],
    ):
        context = compactor.build(messages, model=endpoint)
        assert context.outcome.status != "failed"
        assert LiteLLMClient().complete(Request(endpoint, context.messages)).text
    assert not server.refusals


@pytest.mark.parametrize(
    "step", [Fail(401), Say(""), Say("Cut o", finish="length"), Say(finish="refusal"), Say(finish="tool_calls")]
)
def test_a_bad_reply_on_the_wire_fails_the_compaction(step):
    with StandIns(reply=step) as failing:
        context = Compactor(Policy(summarizer=failing.endpoint())).compact(numbered(8))
    assert (context.outcome.status, context.messages, context.state) == ("failed", numbered(8), None)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("provider", ["anthropic", "gemini", "deepseek", "openrouter"])
def test_an_agent_that_thinks_is_never_refused(provider, mode):
    """Claude binds each thinking block to all before it, and the others want their reasoning back."""
    think = Say(reasoning="Let me look.", calls=(("look_up", {"query": "stock"}),))
    tools = [{"type": "function", "function": {"name": "look_up", "parameters": {"type": "object", "properties": {}}}}]
    compactor, history, state, thought = Compactor(Policy(mode=mode, history_tokens=700, last_n=20)), [], None, 0
    with StandIns(reply=think) as server:
        endpoint = server.endpoint(provider, BINDING_CLAUDE) if provider == "anthropic" else server.endpoint(provider)
        for number in range(16):
            history += [*[assistant("Done.")] * bool(number), user(f"Check shelf {number}.")] if number % 4 == 0 else []
            context = compactor.build(history, state, model=endpoint, tools=tools)
            state, thought = context.state, thought + ("Let me look." in text_of(context.messages))
            asking = LiteLLMClient().complete(Request(endpoint, context.messages, tools=tools)).tool_step
            rows = [{"sku": f"SKU-{number}{row}", "left": row} for row in range(8)]
            history += [asking, result(asking["tool_calls"][0]["id"], rows)]
        assert not server.refusals
    assert thought >= 4 or provider == "gemini"
