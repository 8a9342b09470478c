"""Real agents whose model is the stand-in for a Claude that binds its thinking."""

import asyncio
import json
import re
from itertools import groupby, pairwise

import httpx
import pytest
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

from compactlab import Policy
from compactlab.engine.policy import MODES
from compactlab.integrations.langchain import CompactionMiddleware
from support.histories import numbered
from support.signatures import blocks_of
from support.standins import BINDING_CLAUDE, Say, StandIns

NAME = BINDING_CLAUDE.partition("/")[2]
THREAD = {"configurable": {"thread_id": "one"}, "recursion_limit": 200}


class Claude(BaseChatModel):
    url: str
    model: str = NAME

    @property
    def _llm_type(self):
        return "stand-in"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None):
        def blocks(message):
            result = isinstance(message, ToolMessage) and {"type": "tool_result", "tool_use_id": message.tool_call_id}
            return [result | {"content": message.content}] if result else blocks_of(message.content)

        runs = groupby(messages, lambda message: {"ai": "assistant", "system": "system"}.get(message.type, "user"))
        turns = [{"role": role, "content": [block for each in run for block in blocks(each)]} for role, run in runs]
        system = turns.pop(0)["content"] if turns[0]["role"] == "system" else []
        response = httpx.post(f"{self.url}/v1/messages", json={"model": NAME, "system": system, "messages": turns})
        assert response.is_success, response.text
        content = response.json()["content"]
        calls = [{"id": b["id"], "name": b["name"], "args": b["input"]} for b in content if b["type"] == "tool_use"]
        reply = AIMessage(content, tool_calls=calls, response_metadata={"model_name": NAME})
        return ChatResult(generations=[ChatGeneration(message=reply)])


@tool
def send_email(to: str) -> str:
    """Sends the email."""
    return "Sent as M-5521."


@tool
def read_file(number: int) -> str:
    """Reads a file."""
    return "\n".join(f"def job_{number}_{line}(queue):\n    return queue.push({line})" for line in range(12))


@pytest.fixture
def server():
    with StandIns() as server:
        yield server
        assert not server.refusals


def agent_of(server, policy=None, system_prompt=None, **options):
    return create_agent(
        Claude(url=server.url("anthropic")),
        [send_email, read_file],
        system_prompt=system_prompt,
        middleware=[CompactionMiddleware(policy, **options)],
        checkpointer=InMemorySaver(),
    )


def calling(name, **arguments):
    return Say(reasoning="One more step.", calls=((name, arguments),))


@pytest.mark.parametrize("mode", MODES)
def test_the_email_is_sent_once_and_a_long_turn_stays_valid(server, mode):
    def reply(call):
        if "Sent as M-5521." not in call.text:
            return calling("send_email", to="crew@example.test")
        return calling("read_file", number=len(server.calls)) if len(server.calls) % 25 else "Done."

    server.reply, agent = reply, agent_of(server, Policy(mode=mode), "Rules.")
    paste = "Mail this to the crew: " + "The bay on the north side is finished. " * 500
    history = agent.invoke({"messages": [("user", paste)]}, THREAD)["messages"]
    assert sum(message.name == "send_email" for message in history) == 1 and len(history) == 50
    sent = [call.body["messages"] for call in server.calls]
    assert sum(after[: len(before)] != before for before, after in pairwise(sent)) <= 12
    assert all(paste.strip() in call.text for call in server.calls)
    assert sum("One more step." in call.text for call in server.calls) >= 12
    agent.invoke({"messages": [("user", "continue")]}, THREAD)


@pytest.mark.parametrize("awaited", [False, True])
@pytest.mark.parametrize("system_prompt", [None, "Rules."])
def test_lookup_fetches_the_message_that_a_stub_names(server, system_prompt, awaited):
    def reply(call):
        if "Result #" in str(call.body["messages"][-1]):
            return "Done."
        stub = re.search(r"\[Message (\d+):", call.text)
        return (
            calling("lookup_history", message=int(stub[1])) if stub else calling("read_file", number=len(server.calls))
        )

    server.reply, agent = reply, agent_of(server, Policy(old_results="clear"), system_prompt, lookup=True)
    arguments = {"messages": [("user", "/compact"), ("ai", "Nothing to do."), ("user", "Review the jobs.")]}, THREAD
    history = (asyncio.run(agent.ainvoke(*arguments)) if awaited else agent.invoke(*arguments))["messages"]
    assert history[-2].name == "lookup_history" and history[-2].text.endswith(read_file.invoke({"number": 1}))


class Recorder(Claude):
    sent: list = []  # noqa: RUF012

    def _generate(self, messages, stop=None, run_manager=None):
        self.sent[:] = messages
        return ChatResult(generations=[ChatGeneration(message=AIMessage("OK."))])


def seen_by(name, messages, **options):
    model = Recorder(url="", model=name)
    agent = create_agent(model, [], middleware=[CompactionMiddleware(**options)])
    return model.sent, agent.invoke({"messages": messages})["messages"][:-1]


@pytest.mark.parametrize("name", [NAME, "gpt-5.4-mini", "my-alias"])
@pytest.mark.parametrize("earlier", [0, 600])
def test_content_of_any_kind_goes_untouched(name, earlier):
    blocks = [
        {"type": "file", "url": "https://example.test/a.pdf"},
        {"type": "image", "base64": "AAAA", "mime_type": "image/png"},
        {"type": "document", "source": {"type": "text", "data": "Terms."}, "cache_control": {"type": "ephemeral"}},
        {"type": "hologram", "frames": b"\x00"},
        {"cachePoint": {"type": "default"}},
        "Read these.",
    ]
    found = [{"type": "search_result", "title": "Tides", "content": [{"type": "text", "text": "High."}]}, blocks[1]]
    turn = [
        HumanMessage(blocks, name="Team lead", additional_kwargs={"trace": "t-1"}),
        AIMessage([{"type": "server_tool_call", "id": "s"}], tool_calls=[{"id": "a.1", "name": "find", "args": {}}]),
        ToolMessage(found, tool_call_id="a.1", artifact={"rows": 2}, status="error"),
    ]
    sent, history = seen_by(name, [*numbered(earlier), *turn], policy=Policy(mode="summary", history_tokens=6000))
    assert sent[-3:] == history[-3:] and len(sent) < 100


def test_what_the_target_would_refuse_is_changed():
    thought = {"type": "reasoning", "id": "rs_1", "summary": []}
    call, by_gpt = {"id": "a.1", "name": "find", "args": {}}, {"model_name": "gpt-5.4-mini"}
    messages = [
        HumanMessage("Find it."),
        AIMessage([thought], tool_calls=[call], response_metadata=by_gpt),
        ToolMessage("Found.", tool_call_id="a.1"),
        AIMessage("", tool_calls=[call | {"id": "never-answered"}]),
        SystemMessage("Offer no wine."),
        HumanMessage("A drink?"),
    ]
    _, asking, result, dangling, last = seen_by(NAME, messages)[0]
    assert not asking.content and asking.tool_calls[0]["id"] == result.tool_call_id == "a_1"
    assert not dangling.tool_calls and "find" in dangling.text
    assert last.text == "[System note] Offer no wine.\n\nA drink?"


def test_a_function_can_write_the_summaries():
    sent, _ = seen_by(NAME, numbered(601), summarizer=lambda messages: "Parcels were listed.")
    assert "Parcels were listed." in json.dumps([message.text for message in sent])
