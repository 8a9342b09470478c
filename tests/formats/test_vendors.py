import json

import pytest
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage, messages_to_dict

from support.formats import ANSWER, EXCHANGE, MESSAGES, QUESTION, conversations, jsonl, node, only, said

ARGUMENTS = {"parcel": "P-77"}
RESULT = '{"city": "Leeds"}'
SCHEMA = {"type": "object"}
CALL = {"id": "c1", "type": "function", "function": {"name": "track", "arguments": json.dumps(ARGUMENTS)}}
SYSTEM = {"role": "system", "content": "Be brief."}
LANGCHAIN = [
    SystemMessage("Be brief."),
    HumanMessage(QUESTION),
    AIMessage(
        [{"type": "tool_use", "id": "c1", "name": "track", "input": ARGUMENTS}],
        tool_calls=[{"id": "c1", "name": "track", "args": ARGUMENTS}],
    ),
    ToolMessage(RESULT, tool_call_id="c1"),
]
TOOL_USE = {
    "legacy functions": {
        "messages": [
            {"role": "developer", "content": "Be brief."},
            MESSAGES[0],
            {"role": "assistant", "content": None, "function_call": CALL["function"], "reasoning_content": "hidden"},
            {"role": "function", "name": "track", "content": RESULT},
        ]
    },
    "responses": {
        "instructions": "Be brief.",
        "input": [
            MESSAGES[0],
            {"type": "function_call", "id": "fc_9", "call_id": "c1", **CALL["function"]},
            {"type": "function_call_output", "call_id": "c1", "output": RESULT},
        ],
    },
    "anthropic": {
        "system": [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}],
        "messages": [
            MESSAGES[0],
            {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "track", "input": ARGUMENTS}]},
            {
                "role": "user",
                "content": [
                    {"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": RESULT}]}
                ],
            },
        ],
    },
    "gemini sdk": {
        "config": {"system_instruction": "Be brief."},
        "contents": [
            {"role": "user", "parts": [{"text": QUESTION, "function_call": None, "thought": None}]},
            {"role": "model", "parts": [{"text": None, "function_call": {"name": "track", "args": ARGUMENTS}}]},
            {"role": "user", "parts": [{"function_response": {"name": "track", "response": {"city": "Leeds"}}}]},
        ],
    },
    "sharegpt": {
        "system": "Be brief.",
        "conversations": [
            {"from": "human", "value": QUESTION},
            {"from": "function_call", "value": json.dumps({"name": "track", "arguments": ARGUMENTS})},
            {"from": "observation", "value": RESULT},
        ],
    },
    "ai sdk": [
        SYSTEM,
        MESSAGES[0],
        {
            "role": "assistant",
            "content": [{"type": "tool-call", "toolCallId": "c1", "toolName": "track", "input": ARGUMENTS}],
        },
        {
            "role": "tool",
            "content": [{"type": "tool-result", "toolCallId": "c1", "output": {"type": "text", "value": RESULT}}],
        },
    ],
    "messages_to_dict": messages_to_dict(LANGCHAIN),
    "dumpd": dumpd(LANGCHAIN),
    "model_dump": {"values": {"messages": [message.model_dump() for message in LANGCHAIN]}},
    "chatgpt": {
        "mapping": {
            "a": node(None, "system", "Be brief."),
            "b": node("a", "user", QUESTION),
            "c": node("b", "assistant", json.dumps(ARGUMENTS), recipient="track"),
            "d": node("c", "tool", RESULT),
        }
    },
    "open webui": {
        "models": ["qwen"],
        "params": {"system": "Be brief."},
        "messages": [
            MESSAGES[0],
            {
                "role": "assistant",
                "content": '<details type="tool_calls" id="c1" name="track" arguments="{&quot;parcel&quot;: '
                '&quot;P-77&quot;}" result="{&quot;city&quot;: &quot;Leeds&quot;}">\n<summary/></details>',
            },
        ],
    },
    "langfuse": {
        "traceId": "t",
        "type": "GENERATION",
        "input": [SYSTEM, MESSAGES[0], {"role": "tool", "content": json.dumps([CALL])}],
        "output": [{"role": "tool", "content": RESULT}],
    },
}


@pytest.mark.parametrize("name", TOOL_USE)
def test_the_system_prompt_and_tool_use_survive(name):
    conversation = only(TOOL_USE[name])
    assert said(conversation) == [("system", "Be brief."), EXCHANGE[0], ("assistant", ""), ("tool", RESULT)]
    [call] = conversation.messages[2]["tool_calls"]
    assert call == CALL | {"id": conversation.messages[3]["tool_call_id"]}


@pytest.mark.parametrize(
    "tools",
    [
        [{"name": "track", "input_schema": SCHEMA}],
        [{"type": "function", "name": "track", "parameters": SCHEMA}, {"type": "web_search"}],
        [{"functionDeclarations": [{"name": "track", "parameters": SCHEMA}]}],
        json.dumps([{"name": "track", "parameters": SCHEMA}]),
    ],
)
def test_tool_definitions_take_the_openai_shape(tools):
    expected = [{"type": "function", "function": {"name": "track", "parameters": SCHEMA}}]
    assert only({"messages": MESSAGES, "tools": tools}).tools == expected


def test_a_reused_call_id_keeps_each_result_with_its_call():
    messages = [MESSAGES[0]]
    for city in ("York", "Leeds"):
        messages += [
            {"role": "assistant", "content": "", "tool_calls": [CALL]},
            {"role": "tool", "content": city, "tool_call_id": "c1"},
        ]
    assert only(messages).messages == messages


def test_results_without_ids_find_their_calls_by_name():
    calls = [{"functionCall": {"name": name}} for name in ("price", "stock", "price")]
    results = [{"functionResponse": {"name": name, "response": {}}} for name in ("stock", "price", "price")]
    asked, *answers = only([{"role": "model", "parts": calls}, {"role": "user", "parts": results}]).messages
    ids = [call["id"] for call in asked["tool_calls"]]
    assert len(set(ids)) == 3
    assert [answer["tool_call_id"] for answer in answers] == [ids[1], ids[0], ids[2]]


def test_parallel_responses_calls_share_one_message():
    calls = [{"type": "function_call", "call_id": name, **CALL["function"]} for name in "ab"]
    assert [call["id"] for call in only({"input": [MESSAGES[0], *calls]}).messages[1]["tool_calls"]] == ["a", "b"]


def test_a_tools_own_json_is_not_mistaken_for_parts():
    listing = [{"type": "file", "name": "a.txt", "size": 3}]
    assert json.loads(only([{"role": "tool", "content": listing}]).messages[0]["content"]) == listing


@pytest.mark.parametrize(
    "message",
    [
        {"content": [{"type": "image", "source": {"type": "base64", "media_type": "image/gif", "data": "AA"}}]},
        {"content": [{"type": "input_image", "image_url": "data:image/gif;base64,AA"}]},
        {"parts": [{"inlineData": {"mimeType": "image/gif", "data": "AA"}}]},
    ],
)
def test_images_become_openai_parts(message):
    image = {"type": "image_url", "image_url": {"url": "data:image/gif;base64,AA"}}
    assert said(only([{"role": "user", **message}])) == [("user", [image])]


def test_an_anthropic_compaction_gives_its_summary():
    block = {"type": "compaction", "content": "Parcel P-77 is late.", "encrypted_content": "hidden"}
    conversation = only([MESSAGES[0], {"role": "assistant", "content": [block, {"type": "text", "text": ANSWER}]}])
    assert said(conversation)[1] == ("assistant", f"Parcel P-77 is late.\n\n{ANSWER}")


def test_an_encrypted_compaction_is_a_note_that_gives_its_place():
    conversation = only({"input": [*MESSAGES, {"type": "compaction", "encrypted_content": "hidden"}, MESSAGES[0]]})
    assert said(conversation) == [*EXCHANGE, EXCHANGE[0]]
    [note] = conversation.notes
    assert note.startswith("After message 2: an encrypted compaction")


@pytest.mark.parametrize(
    ("request_body", "response"),
    [
        ({"messages": MESSAGES[:1]}, {"model": "m", "choices": [{"message": MESSAGES[1]}]}),
        ({"messages": MESSAGES[:1]}, {"body": {"model": "m", "choices": [{"message": MESSAGES[1]}]}}),
        (
            {"messages": MESSAGES[:1]},
            {"model": "m", "role": "assistant", "content": [{"type": "text", "text": ANSWER}]},
        ),
        ({"model": "m", "input": QUESTION}, {"output": [{"type": "message", **MESSAGES[1]}]}),
        ({"model": "m", "contents": QUESTION}, {"candidates": [{"content": {"parts": [{"text": ANSWER}]}}]}),
    ],
)
def test_a_logged_call_includes_its_reply(request_body, response):
    for record in ({"request": request_body, "response": response}, {**request_body, "response": json.dumps(response)}):
        assert only(record).messages == [MESSAGES[0], MESSAGES[1] | {"model": "m"}]


def test_a_log_of_growing_requests_is_one_conversation_with_each_model():
    thanks = {"role": "user", "content": "Thanks"}
    calls = [
        {"request": {"model": "gpt", "messages": MESSAGES[:1]}, "response": MESSAGES[1]},
        {"request": {"model": "qwen", "messages": [*MESSAGES, thanks]}, "response": "Welcome"},
    ]
    assert [message.get("model") for message in only(jsonl(*calls)).messages] == [None, "gpt", None, "qwen"]
    assert len(only(jsonl(*reversed(calls))).messages) == 4
    assert len(conversations(jsonl(*(call | {"session_id": n} for n, call in enumerate(calls))))) == 2


def test_responses_are_chained_by_their_previous_id():
    def call(number, previous):
        reply = {"id": f"resp_{number}", "output": [{"type": "message", **MESSAGES[1]}]}
        return {"request": {"input": QUESTION, "model": "m", "previous_response_id": previous}, "response": reply}

    assert said(only(jsonl(call(1, None), call(2, "resp_1")))) == EXCHANGE * 2
    assert "resp_1" in only(call(2, "resp_1")).notes[0]


def test_messages_on_their_own_lines_are_grouped_by_conversation():
    lines = [message | {"session_id": key} for message in MESSAGES for key in ("a", "b")]
    for data in (jsonl(*lines), lines, {"messages": lines}):
        assert [(found.title, said(found)) for found in conversations(data)] == [("a", EXCHANGE), ("b", EXCHANGE)]
    assert said(only(jsonl(*({"type": "event", "message": message} for message in MESSAGES)))) == EXCHANGE


def test_question_and_answer_records():
    record = {"instruction": QUESTION, "input": "", "output": ANSWER, "history": [[QUESTION, ANSWER]]}
    assert said(only([record])) == EXCHANGE * 2
    assert said(only({"user": "u-1", "question": QUESTION, "answer": ANSWER})) == EXCHANGE


def test_langfuse_traces_without_messages_join_by_session_oldest_first():
    def trace(minute, question):
        when = f"2026-03-01T09:0{minute}:00Z"
        return {"sessionId": "s", "observations": ["id"], "timestamp": when, "input": question, "output": ANSWER}

    page = {"data": [trace(2, {"args": ["And now?"], "kwargs": {}}), trace(1, QUESTION)], "meta": {"page": 1}}
    assert said(only(page)) == [*EXCHANGE, ("user", "And now?"), EXCHANGE[1]]


def test_claude_attachments_keep_their_text():
    message = {"sender": "human", "text": "See", "attachments": [{"file_name": "a.txt", "extracted_content": "P-77"}]}
    assert said(only({"chat_messages": [message]})) == [("user", "[file: a.txt]\nP-77\n\nSee")]
