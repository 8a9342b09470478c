"""Who gets the room: the claims that come first, and what every other passage is worth."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import accumulate

from compactlab.engine.languages.exact_values import CONTACT_KINDS
from compactlab.engine.quoting.actions import Action
from compactlab.engine.quoting.passages import Passage
from compactlab.engine.quoting.reader import symbols_of
from compactlab.engine.quoting.transcript import Quote, Transcript, Utterance

# In characters. A longer message is a listing or an essay, most of which nobody will ask about.
_USUAL_LENGTH = 300
_THINNING = 0.5
_THINNING_OF_DATA = 0.1
_ROLES = {"user": 1.0, "assistant": 1.0, "system": 1.0, "call": 1.0, "result": 0.7}
# What is left of a passage's worth at the very start of a chat, and after this many later calls.
_OLDEST = 0.85
_HALF_LIFE = 60
# In a long message, which is mostly pasted, the user's own words are at its two ends.
_ENDS = 4
_ACKNOWLEDGEMENT = 40
_TASKS = 3
_IN_USE = 2.0
_RECURRING = 1.5
# Of a long history, so many messages are read closely, and more until they have this many terms for each token of room.
_SHORTLIST = 250
_TERMS_FOR_A_TOKEN = 1


def weight_of(transcript: Transcript) -> dict[int, float]:
    """For each utterance, the factor on what its passages tell."""
    said, calls_left = transcript.utterances, len(transcript.actions)
    weights = {}
    for at, utterance in enumerate(said):
        calls_left -= utterance.role == "call"
        weight = _ROLES[utterance.role] * (_OLDEST + (1 - _OLDEST) * at / len(said))
        if (length := utterance.passages.length) > _USUAL_LENGTH:
            weight *= (_USUAL_LENGTH / length) ** (_THINNING_OF_DATA if utterance.action else _THINNING)
        if action := utterance.action:
            stale = action.latest is not None
            weight *= 0 if stale else _HALF_LIFE / (_HALF_LIFE + calls_left)
        elif calls_left and _narrates(transcript, at):
            weight *= _HALF_LIFE / (_HALF_LIFE + calls_left)
        weights[at] = weight
    return weights


class Shortlist:
    """Of a long history, only the messages that tell most for their length are read closely. Each is judged by
    the terms that no later message has.
    """

    def __init__(self, transcript: Transcript) -> None:
        said, self._weights = transcript.utterances, weight_of(transcript)
        terms = {at: one.passages.terms for at, one in enumerate(said) if not one.action}
        told = dict.fromkeys(terms, 0.0)
        last_mentions = {term: at for at, own in terms.items() for term in own}
        for term, at in last_mentions.items():
            told[at] += terms[at][term]
        self._steps = [at for at, one in enumerate(said) if one.action]
        self._ranked = sorted(terms, key=lambda at: -self._weights[at] * told[at] / (len(terms[at]) + 3))
        self._terms_so_far = list(accumulate([len(terms[at]) for at in self._ranked]))

    def weights(self, tokens: int) -> dict[int, float]:
        """By utterance, for a summary of this many tokens."""
        count = max(bisect(self._terms_so_far, tokens * _TERMS_FOR_A_TOKEN), _SHORTLIST)
        return {at: self._weights[at] for at in (*self._steps, *self._ranked[:count])}


def system_notes(transcript: Transcript) -> list[list[Quote]]:
    return [transcript.quotes_of(at) for at, said in enumerate(transcript.utterances) if said.role == "system"][::-1]


def about(transcript: Transcript, terms: Collection[str]) -> Iterator[list[Quote]]:
    """The passages that hold any of the terms, newest first."""
    for at in reversed(range(len(transcript.utterances)) if terms else ()):
        for quote in transcript.quotes_of(at) if transcript.utterances[at].passages.terms.keys() & terms else ():
            yield from [[quote]] if transcript[quote].terms.keys() & terms else ()


def rules_and_needs(transcript: Transcript) -> list[list[Quote]]:
    """What the user set as a rule or said of their needs, the likeliest first."""
    ranked: list[tuple[float, Quote]] = []
    said = transcript.utterances
    first = next((at for at, utterance in enumerate(said) if utterance.role == "user"), 0)
    for at, utterance in enumerate(said):
        if utterance.role != "user":
            continue
        # A message that is only acknowledged was meant to be remembered, in any language.
        noted = _is_acknowledged(said, at)
        if not noted and utterance.passages.hints.isdisjoint(("rule", "need")):
            continue
        items = utterance.passages.items
        own = range(len(items)) if len(items) <= 2 * _ENDS else [*range(_ENDS), *range(len(items))[-_ENDS:]]
        marked = [place for place in own if is_standing(items[place])]
        # Rules come in lists, of which only some items have a telltale word.
        listed = len(items) <= 2 * _ENDS and any("rule" in items[place].cues for place in marked)
        for place in own if noted else own[own.index(marked[0]) :] if listed else marked:
            if (
                items[place].terms
                and not items[place].verbatim
                and (place in marked or not (items[place].asks or "self" in items[place].cues))
            ):
                strength = (1.5 if "rule" in items[place].cues else 1.2) if place in marked else 0.7
                pasted = max(utterance.passages.length / (2 * _USUAL_LENGTH), 1)
                ranked.append((strength * (1 + (at == first) + 0.2 * at / len(said)) / pasted, (at, place)))
    # "From now on," may be all that marks a rule, which is then the rest of its sentence.
    best = (quote for _, quote in sorted(ranked, reverse=True))
    return [transcript.sentence_of(quote) if "rule" in transcript[quote].cues else [quote] for quote in best]


def is_standing(passage: Passage) -> bool:
    return ("rule" in passage.cues and "change" not in passage.cues) or (
        "need" in passage.cues and "closing" not in passage.cues
    )


def _is_acknowledged(said: list[Utterance], at: int) -> bool:
    """The reply says that it was noted. Where its words are not understood, it is merely short."""
    if at + 1 == len(said):
        return False
    told, reply = said[at].passages, said[at + 1].passages
    if said[at].understood:
        brief = "noted" in reply.hints and reply.length <= 2 * _ACKNOWLEDGEMENT
    else:
        brief = reply.length <= min(_ACKNOWLEDGEMENT, told.length / 3)
    return brief and not any(item.asks for item in (*told.items, *reply.items))


def tasks(transcript: Transcript) -> list[int]:
    """The utterances that may set the task: the user's first, and the latest that an agent set to work on."""
    said = transcript.utterances
    asked = [at for at, utterance in enumerate(said) if utterance.role == "user" and _says_something(utterance)]
    steps = [0] * len(asked)
    turn = len(asked) - 1
    for action in reversed(transcript.actions):
        while turn >= 0 and asked[turn] > action.at:
            turn -= 1
        if turn >= 0:
            steps[turn] += 1
    worked_on = [at for at, count in zip(asked, steps, strict=True) if count > 1]
    return list(dict.fromkeys([*worked_on[-1:], *asked[:1], *worked_on[-_TASKS:][::-1]]))


def _says_something(utterance: Utterance) -> bool:
    return len(utterance.passages.terms) > 1


def contact_details(transcript: Transcript) -> list[list[Quote]]:
    """The last address, phone number and email address that each user gave."""
    last: dict[tuple[str, str], Quote] = {}
    said = transcript.utterances
    giving = [
        at for at, one in enumerate(said) if one.role == "user" and _is_brief(one) and one.passages.may_hold_contact
    ]
    for quote in (quote for at in reversed(giving) for quote in reversed(transcript.quotes_of(at))):
        for kind in CONTACT_KINDS.intersection(transcript[quote].kinds):
            last.setdefault((said[quote[0]].speaker, kind), quote)
    return [[quote] for quote in dict.fromkeys(last.values())]


def attachments(transcript: Transcript) -> list[list[Quote]]:
    attaching = [(at, said.attached) for at, said in enumerate(transcript.utterances) if said.attached]
    return [[quote] for at, count in reversed(attaching) for quote in transcript.quotes_of(at)[-count:]]


def identifiers(transcript: Transcript) -> Iterator[list[Quote]]:
    """Newest first. An agent's own come from its tools, whose results give them in fewer words."""
    roles = ("user",) if transcript.actions else ("user", "assistant")
    said = transcript.utterances
    for at in reversed([at for at, one in enumerate(said) if one.passages.has_identifier and one.role in roles]):
        for place, item in enumerate(said[at].passages.items if _is_brief(said[at]) else ()):
            if item.has_identifier and not item.verbatim and CONTACT_KINDS.isdisjoint(item.kinds):
                yield [(at, place)]


def _narrates(transcript: Transcript, at: int) -> bool:
    """It is what an agent says as it makes a call."""
    following = transcript.utterances[at + 1 : at + 2]
    return bool(following) and following[0].position == transcript.utterances[at].position


def _is_brief(said: Utterance) -> bool:
    return said.passages.length <= 2 * _USUAL_LENGTH


def held_whole(transcript: Transcript, keep_tools: Collection[str]) -> Iterator[Action]:
    """The latest plan, loaded instructions, and the results that the policy protects."""
    yield from [action for action in transcript.actions if action.purpose == "plan" and not action.failed][-1:]
    for action in reversed(transcript.actions):
        if action.latest is None and (action.purpose == "instructions" or action.tool in keep_tools):
            yield action


def record_of_actions(transcript: Transcript) -> list[Action]:
    """What changed something, failures that were not put right, and then other commands. Of many that differ only
    in their numbers, all but the newest wait behind the rest.
    """
    files: set[str] = set()
    ranked = []
    for age, action in enumerate(reversed(transcript.actions)):
        superseded = action.latest is not None or (action.purpose == "edit" and action.target in files)
        if action.purpose == "edit" and not action.failed:
            files.add(action.target)
        if superseded or action.purpose in ("plan", "instructions") or (action.purpose == "read" and not action.failed):
            continue
        still_fails = action.failed and action.retry is None
        rank = 3 if action.purpose == "read" else 2 - still_fails if action.purpose == "command" else 0
        ranked.append(((action.likeness > 2 * action.failed, rank, not action.failed, age), action))
    return [action for _, action in sorted(ranked, key=lambda entry: entry[0])]


def in_use(transcript: Transcript) -> dict[str, float]:
    """Factors on the terms that the agent has lately written itself, since it is likely to need those again."""
    if not transcript.actions:
        return {}
    mentions = Counter(term for said in transcript.utterances for term in symbols_of(said.passages.terms))
    boosts = {term: 1 + _RECURRING * math.log(count) for term, count in mentions.items() if count > 1}
    lately: set[str] = set()
    for action in transcript.actions[-_HALF_LIFE:]:
        lately.update(symbols_of(action.call.terms))
        if (before := transcript.utterances[action.at - 1]).role == "assistant":
            lately.update(symbols_of(before.passages.terms))
    return boosts | {term: boosts.get(term, 1) * _IN_USE for term in lately}


def loose_ends(transcript: Transcript, taken: Collection[Quote]) -> list[list[Quote]]:
    """For any room that is left: the rest of each sentence that is quoted in part."""
    following = (
        ((at, place + 1), transcript.utterances[at].passages.items[place + 1 :]) for at, place in sorted(taken)
    )
    return [[quote] for quote, rest in following if rest and rest[0].continues and quote not in taken]
