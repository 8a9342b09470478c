"""Keeping a value from reading as current once it has changed, even if the change came after the summary."""

import re
from collections.abc import Iterable

from compactlab.engine.facts.changes import ChangeFollower, Changes
from compactlab.engine.facts.clauses import PROSE
from compactlab.engine.facts.contacts import CONTACT_WORDS
from compactlab.engine.facts.cues import Cue
from compactlab.engine.facts.reading import Reading
from compactlab.engine.facts.records import RECORDS
from compactlab.engine.facts.sheet import Sheet
from compactlab.engine.facts.values import Value
from compactlab.engine.frame import Frame
from compactlab.engine.messages import Message
from compactlab.engine.summary.extract import current_lines
from compactlab.engine.wording import Wording

# A change of a date or an amount is looked for this many messages before the cut.
_LEAD_IN = 12


def outdated_at(frame: Frame, covered: int, positions: Iterable[int]) -> dict[int, dict[Value, Value]]:
    """For some summarized messages, each outdated value in them with the value that holds now."""
    before, positions = frame.sheet(covered).outdated_by_position, list(positions)
    since, later = _changed_since(frame, covered, positions)
    newest = {old: new for changes in since.values() for old, new in changes.items()}
    found = {at: {old: newest.get(new, new) for old, new in before.get(at, {}).items()} for at in positions}
    back = {value for _, value in later.current.values()}
    return {at: {old: new for old, new in (found[at] | since.get(at, {})).items() if old not in back} for at in found}


def as_of_now(frame: Frame, covered: int, summary: str) -> str:
    """The summary, with the values that later messages changed marked as outdated."""
    if not frame.policy.fact_guard and frame.policy.summarizer != "builtin":
        return summary
    since, later = _changed_since(frame, covered, ())
    if not (since or later.doubted or later.current):
        return summary
    sheet, wording = frame.sheet(covered), frame.wording
    changed = {old for at, changes in since.items() if at < covered for old in changes}
    # A summary is only text, so a date or an amount that also stands for something else is left unmarked.
    stale = {
        old.text for old in changed if old.kind in CONTACT_WORDS or sheet.positions.get(old, set()) <= since.keys()
    }
    unsure = stale | {value.text for value in later.doubted}
    claims = {line for line, value in current_lines(sheet, wording).items() if value in unsure}
    summary = "\n".join(line for line in summary.split("\n") if line not in claims)
    for _, value in later.current.values():
        summary = summary.replace(value.text + wording.outdated, value.text)
    return marked(summary, stale, wording)


def marked(text: str, outdated: Iterable[str], wording: Wording) -> str:
    # A bare small number may stand for anything.
    lowered = text.lower()
    present = sorted(
        (value for value in outdated if len(value) > 3 and value.lower() in lowered), key=len, reverse=True
    )
    if not present:
        return text
    values = "|".join(map(re.escape, present))
    pattern = rf"(?i)(?<![0-9a-z])(?>{values})(?![0-9a-z]|[.,]\d|{re.escape(wording.outdated)})"
    return re.sub(pattern, lambda found: found[0] + wording.outdated, text)


def _changed_since(
    frame: Frame, covered: int, positions: Iterable[int]
) -> tuple[dict[int, dict[Value, Value]], Changes]:
    """Reads only the newer messages and the few older ones that they could change, so each turn stays quick."""
    history = frame.history
    if not any(map(_may_change_something, history.between(covered, len(history)))):
        return {}, Changes()
    sheet = frame.sheet(covered)
    holding = {sheet.notes[index].position for index, _ in sheet.changes.held}
    older = {*holding, *(at - 1 for at in holding if at), *range(max(covered - _LEAD_IN, 0), covered), *positions}
    read = [*sorted(older), *range(covered, len(history))]
    later = Sheet([history[at] for at in read], reading=Reading(follower=ChangeFollower(since=len(older))))
    return {read[at]: changes for at, changes in later.outdated_by_position.items()}, later.changes


def _may_change_something(message: Message) -> bool:
    clauses = (RECORDS if message.role == "tool" else PROSE)[message.text]
    values = [value.kind for clause in clauses for value in clause.values]
    if not CONTACT_WORDS.keys().isdisjoint(values):
        return True
    names_one = values or any(words.search(message.text) for words in CONTACT_WORDS.values())
    return bool(names_one) and any(clause.cues & Cue.CHANGE for clause in clauses)
