"""The summary that needs no model: quotes, chosen in the order of who gets the room."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from compactlab.engine.job import Job
from compactlab.engine.languages.words import EVERYDAY, IDENTIFIER, VALUE
from compactlab.engine.quoting import worth
from compactlab.engine.quoting.links import Links
from compactlab.engine.quoting.reader import is_whole
from compactlab.engine.quoting.required import find_required
from compactlab.engine.quoting.selection import Selection
from compactlab.engine.quoting.text import calls_not_shown, written
from compactlab.engine.quoting.transcript import Quote
from compactlab.errors import InputError

# Each kind of claim may take this share of the room that those before it have left, so that none starves the rest.
_RULES = 0.6
_TASK = 0.25
_CONTACTS = 0.85
_DETAILS = 0.8
_PROTECTED = 0.9
_HELD = 0.3
_ACTIONS = 0.65
_ACTIONS_BESIDE_RECALL = 0.3
_FOCUS = 0.6
# Where quotes are also recalled for each question, the share of the budget for rules.
_RULES_BESIDE_RECALL = 0.05
# In tokens. A share of a very small room would hold no quote at all.
_LEAST_SHARE = 70
_ROUNDS = 3
_BUDGET_FOR_A_TOOLS_NAME = 750


class Quoted(NamedTuple):
    summary: str
    record: str = ""
    warnings: tuple[str, ...] = ()


class Quoter:
    """Quotes the messages from `start` to `cut`. Those after a `pinned` message make a record of their own."""

    def __init__(self, job: Job, start: int, cut: int, pinned: range) -> None:
        self._job, self._start, self._cut, self._pinned = job, start, cut, pinned
        self._study = study = job.study(start, cut)
        self.transcript = study.transcript
        self._selection = Selection(self.transcript, job.meter.text, study[Links])
        fields = job.policy.required_fields if job.policy.summarizes else ()
        self._matches = find_required(job.history.between(0, cut), fields) if fields else []
        for at, said in enumerate(self.transcript.utterances if pinned else ()):
            if said.position in pinned:
                self._selection.assume(self.transcript.quotes_of(at))

    @property
    def least_tokens(self) -> int:
        """What the required fields take."""
        return self._size() if self._matches else 0

    def already_said(self, text: str) -> None:
        """What the context holds elsewhere is not worth quoting again."""
        self._selection.covered.update(self._job.caches.reader.read(text).terms)

    def quote(self, tokens: int, most: int, beside_recall: bool = False, guarding: bool = False) -> Quoted:
        """After a model's summary, with `guarding`, only the first claims and the exact values that it lacks go.

        The summary should take `tokens`. Where that is very little, the first claims may take up to `most`.
        """
        ordinary, tokens = tokens, max(tokens, most)
        job, transcript, selection = self._job, self.transcript, self._selection
        if self._matches and self._size() > tokens:
            name = self._matches[0].field
            raise InputError(
                f"The summary has no room for the required field {name!r}. Raise its length or the budget."
            )
        selection.used = self._size() or job.meter.text(job.labels.quotes)
        selection.take_each(self._required_passages(), self._share(_RULES, tokens))
        selection.take_each(self._study[worth.system_notes], self._share(_RULES, tokens))
        selection.take_each(
            worth.about(transcript, job.caches.reader.lexicon.terms(job.focus)), self._share(_FOCUS, tokens)
        )
        warnings: tuple[str, ...] = ()
        if not guarding or job.policy.fact_guard:
            self._take_what_the_user_needs(tokens, beside_recall, guarding)
            warnings = self._take_actions(tokens, _ACTIONS_BESIDE_RECALL if beside_recall else _ACTIONS)
            self._fill(max(ordinary, min(self._size(), tokens)), beside_recall, guarding)
        selection.shrink_to(tokens, self._size)
        return self._text()._replace(warnings=warnings) if selection.used <= tokens else Quoted("")

    def _share(self, share: float, tokens: int) -> float:
        used = self._selection.used
        return min(tokens, used + max(share * (tokens - used), _LEAST_SHARE))

    def _take_what_the_user_needs(self, tokens: int, beside_recall: bool, guarding: bool) -> None:
        job, transcript, selection = self._job, self.transcript, self._selection

        def new(claims: Iterable[list[Quote]], weight: float = 0) -> Iterator[list[Quote]]:
            """What was said twice is quoted once, and what a model's summary has is not quoted at all."""
            return (quotes for quotes in claims if any(selection.tells_something(quote, weight) for quote in quotes))

        def limit(share: float, of_budget_beside_recall: float) -> float:
            """Whatever a question is about is recalled for it, so less need be in the summary."""
            cap = selection.used + max(job.budget.history * of_budget_beside_recall, _LEAST_SHARE / 2)
            return min(self._share(share, tokens), cap if beside_recall else tokens)

        rules, share = self._study[worth.rules_and_needs], limit(_RULES, _RULES_BESIDE_RECALL)
        # The likeliest goes even where its links take more than the share, or trivia would get that room.
        selection.take_each(new(rules[:1]), share if beside_recall else tokens)
        selection.take_each(new(rules[1:]), share)
        # A value that a recent message holds need not be quoted. But the words of a rule or a task are not the thing.
        for message in () if guarding else job.history.between(self._cut, job.history.pending):
            self.already_said(message.text if message.role != "tool" else "")
        selection.take_each(new(self._study[worth.contact_details], EVERYDAY), self._share(_CONTACTS, tokens))
        attachments = self._study[worth.attachments]
        details = chain(attachments, new(worth.identifiers(transcript), IDENTIFIER))
        if not transcript.actions:
            # In a chat the opening may be long past, while an agent is still at work on it.
            selection.take_each(details, self._share(_DETAILS, tokens))
        for at in self._study[worth.tasks][: 1 if beside_recall else None]:
            room = self._share(_TASK, tokens) if transcript.actions else limit(_TASK / 2, 0)
            quotes = transcript.quotes_of(at)
            wanted = (transcript.actions and not guarding) or any(new([quotes], EVERYDAY / 2))
            if wanted and not selection.take(quotes, room):
                selection.fill({at: 1.0}, room)
        if transcript.actions:
            # Beside recall, the user's identifiers are weighed with those of the tools.
            selection.take_each(attachments if beside_recall else details, self._share(_DETAILS, tokens))

    def _take_actions(self, tokens: int, share: float) -> tuple[str, ...]:
        """Returns a warning for each protected tool whose result did not fit."""
        transcript, selection, protected = self.transcript, self._selection, self._job.policy.keep_tools
        warnings = []
        for action in worth.held_whole(transcript, protected):
            limit = self._share(_PROTECTED if action.tool in protected else _HELD, tokens)
            parts = [action.at, action.at + 1] if action.result else [action.at]
            whole = selection.take([quote for at in parts for quote in transcript.quotes_of(at)], limit)
            if not whole:
                selection.fill(dict.fromkeys(parts, 1.0), limit)
            if action.tool in protected and action.result and not (whole and is_whole(action.result)):
                warnings.append(f"A result of the protected tool {action.tool} did not fit the budget whole.")
        record = (list(transcript.action_quotes(action.at)) for action in worth.record_of_actions(transcript))
        selection.take_each(record, self._share(share, tokens))
        return tuple(dict.fromkeys(warnings))

    def _fill(self, tokens: int, beside_recall: bool, guarding: bool) -> None:
        job, transcript, selection = self._job, self.transcript, self._selection
        if beside_recall and not transcript.actions:
            # Whatever a question is about is recalled for it.
            return
        weights = self._study[worth.Shortlist].weights(tokens)
        if job.policy.old_results == "clear":
            weights = {at: weight for at, weight in weights.items() if transcript.utterances[at].role != "result"}
        boosts = self._study[worth.in_use]
        if beside_recall:
            # No question's words will bring back an identifier that the next call needs.
            selection.fill(weights, tokens, boosts, IDENTIFIER)
            return
        for _ in range(_ROUNDS):
            before = len(selection.taken)
            selection.fill(weights, tokens, boosts, VALUE if guarding else 0)
            selection.take_each(worth.loose_ends(transcript, selection.taken), tokens)
            selection.shrink_to(tokens, self._size)
            if len(selection.taken) <= before or tokens - selection.used < max(tokens // 50, 6):
                break

    def _required_passages(self) -> list[list[Quote]]:
        """The words around each match, newest first."""
        values: dict[int, list[str]] = {}
        for match in self._matches:
            values.setdefault(match.position, []).append(match.value)
        return [
            [quote]
            for at, said in reversed(list(enumerate(self.transcript.utterances if values else ())))
            for quote in (self.transcript.quotes_of(at) if said.position in values else ())
            if any(value in self.transcript[quote].text for value in values[said.position])
        ]

    def _size(self) -> int:
        summary, record, _ = self._text()
        return self._job.meter.text(summary) + self._job.meter.text(record)

    def _text(self) -> Quoted:
        labels, transcript, pinned = self._job.labels, self.transcript, self._pinned
        by_field: dict[str, list[str]] = {}
        for match in self._matches:
            by_field.setdefault(match.field, []).append(match.value)
        listed = [labels.matches.format(name=name, values=" | ".join(values)) for name, values in by_field.items()]

        tools_named = 1 + self._job.budget.history // _BUDGET_FOR_A_TOOLS_NAME

        def part(heading: str, positions: range, last: list[str]) -> str:
            quotes = [quote for quote in self._selection.taken if transcript.utterances[quote[0]].position in positions]
            lines = [written(transcript, quotes), calls_not_shown(transcript, quotes, positions, tools_named), *last]
            return "\n".join([heading, *filter(None, lines)]) if any(lines) else ""

        if not pinned:
            return Quoted(part(labels.quotes, range(self._start, self._cut), listed))
        return Quoted(
            part(labels.quotes, range(pinned.start), []), part(labels.steps, range(pinned.stop, self._cut), listed)
        )
