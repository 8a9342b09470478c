"""The tool with which a model fetches back what was left out."""

import json
from collections.abc import Mapping
from typing import Any

from compactlab.engine.job import Job
from compactlab.engine.quoting.links import Links
from compactlab.engine.quoting.selection import Selection
from compactlab.engine.quoting.studies import Study
from compactlab.engine.quoting.text import written
from compactlab.engine.quoting.transcript import read_transcript

TOOL_NAME = "lookup_history"
# A result takes half the budget, within these bounds.
_LEAST_TOKENS, _MOST_TOKENS = 200, 4000
_USAGE = 'Give {"query": "some words"} or {"message": 17}.'


def tool_schema() -> dict[str, Any]:
    properties = {
        "query": {"type": "string", "description": "Words or values to search for."},
        "message": {
            "type": "integer",
            "description": "The number of one message to read, as a stub or quote shows it.",
        },
        "offset": {"type": "integer", "description": "With `message`, the character to read on from."},
    }
    description = (
        "Fetch earlier messages and tool results of this conversation that were shortened or left out. "
        "Give either `query` or `message`. Use it before you repeat a call or ask the user again."
    )
    parameters = {"type": "object", "properties": properties}
    return {"type": "function", "function": {"name": TOOL_NAME, "description": description, "parameters": parameters}}


def look_up(job: Job, arguments: Mapping[str, Any] | str) -> str:
    """Models get arguments wrong, so a mistake is answered in words that they can act on."""
    try:
        given = json.loads(arguments) if isinstance(arguments, str) else arguments
        query, number, offset = (given.get(key) for key in ("query", "message", "offset"))
        number, offset = int(str(number or 0).lstrip("#")), int(offset or 0)
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        return f"These arguments cannot be read. {_USAGE}"
    room = min(max(job.budget.history // 2, _LEAST_TOKENS), _MOST_TOKENS)
    if number:
        return _message(job, number, max(offset, 0), room)
    return _search(job, query[:2000], room) if isinstance(query, str) and query.strip() else _USAGE


def _message(job: Job, number: int, offset: int, room: int) -> str:
    history, position = job.history, number - job.history.number(0)
    if not 0 <= position < len(history):
        first, last = history.number(0), history.number(len(history) - 1)
        return f"There is no message {number} to read. They run from {first} to {last}."
    transcript, message = job.study(0, len(history)).transcript, history[position]
    own = [secret for said in transcript.utterances if said.position == position for secret in said.passages.secrets]
    text = transcript.without_secrets(message.full_text, own)
    part = job.meter.head(text[offset:], room - 60)
    if offset + len(part) < len(text):
        part = part[: part.rfind("\n", len(part) // 2) + 1 or None]
    speaker = job.labels.speakers["result" if message.role == "tool" else message.role]
    more = json.dumps({"message": number, "offset": offset + len(part)})
    left = len(text) - offset - len(part)
    return f"{speaker} #{number}{job.labels.colon}{part}" + (
        f"\n[{left:,} more characters: {more}]" if left > 0 else ""
    )


def _search(job: Job, query: str, room: int) -> str:
    from compactlab.engine.recall.ranking import Archive
    from compactlab.engine.recall.recalling import quote_best

    history, reader = job.history, job.caches.reader
    terms = dict.fromkeys(reader.lexicon.terms(query), 1.0)
    transcript = read_transcript(history, 0, len(history), reader, job.labels, terms)
    if not transcript.utterances:
        return "Nothing was found."
    study = job.study(0, len(history))
    # Only a text that is too long to be kept whole reads differently for each query.
    if any(
        ours.passages is not known.passages
        for ours, known in zip(transcript.utterances, study.transcript.utterances, strict=True)
    ):
        study = Study(transcript)
    archive = study[Archive]
    relevance = archive.relevance(query, terms)
    for at, said in enumerate(transcript.utterances):
        # An earlier lookup would only find itself.
        relevance[at] *= not (said.action and said.action.tool == TOOL_NAME)
    selection = Selection(transcript, job.meter.text, study[Links])

    def text() -> str:
        return written(transcript, selection.taken, history.number(0))

    matching = sum(map(archive.index.loose_scores, terms), 0 * relevance) > 0
    near = matching.copy()
    near[1:] |= matching[:-1]
    quote_best(selection, archive.ranked(relevance * near), terms, room, lambda: job.meter.text(text()))
    return text() or "Nothing was found. Try other words."
