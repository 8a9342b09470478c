"""Links to the rest of a sentence, to the question before and to the answer after."""

from collections.abc import Iterator

from compactlab.engine.languages.exact_values import CONTACT_KINDS
from compactlab.engine.languages.words import VALUE
from compactlab.engine.quoting.links.dialogue import LONG, NEARBY, OPENING, REMARK, SHORT, Dialogue, requests
from compactlab.engine.quoting.transcript import Quote

_LIMITING = frozenset({"negative", "condition", "change", "qualifies"})
_MOST_TERMS_OF_A_BARE_ANSWER = 3
_PLAIN_KINDS = CONTACT_KINDS | {"amount"}


def its_sentence(talk: Dialogue, at: int, place: int) -> Iterator[Quote]:
    """A clause keeps what its sentence is about, and any clause or next sentence that could negate or limit it."""
    items = talk.items(at)
    passage, first, later = items[place], place, place + 1
    while items[first].continues and first:
        first -= 1
    earlier = [
        before for before in range(first, place)[-NEARBY:] if items[before].terms or items[before].cues & _LIMITING
    ]
    head = [before for before in earlier if items[before].has_name][-1:] or earlier[:1]
    yield from ((at, before) for before in earlier if before in head or items[before].cues & _LIMITING)
    dangles = (len(passage.terms) <= 1 and not passage.has_value) or "condition" in passage.cues
    while later < min(len(items), place + NEARBY) and items[later].continues:
        is_tag = items[later].asks and len(items[later].terms) <= 1
        if items[later].cues & _LIMITING or is_tag or (later == place + 1 and dangles):
            yield at, later
        later += 1
    completes = bool(place) and items[place - 1].asks and not CONTACT_KINDS.isdisjoint(passage.kinds)
    only_values = passage.continues and min(passage.terms.values(), default=0) >= VALUE
    if only_values or (place == first and (completes or passage.cues & {"leans", "qualifies"})):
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
    curt = "negative" in passage.cues and passage.size <= REMARK // 3
    reacts = questions and (curt or passage.cues & {"consent", "change"}) and not passage.has_name
    sentence = " ".join(item.text.lower() for item in items[max(asked - items[asked].continues, 0) : asked + 1])
    # "At half past ten" is no sentence. Only a language that always says its subject can show that.
    fragment = talk.said[at].understood and "subject" not in passage.cues and passage.text.isascii()
    few = len(passage.terms) <= _MOST_TERMS_OF_A_BARE_ANSWER * (1 + fragment)
    brief = passage.size <= REMARK and few and not passage.asks
    # A sentence that gives a phone number or a price says what it is. `its_subject` finds whose.
    explains_itself = talk.said[at].role == "assistant" and not _PLAIN_KINDS.isdisjoint(passage.kinds)
    bare = brief and not explains_itself and not any(term in sentence for term in passage.terms)
    if reacts or (bare and (questions or passage.cues & {"negative", "done", "leans"})):
        # With one of two questions alone, the answer to the other would pass for its own.
        several = questions if talk.said[before].role == "user" else []
        yield from ((before, there) for there in several or [asked])


def its_cause(talk: Dialogue, at: int, place: int) -> Iterator[Quote]:
    """A bare "It is booked" would pass for the result of whatever was quoted before it."""
    passage, asked = talk.items(at)[place], talk.asked_before(at)
    reports = talk.said[at].role == "assistant" and "done" in passage.cues and (at, place) in talk.outcome(at)
    if reports and asked == at - 1 >= 0 and not (passage.has_name or passage.has_identifier):
        agreed_to = talk.spoken_before(asked) if talk.may_agree(asked) else -1
        yield talk.point(agreed_to if agreed_to >= 0 else asked)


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
    if said.role == "system":
        yield from talk.gist(reply) if reply == at + 1 else ()
    elif said.role == "assistant":
        yield from _users_verdict(talk, at, place, reply)
    else:
        yield from _assistants_answer(talk, at, place, reply)


def _users_verdict(talk: Dialogue, at: int, place: int, reply: int) -> list[Quote]:
    """An offer that was agreed to and carried out needs only its outcome. A question back is no verdict."""
    if talk.length(at) <= LONG and talk.may_agree(reply) and (outcome := talk.outcome(talk.reply_to(reply))):
        return outcome
    if talk.agrees(reply) and talk.proposes(at) and (after := talk.reply_to(reply)) >= 0:
        # A result can be told in many words.
        told = [quote for quote in talk.gist(after)[-1:] if not talk.transcript[quote].asks]
        return [*talk.gist(reply)[:1], *told]
    passage = talk.items(at)[place]
    if not (passage.asks or "request" in passage.cues) or place < len(talk.items(at)) - OPENING:
        return []
    gist = [quote for quote in talk.gist(reply) if not talk.transcript[quote].asks]
    verdicts = [quote for quote in gist if talk.transcript[quote].cues & {"consent", "negative", "done"}]
    brief = max(talk.length(at), talk.length(reply)) <= SHORT
    return verdicts[:1] or (gist if brief or not talk.said[at].understood else [])


def _assistants_answer(talk: Dialogue, at: int, place: int, reply: int) -> list[Quote]:
    items, passage = talk.items(at), talk.items(at)[place]
    brief = max(talk.length(at), talk.length(reply)) <= SHORT
    answer = [talk.point(reply) if brief else talk.gist(reply)[-1]] if talk.items(reply) else []
    if passage.asks and (brief or not talk.said[at].understood):
        return [*talk.gist(reply)[:-1], *answer]
    wants = brief and any(item.asks or item.cues & {"request", "seeks"} for item in items)
    if talk.said[at].understood and (reply > at + 1 or wants or requests(passage)):
        # Where a change is followed by a question, the reply may be to that.
        asks_on = "change" in passage.cues and any(item.asks and not item.continues for item in items[place + 1 :])
        checks_first = talk.proposes(reply) and (verdict := talk.reply_to(reply)) >= 0
        later = talk.outcome(talk.reply_to(verdict)) if checks_first else []
        told = talk.outcome(reply) or later or ([] if asks_on else answer)
        return [quote for quote in told if not talk.transcript[quote].asks]
    # Of a long answer, the opening at least shows that the question is not open.
    return answer if passage.asks and place >= len(items) - OPENING else []


def when_in_doubt(talk: Dialogue, at: int, place: int) -> Iterator[Quote]:
    """In a language with no file of data, any short remark that follows could be a refusal or a correction. So could
    the user's next one after their own request.
    """
    said, items = talk.said[at], talk.items(at)
    if said.understood or said.role not in ("user", "assistant"):
        return
    if place + 1 < len(items) and items[place + 1].size <= REMARK:
        yield at, place + 1
    for _ in range(2 if said.role == "user" else 1):
        at = talk.reply_to(at)
        if at < 0 or talk.length(at) > SHORT or (talk.said[at].role == "user" and any(i.asks for i in talk.items(at))):
            return
        yield from talk.transcript.quotes_of(at)[: OPENING - 1]
