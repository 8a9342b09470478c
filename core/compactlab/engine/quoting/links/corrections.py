"""Links to what later refused, corrected, replaced or completed a statement."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from compactlab.engine.languages.exact_values import CONTACT_KINDS
from compactlab.engine.languages.words import NAME, NUMBER, RARE
from compactlab.engine.quoting.links.dialogue import LONG, NEARBY, OPENING, SHORT, Dialogue, requests
from compactlab.engine.quoting.passages import Passage
from compactlab.engine.quoting.transcript import Quote

# Among a correction's subjects, these stand for any value of their kind.
_CHANGEABLE = frozenset({"<date>", "<time>", "<amount>"})
# A word that is in more later corrections than this is too common to name their subject.
_MOST_RESTATEMENTS = 3


class Corrections:
    def __init__(self, talk: Dialogue) -> None:
        self._talk = talk
        self._turns: dict[int, tuple[list[Quote], set[str]]] = {}

    def of(self, quote: Quote) -> Iterator[Quote]:
        passage = self._talk.transcript[quote]
        if self._talk.tells(passage):
            yield from self._taken_back(quote[0], passage)
        yield from self._restated(quote, passage)
        yield from self._reported_done(quote, passage)

    def _taken_back(self, at: int, passage: Passage) -> Iterator[Quote]:
        """A refusal or correction in the next two messages, or a little later about the same thing."""
        talk, settled = self._talk, self._talk.says_done(at)
        following = range(at + 1, min(at + 1 + NEARBY, len(talk.said)))
        for spoken, later in enumerate(
            (each for each in following if talk.said[each].role in ("user", "assistant")), 1
        ):
            if later not in self._turns:
                turn = self._turn(later)
                self._turns[later] = turn, self._subjects(turn) if turn else set()
            turn, subjects = self._turns[later]
            if turn:
                first = talk.transcript[turn[0]]
                follows = spoken <= (2 if talk.said[later].role == "user" else 1) and talk.length(at) <= LONG
                # Once a thing is done, a change that names its own subject is about something else.
                elsewhere = settled and len(first.terms) > 1 and not first.cues & {"negative", "leans"}
                kinds = _kinds(passage) if spoken <= NEARBY // 2 and subjects & _CHANGEABLE else ()
                yield from turn if (follows and not elsewhere) or subjects & {*passage.terms, *kinds} else ()
            settled = settled or (spoken == 1 and talk.says_done(later))

    def _turn(self, at: int) -> list[Quote]:
        """The passages of a message that refuse or correct something."""
        talk, opening = self._talk, self._talk.items(at)[:OPENING]
        if from_user := talk.said[at].role == "user":
            places = {place for place, item in enumerate(opening) if "change" in item.cues and not item.verbatim}
            places |= {0} if "negative" in opening[0].cues and not opening[0].asks else set()
        else:
            # Further into a reply, "not" is mostly part of an explanation.
            places = {place for _, place in talk.gist(at) if "negative" in opening[place].cues}
            places |= {place for place, item in enumerate(opening) if "refusal" in item.cues and item.terms}
            places |= {place for place, item in enumerate(opening) if item.cues >= {"qualifies", "negative"}}
        if places and any("closing" in item.cues for item in (*opening, *talk.items(talk.spoken_before(at))[-1:])):
            places = {place for place in places if opening[place].worth >= NAME}
        # "No." and "That is wrong," leave what is right to the words that follow.
        following = {place + 1 for place in places if from_user and place + 1 < len(opening)}
        places |= {place for place in following if opening[place].continues or not opening[place - 1].terms}
        return [(at, place) for place in sorted(places)]

    def _subjects(self, turn: list[Quote]) -> set[str]:
        """A correction is about its own words and the values in the message that it answers. A refusal is about the
        values in the proposal that the user had just agreed to.
        """
        talk, own = self._talk, [self._talk.transcript[quote] for quote in turn]
        answered, subjects = talk.spoken_before(turn[0][0]), set[str]()
        if talk.said[turn[0][0]].role == "user":
            subjects |= {term for item in own for term, weight in item.terms.items() if weight >= RARE}
            subjects |= {kind for item in own for kind in _kinds(item)} & _CHANGEABLE
            answered = -1 if talk.says_done(answered) and "negative" not in own[0].cues else answered
        else:
            answered = talk.spoken_before(answered) if talk.agrees(answered) else -1
        items = talk.items(answered) if talk.length(answered) <= SHORT else ()
        return (
            subjects | {term for item in items for term, weight in item.terms.items() if weight >= NAME}
        ) - talk.names

    def _restated(self, quote: Quote, passage: Passage) -> Iterator[Quote]:
        """The user's last word on the same thing, however much later."""
        talk, said = self._talk, self._talk.said[quote[0]]
        least = RARE / 2 if "rule" in passage.cues and said.role == "user" else RARE
        subjects = [term for term, weight in passage.terms.items() if weight >= least and term not in talk.names]
        if said.role == "user" or passage.cues & {"listener", "done"}:
            owner = said if said.role == "user" else talk.said[talk.spoken_before(quote[0])]
            subjects += _contacts(passage, owner.speaker)
        for subject in subjects:
            later = self._statements.get(subject, [])
            left = len(later) - bisect_right(later, quote)
            yield from later[-1:] if left and (left <= _MOST_RESTATEMENTS or subject[0] == "<") else ()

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
            reports = self._reports.get(term, [])
            for report in reports[(start := bisect_right(reports, quote)) : start + 1]:
                if report[0] - quote[0] <= NEARBY:
                    nearby.append(report)
                elif passage.terms[term] >= RARE:
                    yield report
        yield from sorted(nearby)[:1]

    @cached_property
    def _reports(self) -> dict[str, list[Quote]]:
        """By term, the assistant's sentences that say that something was done."""
        found: dict[str, list[Quote]] = defaultdict(list)
        for at, said in enumerate(self._talk.said):
            for place, passage in enumerate(said.passages.items[:OPENING] if said.role == "assistant" else ()):
                for term in passage.terms if "done" in passage.cues else ():
                    found[term].append((at, place))
        return found

    @cached_property
    def _statements(self) -> dict[str, list[Quote]]:
        """By subject, the user's sentences that could replace something said before."""
        found: dict[str, list[Quote]] = defaultdict(list)
        for at, said in enumerate(self._talk.said):
            for place, passage in enumerate(
                said.passages.items if said.role == "user" and said.passages.length <= LONG else ()
            ):
                numeric = passage.worth >= NUMBER and max(passage.terms.values()) >= NUMBER
                replaces = "change" in passage.cues or (numeric and not said.understood and not passage.asks)
                contacts = _contacts(passage, said.speaker) if numeric or "@" in passage.text else []
                for subject in (*passage.terms, *contacts) if replaces else contacts:
                    found[subject].append((at, place))
        return found


def _kinds(passage: Passage) -> list[str]:
    return [f"<{kind}>" for kind in passage.kinds]


def _contacts(passage: Passage, owner: str) -> list[str]:
    """One member's number says nothing about another's, so each kind of detail is filed under its owner."""
    return [f"<{kind}>{owner}" for kind in passage.kinds if kind in CONTACT_KINDS]
