import asyncio
import re

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, SystemMessage, ToolMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

from compactlab import Policy
from compactlab.integrations.langchain import CompactionMiddleware
from compactlab.snippets import SNIPPETS
from support.refusals import check

SUMMARY = "The customer tracked some parcels."
THINKING = {"type": "thinking", "thinking": "I should look it up.", "signature": "signed"}
POLICY = Policy(summarizer="current", history_tokens=600, keep_recent=2)


@tool
def track(order: str) -> str:
    """Where an order is."""
    return f"Order {order} left the depot. " + "The van is on its usual round. " * (400 if order == "ZX-99999" else 4)


class Model(BaseChatModel):
    """Calls the tool for any order in the question, and records what it is sent."""

    model_name: str = "gpt-5.4-mini"
    sent: list = []  # noqa: RUF012
    summaries: int = 0
    summary_finish: str = "stop"

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self.bind(tools=tools)

    def _generate(self, messages, stop=None, run_manager=None, tools=None):
        if tools is None:
            self.summaries += 1
            reply = AIMessage(SUMMARY, response_metadata={"finish_reason": self.summary_finish})
        else:
            self.sent.append(messages)
            order = not isinstance(messages[-1], ToolMessage) and re.search(r"ZX-\d+", messages[-1].text)
            call = order and {"name": "track", "args": {"order": order[0]}, "id": f"call.{len(self.sent)}"}
            reply = AIMessage([THINKING], tool_calls=[call]) if call else AIMessage("It is on its way.")
        return ChatResult(generations=[ChatGeneration(message=reply)])

    @property
    def last(self):
        return "\n".join(message.text for message in self.sent[-1])


def agent_of(model, policy=POLICY, **options):
    return create_agent(
        model, [track], middleware=[CompactionMiddleware(policy)], checkpointer=InMemorySaver(), **options
    )


def ask(agent, text, thread="one", awaited=False):
    arguments = {"messages": [("user", text)]}, {"configurable": {"thread_id": thread}}
    return (asyncio.run(agent.ainvoke(*arguments)) if awaited else agent.invoke(*arguments))["messages"]


def track_orders(agent, count, **options):
    return [ask(agent, f"Where is my order ZX-{10000 + number}?", **options) for number in range(count)][-1]


@pytest.mark.parametrize("awaited", [False, True])
def test_a_long_run_is_compacted_while_the_agent_keeps_every_message(awaited):
    model = Model()
    history = track_orders(agent_of(model, system_prompt="Be brief."), 12, awaited=awaited)
    assert len(history) == 48 and not any(SUMMARY in message.text for message in history)
    assert SUMMARY in model.last and len(model.sent[-1]) < 24 and model.sent[-1][0].text == "Be brief."
    assert 1 <= model.summaries <= 4
    for messages in model.sent[::2]:
        check("openai", model.model_name, {"messages": convert_to_openai_messages(messages)})


def test_unclaimed_thinking_lasts_only_its_turn_and_the_system_prompt_keeps_its_cache_mark():
    model = Model()
    system = SystemMessage([{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}])
    track_orders(agent_of(model, system_prompt=system), 2)
    first, *finished, asking, result = model.sent[-1]
    assert first == system and asking.content == [THINKING] and result.tool_call_id == asking.tool_calls[0]["id"]
    assert "signed" not in str(finished)


def test_a_large_result_is_read_whole_and_shortened_only_afterwards():
    model = Model()
    agent = agent_of(model, Policy())
    history = ask(agent, "Where is ZX-99999?")
    assert model.sent[-1] == history[:3]
    ask(agent, "Thank you.")
    assert "ZX-99999" in model.last and len(model.last) < len(history[2].text) / 3


def test_compact_works_and_threads_stay_apart():
    model = Model()
    agent = agent_of(model, POLICY.replace(history_tokens=3000))
    track_orders(agent, 3)
    assert ask(agent, "/compact")[-1].text.startswith("Summarized")
    ask(agent, "Thank you.")
    assert SUMMARY in model.last and "ZX-10000" in model.last and "/compact" not in model.last
    ask(agent, "Hello.", thread="two")
    assert model.last == "Hello."


def test_a_cut_off_summary_changes_nothing():
    model = Model(summary_finish="length")
    agent = agent_of(model, POLICY.replace(history_tokens=3000))
    track_orders(agent, 3)
    assert "cut off" in ask(agent, "/compact")[-1].text
    ask(agent, "Thank you.")
    assert len(model.sent[-1]) == 13


def test_the_summary_is_not_streamed_to_the_user():
    model = Model()
    agent = agent_of(model)
    track_orders(agent, 3)
    events = agent.stream(
        {"messages": [("user", "/compact")]}, {"configurable": {"thread_id": "one"}}, stream_mode="messages"
    )
    streamed = "".join(message.text for message, _ in events)
    assert model.summaries and streamed.startswith("Summarized") and SUMMARY not in streamed


def test_the_snippet_runs():
    Policy(history_tokens=600).save("policy.json")
    names, model = {}, Model()
    exec(SNIPPETS["LangChain"].text, names)
    track_orders(names["make_agent"](model, [track], InMemorySaver()), 10)
    assert len(model.sent[-1]) < 24 and "ZX-10000" in model.last
