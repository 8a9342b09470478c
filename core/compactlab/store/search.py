"""Search by substring. Word and trigram indexes both miss two-character Chinese words; a scan of bytes does not."""

import unicodedata
from collections.abc import Iterator
from typing import Any

from compactlab.batching import batches
from compactlab.models.calls import ChatMessage
from compactlab.store.packing import to_bytes

_MAX_TERMS = 20
# Image data and ids are left out by naming the keys that hold words.
_WORDY_KEYS = ("content", "text", "name", "tool_calls", "function", "arguments")


def fold(text: str) -> str:
    """Letter case and character width make no difference to a search."""
    return unicodedata.normalize("NFKC", text).casefold()


def terms(query: str) -> list[str]:
    """A match holds every one of these."""
    return list(dict.fromkeys(fold(query).split()))[:_MAX_TERMS]


def searchable(messages: list[ChatMessage], title: str = "") -> Iterator[bytes]:
    """In pieces, to be joined."""
    for number, batch in enumerate(batches(messages)):
        yield to_bytes("\n".join(["" if number else fold(title), *map(fold, _texts(batch))]))


def first_match(messages: list[ChatMessage], query: str) -> int | None:
    """The index of the first message that holds the most of the query's words."""
    words = terms(query)
    texts = (fold("\n".join(_texts(message))) for message in messages if words)
    held = [sum(word in text for word in words) for text in texts]
    return held.index(max(held)) if any(held) else None


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict):
        for key in _WORDY_KEYS:
            if key in value:
                yield from _texts(value[key])
