"""How values become columns. Users' text is stored as bytes, since SQLite's TEXT cannot hold lone surrogates."""

import json
from datetime import UTC, datetime
from typing import Any


class UnreadableValueError(Exception):
    """Stored bytes that are not what was written."""


def to_bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def pack(value: Any) -> bytes:
    """Any JSON value. Equal strings give equal bytes, so a packed name can be a key."""
    return to_bytes(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def unpack(data: bytes) -> Any:
    try:
        return json.loads(data)
    except (ValueError, TypeError) as error:
        raise UnreadableValueError from error


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")
