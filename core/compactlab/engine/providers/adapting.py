"""One message or step, as the caller gave it but for what the target would refuse."""

import base64
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from compactlab.engine.history import Call, Message
from compactlab.engine.history.messages import REASONING_PARTS, attachment_name, is_parts, text_within
from compactlab.engine.languages.language import Labels
from compactlab.engine.providers.dialects import CACHE_MARKS, REASONING, VENDOR_FIELDS, Dialect
from compactlab.engine.providers.joining import prefixed
from compactlab.models.calls import ChatMessage
from compactlab.models.catalog import Family, model_info
from compactlab.text import without_surrogates

Sent = tuple[ChatMessage, int]
"""A message to send, and the place in its block of the message that it stands for."""

# compactlab's readers and its chat add these.
_OURS = frozenset({"timestamp", "model"})
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_NOT_IN_ID = re.compile(r"[^A-Za-z0-9_-]")
# litellm carries Gemini's signature in the call's id, after this mark.
_SIGNATURE_MARK = "__thought__"
# Google's documented stand-in for a call that Gemini did not make.
_PLACEHOLDER_SIGNATURE = base64.b64encode(b"skip_thought_signature_validator").decode()


class Adapter:
    def __init__(self, dialect: Dialect, labels: Labels, uses_tools: bool) -> None:
        self._dialect, self._labels = dialect, labels
        # With tools in play, DeepSeek's thinking mode refuses an assistant message without reasoning_content.
        self._needs_reasoning = uses_tools and dialect.family == "deepseek"

    def system_prompt(self, message: Message) -> ChatMessage:
        sent = self._as_given(message, self._dialect.own_fields)
        return sent if self._dialect.late_system_messages else sent | {"role": "system"}

    def block(self, messages: Sequence[Message], open_turn: bool, prefix_changed: bool) -> list[Sent]:
        """`prefix_changed` says that what comes before it is no longer what its author read."""
        first = messages[0]
        plain = len(first.raw) == 2 and first.raw.get("content") is first.text
        if plain and (first.role == "user" or (first.role == "assistant" and not self._needs_reasoning)):
            return [({**first.raw}, 0)] if first.text.strip() else []
        allowed = self._allowed(first, open_turn, prefix_changed)
        if first.calls and _are_paired(first.calls, messages[1:]):
            return self._step(messages, allowed, open_turn)
        if first.calls or first.role == "tool":
            return [(self._speech(self._as_text(message), frozenset()), at) for at, message in enumerate(messages)]
        if first.role == "system":
            late, sent = self._dialect.late_system_messages, self.system_prompt(first)
            return (
                [] if first.is_empty else [(sent if late else prefixed(self._labels.note, sent | {"role": "user"}), 0)]
            )
        return [] if first.is_empty else [(self._speech(first, allowed), 0)]

    def _allowed(self, message: Message, open_turn: bool, prefix_changed: bool) -> frozenset[str]:
        dialect, author = self._dialect, _author(message)
        allowed = dialect.own_fields | dialect.open_turn_fields if open_turn else dialect.own_fields
        foreign = author != dialect.family and "other" not in (author, dialect.family)
        # Claude binds each thinking block to all that came before it.
        if foreign or (prefix_changed and dialect.family == "anthropic"):
            return allowed - REASONING - {"provider_specific_fields"}
        return allowed - {"thinking_blocks"} if prefix_changed else allowed

    def _as_given(self, message: Message, allowed: frozenset[str]) -> ChatMessage:
        refused = _OURS | (VENDOR_FIELDS - allowed)
        sent = {key: _copied(value) for key, value in message.raw.items() if key not in refused}
        content = sent.get("content")
        if isinstance(content, list) and (message.role != "tool" or is_parts(content)):
            sent["content"] = self._parts(content, allowed) or message.text
        elif message.text or message.role == "tool":
            sent["content"] = message.text
        if not all(
            isinstance(b, dict) and (b.get("signature") or b.get("data")) for b in sent.get("thinking_blocks") or ()
        ):
            del sent["thinking_blocks"]
        if sent.get("tool_calls") == []:
            del sent["tool_calls"]
        if "reasoning_details" in allowed and (details := _provider_field(message, "reasoning_details")):
            sent.setdefault("reasoning_details", _copied(details))
        return sent

    def _parts(self, parts: list[Any], allowed: frozenset[str]) -> list[dict[str, Any]]:
        kept = []
        for given in parts:
            part = {"type": "text", "text": given} if isinstance(given, str) else given
            if part["type"] in ("input_text", "output_text", "refusal", "compaction"):
                part = {"type": "text", "text": part.get("refusal") or text_within(part)}
            blank = part["type"] == "text" and not str(part.get("text") or "").strip()
            if not blank and (part["type"] not in REASONING_PARTS or "thinking_blocks" in allowed):
                kept.append({key: value for key, value in part.items() if key not in CACHE_MARKS or key in allowed})
        return kept

    def _speech(self, message: Message, allowed: frozenset[str]) -> ChatMessage:
        sent = self._as_given(message, allowed)
        if message.name and not _PLAIN_NAME.fullmatch(message.name):
            del sent["name"]
            sent = prefixed(f"{message.name}: ", sent)
        if self._needs_reasoning and message.role == "assistant":
            sent["reasoning_content"] = sent.get("reasoning_content") or ""
        return sent

    def _as_text(self, message: Message) -> Message:
        """A call with no result, or a result with no call, is refused as such."""
        result = f"[{self._labels.speakers['result']}{self._labels.colon}{message.full_text}]"
        text = result if message.role == "tool" else message.full_text
        return Message("assistant", text, raw={"role": "assistant", "content": text})

    def _step(self, messages: Sequence[Message], allowed: frozenset[str], open_turn: bool) -> list[Sent]:
        asking = self._speech(messages[0], allowed)
        asking.pop("function_call", None)
        if isinstance(asking.get("content"), str) and asking["content"].isspace():
            asking["content"] = None
        calls = messages[0].calls
        asking["tool_calls"] = [self._call(call, "provider_specific_fields" in allowed) for call in calls]
        signed = "provider_specific_fields" in allowed and _is_signed(calls[0])
        if self._dialect.family == "gemini" and open_turn and not signed:
            asking["tool_calls"][0]["provider_specific_fields"] = {"thought_signature": _PLACEHOLDER_SIGNATURE}
        ids = {call.id: sent["id"] for call, sent in zip(calls, asking["tool_calls"], strict=True)}
        step: list[Sent] = [(asking, 0)]
        moved: list[Sent] = []
        for at, result in enumerate(messages[1:], 1):
            sent: ChatMessage = self._as_given(result, self._dialect.own_fields) | {
                "role": "tool",
                "tool_call_id": ids[_answers(result)],
            }
            if result.attachments and not self._dialect.tool_attachments:
                # Only a user's message may hold them.
                names = (self._labels.attached.format(attachment_name(part)) for part in result.attachments)
                parts = [part for part in sent["content"] if part["type"] != "text"]
                moved.append((prefixed(self._labels.tool_attachments, {"role": "user", "content": parts}), at))
                sent["content"] = "\n".join(filter(None, (result.text, *names)))
            step.append((sent, at))
        return step + moved

    def _call(self, call: Call, signed: bool) -> dict[str, Any]:
        sent = _copied({"id": call.id, "type": "function", **call.raw})
        sent["function"] |= {"name": call.name, "arguments": call.arguments}
        if not (signed and self._dialect.family in ("gemini", "other")):
            for holder in (sent, sent["function"]):
                holder.pop("provider_specific_fields", None)
                holder.pop("extra_content", None)
        if not (signed and self._dialect.family in ("gemini", "other") and _SIGNATURE_MARK in call.id):
            plain = _NOT_IN_ID.sub("_", call.id.partition(_SIGNATURE_MARK)[0])
            sent["id"] = plain if self._dialect.long_call_ids else plain[:40]
        return {key: value for key, value in sent.items() if key not in CACHE_MARKS or key in self._dialect.own_fields}


def _copied(value: Any) -> Any:
    """So that a caller who changes a context does not change their history."""
    if isinstance(value, str):
        return value if value.isascii() else without_surrogates(value)
    if isinstance(value, Mapping):
        return {key: _copied(item) for key, item in value.items()}
    return list(map(_copied, value)) if isinstance(value, list | tuple) else value


def _author(message: Message) -> Family:
    """litellm gives Gemini's thoughts the shape of Claude's, which Claude then refuses."""
    if isinstance(model := message.raw.get("model"), str):
        return model_info(model).family
    return (
        "gemini" if _provider_field(message, "thought_signatures") or any(map(_is_signed, message.calls)) else "other"
    )


def _provider_field(message: Message, name: str) -> Any:
    """litellm files some of a reply's fields here, but sends them back only from the top level."""
    fields = message.raw.get("provider_specific_fields")
    return fields.get(name) if isinstance(fields, Mapping) else None


def _answers(result: Message) -> str:
    return str(result.raw.get("tool_call_id") or "")


def _are_paired(calls: Sequence[Call], results: Sequence[Message]) -> bool:
    return sorted(call.id for call in calls) == sorted(map(_answers, results)) and all(map(_is_well_formed, calls))


def _is_well_formed(call: Call) -> bool:
    try:
        return bool(_PLAIN_NAME.fullmatch(call.name)) and isinstance(json.loads(call.arguments), dict)
    except (ValueError, RecursionError):
        return False


def _is_signed(call: Call) -> bool:
    holders = (
        call.raw.get("provider_specific_fields"),
        call.raw["function"].get("provider_specific_fields"),
        (call.raw.get("extra_content") or {}).get("google"),
    )
    return _SIGNATURE_MARK in call.id or any(holder.get("thought_signature") for holder in holders if holder)
