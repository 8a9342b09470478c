"""Agents on each of the real proxy's three routes."""

import json
from itertools import pairwise

import httpx
import pytest

from compactlab import Policy
from support.histories import assistant, numbered, user
from support.proxy import deployment, running_proxy
from support.responses_api import ResponsesStandIn, said
from support.standins import BINDING_CLAUDE, Say, StandIns

MARK = {"cache_control": {"type": "ephemeral"}}
SCHEMA = {"type": "object", "properties": {}}
PASTE = "Mail this to the crew: " + "The bay on the north side is finished. " * 500
STEPS = 30
FIELDS = {"messages": "messages", "responses": "input"}
GROUPS = {"messages": "claude", "responses": "responses"}


def page(number):
    return "\n".join(f"def job_{number}_{line}(queue):\n    return queue.push({line})" for line in range(25))


@pytest.fixture(scope="module")
def servers():
    with StandIns() as chat, ResponsesStandIn() as responses:
        yield chat, responses


@pytest.fixture
def claude(servers):
    servers[0].calls.clear()
    servers[0].reply = "OK."
    yield servers[0]
    assert not servers[0].refusals


@pytest.fixture
def gpt(servers):
    servers[1].bodies.clear()
    servers[1].reply = lambda body: [said("OK.")]
    return servers[1]


@pytest.fixture(scope="module")
def post(servers, tmp_path_factory):
    thinking = deployment("claude", servers[0], "anthropic")
    thinking["litellm_params"]["model"] = BINDING_CLAUDE
    groups = [thinking, deployment("responses", servers[1], "openai")]
    with running_proxy(tmp_path_factory.mktemp("proxy"), Policy(), groups) as client:
        url = client().base_url

        def send(route, **body):
            defaults = {"model": GROUPS.get(route, "claude")} | ({} if route == "responses" else {"max_tokens": 900})
            response = httpx.post(f"{url}{route}", json=defaults | body, headers={"x-api-key": "sk-a"}, timeout=60)
            assert response.status_code == 200, response.text
            return response

        yield send


def events(response):
    lines = (line.removeprefix("data: ") for line in response.text.splitlines() if line.startswith("data: {"))
    return list(map(json.loads, lines))


def reading(server):
    server.reply = lambda call: Say(reasoning="Next file.", calls=(("read", {"path": f"j{len(server.calls)}.py"}),))


def check_growth(requests, responses):
    """The start of a request changes exactly when the engine compacts."""
    plain = [json.loads(json.dumps(sent).replace(', "cache_control": {"type": "ephemeral"}', "")) for sent in requests]
    changed = [after[: len(before)] != before for before, after in pairwise(plain)]
    assert changed == [response.headers["x-compactlab-status"] == "compacted" for response in responses[1:]]
    assert any(changed) and not all(changed[STEPS // 2 :])


def test_the_email_is_sent_once_however_long_the_request(post, claude):
    claude.reply = lambda call: "Done." if "Sent as M-1." in call.text else Say(calls=(("send", {}),), reasoning="Go.")
    tools = [{"type": "function", "function": {"name": "send", "parameters": SCHEMA}}]
    history = [user(PASTE)]
    history.append(post("chat/completions", messages=history, tools=tools).json()["choices"][0]["message"])
    history.append({"role": "tool", "tool_call_id": history[-1]["tool_calls"][0]["id"], "content": "Sent as M-1."})
    assert post("chat/completions", messages=history, tools=tools).json()["choices"][0]["message"]["content"] == "Done."


def test_a_thinking_claude_on_chat_completions(post, claude):
    reading(claude)
    history, tools = (
        [user("Review the jobs.")],
        [{"type": "function", "function": {"name": "read", "parameters": SCHEMA}}],
    )
    responses = []
    for number in range(STEPS):
        responses.append(post("chat/completions", messages=history, tools=tools))
        history.append(responses[-1].json()["choices"][0]["message"])
        history.append({"role": "tool", "tool_call_id": f"t{number}", "content": page(number)})
        history[-2]["tool_calls"][0]["id"] = f"t{number}"
    check_growth([call.body["messages"] for call in claude.calls], responses)
    assert sum("Next file." in call.text for call in claude.calls) > STEPS / 3


def test_a_thinking_claude_on_messages(post, claude):
    reading(claude)
    task = user([{"type": "text", "text": "Review each job."}])
    body = {"system": [{"type": "text", "text": "Rules.", **MARK}], "tools": [{"name": "read", "input_schema": SCHEMA}]}
    history, reminder = [task], {"type": "text", "text": "<system-reminder>Keep a list.</system-reminder>"}
    responses = []
    for number in range(STEPS):
        *earlier, last = history
        marked = last | {"content": [*last["content"][:-1], last["content"][-1] | MARK]}
        responses.append(response := post("messages", messages=[*earlier, marked], **body))
        sent = claude.calls[-1].body
        assert sent["messages"][-1] == marked and sent["system"] == body["system"]
        assert "Review each job." in claude.calls[-1].text
        *thoughts, call = response.json()["content"]
        history.append(assistant([*thoughts, call | {"id": f"t{number}"}]))
        history.append(user([{"type": "tool_result", "tool_use_id": f"t{number}", "content": page(number)}, reminder]))
    check_growth([call.body["messages"] for call in claude.calls], responses)
    assert sum("Next file." in call.text for call in claude.calls) > STEPS / 3
    assert int(response.headers["x-compactlab-left-out"]) > STEPS / 2 and len(claude.calls[-1].text) < 14_000


@pytest.mark.parametrize("stream", [False, True])
def test_an_agent_on_responses(post, gpt, stream):
    def reply(body):
        number = len(gpt.bodies)
        call = {"type": "function_call", "id": f"fc_{number}", "call_id": f"c{number}", "name": "read"}
        thought = {"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": "sealed"}
        return [thought, call | {"arguments": json.dumps({"path": f"j{number}.py"})}]

    gpt.reply, history = reply, [{"role": "developer", "content": "Rules."}, user(f"Review the jobs, {stream}.")]
    responses = []
    for number in range(STEPS):
        responses.append(post("responses", input=history, instructions="Be brief.", store=False, stream=stream))
        sent = gpt.bodies[-1]
        assert sent["input"][:2] == history[:2] and sent["input"][-3:] == history[-3:]
        assert sent["instructions"] == "Be brief." and "metadata" not in sent
        history += reply(sent)
        history.append({"type": "function_call_output", "call_id": history[-1]["call_id"], "output": page(number)})
    check_growth([body["input"] for body in gpt.bodies], responses)
    assert len(json.dumps(sent["input"])) < len(json.dumps(history)) / 2


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("route", FIELDS)
def test_compact_is_answered_and_holds(post, claude, gpt, route, stream):
    history = [user(f"Hello, {route} {stream}."), assistant("Hello."), *numbered(30), user("/compact")]
    response = post(route, stream=stream, **{FIELDS[route]: history})
    if stream:
        kinds = [event["type"] for event in events(response)]
        assert kinds[-1] in ("message_stop", "response.completed") and any("delta" in kind for kind in kinds)
    assert "Summarized" in response.text and not claude.calls and not gpt.bodies
    response = post(route, stream=stream, **{FIELDS[route]: [*history, assistant("Summarized."), user("And now?")]})
    sent = gpt.bodies[-1]["input"] if gpt.bodies else claude.calls[-1].body["messages"]
    assert "OK." in response.text and len(sent) < 20 and "/compact" not in str(sent) and sent[-1] == user("And now?")


def test_what_needs_no_compaction_arrives_as_it_came(post, claude, gpt):
    document = {"type": "document", "source": {"type": "url", "url": "https://example.test/a.pdf"}}
    messages = [user("Hello."), assistant([{"type": "text", "text": "Hi."}]), user([document | MARK])]
    response = post("messages", messages=messages, system="Rules.", metadata={"user_id": "u-1"})
    sent = claude.calls[-1].body
    assert (sent["messages"], sent["system"], sent["metadata"]) == (messages, "Rules.", {"user_id": "u-1"})
    assert response.headers["x-compactlab-status"] == "skipped"
    search = {"type": "web_search_call", "id": "ws_1", "status": "completed"}
    for given in ("Hello.", [user("Hello."), user("Any news?"), search, said("None."), user("Thanks.")]):
        post("responses", input=given, metadata={"trace": "t-1"})
        assert (gpt.bodies[-1]["input"], gpt.bodies[-1]["metadata"]) == (given, {"trace": "t-1"})


@pytest.mark.parametrize(
    ("first", "fields"),
    [
        ([], {"conversation": "conv_1"}),
        ([{"type": "compaction", "encrypted_content": "sealed"}], {}),
        ([{"type": "item_reference", "id": "msg_0"}], {}),
    ],
)
def test_a_history_that_the_provider_holds_is_left_alone(post, gpt, first, fields):
    items = [*first, *numbered(601)]
    assert post("responses", input=items, **fields).headers["x-compactlab-status"] == "skipped"
    assert gpt.bodies[-1]["input"] == items


def test_a_chained_response_keeps_its_lone_tool_output(post, gpt):
    items = [{"type": "function_call_output", "call_id": "c1", "output": page(1) * 20}]
    post("responses", input=items, previous_response_id=post("responses", input="Go.").json()["id"])
    assert (gpt.bodies[-1]["input"], gpt.bodies[-1]["previous_response_id"]) == (items, "resp_1")
