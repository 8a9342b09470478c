"""What surrounds a list of messages: a request body, a logged call with its reply, or a wrapper."""

from dataclasses import dataclass, field
from typing import Any

from compactlab.formats.format_types import MessageFormat
from compactlab.formats.json_values import Record, as_dict, as_list, dicts, embedded, first, identifier, label
from compactlab.formats.messages.content import content_of, tool_definitions
from compactlab.formats.readers import anthropic, gemini, openai_chat, openai_responses
from compactlab.formats.registry import formats

_MESSAGE_LISTS = (
    *("messages", "contents", "input", "conversations", "conversation", "history", "chat_history", "turns"),
    *("dialog", "dialogue", "chat", "prompt", "items", "all_messages", "chat_messages", "transcript"),
)
_REQUESTS = ("request", "request_body", "requestBody", "body", "parsed_body", "kwargs", "inputs", "input", "values")
_REPLIES = ("response", "response_body", "responseBody", "output", "outputs", "completion", "chosen")
_SYSTEM = ("system", "system_prompt", "systemPrompt", "instructions", "systemInstruction", "system_instruction")
_CONVERSATION_IDS = (
    *("conversation_id", "conversationId", "session_id", "sessionId", "thread_id", "threadId"),
    *("chat_id", "chatId", "dialog_id", "dialogue_id", "conv_id", "ticket_id"),
)
_SETTINGS = frozenset(["model", "instructions", "previous_response_id"])


@dataclass
class Envelope:
    items: list[Any]
    """The history, in any MessageFormat."""
    fields: Record
    replies: list[Record] = field(default_factory=list)
    reply_fields: Record = field(default_factory=dict)
    """The model and time of the replies."""
    response_id: str = ""

    @property
    def title(self) -> str:
        """The id of a logged call is not its conversation's, so it is no title."""
        own_id = "" if self.replies else label(self.fields.get("id"))
        return label(first(self.fields, "title", "name")) or conversation_id(self.fields) or own_id

    @property
    def taken(self) -> list[Any]:
        """The parts of the record that are read."""
        written = [as_list(self.fields.get(key)) for key in ("notes", "probes")]
        return [self.items, *self.replies, self.system, *written, self.fields.get("source_format")]

    @property
    def system(self) -> list[Record]:
        prompt = first(self.fields, *_SYSTEM)
        prompt = prompt["parts"] if isinstance(prompt, dict) and "parts" in prompt else prompt
        if isinstance(prompt, list):  # SDKs write every unset field of a part as null.
            prompt = [item.get("text") or "" if isinstance(item, dict) else item for item in prompt]
        text = content_of(prompt)
        opening = as_dict(self.items[0]) if self.items else {}
        return [{"role": "system", "content": text}] if text and opening.get("content") != text else []

    @property
    def tools(self) -> list[Record]:
        return tool_definitions(first(self.fields, "tools", "functions"))

    @property
    def vendor(self) -> str:
        """What the request's own fields say, for when its messages would suit any vendor."""
        if self.fields.get("input") is not None and self.fields.get("messages") is None:
            return openai_responses.FORMAT.name
        if self.fields.get("contents") is not None:
            return gemini.FORMAT.name
        if "system" in self.fields or "anthropic_version" in self.fields:
            return anthropic.FORMAT.name
        return openai_chat.FORMAT.name


def message_format(item: Any) -> MessageFormat | None:
    if isinstance(item, dict):
        if openai_chat.is_bare(item):
            return openai_chat.FORMAT
        for entry in formats(MessageFormat):
            if entry.matches(item):
                return entry
    return None


def holds_messages(items: Any) -> bool:
    return isinstance(items, list) and any(map(message_format, items[:20]))


def conversation_id(record: Record) -> str:
    return identifier(first(record, *_CONVERSATION_IDS))


def open_envelope(record: Record) -> Envelope | None:
    """None if the record holds no list of messages."""
    if not (envelope := _request(record)):
        return None
    reply = embedded(first(record, *_REPLIES)) or (record if "choices" in record or "candidates" in record else None)
    if reply:
        reply = embedded(first(as_dict(reply), "body", "parsed_body")) or reply
        envelope.replies = _replies(reply)
        details = envelope.fields | {key: value for key, value in as_dict(reply).items() if value}
        envelope.response_id = label(as_dict(reply).get("id"))
        envelope.reply_fields = {
            "model": first(details, "modelVersion", "model_version", "model"),
            "timestamp": first(details, "created", "created_at", "createTime", "timestamp"),
        }
    return envelope


def _request(record: Record) -> Envelope | None:
    fields = as_dict(record["config"]) | record if "config" in record else record
    for key in _MESSAGE_LISTS:
        if (items := record.get(key)) is None:
            continue
        items = embedded(items)
        if isinstance(items, list) and len(items) == 1 and isinstance(items[0], list):
            items = items[0]  # LangChain logs a batch of one.
        if holds_messages(items) or (key == "messages" and isinstance(items, list)):
            return Envelope(items, fields)
        if key == "contents" and message_format(items):
            return Envelope([items], fields)
    for key in _REQUESTS:
        if isinstance(inner := embedded(record.get(key)), dict) and (envelope := _request(inner)):
            envelope.fields = record | envelope.fields
            return envelope
    question = first(record, "input", "contents")
    # With a plain answer beside it, it is an exchange.
    answered = isinstance(embedded(first(record, *_REPLIES)), str)
    if isinstance(question, str) and not answered and not _SETTINGS.isdisjoint(record):
        return Envelope([{"role": "user", "content": question}], fields)
    return None


def _replies(reply: Any) -> list[Record]:
    if isinstance(reply, list):
        found = [message for item in reply for message in _replies(item)]
        return found or ([{"role": "assistant", "content": reply}] if dicts(reply) else [])
    if not isinstance(reply, dict):
        return [{"role": "assistant", "content": reply}] if isinstance(reply, str) else []
    for key in ("choices", "candidates", "generations"):
        if options := as_list(reply.get(key)):
            return _replies(options[0])
    if isinstance(reply.get("output"), list):
        return _replies(reply["output"])
    if message_format(reply):
        return [{"role": "model", **reply} if "parts" in reply else reply]
    for key in ("message", "content"):
        if message_format(reply.get(key)):
            return _replies(reply[key])
    if messages := as_list(reply.get("messages")):
        return _replies(messages[-1])
    if "type" not in reply and ("content" in reply or "tool_calls" in reply):
        return [{**reply, "role": "assistant"}]
    return []
