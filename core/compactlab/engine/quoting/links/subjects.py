"""Links from a price, a phone number or another detail to whatever it belongs to."""

from collections.abc import Iterator

from compactlab.engine.languages.words import NAME, NUMBER
from compactlab.engine.quoting.links.dialogue import LONG, NEARBY, SHORT, Dialogue
from compactlab.engine.quoting.transcript import Quote


def its_subject(talk: Dialogue, at: int, place: int) -> Iterator[Quote]:
    """A detail without its owner's name would pass for that of whatever was quoted before it."""
    passage, asked = talk.items(at)[place], talk.asked_before(at)
    if talk.said[at].role != "assistant" or talk.length(at) > LONG or not passage.has_value:
        return
    names = {term for item in talk.items(asked) for term, weight in item.terms.items() if _can_name(weight)}
    own = [quote for quote in talk.named(at) if quote[1] <= place]
    if repeating := [
        (at, there) for there, item in enumerate(talk.items(at)[: place + 1]) if names & item.terms.keys()
    ]:
        yield repeating[-1]
    elif own and not _follows_up(talk, at):
        yield from own[:1] if own[-1] == (at, place) and passage.kinds else own[-1:]
    else:
        yield from _last_named(talk, at) or own[:1] or [quote for quote in talk.gist(at)[-1:] if quote[1] < place]


def _last_named(talk: Dialogue, answer: int) -> list[Quote]:
    """Where the run of follow-up questions began: a name in one of them, or in the answer that opened the run."""
    for _ in range(NEARBY // 2):
        if (asked := talk.asked_before(answer)) < 0 or talk.length(asked) > SHORT:
            return []
        naming = [
            quote
            for quote in talk.transcript.quotes_of(asked)
            if any(map(_can_name, talk.transcript[quote].terms.values()))
        ]
        if naming:
            return naming[-1:]
        answer = talk.spoken_before(asked)
        if answer < 0 or _starts_afresh(talk, asked):
            return []
        if talk.named(answer) and not _follows_up(talk, answer):
            return talk.named(answer)[:1]
    return []


def _can_name(weight: float) -> bool:
    """In a question, a number names a thing as well as a name does: "And order 5512?"."""
    return weight == NAME or weight >= NUMBER


def _follows_up(talk: Dialogue, answer: int) -> bool:
    """The user asked for more about something that was already named."""
    asked = talk.asked_before(answer)
    if asked < 0 or talk.length(asked) > SHORT or _starts_afresh(talk, asked):
        return False
    if not talk.said[answer].understood:
        # Only the answer can tell: one that proposes something gives its name before any number.
        return all(talk.transcript[quote].kinds for quote in talk.named(answer)[:1])
    return any(item.asks or item.cues & {"request", "refers"} for item in talk.items(asked))


def _starts_afresh(talk: Dialogue, asked: int) -> bool:
    cues = {cue for item in talk.items(asked) for cue in item.cues}
    return "seeks" in cues and "refers" not in cues
