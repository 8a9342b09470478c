"""The record that compactlab writes: OpenAI messages, with the conversation's other fields beside them."""

import json
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import asdict, replace
from functools import cache
from itertools import chain
from typing import Any

from pydantic import TypeAdapter, ValidationError

from compactlab.batching import json_pieces
from compactlab.engine.conversation import Conversation, Probe
from compactlab.errors import InputError
from compactlab.formats.json_values import Record, as_list, clean, clean_all, dicts, label
from compactlab.formats.readers import openai_chat
from compactlab.models.calls import ChatMessage
from compactlab.text import shorten

_ENCODER = json.JSONEncoder(ensure_ascii=False)


def to_record(conversation: Conversation) -> dict[str, Any]:
    """Plain JSON that reads back to an equal conversation."""
    return {"messages": conversation.to_openai(), **deepcopy(_extras(conversation))}


def record_line(conversation: Conversation) -> Iterator[str]:
    """The record as one line of JSONL, in pieces."""
    yield '{"messages": '
    yield from json_pieces(conversation.messages, _ENCODER)
    extras = _extras(conversation)
    yield f", {_ENCODER.encode(extras)[1:]}\n" if extras else "}\n"


def first_words(messages: Sequence[ChatMessage]) -> str:
    """The title of a conversation that has no title or id: how the user began, or else how anyone did."""
    for message in chain((message for message in messages if message["role"] == "user"), messages):
        content = message.get("content")
        text = content if isinstance(content, str) else " ".join(label(part.get("text")) for part in dicts(content))
        if title := shorten(text.lstrip()):
            return title
    return ""


def _extras(conversation: Conversation) -> dict[str, Any]:
    extras = {
        "title": conversation.title if conversation.title != first_words(conversation.messages) else "",
        "tools": conversation.tools,
        "probes": [_probe_record(probe) for probe in conversation.probes],
        "notes": list(conversation.notes),
        "synthetic": conversation.synthetic,
        "source_format": conversation.source if conversation.source != openai_chat.FORMAT.name else "",
    }
    return {key: value for key, value in extras.items() if value}


def _probe_record(probe: Probe) -> dict[str, Any]:
    record = asdict(probe) | {"answers": list(probe.answers), "outdated": list(probe.outdated)}
    if probe.origin == "user":
        del record["origin"]
    return {key: value for key, value in record.items() if value is not None}


def with_extras(conversation: Conversation, record: Record, starts: Sequence[int]) -> Conversation:
    """Adds the other fields that `to_record` writes. `starts` gives the new index of each of the record's messages."""
    kept = [clean(note) for note in as_list(record.get("notes")) if isinstance(note, str)]
    probes = _probes(record["probes"], starts, len(conversation.messages)) if record.get("probes") else ()
    return replace(
        conversation,
        probes=probes,
        notes=tuple(dict.fromkeys([*kept, *conversation.notes])),
        synthetic=record.get("synthetic") is True,
        source=label(record.get("source_format")) or conversation.source,
    )


def _probes(records: Any, starts: Sequence[int], kept: int) -> tuple[Probe, ...]:
    try:
        probes = _probe_list().validate_python(clean_all(records))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, ['probes', *first['loc']]))}: {first['msg']}") from None
    for number, probe in enumerate(probes, 1):
        if not 0 <= (probe.source or 0) < len(starts) or not 0 <= (probe.upto or 0) <= len(starts):
            raise InputError(f"probe {number} points outside the conversation's {len(starts)} messages")
    moved = [*starts, kept]
    return tuple(
        replace(
            probe,
            source=None if probe.source is None else min(moved[probe.source], kept - 1),
            upto=None if probe.upto is None else moved[probe.upto],
        )
        for probe in probes
    )


@cache
def _probe_list() -> TypeAdapter[tuple[Probe, ...]]:
    return TypeAdapter(tuple[Probe, ...])
