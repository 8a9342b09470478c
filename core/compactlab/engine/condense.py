"""Making tool traffic smaller without losing its identifiers."""

from collections.abc import Sequence
from functools import lru_cache

from compactlab.engine.facts.sheet import Sheet
from compactlab.engine.messages import Message
from compactlab.engine.summary.extract import Extract
from compactlab.engine.summary.ranking import Wanted
from compactlab.engine.tokens import MESSAGE_OVERHEAD, Meter
from compactlab.engine.wire import Dialect, exchanges, joined, to_wire
from compactlab.engine.wording import Wording
from compactlab.models.calls import ChatMessage

# With fewer tokens than this for each result, the calls around them cost more than they tell.
_LEAST_RESULT = 40


@lru_cache(maxsize=128)
def _sheet_of_result(text: str) -> Sheet:
    return Sheet([Message("tool", text)])


def condense_result(message: Message, tokens: int, meter: Meter, wording: Wording) -> Message:
    if message.role != "tool" or meter.text(message.text) <= tokens:
        return message
    room = tokens - meter.text(wording.condensed)
    notes = Extract(
        _sheet_of_result(message.text), meter, wording, wanted=Wanted(everything=True), speakers=False
    ).write(room)
    return message._replace(text=wording.condensed + (notes or meter.head(message.text, room)))


def fit_pending(turn: Sequence[Message], tokens: int, meter: Meter, dialect: Dialect) -> list[ChatMessage]:
    """The pending turn within `tokens`, unless the user's message alone is longer.

    The model has just asked for the last results, so everything before them gives way first.
    """
    whole = to_wire(turn, dialect, pending=True)
    if meter.messages(whole) <= tokens or (len(turn) == 1 and turn[0].role == "user"):
        return whole
    question, older, last = split_pending(turn)

    def cost(*parts: Sequence[Message]) -> int:
        return meter.messages(to_wire([message for part in parts for message in part], dialect, pending=True))

    def shrunk(part: Sequence[Message], room: int) -> list[Message] | None:
        cap = _level([meter.text(message.text) for message in part if message.role == "tool"], room)
        return [condense_result(message, cap, meter, dialect.wording) for message in part] if cap else None

    def emptied(part: Sequence[Message]) -> list[Message]:
        return [message._replace(text="") if message.role == "tool" else message for message in part]

    if cost(question, last) > tokens:
        room = tokens - cost(question, emptied(last))
        last = shrunk(last, room * 2 // 3 if older else room) or last
    if cost(question, last) > tokens:
        return _as_notes(question, [*older, *last], tokens, meter, dialect)
    if (kept := shrunk(older, tokens - cost(question, emptied(older), last))) and cost(question, kept, last) <= tokens:
        return to_wire([*question, *kept, *last], dialect, pending=True)
    # The earlier steps become notes in the last one, which also takes over the reasoning that opened the turn.
    raw = {**(older[0].raw if older else {}), **last[0].raw}
    for slack in (2, 8, tokens):
        notes = Extract(Sheet(older), meter, dialect.wording).write(tokens - cost(question, last) - slack)
        asking = last[0]._replace(text=f"{notes}\n{last[0].text}".strip(), raw=raw)
        if cost(question, [asking], last[1:]) <= tokens:
            return to_wire([*question, asking, *last[1:]], dialect, pending=True)
    return to_wire([*question, *last], dialect, pending=True)


def split_pending(turn: Sequence[Message]) -> tuple[list[Message], list[Message], list[Message]]:
    """The user's message, the earlier steps and the last step."""
    question = list(turn[:1]) if turn and turn[0].role == "user" else []
    *older, last = [*exchanges(turn[len(question) :])] or [[]]
    return question, [message for step in older for message in step], last


def _level(sizes: list[int], room: int) -> int:
    """The largest cap under which the sizes add up to `room` at most; 0 if that leaves too little of each."""
    for done, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - done) > room:
            cap = room // (len(sizes) - done)
            return cap if cap >= _LEAST_RESULT else 0
        room -= size
    return max(sizes, default=0)


def _as_notes(
    question: list[Message], steps: list[Message], tokens: int, meter: Meter, dialect: Dialect
) -> list[ChatMessage]:
    """The last resort: notes after the question, since a context may not end on the assistant's text."""
    wire = to_wire(question, dialect)
    room = tokens - meter.messages(wire) - 2 * MESSAGE_OVERHEAD
    notes = Extract(Sheet(steps), meter, dialect.wording, heading=dialect.wording.condensed.strip()).write(room)
    fitted = joined([*wire, {"role": "user", "content": notes}]) if notes else wire
    return fitted if meter.messages(fitted) <= tokens else wire
