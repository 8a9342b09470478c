import csv
import io
import json

import pytest

from compactlab.errors import InputError
from compactlab.formats import read
from support.formats import ANSWER, EXCHANGE, MESSAGES, QUESTION, encoded, jsonl, libre, only, otel_said, otlp, said

THANKS = [("user", "Thanks for looking"), ("assistant", "Glad to help you")]


def test_a_long_nested_librechat_export_is_whole():
    children = []
    for n in reversed(range(400)):
        children = [libre(f"m{n}", f"m{n - 1}", f"Message {n}", n % 2 == 0, children=children)]
    conversation = only({"conversationId": "c", "messages": children})
    assert said(conversation) == [(("user", "assistant")[n % 2], f"Message {n}") for n in range(400)]


def test_librechat_agents_keep_their_calls_and_file_names():
    calls = [{"type": "tool_call", "tool_call": {"id": id, "name": "track", "args": "{}", "output": id}} for id in "ab"]
    content = [{"type": "think", "think": "Let me look it up"}, *calls, {"type": "text", "text": ANSWER}]
    messages = [
        libre("1", "0", QUESTION, True, files=[{"filename": "label.pdf"}]),
        libre("2", "1", "", content=content),
    ]
    conversation = only({"conversationId": "c", "options": {"promptPrefix": "Be brief."}, "messages": messages})
    opening = [("system", "Be brief."), ("user", f"[file: label.pdf]\n\n{QUESTION}")]
    assert said(conversation) == [*opening, ("assistant", ""), ("tool", "a"), ("tool", "b"), EXCHANGE[1]]


def test_open_webui_replies_that_are_output_items():
    output = [
        {"type": "reasoning", "content": [{"type": "output_text", "text": "Let me look it up"}]},
        {"type": "function_call", "call_id": "c1", "name": "track", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c1", "output": [{"type": "input_text", "text": "Leeds"}]},
        {"type": "open_webui:code_interpreter", "id": "c2", "code": "print(1 + 1)", "output": "2"},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]},
    ]
    nodes = {
        "a": MESSAGES[0],
        "b": {"parentId": "a", "role": "assistant", "content": "", "output": output, "model": "m"},
    }
    conversation = only({"chat": {"history": {"currentId": "b", "messages": nodes}}})
    steps = [("assistant", ""), ("tool", "Leeds"), ("assistant", ""), ("tool", "2")]
    assert (said(conversation), conversation.messages[-1]["model"]) == ([EXCHANGE[0], *steps, EXCHANGE[1]], "m")


def test_deepseek_as_its_web_app_loads_a_chat():
    def message(id, parent, role, kind, text, **fields):
        return {
            "message_id": id,
            "parent_id": parent,
            "role": role,
            "fragments": [{"type": kind, "content": text}],
        } | fields

    messages = [
        message(1, None, "USER", "REQUEST", QUESTION, files=[{"file_name": "单号.png"}]),
        message(2, 1, "ASSISTANT", "RESPONSE", ANSWER),
        message(3, 1, "ASSISTANT", "RESPONSE", "A retry that was not chosen"),
    ]
    chat = {"chat_session": {"title": "包裹", "current_message_id": 2}, "chat_messages": messages}
    conversation = only({"code": 0, "data": {"biz_data": chat}})
    assert said(conversation) == [("user", f"[file: 单号.png]\n\n{QUESTION}"), EXCHANGE[1]]


def test_the_spans_of_a_conversation_join_and_the_agents_own_span_adds_nothing():
    def span(history, reply, operation="chat"):
        return {
            "gen_ai.operation.name": operation,
            "gen_ai.conversation.id": "conv-7",
            "gen_ai.response.model": "m",
            "gen_ai.system_instructions": json.dumps([{"type": "text", "content": "Be brief."}]),
            "gen_ai.input.messages": otel_said(*history),
            "gen_ai.output.messages": otel_said(reply),
        }

    spans = [span(EXCHANGE[:1], EXCHANGE[1]), span([*EXCHANGE, THANKS[0]], THANKS[1])]
    spans.append(span(THANKS[:1], THANKS[1], "invoke_agent"))
    printed = [{"context": {"trace_id": "t", "span_id": "s"}, "attributes": attributes} for attributes in spans]
    for data in (otlp(*spans), jsonl(*map(otlp, spans)), jsonl(*(json.dumps(each, indent=4) for each in printed))):
        conversation = only(data)
        assert (said(conversation), conversation.title) == ([("system", "Be brief."), *EXCHANGE, *THANKS], "conv-7")


def test_spans_that_number_their_messages():
    span = {"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": QUESTION, "gen_ai.completion.0.content": ANSWER}
    conversation = only(otlp(span | {"gen_ai.completion.0.tool_calls.0.name": "track"}))
    assert said(conversation) == EXCHANGE and conversation.messages[1]["tool_calls"][0]["function"]["name"] == "track"


def test_spans_without_content_say_what_to_turn_on():
    with pytest.raises(InputError, match="capture of message content"):
        read(encoded(otlp({"gen_ai.request.model": "m"})))


def observation(trace, kind, input, output, parent="root"):
    fields = {"type": kind, "input": json.dumps(input), "output": json.dumps(output), "session_id": "s"}
    return {"id": f"{trace}-{kind}", "trace_id": trace, "parent_observation_id": parent} | fields


def test_langfuse_rows_make_one_conversation_from_json_or_csv():
    thanks = [{"role": role, "content": text} for role, text in THANKS]
    rows = [
        observation("t2", "GENERATION", [*MESSAGES, thanks[0]], thanks[1]),
        observation("t1", "SPAN", QUESTION, ANSWER, parent=""),
        observation("t2", "TOOL", {"query": "where it is now"}, "in the depot still"),
        observation("t1", "GENERATION", MESSAGES[:1], MESSAGES[1]),
    ]
    table = io.StringIO()
    csv.writer(table).writerows([rows[0], *(row.values() for row in rows)])
    for data in (jsonl(*rows), json.dumps({"data": rows, "meta": {"cursor": "x"}}, indent=1), table.getvalue()):
        assert said(only(data)) == [*EXCHANGE, *THANKS]


def test_a_generation_that_is_no_part_of_the_conversation_is_reported():
    aside = [{"role": "user", "content": "Write a title for this"}]
    rows = [observation("t", "GENERATION", MESSAGES, "Done"), observation("t", "GENERATION", aside, "Parcel")]
    assert "Write a title for this" in read(jsonl(*rows)).problems[0].cause
