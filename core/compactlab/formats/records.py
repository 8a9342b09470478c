"""The record that compactlab writes: OpenAI messages, with the conversation's other fields beside them."""

from copy import deepcopy
from dataclasses import asdict, replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from compactlab.engine.conversation import Conversation, Probe
from compactlab.errors import InputError


def to_record(conversation: Conversation) -> dict[str, Any]:
    """Plain JSON that reads back to an equal conversation."""
    extras = {
        "title": conversation.title,
        "tools": deepcopy(conversation.tools),
        "probes": [_probe_record(probe) for probe in conversation.probes],
        "notes": list(conversation.notes),
        "synthetic": conversation.synthetic,
        "source_format": conversation.source if conversation.source != "OpenAI chat" else "",
    }
    return {"messages": conversation.to_openai(), **{key: value for key, value in extras.items() if value}}


def _probe_record(probe: Probe) -> dict[str, Any]:
    record = asdict(probe) | {"answers": list(probe.answers), "outdated": list(probe.outdated)}
    if probe.origin == "user":
        del record["origin"]
    return {key: value for key, value in record.items() if value is not None}


def with_extras(conversation: Conversation, record: dict[str, Any]) -> Conversation:
    """Adds the fields that `to_record` writes beside the messages, title and tools."""
    notes, source = record.get("notes"), record.get("source_format")
    kept = [note for note in notes if isinstance(note, str)] if isinstance(notes, list) else []
    return replace(
        conversation,
        probes=_probes(record["probes"], len(conversation.messages)) if record.get("probes") else (),
        notes=tuple(dict.fromkeys([*kept, *conversation.notes])),
        synthetic=record.get("synthetic") is True,
        source=source if isinstance(source, str) else conversation.source,
    )


_PROBES = TypeAdapter(tuple[Probe, ...])


def _probes(records: Any, messages: int) -> tuple[Probe, ...]:
    try:
        probes = _PROBES.validate_python(records)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, ['probes', *first['loc']]))}: {first['msg']}") from None
    for number, probe in enumerate(probes, 1):
        if probe.source is not None and not 0 <= probe.source < messages:
            raise InputError(f"probe {number} has source {probe.source}, but there are {messages} messages")
    return probes
