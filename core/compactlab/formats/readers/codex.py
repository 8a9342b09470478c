"""A rollout of OpenAI's Codex, from ~/.codex/sessions/. Its "response_item" lines are OpenAI Responses items."""

import re
from collections.abc import Iterator
from typing import Any

from compactlab.formats.format_types import EventLogFormat
from compactlab.formats.json_values import Record, as_dict, as_text, label

_SETTINGS = ("session_meta", "turn_context", "world_state")
_TYPES = (*_SETTINGS, "response_item", "event_msg", "compacted")
# Codex gives the model its surroundings under the user's role.
_OWN_NOTE = re.compile(r"\s*(?:<([a-z]+(?:_[a-z]+)+|skill)>.*</\1>\s*|# AGENTS\.md instructions.*)", re.DOTALL)
_IDE_CONTEXT = re.compile(
    r"# (?:Context from my IDE setup|Files mentioned by).*?## My request for Codex:\s*", re.DOTALL
)
_COMPACTED = "Codex compacted its context here. Its summary is left out, and the earlier messages are kept."


def _events(record: Record) -> Iterator[tuple[str, Record]]:
    if record.get("type") in _TYPES and isinstance(record.get("payload"), dict):
        yield label(record["payload"].get("id")) if record["type"] == "session_meta" else "", record


def _unpack(events: list[Record]) -> list[Record]:
    payloads = [as_dict(event.get("payload")) for event in events]
    typed = {as_text(payload.get("message")) for payload in payloads if payload.get("type") == "user_message"}
    messages: list[Record] = []
    prompts: list[int] = []
    left_out: list[Any] = []
    system = model = None
    for event, payload in zip(events, payloads, strict=True):
        kind, role = event.get("type"), payload.get("role")
        if kind == "response_item" and role not in ("developer", "system") and payload.get("type") != "ghost_snapshot":
            item = payload | {"timestamp": event.get("timestamp"), "model": None if role == "user" else model}
            if role == "user" and isinstance(payload.get("content"), list):
                item["content"] = [part for old in payload["content"] if (part := _said(old, typed, left_out))]
                prompts += [len(messages)] if item["content"] else []
            messages.append(item)
        elif kind in _TYPES and payload.get("type") not in ("user_message", "agent_message"):
            left_out.append(payload)
        if kind in _SETTINGS:
            system = as_dict(payload.get("base_instructions")).get("text") or system
            model = payload.get("model") or model
        elif kind == "compacted":
            messages.append({"note": _COMPACTED})
        elif payload.get("type") == "thread_rolled_back" and isinstance(turns := payload.get("num_turns"), int):
            for _ in range(min(turns, len(prompts))):
                left_out += messages[(start := prompts.pop()) :]
                del messages[start:]
    return [{"system": system, "messages": messages, "left_out": left_out}]


def _said(part: Any, typed: set[str], left_out: list[Any]) -> Any:
    """The part without what Codex added, or None if that is all of it. `typed` is what the screen showed."""
    if not isinstance(text := as_dict(part).get("text"), str):
        return part
    if context := _IDE_CONTEXT.match(text):
        left_out.append(text)
        return part | {"text": text[context.end() :]}
    if text not in typed and _OWN_NOTE.fullmatch(text):
        left_out.append(text)
        return None
    return part


FORMAT = EventLogFormat("Codex session", _events, _unpack, frozenset(["text_elements", "local_images"]))
