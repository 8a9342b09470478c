"""The built-in summarizer: the clauses that carry the facts, in their order, under their speakers."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from compactlab.engine.facts.notes import Note
from compactlab.engine.facts.sheet import Sheet
from compactlab.engine.matching import Haystack
from compactlab.engine.summary.selection import best_first
from compactlab.engine.summary.shorten import shorten
from compactlab.engine.tokens import Meter
from compactlab.engine.wording import Wording

# A note's separator, and its share of the speaker labels.
_JOINT_TOKENS = 2.2
# Clauses that hold no fact stop at this many tokens for each content word of the source, whatever room is left.
_PROSE_SHARE = 0.9
_ALWAYS_WORTH_KEEPING = 200


@dataclass
class Extract:
    """Writes notes from a sheet."""

    sheet: Sheet
    meter: Meter
    wording: Wording
    heading: str = ""
    known: Collection[str] = ()
    """Values, in lower case, that the reader already has."""
    values_only: bool = False
    speakers: bool = True
    focus: str = ""
    _tight: bool = field(default=True, init=False)
    _texts: dict[tuple[int, bool], str] = field(default_factory=dict, init=False)

    def write(self, tokens: int, standing: Iterable[str] = ()) -> str:
        """At most `tokens` long. The `standing` lines close it, and are the last to be given up, from the end."""
        closing = list(standing)
        while closing and self.meter.text("\n".join(closing)) > tokens:
            closing.pop()
        known = Haystack("\n".join(closing))
        stated = [key for key in self.sheet.weights if key in known] if closing else []
        groups, spent = [], 0.0
        prose = 0 if self.values_only else max(_ALWAYS_WORTH_KEEPING, self.sheet.words * _PROSE_SHARE)
        # A condensed tool result is all that the model will see of it, so it uses all its room.
        prose = prose if self.speakers else math.inf
        for group in best_first(self.sheet, self._cost, [*self.known, *stated], prose, self.focus):
            groups.append(group)
            spent += sum(map(self._cost, group))
            if spent > tokens * 1.3:
                break
        if spent < tokens:
            # With room to spare, whole clauses read better than clipped ones.
            self._tight = False
            if self.meter.text(text := self._render(groups, closing)) <= tokens:
                return text
            self._tight = True
        return self._fit(groups, closing, tokens)

    def _fit(self, groups: list[list[int]], closing: list[str], tokens: int) -> str:
        costs = [sum(map(self._cost, group)) for group in groups]
        # The estimates are close, so a few exact counts settle it: each corrects the allowance for the next.
        allowance, best = float(tokens), "\n".join(closing)
        for attempt in range(40):
            taken = _within(groups, costs, allowance)
            text = self._render(taken, closing)
            spare = tokens - self.meter.text(text)
            if spare >= 0:
                best = text
                if attempt >= 2 or spare <= 3 or len(taken) == len(groups):
                    break
            allowance += spare * 0.9 if spare > 0 else spare - attempt**2 / 2
        return best

    def _cost(self, index: int) -> float:
        label = self.sheet.notes[index].clause.label
        return self.meter.text(" " + self._text(index)) + _JOINT_TOKENS + (self.meter.text(label) / 2 if label else 0)

    def _text(self, index: int) -> str:
        if (index, self._tight) not in self._texts:
            note = self.sheet.notes[index]
            clause = note.clause
            text = clause.text if note.record >= 0 or clause.verbatim else shorten(clause, self._tight)
            for value in dict.fromkeys(clause.values):
                if (index, value) in self.sheet.changes.outdated:
                    text = text.replace(value.text, value.text + self.wording.outdated, 1)
            self._texts[index, self._tight] = text
        return self._texts[index, self._tight]

    def _render(self, groups: list[list[int]], closing: list[str]) -> str:
        chosen = sorted({index for group in groups for index in group})
        notes = self.sheet.notes
        needed = {need for index in chosen for need in notes[index].needs}
        promised = self.sheet.open_promises if self.speakers else set()
        # A promise that leans on a subject, or gives one, stays beside it.
        apart = [i for i in chosen if i in promised and not notes[i].needs and i not in needed]
        lines = self._lines([index for index in chosen if index not in apart], promised, needed)
        if lines and self.heading:
            lines.insert(0, self.heading)
        if apart:
            lines += [self.wording.still_open, *self._lines(apart, set(), needed)]
        return "\n".join(lines + closing)

    def _lines(self, chosen: list[int], promised: set[int], needed: set[int]) -> list[str]:
        notes, lines = self.sheet.notes, list[list[str]]()
        day, last = "", -1
        for index in chosen:
            note = notes[index]
            if (said_on := self.sheet.messages[note.position].day) not in (day, "") and self.speakers:
                lines.append([f"[{said_on}]"])
                day, last = said_on, -1
            text = self._text(index) + (self.wording.open_mark if index in promised else "")
            labelled = f"{note.clause.label} {text}" if note.clause.label else text
            before, who = notes[last], self._speaker(note)
            if last < 0 or (before.role, before.name, before.record) != (note.role, note.name, note.record):
                lines.append([who + self.wording.colon + labelled if who else labelled])
            elif note.clause.verbatim or before.clause.verbatim:
                lines.append([labelled])
            elif note.record >= 0 and note.needs[:1] == (last,) and not note.clause.label:
                lines[-1].append(f" ({text})")
            elif _one_list(before, note) and index not in needed:
                lines[-1].append(", " + text)
            else:
                lines[-1].append((" " if lines[-1][-1].endswith(("?", "？")) else self.wording.separator) + labelled)
            last = index
        return ["".join(line) for line in lines]

    def _speaker(self, note: Note) -> str:
        if not self.speakers:
            return ""
        if note.role in ("tool", "call"):
            return f"{self.wording.roles[note.role]} {note.name}".strip()
        return note.name or self.wording.roles[note.role]


def _one_list(before: Note, note: Note) -> bool:
    return bool(note.clause.label) and (before.clause.label, before.needs) == (note.clause.label, note.needs)


def _within(groups: list[list[int]], costs: list[float], allowance: float) -> list[list[int]]:
    """The best groups that fit. A later one may lean on an earlier, so none is skipped."""
    for count, cost in enumerate(costs):
        allowance -= cost
        if allowance < 0:
            return groups[:count]
    return groups


def standing_lines(sheet: Sheet, wording: Wording, said: Haystack | None = None) -> list[str]:
    """Required fields that `said` lacks, and the contact details in force after a change."""
    lines = [
        label + wording.colon + values[-1]
        for label, values in sheet.required_values.items()
        if said is None or values[-1] not in said
    ]
    return [*lines, *current_lines(sheet, wording)]


def current_lines(sheet: Sheet, wording: Wording) -> dict[str, str]:
    """The lines that state the contact details in force after a change, each with its value."""
    lines = {}
    for (kind, purpose), (_, value) in sheet.changes.current.items():
        what = f"{purpose} {wording.kinds[kind]}" if purpose.isascii() else purpose + wording.kinds[kind]
        lines[wording.current.format(what.strip()) + wording.colon + value.text] = value.text
    return lines
