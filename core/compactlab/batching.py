"""A long list of messages as JSON, a piece at a time. As one string it takes four bytes a character after one emoji."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

_Messages = list[dict[str, Any]]
_BATCH_CHARACTERS = 1_000_000
_MESSAGE_OVERHEAD = 100


def batches(messages: _Messages) -> Iterator[_Messages]:
    """At least one, so an empty list gives an empty batch."""
    start = weight = 0
    for index, message in enumerate(messages):
        if weight > _BATCH_CHARACTERS:
            yield messages[start:index]
            start, weight = index, 0
        weight += len(str(message.get("content"))) + _MESSAGE_OVERHEAD
    yield messages[start:]


def json_pieces(messages: _Messages, encoder: json.JSONEncoder, between: str = "") -> Iterator[str]:
    """Joined, they are `encoder.encode(messages)`, with `between` added after each batch but the last."""
    waiting = ""
    for batch in batches(messages):
        if waiting:
            yield waiting[:-1] + encoder.item_separator + between
        waiting = encoder.encode(batch)[bool(waiting) :]
    yield waiting


_SORTED = json.JSONEncoder(sort_keys=True)


def digest_of(messages: _Messages) -> str:
    """Stored databases and baselines hold these, so it never changes."""
    digest = hashlib.sha256()
    for piece in json_pieces(messages, _SORTED):
        digest.update(piece.encode())
    return digest.hexdigest()[:32]
