"""Links to what later refused, corrected, replaced or completed a statement."""

from collections.abc import Collection, Iterator
from functools import cache, cached_property, partial

from compactlab.engine.languages.exact_values import CONTACT_KINDS
from compactlab.engine.languages.words import RARE, VALUE
from compactlab.engine.quoting.links.dialogue import LONG, NEARBY, OPENING, SHORT, Dialogue, requests
from compactlab.engine.quoting.links.mentions import Mentions
from compactlab.engine.quoting.passages import Passage
from compactlab.engine.quoting.transcript import Quote

# Among a correction's subjects, these stand for any value of their kind.
_CHANGEABLE = frozenset({"<date>", "<time>", "<amount>"})
# The owner of a contact detail that a user gave as a change. It may replace any that the assistant gave.
_CHANGED = ""
_TURNING = frozenset({"change", "negative", "refusal"})
# A word that is in more later corrections than this is too common to name their subject.
_MOST_RESTATEMENTS = 3


class Corrections:
    def __init__(self, talk: Dialogue) -> None:
        self._talk = talk
        self._turn, self._possible = cache(partial(_turn, talk)), cache(partial(_possible_subjects, talk))
        self._subjects = cache(partial(_subjects, talk))

    def of(self, quote: Quote) -> Iterator[Quote]:
        passage = self._talk.transcript[quote]
        if self._talk.tells(passage):
            yield from self._taken_back(quote[0], passage)
        yield from self._restated(quote, passage)
        yield from self._reported_done(quote, passage)

    def _taken_back(self, at: int, passage: Passage) -> Iterator[Quote]:
        """A refusal or correction in the next two messages, or a little later about the same thing."""
        talk, settled = self._talk, self._talk.says_done(at)
        spoken = 0
        for later, said in enumerate(talk.said[at + 1 : at + 1 + NEARBY], at + 1):
            if said.role not in ("user", "assistant"):
                continue
            spoken += 1
            follows = spoken <= (2 if said.role == "user" else 1) and talk.length(at) <= LONG
            changes = said.role == "user" and spoken <= NEARBY // 2 and passage.has_value
            if (
                not said.passages.hints.isdisjoint(_TURNING)
                and (follows or changes or not passage.terms.keys().isdisjoint(self._possible(later)))
                and (turn := self._turn(later))
            ):
                first, subjects = talk.transcript[turn[0]], self._subjects(later)
                # Once a thing is done, a change that names its own subject is about something else.
                elsewhere = settled and len(first.terms) > 1 and not first.cues & {"negative", "leans"}
                kinds = _kinds(passage) if spoken <= NEARBY // 2 and subjects & _CHANGEABLE else ()
                yield from turn if (follows and not elsewhere) or subjects & {*passage.terms, *kinds} else ()
            settled = settled or (spoken == 1 and talk.says_done(later))

    def _restated(self, quote: Quote, passage: Passage) -> Iterator[Quote]:
        """The user's last word on the same thing, however much later."""
        talk, said = self._talk, self._talk.said[quote[0]]
        least = RARE / 2 if "rule" in passage.cues and said.role == "user" else RARE
        subjects = [term for term, weight in passage.terms.items() if weight >= least and term not in talk.names]
        if said.passages.may_hold_contact:
            owner = said if said.role == "user" else talk.said[talk.spoken_before(quote[0])]
            is_theirs = said.role == "user" or passage.cues & {"listener", "done"}
            subjects += _contacts(passage.kinds, owner.speaker if is_theirs else _CHANGED)
        for subject in subjects:
            later = [found for found in self._statements.last(subject, _MOST_RESTATEMENTS + 1) if found > quote]
            yield from later[:1] if len(later) <= _MOST_RESTATEMENTS or subject[0] == "<" else ()

    def _reported_done(self, quote: Quote, passage: Passage) -> Iterator[Quote]:
        """Without its outcome, a request or a promise looks as if it were still open."""
        talk, from_user = self._talk, self._talk.said[quote[0]].role == "user"
        if not (passage.terms and (passage.cues & {"request", "promise"} or (from_user and requests(passage)))):
            return
        nearby = []
        for term in (
            ()
            if from_user and talk.says_done(talk.reply_to(quote[0]))
            else [term for term in passage.terms if term not in talk.names]
        ):
            reach = len(talk.said) if passage.terms[term] >= RARE else NEARBY
            if report := self._reports.first_after(quote, term, reach):
                if report[0] - quote[0] <= NEARBY:
                    nearby.append(report)
                else:
                    yield report
        yield from sorted(nearby)[:1]

    @cached_property
    def _reports(self) -> Mentions:
        """By term, the assistant's sentences that say that something was done."""
        talk = self._talk

        def subjects(at: int) -> list[Collection[str]]:
            return [item.terms if "done" in item.cues else () for item in talk.items(at)[:OPENING]]

        reporting = (
            at for at, said in enumerate(talk.said) if said.role == "assistant" and "done" in said.passages.hints
        )
        return Mentions({at: talk.said[at].passages.terms for at in reporting}, subjects)

    @cached_property
    def _statements(self) -> Mentions:
        """By subject, the user's sentences that could replace something said before."""
        talk = self._talk

        def subjects(at: int) -> Iterator[Collection[str]]:
            changes = any("change" in item.cues for item in talk.items(at))
            owners = [talk.said[at].speaker, *[_CHANGED] * changes]
            for item in talk.items(at):
                numeric = any(weight >= VALUE and not term.isalpha() for term, weight in item.terms.items())
                replaces = "change" in item.cues or (numeric and not talk.said[at].understood and not item.asks)
                yield (
                    *(item.terms if replaces else ()),
                    *(each for owner in owners for each in _contacts(item.kinds, owner)),
                )

        possible: dict[int, Collection[str]] = {}
        for at, said in enumerate(talk.said):
            if said.role == "user" and (text := said.passages).length <= LONG:
                possible[at] = text.terms if "change" in text.hints or not said.understood else ()
                if text.may_hold_contact:
                    possible[at] = [
                        *possible[at],
                        *_contacts(CONTACT_KINDS, said.speaker),
                        *_contacts(CONTACT_KINDS, _CHANGED),
                    ]
        return Mentions(possible, subjects)


def _possible_subjects(talk: Dialogue, at: int) -> Collection[str]:
    """All that a refusal or correction in a message could be about, judged without dividing the message."""
    answered = talk.spoken_before(at)
    around = (talk.said[each].passages.terms for each in (at, answered, talk.spoken_before(answered)))
    return {term for terms in around for term, weight in terms.items() if weight >= RARE}


def _turn(talk: Dialogue, at: int) -> list[Quote]:
    """The passages of a message that refuse or correct something."""
    opening = talk.items(at)[:OPENING]
    if from_user := talk.said[at].role == "user":
        places = {place for place, item in enumerate(opening) if "change" in item.cues and not item.verbatim}
        places |= {0} if "negative" in opening[0].cues and not opening[0].asks else set()
    else:
        # Further into a reply, "not" is mostly part of an explanation.
        places = {place for _, place in talk.gist(at) if "negative" in opening[place].cues}
        places |= {place for place, item in enumerate(opening) if "refusal" in item.cues and item.terms}
        places |= {place for place, item in enumerate(opening) if item.cues >= {"qualifies", "negative"}}
    # "No, that is all" refuses nothing, but a refusal that goes on with "Anything else?" still does.
    if places and any("closing" in item.cues for item in (*opening, *talk.items(talk.spoken_before(at))[-1:])):
        places = {place for place in places if opening[place].has_value or "refusal" in opening[place].cues}
    # "No." and "That is wrong," leave what is right to the words that follow.
    following = {place + 1 for place in places if from_user and place + 1 < len(opening)}
    gives_the_value = {place for place in following if opening[place].has_value > opening[place - 1].has_value}
    places |= {place for place in following if opening[place].continues or not opening[place - 1].terms}
    places |= gives_the_value
    return [(at, place) for place in sorted(places)]


def _subjects(talk: Dialogue, at: int) -> set[str]:
    """A correction is about its own words and the values in the message that it answers. A refusal is about the
    values in the proposal that the user had just agreed to.
    """
    own = [talk.transcript[quote] for quote in _turn(talk, at)]
    answered, subjects = talk.spoken_before(at), set[str]()
    if talk.said[at].role == "user":
        subjects |= {term for item in own for term, weight in item.terms.items() if weight >= RARE}
        subjects |= {kind for item in own for kind in _kinds(item)} & _CHANGEABLE
        answered = -1 if talk.says_done(answered) and "negative" not in own[0].cues else answered
    else:
        answered = talk.spoken_before(answered) if talk.agrees(answered) else -1
    items = talk.items(answered) if talk.length(answered) <= SHORT else ()
    return (subjects | {term for item in items for term, weight in item.terms.items() if weight >= VALUE}) - talk.names


def _kinds(passage: Passage) -> list[str]:
    return [f"<{kind}>" for kind in passage.kinds]


def _contacts(kinds: Collection[str], owner: str) -> list[str]:
    """One member's number says nothing about another's, so each kind of detail is filed under its owner."""
    return [f"<{kind}>{owner}" for kind in kinds if kind in CONTACT_KINDS]
