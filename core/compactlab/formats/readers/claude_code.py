"""A session of Claude Code, from ~/.claude/projects/. Each line is one block of a message, or the tool's own record."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from compactlab.formats.format_types import EventLogFormat
from compactlab.formats.json_values import Record, as_dict, as_list, as_text, dicts, first, label

_BOOKKEEPING = {"file-history-snapshot": "snapshot", "summary": "leafUuid", "queue-operation": "operation"}
_BOOKKEEPING |= {"custom-title": "customTitle", "ai-title": "aiTitle"}
_BOOKKEEPING |= dict.fromkeys(["last-prompt", "permission-mode", "mode", "agent-name", "agent-setting"], "sessionId")
# Claude Code writes these under the user's role.
_TAGS = "system-reminder|local-command-\\w+|bash-(?:input|stdout|stderr)|ide_\\w+|task-notification|command-message"
_OWN_NOTE = re.compile(rf"\s*(?:<({_TAGS})>.*?</\1>\s*|\[Request interrupted by user[^\]\n]*\]\s*)", re.DOTALL)
_COMMAND = re.compile(r"<command-name>([^<]*)</command-name>(?:.*?<command-args>(.*)</command-args>)?", re.DOTALL)
_SUBAGENTS = "The work of subagents is left out, apart from what they reported."
_COMPACTED = "Claude Code compacted its context here. Its summary is left out, and the earlier messages are kept."


def _events(record: Record) -> Iterator[tuple[str, Record]]:
    if "parentUuid" in record and "sessionId" in record:
        # A resumed session changes its id on the way, so only a first message starts one.
        starts = not first(record, "parentUuid", "logicalParentUuid")
        yield label(record["sessionId"]) if starts else "", record
    elif _BOOKKEEPING.get(label(record.get("type"))) in record:
        yield "", record


def _unpack(events: list[Record]) -> list[Record]:
    kept, left_out = _main_thread(events)
    ran_locally = {label(e.get("parentUuid")) for e in events if _opening(e).startswith("<local-command-std")}
    messages: list[Record] = []
    replies: dict[str, Record] = {}
    for event in kept:
        message, queued = as_dict(event.get("message")), as_dict(event.get("attachment"))
        if queued.get("type") == "queued_command":  # The user typed it while the agent was working.
            message = {"role": "user", "content": queued.get("prompt")}
        if event.get("isCompactSummary"):
            messages.append({"note": _COMPACTED})
        if _is_own(event) or (not message and event.get("type") in ("system", "attachment", "progress")):
            left_out.append(event)
        elif message.get("role") == "user":
            blocks = _blocks(message.get("content"))
            local = label(event.get("uuid")) in ran_locally
            said = [_typed(block, local, left_out) for block in blocks]
            messages.append({"role": "user", "content": said, "timestamp": event.get("timestamp")})
        elif (reply := replies.get(label(message.get("id")))) is not None:
            # Parallel calls are lines of their own, even with results between them, but they share the reply's id.
            reply["content"] += _blocks(message.get("content"))
        elif message:
            reply = {"role": message.get("role"), "content": _blocks(message.get("content"))}
            messages.append(reply := reply | {"model": message.get("model"), "timestamp": event.get("timestamp")})
            replies |= {label(message["id"]): reply} if label(message.get("id")) else {}
    titles = (first(event, key) for key in ("customTitle", "aiTitle", "summary") for event in reversed(events))
    request = {"title": next(filter(None, titles), None), "messages": messages, "left_out": left_out}
    has_subagents = len({bool(event.get("isSidechain")) for event in events if "message" in event}) > 1
    return [request | {"notes": [_SUBAGENTS] if has_subagents else []}]


def _main_thread(events: list[Record]) -> tuple[list[Record], list[Record]]:
    """The events that count, and the others: a subagent's, and those that the user rewound."""
    has_main = any("message" in event and not event.get("isSidechain") for event in events)
    prompts: dict[str, list[str]] = defaultdict(list)
    for event in events:
        if event.get("type") == "user" and _opening(event) and not _is_own(event) and not event.get("isSidechain"):
            prompts[label(event.get("parentUuid"))].append(label(event.get("uuid")))
    rewound = {uuid for parent, uuids in prompts.items() if parent for uuid in uuids if uuid != uuids[-1]}
    kept: list[Record] = []
    others: list[Record] = []
    seen = {""}
    for event in events:
        uuid = label(event.get("uuid"))
        if uuid and label(first(event, "parentUuid", "logicalParentUuid")) in rewound:
            rewound.add(uuid)
        unwanted = uuid in rewound or (uuid and uuid in seen) or (has_main and event.get("isSidechain"))
        (others if unwanted or label(event.get("type")) in _BOOKKEEPING else kept).append(event)
        seen.add(uuid)
    return kept, others


def _is_own(event: Record) -> bool:
    made_up = as_dict(event.get("message")).get("model") == "<synthetic>"
    return made_up or bool(first(event, "isMeta") or event.get("isCompactSummary") or event.get("isApiErrorMessage"))


def _blocks(content: Any) -> list[Any]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(as_list(content))


def _opening(event: Record) -> str:
    blocks = dicts(_blocks(as_dict(event.get("message")).get("content", event.get("content"))))
    return as_text(blocks[0].get("text")) if blocks else ""


def _typed(block: Any, local: bool, left_out: list[Any]) -> Any:
    """The block without the tool's notes. A slash command is kept as it was typed, unless no model saw it."""
    if not isinstance(text := as_dict(block).get("text"), str):
        return block
    start = 0
    while note := _OWN_NOTE.match(text, start):
        start = note.end()
    words = text[start:]
    if command := _COMMAND.match(words):
        words = "" if local else f"{command[1]} {command[2] or ''}".strip()
    left_out += [text] if words != text else []
    return block | {"text": words}


# "toolUseResult" repeats a tool's result for the screen.
FORMAT = EventLogFormat(
    "Claude Code session", _events, _unpack, frozenset(["toolUseResult", "cwd", "todos", "rendered"])
)
