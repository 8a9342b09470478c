"""What the lab's own questions to a model share: fitting a conversation to its window, and reading its JSON."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from compactlab.engine.budget import known_window
from compactlab.engine.policy import Policy
from compactlab.engine.tokens import Meter
from compactlab.models.calls import Endpoint

_USUAL_WINDOW = 8192


def window_of(endpoint: Endpoint) -> int:
    return known_window(Policy(), endpoint) or _USUAL_WINDOW


def in_parts(lines: Iterable[str], room: int, meter: Meter) -> list[list[str]]:
    """The lines in order, in parts of at most `room` tokens. A longer line is divided."""
    parts: list[list[str]] = [[]]
    used = 0
    for line in lines:
        while line:
            piece = meter.head(line, room) or line
            line = line[len(piece) :]
            if (used := used + meter.text(piece) + 1) > room and parts[-1]:
                parts.append([])
                used = meter.text(piece)
            parts[-1].append(piece)
    return parts


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    """Whether they come one to a line, in a list or in a code fence."""
    start = text.find("{")
    while start >= 0:
        try:
            found, _ = json.JSONDecoder().raw_decode(text, start)
            yield found
        except (ValueError, RecursionError):
            pass
        start = text.find("{", start + 1)
