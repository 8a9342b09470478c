"""The fact guard: a model's summary checked against the exact values of the messages that it replaces."""

import re
from dataclasses import dataclass

from compactlab.engine.facts.clauses import PROSE
from compactlab.engine.facts.sameness import NUMBERS, same
from compactlab.engine.facts.sheet import Sheet
from compactlab.engine.facts.values import Value
from compactlab.engine.frame import Frame
from compactlab.engine.matching import Haystack, normalize
from compactlab.engine.patterns import lazy_re
from compactlab.engine.summary.extract import Extract, standing_lines
from compactlab.engine.summary.outdated import marked
from compactlab.engine.summary.ranking import Wanted
from compactlab.engine.tokens import Meter
from compactlab.errors import InputError

# The share of the summary that a model is asked to fill, and keeps even where more facts are missing than fit.
MODEL_SHARE = 0.55
_BOUNDARY = lazy_re(r"(?s).*(?:[.!?](?=\s)|[。！？；\n])")
_MOST_FLAGGED = 6


@dataclass(frozen=True)
class Written:
    text: str
    by: str
    restored: tuple[str, ...] = ()
    invented: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def guard(frame: Frame, cut: int, text: str, tokens: int, by: str) -> Written:
    sheet, meter, wording = frame.sheet(cut), frame.meter, frame.wording
    checking = frame.policy.fact_guard
    invented = _invented(sheet, text) if checking else ()
    whole = marked(text, _stale(sheet, text), wording) if checking else text
    flagged = [wording.invented + ", ".join(invented[:_MOST_FLAGGED])] if invented else []

    def appendix(body: str, room: int) -> str:
        said = Haystack(body)
        standing = standing_lines(sheet, wording, said)
        if not checking:
            return "\n".join(line for line in standing if line.partition(wording.colon)[0] in sheet.required_values)
        known = [key for key in sheet.weights if key in said] + [
            fact.text.lower() for fact in sheet.facts if fact.replaced_by
        ]
        missing = Wanted(frozenset(known), facts_only=True)
        return Extract(sheet, meter, wording, wording.details, missing).write(room, standing + flagged)

    # The model's text gives way to the appendix only down to its share, but required fields always get their room.
    required = meter.text("\n".join(standing_lines(sheet, wording)))
    wanted = meter.text(appendix(whole, max(int(tokens * (1 - MODEL_SHARE)), min(required, tokens))))
    for reserve in (wanted, max(wanted, required), max(wanted, required) + 8):
        body = _trimmed(whole, tokens - reserve - 2 * bool(reserve), meter)
        result = f"{body}\n\n{appendix(body, tokens - meter.text(body) - 2)}".strip()
        if meter.text(result) <= tokens and not _missing_required(sheet, result):
            break
    result = _trimmed(result, tokens, meter)
    before, after = Haystack(text), Haystack(result)
    restored = tuple(fact.text for fact in sheet.facts if fact.text in after and fact.text not in before)
    warnings = [f"The model's summary was shortened to fit {tokens:,} tokens."] if body != whole else []
    warnings += [f"The summary has values that the conversation does not: {', '.join(invented)}."] if invented else []
    return Written(result, by, restored, invented, tuple(warnings))


def check_required(sheet: Sheet, summary: str) -> None:
    if missing := _missing_required(sheet, summary):
        raise InputError(
            f"The summary has no room for the required field {missing[0]!r}. Raise its length or the budget."
        )


def _missing_required(sheet: Sheet, summary: str) -> list[str]:
    return [label for label, values in sheet.required_values.items() if normalize(values[-1]) not in normalize(summary)]


def _trimmed(text: str, tokens: int, meter: Meter) -> str:
    """Cut at a sentence's end, or failing that a word's, so that no value is left half written."""
    if meter.text(text) <= tokens:
        return text
    head = meter.head(text, tokens)
    sentences = _BOUNDARY.match(head)
    return (sentences[0] if sentences else re.sub(r"[!-~]{1,80}$", "", head)).strip()


def _stale(sheet: Sheet, text: str) -> set[str]:
    """The outdated values, also as the model may have respelled them."""
    gone = {Value(fact.kind, fact.text) for fact in sheet.facts if fact.replaced_by}
    live = [Value(fact.kind, fact.text) for fact in sheet.facts if not fact.replaced_by] if gone else []
    respelled = (value for value in _values(text) if any(old.kind == value.kind and same(value, old) for old in gone))
    found = gone | {v for v in respelled if not any(now.kind == v.kind and same(v, now) for now in live)}
    return {value.text for value in found}


def _values(text: str) -> list[Value]:
    return [value for clause in PROSE[text] for value in clause.values if value.kind not in ("name", "quantity")]


def _invented(sheet: Sheet, text: str) -> tuple[str, ...]:
    said = Haystack("\n".join(message.full_text for message in sheet.messages))
    unseen = (value for value in _values(text) if value.text not in said)
    return tuple(dict.fromkeys(value.text for value in unseen if not _respelled(sheet, value)))


def _respelled(sheet: Sheet, value: Value) -> bool:
    """Whether it is some value of the conversation in another form, such as "3 March" for "2026-03-03"."""
    numbers = NUMBERS[value.text]
    alike = [known for known in sheet.positions if known.kind == value.kind]
    if value.kind == "date":
        dates = [NUMBERS[text] for text in {*(known.text for known in alike), *(m.day for m in sheet.messages)}]
        return not numbers or any(known and (numbers <= known or known <= numbers) for known in dates)
    if value.kind == "time":
        hours = [{number % 12 for number in NUMBERS[known.text]} | {0} for known in (value, *alike)]
        return not numbers or any(hours[0] <= known for known in hours[1:])
    if value.kind == "amount":
        # Tools and people often give an amount as a bare number.
        alike += [known for known in sheet.positions if known.kind == "quantity"]
        return not numbers or any(numbers <= NUMBERS[known.text] for known in alike)
    return any(same(value, known) for known in alike)
