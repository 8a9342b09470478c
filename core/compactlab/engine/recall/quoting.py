"""Writing recalled messages into the question, with speaker and date."""

from collections.abc import Iterator

import numpy as np

from compactlab.engine.condense import condense_result
from compactlab.engine.facts.clauses import PROSE
from compactlab.engine.frame import Frame
from compactlab.engine.recall.lexical import Scores
from compactlab.engine.summary.outdated import outdated_at
from compactlab.engine.words import stems_of

# No one message takes more than this share of the room; a longer one gives its best passages.
_LARGEST_SHARE = 0.4
_LEAST_QUOTE = 12
# Looking on for a message small enough to fit stops after this many that did not.
_MOST_MISSES = 40


def quote(frame: Frame, scores: Scores, room: int) -> tuple[str, list[int]]:
    """The text to put ahead of the question, within `room`, and the positions that it quotes."""
    meter, wording = frame.meter, frame.wording
    chosen: dict[int, str] = {}
    days = {""}
    left, misses = room - meter.text(_render(frame, {})), 0
    for position, line in _candidates(frame, scores, max(int(room * _LARGEST_SHARE), _LEAST_QUOTE)):
        day = frame.history[position].day
        cost = meter.text(line + "\n") + (0 if day in days else meter.text(f"[{day}]\n"))
        if cost <= left:
            chosen[position] = line
            days.add(day)
            left -= cost
        else:
            misses += 1
        if left < _LEAST_QUOTE or misses > _MOST_MISSES:
            break
    for position, changes in outdated_at(frame, len(scores), chosen).items():
        quoted = [(old.text, new.text) for old, new in changes.items() if old.text in chosen[position]]
        chosen[position] += "".join(wording.changed_to.format(*change) for change in quoted)
    # The question's first word may cost a token more after the heading than on its own.
    while chosen and meter.text(text := _render(frame, chosen)) >= room:
        chosen.popitem()
    return (text, sorted(chosen)) if chosen else ("", [])


def _candidates(frame: Frame, scores: Scores, largest: int) -> Iterator[tuple[int, str]]:
    meter, wording = frame.meter, frame.wording
    for position in map(int, np.argsort(-scores, kind="stable")):
        if scores[position] <= 0:
            return
        message = condense_result(frame.history[position], largest, meter, wording)
        text = message.full_text.strip()
        if meter.text(text) > largest:
            text = _best_passages(frame, text, largest)
        if text:
            yield position, wording.speaker(message) + wording.colon + text.replace("\n", "\n ")


def _best_passages(frame: Frame, text: str, tokens: int) -> str:
    asked = set(stems_of(frame.pending[0].text))
    clauses = PROSE[text]
    matches = [len(asked.intersection(stems_of(clause.text))) for clause in clauses]
    chosen: set[int] = set()
    for best in sorted(filter(matches.__getitem__, range(len(clauses))), key=lambda at: -matches[at]):
        for at in {best, clauses[best].parent or best, min(best + 1, len(clauses) - 1)} - chosen:
            tokens -= frame.meter.text(clauses[at].text) + 1
            if tokens >= 0:
                chosen.add(at)
        if tokens < 0:
            break
    return " ".join(
        clauses[at].text if at - 1 in chosen or not at else "… " + clauses[at].text for at in sorted(chosen)
    )


def _render(frame: Frame, chosen: dict[int, str]) -> str:
    lines, day = [frame.wording.recalled], ""
    for position in sorted(chosen):
        if (said_on := frame.history[position].day) not in (day, ""):
            lines.append(f"[{said_on}]")
            day = said_on
        lines.append(chosen[position])
    return "\n".join([*lines, frame.wording.question, ""])
