"""Links from a price, a phone number or another detail to whatever it belongs to."""

from collections.abc import Iterator

from compactlab.engine.languages.cues import Cue
from compactlab.engine.languages.words import NAME, NUMBER
from compactlab.engine.quoting.links.dialogue import LONG, NEARBY, OPENING, SHORT, Dialogue
from compactlab.engine.quoting.passages import Passage
from compactlab.engine.quoting.transcript import Quote

# A question of no more terms than this, with no value among them, says too little to open a new subject.
_FOLLOW_UP = 4


def its_subject(talk: Dialogue, at: int, place: int) -> Iterator[Quote]:
    """A detail without its owner's name would pass for that of whatever was quoted before it."""
    said, items = talk.said[at], talk.items(at)[: place + 1]
    if said.role != "assistant" or talk.length(at) > LONG:
        return
    opening = [quote for quote in talk.gist(at)[-1:] if quote[1] < place]
    if not said.understood:
        # Any later sentence may open with a pronoun.
        yield from opening
    if not (items[place].has_value or "leans" in items[place].cues):
        return
    asked_about = {term for item in talk.items(talk.asked_before(at)) for term in _names_in(item)}
    repeating = [n for n, item in enumerate(items) if 2 * len(asked_about & item.terms.keys()) > len(asked_about)]
    own = [quote for quote in talk.named(at) if quote[1] <= place]
    if repeating:
        yield at, repeating[-1]
    elif own and not _follows_up(talk, at):
        yield from own[:1] if own[-1] == (at, place) and items[place].kinds else own[-1:]
    else:
        yield from list(_last_named(talk, at)) or own[:1] or opening


def _last_named(talk: Dialogue, answer: int) -> Iterator[Quote]:
    """Where the run of follow-up questions began: a name in one of them, or in the answer that opened the run."""
    for _ in range(NEARBY // 2):
        if (asked := talk.asked_before(answer)) < 0 or talk.length(asked) > SHORT:
            return
        naming = [(asked, place) for place, item in enumerate(talk.items(asked)) if _names_in(item)][-1:]
        yield from naming
        answer = talk.spoken_before(asked)
        if (naming and "refers" not in talk.transcript[naming[0]].cues) or answer < 0 or _starts_afresh(talk, asked):
            return
        named = talk.named(answer)[:1]
        is_list = any(talk.transcript[quote].share_of_a_name < 1 / 2 for quote in named)
        proposes = "seeks" in _cues(talk, talk.asked_before(answer)) and not is_list
        if proposes or (named and not _follows_up(talk, answer)):
            # A name may be of everyday words, or in lower case. The user may then have repeated it.
            shared = [len(item.terms.keys() & talk.said[asked].passages.terms) for item in talk.items(answer)[:OPENING]]
            # Where it may have proposed several things, the question says which of them was taken up.
            several = talk.said[answer].understood and all(
                talk.transcript[quote].share_of_a_name < 1 for quote in named
            )
            yield from talk.gist(asked)[-1:] if several and any(shared) else ()
            yield from named or ([(answer, shared.index(max(shared)))] if any(shared) else talk.gist(answer)[-1:])
            return


def _names_in(question: Passage) -> list[str]:
    """A number names a thing as well as a name does: "And order 5512?"."""
    return [term for term, weight in question.terms.items() if weight == NAME or weight >= NUMBER]


def _follows_up(talk: Dialogue, answer: int) -> bool:
    """The user asked for more about something that was already named."""
    asked = talk.asked_before(answer)
    if asked < 0 or talk.length(asked) > SHORT or _starts_afresh(talk, asked):
        return False
    if not talk.said[answer].understood:
        # Only the answer can tell: one that proposes something gives its name before any number.
        return all(talk.transcript[quote].kinds for quote in talk.named(answer)[:1])
    leans = any("leans" in item.cues for item in talk.items(answer)[:1])
    return leans or any(item.asks or item.cues & {"request", "refers"} for item in talk.items(asked))


def _starts_afresh(talk: Dialogue, asked: int) -> bool:
    cues, items = _cues(talk, asked), talk.items(asked)
    says_enough = len(talk.said[asked].passages.terms) > _FOLLOW_UP or any(item.has_value for item in items)
    return "seeks" in cues and "refers" not in cues and says_enough


def _cues(talk: Dialogue, at: int) -> set[Cue]:
    return {cue for item in talk.items(at) for cue in item.cues}
