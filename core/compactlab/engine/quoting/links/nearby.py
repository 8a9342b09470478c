"""Links to the rest of a sentence, to the question before and to the answer after."""

from collections.abc import Iterator

from compactlab.engine.languages.exact_values import CONTACT_KINDS
from compactlab.engine.languages.words import NAME
from compactlab.engine.quoting.links.dialogue import LONG, NEARBY, OPENING, REMARK, SHORT, Dialogue, requests
from compactlab.engine.quoting.transcript import Quote

_LIMITING = frozenset({"negative", "condition", "change", "qualifies"})
_MOST_TERMS_OF_A_BARE_ANSWER = 3


def its_sentence(talk: Dialogue, at: int, place: int) -> Iterator[Quote]:
    """A clause keeps its sentence's beginning, and any later clause or sentence that could negate or limit it."""
    items = talk.items(at)
    passage, earlier, later = items[place], place, place + 1
    while items[earlier].continues and earlier:
        earlier -= 1
        if items[earlier].terms or items[earlier].cues & _LIMITING:
            yield at, earlier
            break
    dangles = not passage.terms or "condition" in passage.cues
    while later < min(len(items), place + NEARBY) and items[later].continues:
        is_tag = items[later].asks and len(items[later].terms) <= 1
        if items[later].cues & _LIMITING or is_tag or (later == place + 1 and dangles):
            yield at, later
        later += 1
    completes = bool(place) and items[place - 1].asks and not CONTACT_KINDS.isdisjoint(passage.kinds)
    if not passage.continues and (completes or passage.cues & {"leans", "qualifies"}):
        yield from [(at, before) for before in range(place)[-OPENING:] if items[before].terms][-1:]
    for after in range(later, len(items))[:OPENING]:
        corrects = talk.said[at].role == "user" and "change" in items[after].cues
        yield from [(at, after)] if corrects or (after == later and "qualifies" in items[after].cues) else ()


def its_question(talk: Dialogue, at: int, place: int) -> Iterator[Quote]:
    """A yes, a no or a bare value means nothing alone."""
    before = talk.spoken_before(at)
    if before < 0 or (at, place) not in talk.gist(at) or talk.said[before].speaker == talk.said[at].speaker:
        return
    passage, items = talk.items(at)[place], talk.items(before)
    last = range(len(items))[-OPENING:]
    if "change" in passage.cues and passage.asks:
        # If the change is refused, the value that it was to replace still stands.
        yield from [(before, there) for there in last if set(items[there].kinds) & set(passage.kinds)][-1:]
    questions, telling = [there for there in last if items[there].asks], [there for there in last if items[there].terms]
    asked = (questions or [there for there in telling if requests(items[there])] or telling or last)[-1]
    if passage.terms and ("closing" in items[asked].cues or (not questions and talk.agrees(before))):
        return
    reacts = questions and passage.cues & {"consent", "change"} and not passage.has_name
    sentence = " ".join(item.text.lower() for item in items[max(asked - items[asked].continues, 0) : asked + 1])
    brief = passage.size <= REMARK and len(passage.terms) <= _MOST_TERMS_OF_A_BARE_ANSWER and not passage.asks
    bare = brief and not any(term in sentence for term in passage.terms)
    if reacts or (bare and (questions or passage.cues & {"negative", "done", "leans"})):
        yield before, asked


def its_subject(talk: Dialogue, at: int, place: int) -> Iterator[Quote]:
    """A price or a phone number that stands without its owner's name would pass for another's. The owner was named
    where the run of follow-up questions began.
    """
    said, passage, answer = talk.said[at], talk.items(at)[place], at
    if said.role != "assistant" or talk.length(at) > LONG or max(passage.terms.values(), default=0) < NAME:
        return
    candidates = [(at, earlier) for earlier in range(place)]
    for _ in range(NEARBY // 2):
        before = talk.spoken_before(answer)
        if before < 1 or talk.said[before].role != "user" or talk.length(before) > SHORT:
            break
        asked = talk.items(before)
        introduces = not said.understood and passage.has_name and not passage.kinds
        if introduces or any("seeks" in item.cues for item in asked):
            break
        named = [(before, there) for there, item in enumerate(asked) if item.has_name]
        if named and (answer == at or not passage.has_name):
            yield named[-1]
            return
        follows_up = "leans" in passage.cues or any(item.asks or item.cues & {"request", "leans"} for item in asked)
        if named or not follows_up or (answer := talk.spoken_before(before)) < 0:
            break
        candidates = [*talk.transcript.quotes_of(answer)[:OPENING], talk.gist(answer)[-1]]
        passage = talk.transcript[candidates[-1]]
    named = [quote for quote in candidates if talk.transcript[quote].has_name]
    yield from (named or [quote for quote in candidates[-1:] if quote[0] != at])[:1]


def its_answer(talk: Dialogue, at: int, place: int) -> Iterator[Quote]:
    """Without it a request looks open, and the next quote of the other side's passes for its answer."""
    said, items, reply = talk.said[at], talk.items(at), talk.reply_to(at)
    passage = items[place]
    if said.role == "assistant" and at + 1 < len(talk.said) and talk.said[at + 1].role == "call":
        yield from talk.transcript.action_quotes(at + 1)
        return
    closes = "closing" in passage.cues and len(passage.terms) <= 1
    if reply < 0 or closes or not (passage.terms or passage.asks or "change" in passage.cues):
        return
    gist, brief = talk.gist(reply), max(talk.length(at), talk.length(reply)) <= SHORT
    wants = brief and any(item.asks or item.cues & {"request", "seeks"} for item in items)
    if said.role == "system":
        yield from gist if reply == at + 1 else ()
    elif passage.asks and (brief or not said.understood):
        yield from gist
    elif said.role == "user" and said.understood and (reply > at + 1 or wants or requests(passage)):
        # A question back is no outcome.
        answers_later = "change" in passage.cues and any(
            item.asks and not item.continues for item in items[place + 1 :]
        )
        told = talk.outcome(reply) if answers_later else (*gist[-1:], *talk.outcome(reply))
        yield from (quote for quote in told if not talk.transcript[quote].asks)
    elif passage.asks and place >= len(items) - OPENING:
        yield from [quote for quote in gist if talk.transcript[quote].cues & {"consent", "negative", "done"}][:1]
    if said.role == "assistant" and talk.length(at) <= LONG and talk.agrees(reply):
        yield from talk.outcome(talk.reply_to(reply))


def when_in_doubt(talk: Dialogue, at: int, place: int) -> Iterator[Quote]:
    """In a language with no file of data, any short remark that follows could be a refusal or a correction."""
    said, items = talk.said[at], talk.items(at)
    if said.understood or said.role not in ("user", "assistant"):
        return
    if place + 1 < len(items) and items[place + 1].size <= REMARK:
        yield at, place + 1
    reply = talk.reply_to(at)
    moves_on = said.role == "assistant" and any(item.asks for item in talk.items(reply))
    if reply >= 0 and talk.length(reply) <= SHORT and not moves_on:
        yield from talk.transcript.quotes_of(reply)[: OPENING - 1]
