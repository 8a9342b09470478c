"""The logs of coding agents and agent frameworks."""

import json

from support.formats import (
    ANSWER,
    EXAMPLES,
    EXCHANGE,
    QUESTION,
    claude_line,
    codex_line,
    codex_said,
    conversations,
    jsonl,
    only,
    said,
    zipped,
)


def steps(conversation):
    """Each message's role, with the ids that it calls or answers."""
    return [
        (message["role"], *(call["id"] for call in message.get("tool_calls", ())), *filter(None, [answered]))
        for message in conversation.messages
        for answered in [message.get("tool_call_id")]
    ]


ONE_STEP = [("user",), ("assistant", "c1", "c2"), ("tool", "c1"), ("tool", "c2")]


def test_claude_codes_parallel_calls_stay_one_step():
    lines = [claude_line("q", None, "user", QUESTION)]
    for parent, id in (("q", "c1"), ("c1", "c2")):
        use = {"type": "tool_use", "id": id, "name": "Read", "input": {"path": id}}
        result = {"type": "tool_result", "tool_use_id": id, "content": "ok"}
        lines += [claude_line(id, parent, "assistant", [use], "m1"), claude_line(f"r{id}", id, "user", [result])]
    assert steps(only(jsonl(*lines))) == ONE_STEP


def test_claude_codes_own_notes_are_neither_problems_nor_the_users_words():
    texts = [
        "<command-name>/model</command-name>\n<command-args>the small one</command-args>",
        "<local-command-stdout>Set the model to small</local-command-stdout>",
        f"<ide_opened_file>The user opened a file.</ide_opened_file>\n{QUESTION}",
        "[Request interrupted by user for tool use]",
        "<command-message>review is running</command-message>\n<command-name>/review</command-name>"
        "<command-args>the parcel code</command-args>",
    ]
    lines = [claude_line(str(n), str(n - 1) if n else None, "user", text) for n, text in enumerate(texts)]
    queued = {"type": "queued_command", "prompt": "And the tests too"}
    lines += [
        {"type": "attachment", "uuid": "5", "parentUuid": "4", "sessionId": "Leeds", "attachment": queued},
        claude_line("6", "5", "user", "This session goes on from a summary.", isCompactSummary=True),
        {"type": "system", "uuid": "7", "parentUuid": "6", "sessionId": "Leeds", "content": "A hook has finished"},
        {"type": "summary", "summary": "Parcel search", "leafUuid": "7"},
    ]
    conversation = only(jsonl(*lines))
    assert said(conversation) == [EXCHANGE[0], ("user", "/review the parcel code"), ("user", "And the tests too")]
    assert conversation.title == "Parcel search" and "After message 3: Claude Code compacted" in conversation.notes[0]


def test_claude_code_leaves_out_rewound_turns_and_subagents():
    lines = [
        *EXAMPLES["Claude Code session"],
        claude_line("e", "d", "user", "Send it to York"),
        claude_line("f", "e", "assistant", "It is on its way", "m2"),
        claude_line("s", None, "user", "Search the depot for it", isSidechain=True),
        claude_line("g", "d", "user", "Keep it there"),
    ]
    conversation = only(jsonl(*lines))
    assert said(conversation) == [*EXCHANGE, ("user", "Keep it there")] and "subagents" in conversation.notes[0]
    assert said(only(jsonl(lines[-2]))) == [("user", "Search the depot for it")]


def test_codex_keeps_its_instructions_model_and_steps():
    calls = [codex_line("response_item", type="function_call", call_id=id, name="shell") for id in ("c1", "c2")]
    results = [codex_line("response_item", type="function_call_output", call_id=id, output="ok") for id in ("c1", "c2")]
    lines = [
        codex_line("session_meta", id="s", base_instructions={"text": "Be brief."}),
        codex_line("turn_context", model="small-coder"),
        codex_said("developer", "The sandbox is read-only here."),
        codex_said("user", f"# Context from my IDE setup:\n\n## Open tabs:\n\n## My request for Codex:\n{QUESTION}"),
        *calls,
        *results,
        codex_said("user", "Delete all of it"),
        codex_line("event_msg", type="thread_rolled_back", num_turns=1),
    ]
    conversation = only(jsonl(*lines))
    assert steps(conversation) == [("system",), *ONE_STEP]
    assert (said(conversation)[1], conversation.messages[2]["model"]) == (EXCHANGE[0], "small-coder")


def test_markup_that_the_user_typed_into_codex_is_kept():
    typed = "<my_task>Find the parcel</my_task>"
    lines = [codex_said("user", typed), codex_line("event_msg", type="user_message", message=typed)]
    assert said(only(jsonl(*lines))) == [("user", typed)]


def gemini_call(id):
    result = [{"functionResponse": {"id": id, "name": "read_file", "response": {"output": "ok"}}}]
    return {"id": id, "name": "read_file", "args": {}, "result": result, "description": "Reads one file of yours"}


def test_gemini_cli_keeps_its_tool_calls_in_both_of_its_layouts():
    header = {"sessionId": "s", "projectHash": "f0"}
    question = {"id": "a", "type": "user", "content": [{"text": QUESTION}]}
    reply = {"id": "b", "type": "gemini", "content": "", "toolCalls": [gemini_call("c1"), gemini_call("c2")]}
    document = only(header | {"messages": [question, reply]})
    assert steps(document) == ONE_STEP
    changes = [
        question,
        reply | {"toolCalls": [gemini_call("c1"), gemini_call("c2") | {"result": None}]},
        {"$patch": {"id": "b", "toolCalls": [gemini_call("c2")]}},
        {"id": "r", "type": "user", "content": gemini_call("c1")["result"]},
        {"id": "c", "type": "user", "content": "Delete all of it"},
        {"$rewindTo": "c"},
        {"$set": {"lastUpdated": "2026-03-01"}},
    ]
    assert only(jsonl(header, *changes)) == document


def test_a_swe_agent_file_is_one_conversation():
    calls = [{"id": id, "function": {"name": "bash", "arguments": "{}"}} for id in ("c1", "c2")]
    history = [
        {"role": "user", "content": "Here is how to do such a task", "agent": "main", "is_demo": True},
        {"role": "user", "content": QUESTION, "agent": "main"},
        {"role": "assistant", "content": "", "agent": "main", "tool_calls": calls, "action": "ls the whole depot"},
        *({"role": "tool", "content": "ok", "agent": "main", "tool_call_ids": [id]} for id in ("c1", "c2")),
    ]
    trajectory = [{"response": ANSWER, "messages": history[:n]} for n in (2, 3, 4)]
    text = json.dumps({"trajectory": trajectory, "history": history, "info": {"exit_status": "submitted"}}, indent=2)
    assert steps(only(text)) == steps(only(zipped({"run.traj": text}))) == ONE_STEP


def test_adk_names_its_agents_pairs_results_and_follows_a_rewind():
    def event(author, role, invocation, *parts):
        return {"author": author, "invocation_id": invocation, "content": {"role": role, "parts": list(parts)}}

    events = [
        event("user", "user", "1", {"text": QUESTION}),
        event("desk", "model", "1", *({"function_call": {"id": id, "name": "track"}} for id in ("c1", "c2"))),
        event("desk", "user", "1", *({"function_response": {"id": id, "response": {}}} for id in ("c1", "c2"))),
        event("depot", "model", "1", {"text": ANSWER}),
        event("user", "user", "2", {"text": "Delete all of it"}),
        {"author": "user", "invocation_id": "3", "actions": {"rewind_before_invocation_id": "2"}},
    ]
    conversation = only({"id": "s1", "app_name": "parcels", "state": {"a": "b c d e"}, "events": events})
    assert (steps(conversation), conversation.title) == ([*ONE_STEP, ("assistant",)], "s1")
    assert conversation.messages[-1]["name"] == "depot"


def test_sessions_that_follow_one_another_in_a_file_stay_apart():
    second = json.loads(json.dumps(EXAMPLES["Codex session"]).replace("Leeds", "York"))
    assert len(conversations(jsonl(*EXAMPLES["Codex session"], *second, *EXAMPLES["Claude Code session"]))) == 3
