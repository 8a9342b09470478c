"""Probes as rows of a table, and back."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from compactlab.engine.conversation import Conversation, Probe
from compactlab.engine.matching import Haystack
from compactlab.errors import InputError
from compactlab.lab.presence import text_of
from compactlab.lab.probes import SOURCES, holds
from compactlab.text import printable

COLUMNS = ("Question", "Accepted", "Outdated", "Message", "Source")
_SEPARATOR = re.compile(r"(?<!\\)[|｜]")


def to_row(probe: Probe) -> dict[str, Any]:
    accepted, outdated = (
        " | ".join(_SEPARATOR.sub(r"\\\g<0>", t) for t in texts) for texts in (probe.answers, probe.outdated)
    )
    number = None if probe.source is None else probe.source + 1
    cells = printable(probe.question), printable(accepted), printable(outdated), number, SOURCES[probe.origin]
    return dict(zip(COLUMNS, cells, strict=True))


def from_rows(rows: Iterable[Mapping[str, Any]], conversation: Conversation) -> list[Probe]:
    """A row that was not edited stays the probe that it was. An edited one becomes the user's."""
    probes = []
    before = {tuple(to_row(probe).values())[:4]: probe for probe in conversation.probes}
    asked_at = {printable(probe.question): probe.upto for probe in conversation.probes}
    for line, row in enumerate(rows, 1):
        question, accepted, outdated = (str(row.get(column) or "") for column in COLUMNS[:3])
        number = None if row.get("Message") is None else int(row["Message"])
        if same := before.get((question, accepted, outdated, number)):
            probes.append(same)
        elif (question + accepted + outdated).strip():
            answers = _values(accepted)
            if not question.strip() or not answers:
                raise InputError(f"Row {line} needs both a question and an accepted answer.")
            if number is not None and not 1 <= number <= len(conversation.messages):
                raise InputError(f"Row {line} names message {number}, and there are {len(conversation.messages):,}.")
            source = _first_holding(conversation, answers) if number is None else number - 1
            probes.append(Probe(question.strip(), answers, _values(outdated), source, "user", asked_at.get(question)))
    return probes


def _values(cell: str) -> tuple[str, ...]:
    return tuple(re.sub(r"\\([|｜])", r"\1", part.strip()) for part in _SEPARATOR.split(cell) if part.strip())


def _first_holding(conversation: Conversation, answers: tuple[str, ...]) -> int | None:
    texts = map(text_of, conversation.messages)
    return next((index for index, text in enumerate(texts) if holds(Haystack(text), answers)), None)
