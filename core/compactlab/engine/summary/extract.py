"""The built-in summarizer: the clauses that carry the facts, in their order, under their speakers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from compactlab.engine.facts.notes import Note
from compactlab.engine.facts.sheet import Sheet
from compactlab.engine.matching import Haystack
from compactlab.engine.summary.ranking import Wanted, ranking_of
from compactlab.engine.tokens import Meter
from compactlab.engine.wording import Wording

_Texts = Callable[[int], str]


@dataclass(frozen=True)
class Extract:
    """Writes notes from a sheet."""

    sheet: Sheet
    meter: Meter
    wording: Wording
    heading: str = ""
    wanted: Wanted = field(default_factory=Wanted)
    speakers: bool = True

    def write(self, tokens: int, standing: Iterable[str] = ()) -> str:
        """At most `tokens` long. The `standing` lines close it, and are the last to be given up, from the end."""
        closing = list(standing)
        while closing and self.meter.text("\n".join(closing)) > tokens:
            closing.pop()
        best = "\n".join(closing)
        ranking = ranking_of(self.sheet, self.meter, self.wording, self.wanted, best)
        chosen, whole = ranking.within(tokens)
        if whole:
            # With room to spare, whole clauses read better than clipped ones.
            text = self._render(chosen, partial(ranking.text, tight=False), closing)
            if self.meter.text(text) <= tokens:
                return text
        # The estimates are close, so a few exact counts settle it: each corrects the allowance for the next.
        allowance = float(tokens)
        for attempt in range(40):
            chosen, whole = ranking.within(allowance)
            text = self._render(chosen, partial(ranking.text, tight=True), closing)
            spare = tokens - self.meter.text(text)
            if spare >= 0:
                best = text
                if attempt >= 2 or spare <= 2 + tokens // 200 or whole:
                    break
            allowance += spare * 0.9 if spare > 0 else spare - attempt**2 / 2
        return best

    def _render(self, chosen: list[int], texts: _Texts, closing: list[str]) -> str:
        notes = self.sheet.notes
        needed = {need for index in chosen for need in notes[index].needs}
        promised = self.sheet.open_promises if self.speakers else set()
        # A promise that leans on a subject, or gives one, stays beside it.
        apart = [index for index in chosen if index in promised and not notes[index].needs and index not in needed]
        lines = self._lines([index for index in chosen if index not in apart], texts, promised, needed)
        if lines and self.heading:
            lines.insert(0, self.heading)
        if apart:
            lines += [self.wording.still_open, *self._lines(apart, texts, set(), needed)]
        return "\n".join(lines + closing)

    def _lines(self, chosen: list[int], texts: _Texts, promised: set[int], needed: set[int]) -> list[str]:
        notes, lines = self.sheet.notes, list[list[str]]()
        day, last = "", -1
        for index in chosen:
            note = notes[index]
            if (said_on := self.sheet.messages[note.position].day) not in (day, "") and self.speakers:
                lines.append([f"[{said_on}]"])
                day, last = said_on, -1
            text = texts(index) + (self.wording.open_mark if index in promised else "")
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
