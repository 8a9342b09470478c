"""What a quote cannot be read without. A link that is not needed costs tokens; a missing one can mislead."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from compactlab.engine.languages.exact_values import CONTACT_KINDS
from compactlab.engine.languages.words import NAME, NUMBER, RARE, is_function_word
from compactlab.engine.quoting.passages import Passage
from compactlab.engine.quoting.transcript import Quote, Transcript, Utterance

# A refusal or a correction comes among a message's first sentences.
_OPENING = 3
# In characters: a remark, a message that is read as one thought, and one that holds several.
_REMARK = 60
_SHORT = 200
_LONG = 600
# In utterances: how far on something can be taken back without being named.
_NEARBY = 12
# A link made only for want of understanding the words is followed this far from the first quote.
_DOUBTS_FOLLOWED = 2
_TELLING = 0.1
_LIMITING = frozenset({"negative", "condition", "change", "qualifies"})
_CHANGEABLE = frozenset({"date", "time", "amount"})


class Links:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript, self._said = transcript, transcript.utterances
        self._needs: dict[Quote, tuple[list[Quote], list[Quote]]] = {}
        self._gists: dict[int, list[Quote]] = {}
        self._turns: dict[int, tuple[list[Quote], set[str]]] = {}

    def bundle(self, seeds: list[Quote], taken: set[Quote], most: int) -> list[Quote] | None:
        """The seeds with all that they need and that is not yet taken. None if that is more than `most` quotes."""
        found = [seed for seed in seeds if seed not in taken]
        doubts = dict.fromkeys(found, 0)
        for quote in found:
            if quote not in self._needs:
                self._needs[quote] = list(self._firm(quote)), list(self._doubtful(quote))
            firm, doubtful = self._needs[quote]
            for step, needed in enumerate((firm, doubtful if doubts[quote] < _DOUBTS_FOLLOWED else ())):
                for other in needed:
                    if other not in doubts and other not in taken:
                        doubts[other] = doubts[quote] + step
                        found.append(other)
            if len(found) > most:
                return None
        return found

    def _firm(self, quote: Quote) -> Iterator[Quote]:
        at, place = quote
        said, passage = self._said[at], self._transcript[quote]
        if passage.parent >= 0:
            yield at, passage.parent
        if said.role in ("call", "result"):
            yield from self.action_quotes(at)
            return
        if passage.verbatim:
            return
        yield from self._within(at, place)
        yield from self._what_it_answers(at, place)
        yield from self._subject(at, place)
        yield from self._its_answer(at, place)
        yield from self._taken_back_nearby(at, place)
        yield from self._restated_later(quote)
        yield from self._reported_done(quote)

    def action_quotes(self, at: int) -> Iterator[Quote]:
        """What a call acted on and how it went, and the same of its last repeat if that went otherwise."""
        action = self._said[at].action
        if action is None:
            yield from ((at, key) for key in self._said[at].passages.keys)
            return
        latest = action.latest
        differs = latest and (latest.outcome != action.outcome or latest.arguments != action.arguments)
        for each in (action, latest) if latest and differs else (action,):
            yield from ((each.at, key) for key in each.call.keys)
            if result := each.result:
                plain = [0] if result.items and each.purpose in ("edit", "command", "other") else []
                yield from ((each.at + 1, key) for key in result.keys or plain)

    def _within(self, at: int, place: int) -> Iterator[Quote]:
        """A clause keeps its sentence's beginning, and any later clause that could negate or limit it."""
        said, items = self._said[at], self._said[at].passages.items
        passage, earlier, later = items[place], place, place + 1
        while items[earlier].continues and earlier:
            earlier -= 1
            if items[earlier].terms or items[earlier].cues & _LIMITING:
                yield at, earlier
                break
        dangles = not passage.terms or "condition" in passage.cues
        while later < len(items) and items[later].continues and later < place + _NEARBY:
            is_tag = items[later].asks and len(items[later].terms) <= 1
            if items[later].cues & _LIMITING or is_tag or (later == place + 1 and dangles):
                yield at, later
            later += 1
        completes = bool(place) and items[place - 1].asks and not CONTACT_KINDS.isdisjoint(passage.kinds)
        if place and not passage.continues and (completes or passage.cues & {"leans", "qualifies"}):
            yield from [(at, before) for before in range(place)[-_OPENING:] if items[before].terms][-1:]
        if later < len(items) and "qualifies" in items[later].cues:
            yield at, later
        if said.role == "user":
            yield from ((at, after) for after in range(later, len(items))[:_OPENING] if _changes(items[after]))

    def _what_it_answers(self, at: int, place: int) -> Iterator[Quote]:
        said, before = self._said[at], self._spoken_before(at)
        if before < 0 or (at, place) not in self._gist(at) or self._said[before].speaker == said.speaker:
            return
        passage, (asked, is_question) = said.passages.items[place], self._question_in(before)
        question = self._transcript[before, asked]
        if passage.terms and (
            "closing" in question.cues or (not is_question and "consent" in self._transcript[before, 0].cues)
        ):
            return
        reacts = bool(passage.cues & {"consent", "change"}) and is_question and not passage.has_name
        echoes = any(term in item.text.lower() for item in self._sentence(before, asked) for term in passage.terms)
        elliptical = passage.size <= _REMARK and len(passage.terms) <= 3 and not echoes and not passage.asks
        if reacts or (elliptical and (is_question or passage.cues & {"negative", "done", "leans"})):
            yield before, asked

    def _subject(self, at: int, place: int) -> Iterator[Quote]:
        """A price or a phone number that stands without its owner's name would pass for another's. The owner was
        named where the run of follow-up questions began.
        """
        said, passage = self._said[at], self._transcript[at, place]
        if said.role != "assistant" or said.passages.length > _LONG or max(passage.terms.values(), default=0) < NAME:
            return
        candidates = self._transcript.quotes_of(at)[:place]
        for _ in range(_NEARBY // 2):
            before = self._spoken_before(at)
            if before < 1 or self._said[before].role != "user" or self._said[before].passages.length > _SHORT:
                break
            asked = self._said[before].passages.items
            if any("seeks" in item.cues for item in asked) or not (
                said.understood or passage.kinds or not passage.has_name
            ):
                break
            named = [(before, there) for there, item in enumerate(asked) if item.has_name]
            if named and (self._said[at] is said or not passage.has_name):
                yield named[-1]
                return
            if named or (
                not ("leans" in passage.cues or any(item.asks or item.cues & {"request", "leans"} for item in asked))
                or (at := self._spoken_before(before)) < 0
            ):
                break
            passage = self._transcript[self._gist(at)[-1]]
            candidates = [*self._transcript.quotes_of(at)[:_OPENING], self._gist(at)[-1]]
        named = [quote for quote in candidates if self._transcript[quote].has_name]
        yield from (named or [quote for quote in candidates[-1:] if self._said[quote[0]] is not said])[:1]

    def _question_in(self, at: int) -> tuple[int, bool]:
        """A message's last question, or else its request or its last sentence, and whether it is a question."""
        items = self._said[at].passages.items
        last = range(len(items))[-_OPENING - 1 :]
        questions = [place for place in last if items[place].asks]
        telling = [place for place in last if items[place].terms]
        requests = [place for place in telling if _requests(items[place])]
        return (questions or requests or telling or [len(items) - 1])[-1], bool(questions)

    def _sentence(self, at: int, place: int) -> Iterator[Passage]:
        items = self._said[at].passages.items
        yield items[place]
        while place and items[place].continues:
            place -= 1
            yield items[place]

    def _its_answer(self, at: int, place: int) -> Iterator[Quote]:
        said, passage = self._said[at], self._transcript[at, place]
        if said.role == "assistant" and at + 1 < len(self._said) and self._said[at + 1].role == "call":
            yield from self.action_quotes(at + 1)
            return
        reply = self._reply_to(at)
        closes = "closing" in passage.cues and len(passage.terms) <= 1
        if reply < 0 or closes or not (passage.terms or passage.asks or _changes(passage)):
            return
        gist = self._gist(reply)
        brief = max(said.passages.length, self._said[reply].passages.length) <= _SHORT
        if said.role == "system":
            yield from gist if self._said[at + 1].role == "assistant" else ()
        elif passage.asks and (brief or not said.understood):
            yield from gist if self._transcript[gist[-1]].terms or said.role == "assistant" else gist[:1]
        elif (
            said.role == "user"
            and said.understood
            and (reply > at + 1 or _requests(passage) or (brief and _wants(said)))
        ):
            # A question back is no outcome.
            yield from (quote for quote in gist[-1:] if not self._transcript[quote].asks)
            yield from self._outcome(reply)
        elif passage.asks and place >= len(said.passages.items) - _OPENING:
            yield from [quote for quote in gist if self._transcript[quote].cues & {"consent", "negative", "done"}][:1]
        agreed = said.role == "assistant" and "consent" in self._transcript[reply, 0].cues
        if agreed and said.passages.length <= _LONG and (outcome := self._outcome(self._reply_to(reply))):
            yield from outcome

    def _outcome(self, at: int) -> list[Quote]:
        """Where the assistant's message first says that something was done, or could not be."""
        opening = self._said[at].passages.items[: _OPENING + 1] if at >= 0 else ()
        return [(at, place) for place, item in enumerate(opening) if item.terms and item.cues & {"done", "refusal"}][:1]

    def _taken_back_nearby(self, at: int, place: int) -> Iterator[Quote]:
        """A refusal or correction in the next two messages, or a little later about the same thing."""
        passage, spoken, settled = self._transcript[at, place], 0, self._says_done(at)
        if not self._tells(passage):
            return
        for later in range(at + 1, min(at + 1 + _NEARBY, len(self._said))):
            role = self._said[later].role
            spoken += role in ("user", "assistant")
            quotes, topic = self._turn_at(later) if role in ("user", "assistant") else ([], set())
            if quotes:
                follows = (spoken == 1 or (spoken == 2 and role == "user")) and self._said[at].passages.length <= _LONG
                # Once a thing is done, a change that names its own subject is about something else.
                first = self._transcript[quotes[0]]
                direct = follows and not (settled and len(first.terms) > 1 and not first.cues & {"negative", "leans"})
                by_kind = spoken <= _NEARBY // 2 and any(f"<{kind}>" in topic for kind in _CHANGEABLE)
                kinds = (f"<{kind}>" for kind in (passage.kinds if by_kind else ()))
                if direct or not topic.isdisjoint(passage.terms) or not topic.isdisjoint(kinds):
                    yield from quotes
            settled = settled or (spoken == 1 and self._says_done(later))

    def _says_done(self, at: int) -> bool:
        return self._said[at].role == "assistant" and any(
            "done" in self._transcript[quote].cues for quote in self._gist(at)
        )

    def _turn_at(self, at: int) -> tuple[list[Quote], set[str]]:
        """The sentences of a message that refuse or correct something, and the words for what that may be."""
        if at not in self._turns:
            quotes = [(at, place) for place in self._turning_places(at)]
            self._turns[at] = quotes, self._topic(quotes) if quotes else set()
        return self._turns[at]

    def _turning_places(self, at: int) -> list[int]:
        said, before = self._said[at], self._spoken_before(at)
        opening = said.passages.items[: _OPENING + 1]
        if said.role == "user":
            places = {place for place, item in enumerate(opening) if _changes(item) and not item.verbatim}
        else:
            # Further into a reply, "not" is mostly part of an explanation.
            places = {place for _, place in self._gist(at) if _turns_down(opening[place])}
            places |= {place for place, item in enumerate(opening) if "refusal" in item.cues and item.terms}
            places |= {place for place, item in enumerate(opening) if item.cues >= {"qualifies", "negative"}}
        if said.role == "user" and opening and _turns_down(opening[0]) and not opening[0].asks:
            places.add(0)
        if places and any("closing" in item.cues for item in (*opening, *self._said[before].passages.items[-1:])):
            places = {place for place in places if opening[place].worth >= NAME}
        # "No." and "That is wrong," leave what is right to the words that follow.
        following = {place + 1 for place in places if place + 1 < len(opening)}
        rest = {place for place in following if opening[place].continues or not opening[place - 1].terms}
        return sorted(places | rest if said.role == "user" else places)

    def _topic(self, turn: list[Quote]) -> set[str]:
        """A correction is about its own words, and about the values in the message that it answers. A refusal is
        about the values in the request, or in the proposal that the user had just agreed to.
        """
        at, own = turn[0][0], [self._transcript[quote] for quote in turn]
        topic: set[str] = set()
        before = self._spoken_before(at)
        if self._said[at].role == "user":
            topic |= {term for item in own for term, weight in item.terms.items() if weight >= RARE}
            topic |= {f"<{kind}>" for item in own for kind in item.kinds if kind in _CHANGEABLE}
            if before >= 0 and self._says_done(before) and "negative" not in own[0].cues:
                return topic - self._names
        elif before >= 0 and "consent" in self._transcript[before, 0].cues:
            before = self._spoken_before(before)
        else:
            return topic
        answered = (
            self._said[before].passages.items if before >= 0 and self._said[before].passages.length <= _SHORT else ()
        )
        return (
            topic | {term for item in answered for term, weight in item.terms.items() if weight >= NAME}
        ) - self._names

    def _restated_later(self, quote: Quote) -> Iterator[Quote]:
        """The user's last word on the same thing, however much later."""
        said, passage = self._said[quote[0]], self._transcript[quote]
        subjects = [term for term, weight in passage.terms.items() if weight >= RARE and term not in self._names]
        if "rule" in passage.cues and said.role == "user":
            subjects = [term for term, weight in passage.terms.items() if weight >= RARE / 2]
        if said.role == "user":
            subjects += _contacts(passage, said.speaker)
        elif passage.cues & {"listener", "done"} and (before := self._spoken_before(quote[0])) >= 0:
            subjects += _contacts(passage, self._said[before].speaker)
        for subject in subjects:
            later = self._statements.get(subject, [])
            if (start := bisect_right(later, quote)) < len(later) and (len(later) - start <= 3 or subject[0] == "<"):
                yield later[-1]

    def _reported_done(self, quote: Quote) -> Iterator[Quote]:
        """Without its outcome, a request or a promise looks as if it were still open."""
        passage, role = self._transcript[quote], self._said[quote[0]].role
        if not (passage.terms and (passage.cues & {"request", "promise"} or (role == "user" and _requests(passage)))):
            return
        if role == "user" and (reply := self._reply_to(quote[0])) >= 0 and self._says_done(reply):
            return
        nearby = []
        for term, weight in passage.terms.items():
            reports = self._reports.get(term, []) if term not in self._names else []
            if (start := bisect_right(reports, quote)) < len(reports):
                if reports[start][0] - quote[0] <= _NEARBY:
                    nearby.append(reports[start])
                elif weight >= RARE:
                    yield reports[start]
        yield from sorted(nearby)[:1]

    @cached_property
    def _reports(self) -> dict[str, list[Quote]]:
        """By term, the assistant's sentences that say that something was done."""
        found: dict[str, list[Quote]] = defaultdict(list)
        for at, said in enumerate(self._said):
            for place, passage in enumerate(said.passages.items[: _OPENING + 1] if said.role == "assistant" else ()):
                for term in passage.terms if "done" in passage.cues else ():
                    found[term].append((at, place))
        return found

    @cached_property
    def _statements(self) -> dict[str, list[Quote]]:
        """By subject, the user's sentences that could replace something said before."""
        found: dict[str, list[Quote]] = defaultdict(list)
        for at, said in enumerate(self._said):
            if said.role != "user" or said.passages.length > _LONG:
                continue
            for place, passage in enumerate(said.passages.items):
                numeric = passage.worth >= NUMBER and max(passage.terms.values()) >= NUMBER
                if _changes(passage) or (numeric and not said.understood and not passage.asks):
                    for term in passage.terms:
                        found[term].append((at, place))
                for contact in _contacts(passage, said.speaker) if numeric or "@" in passage.text else ():
                    found[contact].append((at, place))
        return found

    def _doubtful(self, quote: Quote) -> Iterator[Quote]:
        """In a language with no file of data, any short remark that follows could be a refusal or a correction."""
        at, place = quote
        said = self._said[at]
        if said.understood or said.role not in ("user", "assistant"):
            return
        items = said.passages.items
        if place + 1 < len(items) and items[place + 1].size <= _REMARK:
            yield at, place + 1
        reply = self._reply_to(at)
        if reply >= 0 and self._said[reply].passages.length <= _SHORT:
            answer = self._said[reply].passages.items
            if said.role == "user" or not any(item.asks for item in answer):
                yield from self._transcript.quotes_of(reply)[:_OPENING]

    def _gist(self, at: int) -> list[Quote]:
        """A message's first sentence that says something, and any yes or no before it."""
        if at not in self._gists:
            self._gists[at] = self._find_gist(at)
        return self._gists[at]

    def _find_gist(self, at: int) -> list[Quote]:
        opening = self._said[at].passages.items[: _OPENING + 1]
        telling = next((place for place, item in enumerate(opening) if self._tells(item)), 0)
        verdicts = (
            place for place in range(telling) if opening[place].cues & {"consent", "negative", "done", "change"}
        )
        return [(at, place) for place in (*verdicts, telling)] if opening else []

    def _tells(self, passage: Passage) -> bool:
        return sum(weight for term, weight in passage.terms.items() if term not in self._names) >= _TELLING

    @cached_property
    def _names(self) -> set[str]:
        """People who call each other by name say nothing by it."""
        speakers = {said.speaker for said in self._said if said.role in ("user", "assistant")}
        return {
            word[:length] for name in speakers for word in name.lower().split() for length in range(3, len(word) + 1)
        }

    def _reply_to(self, at: int) -> int:
        """The other side's next message. After tool steps, that is the one which reports on them."""
        reply, stepped = -1, False
        for later in range(at + 1, len(self._said)):
            role = self._said[later].role
            if role in ("call", "result"):
                reply, stepped = -1, True
            elif role == "assistant" and self._said[at].role != "assistant":
                reply = later if reply < 0 else reply
            elif reply >= 0 or stepped:
                break
            elif role == "user" and self._said[at].role == "assistant":
                return later
            elif later > at + _OPENING:
                break
        return reply

    def _spoken_before(self, at: int) -> int:
        earlier = range(at - 1, max(at - _NEARBY, -1), -1)
        return next((other for other in earlier if self._said[other].role not in ("call", "result")), -1)


def _changes(passage: Passage) -> bool:
    return "change" in passage.cues


def _wants(said: Utterance) -> bool:
    """Any part of such a message would make the next quote of the assistant's pass for its answer."""
    return any(item.asks or item.cues & {"request", "seeks"} for item in said.passages.items)


def _requests(passage: Passage) -> bool:
    """It asks for something to be done, and not only to be found or kept in mind."""
    if passage.cues & {"rule", "need", "seeks"} and "change" not in passage.cues:
        return False
    return bool(passage.cues & {"request", "change"}) or _orders(passage)


def _orders(passage: Passage) -> bool:
    """It opens with a word that could be a verb, and has no subject."""
    opening = passage.text.split(maxsplit=1)[0].lower()
    could_be_verb = opening.isascii() and opening.isalpha() and not opening.endswith(("ing", "s"))
    return could_be_verb and not (is_function_word(opening) or passage.asks or "subject" in passage.cues)


def _turns_down(passage: Passage) -> bool:
    return "negative" in passage.cues and "closing" not in passage.cues


def _contacts(passage: Passage, owner: str) -> list[str]:
    """One member's number says nothing about another's, so each kind of detail is filed under its owner."""
    return [f"<{kind}>{owner}" for kind in passage.kinds if kind in CONTACT_KINDS]
