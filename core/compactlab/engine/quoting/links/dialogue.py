"""Who answers whom, and what each message comes down to."""

from compactlab.engine.languages.words import is_function_word
from compactlab.engine.quoting.passages import Passage
from compactlab.engine.quoting.transcript import Quote, Transcript

OPENING = 4
"""A refusal or a correction comes among this many first passages of a message."""
REMARK, SHORT, LONG = 60, 200, 600
"""The sizes of a remark, of a message that is read as one thought, and of one that holds several."""
NEARBY = 12
"""In utterances: how far on something can be taken back without being named."""
_TELLING = 0.1
_VERDICTS = frozenset({"consent", "negative", "done", "change"})


class Dialogue:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript, self.said = transcript, transcript.utterances
        speakers = " ".join({said.speaker for said in self.said if said.role in ("user", "assistant")})
        self.names = {word[:end] for word in speakers.lower().split() for end in range(3, len(word) + 1)}
        """People who call each other by name say nothing by it."""
        self._gists: dict[int, list[Quote]] = {}

    def items(self, at: int) -> tuple[Passage, ...]:
        return self.said[at].passages.items if at >= 0 else ()

    def length(self, at: int) -> int:
        return self.said[at].passages.length

    def tells(self, passage: Passage) -> bool:
        return sum([weight for term, weight in passage.terms.items() if term not in self.names]) >= _TELLING

    def gist(self, at: int) -> list[Quote]:
        """A message's first sentence that says something, and any yes or no before it."""
        if at not in self._gists:
            opening = self.items(at)[:OPENING]
            telling = next((place for place, item in enumerate(opening) if self.tells(item)), 0)
            verdicts = [place for place in range(telling) if opening[place].cues & _VERDICTS]
            self._gists[at] = [(at, place) for place in (*verdicts, telling)] if opening else []
        return self._gists[at]

    def point(self, at: int) -> Quote:
        """Of a short answer's opening, the first passage that gives a name or a value, or else its gist."""
        opening = enumerate(self.items(at)[:OPENING])
        giving = ((at, place) for place, item in opening if item.has_name or set(item.kinds) - {"quantity"})
        return next(giving, self.gist(at)[-1])

    def named(self, at: int) -> list[Quote]:
        return [(at, place) for place, item in enumerate(self.items(at)[: 2 * OPENING]) if item.has_name]

    def asked_before(self, at: int) -> int:
        """The user's message that this one answers, or -1."""
        before = self.spoken_before(at)
        return before if before >= 0 and self.said[before].role == "user" else -1

    def agrees(self, at: int) -> bool:
        return any("consent" in item.cues for item in self.items(at)[:1])

    def may_agree(self, at: int) -> bool:
        """Consent can be put in many words, so any remark that asks for nothing could be it."""
        wants_more = any(item.asks or requests(item) for item in self.items(at))
        return self.agrees(at) or (self.length(at) <= REMARK and not wants_more)

    def proposes(self, at: int) -> bool:
        """It puts particulars up for a yes or a no."""
        items = self.items(at) if self.length(at) <= LONG else ()
        return any(item.kinds for item in items) and any(item.asks or "request" in item.cues for item in items)

    def says_done(self, at: int) -> bool:
        reports = any("done" in self.transcript[quote].cues for quote in self.gist(at))
        return reports and self.said[at].role == "assistant"

    def outcome(self, at: int) -> list[Quote]:
        """Where a message first says that something was done, or could not be."""
        opening = enumerate(self.items(at)[:OPENING])
        return [(at, place) for place, item in opening if item.terms and item.cues & {"done", "refusal"}][:1]

    def reply_to(self, at: int) -> int:
        """The other side's next message, or -1. After tool steps, it is the one that reports on them."""
        reply, stepped = -1, False
        for later in range(at + 1, len(self.said)):
            role = self.said[later].role
            if role in ("call", "result"):
                reply, stepped = -1, True
            elif role == "assistant" and self.said[at].role != "assistant":
                reply = later if reply < 0 else reply
            elif reply >= 0 or stepped or later > at + OPENING:
                break
            elif role == "user" and self.said[at].role == "assistant":
                return later
        return reply

    def spoken_before(self, at: int) -> int:
        for earlier in range(at - 1, max(at - NEARBY, -1), -1):
            if self.said[earlier].role not in ("call", "result"):
                return earlier
        return -1


def requests(passage: Passage) -> bool:
    """It asks for something to be done, or opens like an order: with a word that could be a verb, and no subject."""
    if passage.cues & {"rule", "need", "seeks"} and "change" not in passage.cues:
        return False
    opening = passage.text.split(maxsplit=1)[0].lower()
    could_be_verb = opening.isascii() and opening.isalpha() and not opening.endswith(("ing", "s"))
    orders = could_be_verb and not (is_function_word(opening) or passage.asks or "subject" in passage.cues)
    return orders or bool(passage.cues & {"request", "change"})
