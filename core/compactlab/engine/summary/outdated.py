"""Keeping a value from reading as current once it has changed, even if the change came after the summary."""

import re
from collections.abc import Iterable

from compactlab.engine.facts.sheet import Sheet
from compactlab.engine.frame import Frame
from compactlab.engine.summary.extract import current_lines
from compactlab.engine.wording import Wording

# A change of a date or an amount is looked for this many messages before the cut.
_LEAD_IN = 12


def outdated_at(frame: Frame, covered: int, positions: Iterable[int]) -> dict[int, dict[str, str]]:
    """For some summarized messages, each outdated value in them with the value that holds now."""
    before, positions = frame.sheet(covered).outdated_by_position, list(positions)
    since = _changed_since(frame, covered, positions)
    newest = {old: new for changes in since.values() for old, new in changes.items()}
    return {
        at: {old: newest.get(new, new) for old, new in before.get(at, {}).items()} | since.get(at, {})
        for at in positions
    }


def as_of_now(frame: Frame, covered: int, summary: str) -> str:
    """The summary, with the values that later messages changed marked as outdated."""
    if not frame.policy.fact_guard and frame.policy.summarizer != "builtin":
        return summary
    sheet, wording = frame.sheet(covered), frame.wording
    stale = {old for at, changes in _changed_since(frame, covered, ()).items() if at < covered for old in changes}
    claims = {line for line, value in current_lines(sheet, wording).items() if value in stale}
    return marked("\n".join(line for line in summary.split("\n") if line not in claims), stale, wording)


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


def _changed_since(frame: Frame, covered: int, positions: Iterable[int]) -> dict[int, dict[str, str]]:
    """Reads only the newer messages and the few older ones that they could change, so each turn stays quick."""
    sheet, history = frame.sheet(covered), frame.history
    holding = [sheet.notes[index].position for index, _ in sheet.changes.held]
    changed = sheet.outdated_by_position
    older = {*holding, *(at - 1 for at in holding if at), *range(max(covered - _LEAD_IN, 0), covered), *positions}
    read = [*sorted(at for at in older if at in holding or at not in changed), *range(covered, len(history))]
    found = Sheet([history[at] for at in read], since=len(read) - len(history) + covered).outdated_by_position
    return {read[at]: changes for at, changes in found.items()}
