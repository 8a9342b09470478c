"""Which values were probably replaced later. It is a guess to show to a person, and is never told to a model."""

from collections.abc import Sequence

from compactlab.engine.languages.exact_values import CONTACT_KINDS, Value
from compactlab.engine.languages.words import RARE
from compactlab.engine.quoting.transcript import Quote, Transcript

_CHANGEABLE = CONTACT_KINDS | {"date", "time", "amount", "identifier"}
# In utterances. A change that is further from the old value must name the same thing.
_NEARBY = 2
_CANDIDATES = 30


def probable_changes(transcript: Transcript, mentions: Sequence[tuple[Quote, Value]]) -> dict[str, str]:
    """By each replaced value in lower case, the value that stands at the end."""
    replaced: dict[str, str] = {}
    earlier: dict[str, list[tuple[Quote, str]]] = {}
    asker = transcript.labels.speakers["user"]
    for quote, (kind, text) in mentions:
        said = transcript.utterances[quote[0]]
        if said.role == "user":
            asker = said.speaker
        elif said.role == "assistant" and kind in CONTACT_KINDS and "identifier" in transcript[quote].kinds:
            # An address beside an order number is the user's own, and not a shop's.
            earlier.setdefault(f"{asker} {kind}", []).append((quote, text))
        if kind not in _CHANGEABLE or said.role != "user":
            continue
        known = earlier.setdefault(f"{said.speaker} {kind}", [])
        others = [(where, old) for where, old in known[-_CANDIDATES:] if old.lower() not in replaced]
        is_new = all(text.lower() not in old.lower() for _, old in others)
        in_one_breath = bool(others) and others[-1][0] == quote and kind not in CONTACT_KINDS
        if is_new and not in_one_breath and _is_change(transcript, quote) and not _is_refused(transcript, quote[0]):
            about = (
                old for where, old in reversed(others) if kind in CONTACT_KINDS or _same_thing(transcript, where, quote)
            )
            if (old := next(about, None)) is not None:
                replaced.pop(text.lower(), None)
                replaced = {gone: text if now == old else now for gone, now in replaced.items()} | {old.lower(): text}
        known.append((quote, text))
    return replaced


def _is_change(transcript: Transcript, quote: Quote) -> bool:
    """The user speaks of a change here, or did just before they were asked for the new value."""
    at, place = quote
    if transcript[quote].cues & {"condition", "rule"}:
        return False
    near = transcript.quotes_of(at)[max(place - 2, 0) : place + 1]
    if at >= 2 and any(item.asks or "request" in item.cues for item in transcript.utterances[at - 1].passages.items):
        near += transcript.quotes_of(at - 2)
    return any("change" in transcript[each].cues for each in near)


def _is_refused(transcript: Transcript, at: int) -> bool:
    for said in transcript.utterances[at + 1 : at + 8]:
        if said.role == "user":
            break
        cues = {cue for item in said.passages.items[:2] for cue in item.cues}
        if said.passages.failed or (said.role == "assistant" and "negative" in cues and not cues & {"done", "closing"}):
            return True
    return False


def _same_thing(transcript: Transcript, old: Quote, new: Quote) -> bool:
    before, after = transcript[old].terms, transcript[new].terms
    shared = any(weight >= RARE / 2 and term in after and term.isalpha() for term, weight in before.items())
    return new[0] - old[0] <= _NEARBY or shared
