"""How values become columns. Users' text is stored as bytes, since SQLite's TEXT cannot hold lone surrogates."""

import io
import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from compactlab.batching import json_pieces
from compactlab.models.calls import ChatMessage

_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class UnreadableValueError(Exception):
    """Stored bytes that are not what was written."""


def to_bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def pack(value: Any) -> bytes:
    """Any JSON value. Equal strings give equal bytes, so a packed name can be a key."""
    return to_bytes(_ENCODER.encode(value))


def pack_messages(messages: list[ChatMessage]) -> Iterator[bytes]:
    """Joined, they are JSON too. A long list gets a line for each batch, so that it can be unpacked by lines."""
    return map(to_bytes, json_pieces(messages, _ENCODER, "\n"))


def unpack(data: bytes) -> Any:
    try:
        if b"\n" not in data:
            return json.loads(data)
        lines = (line.removeprefix(b"[").rstrip(b"\n")[:-1] for line in io.BytesIO(data))
        return [message for line in lines for message in json.loads(b"[%s]" % line)]
    except (ValueError, TypeError) as error:
        raise UnreadableValueError from error


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")
