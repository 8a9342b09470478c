"""Every answer of a grid, and the scores that follow from them."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Literal

from compactlab.engine.conversation import Probe, ProbeOrigin
from compactlab.engine.policy import Policy
from compactlab.lab.paid.bill import Bill
from compactlab.lab.probes import SOURCES
from compactlab.lab.results import Result, Row
from compactlab.lab.stats import Difference, Share, paired_difference
from compactlab.lab.summaries.summary import Summary
from compactlab.lab.turn_by_turn import METHODS, Method
from compactlab.models.calls import ChatMessage
from compactlab.text import counted

FULL, WINDOW = "Full history", "Plain window"
NO_MODEL = "In context (no model)"

Verdict = Literal[
    "right", "dropped", "outdated", "misread", "hard", "wrong", "false", "unreadable", "error", "ungraded", "waiting"
]
CAUSES: dict[Verdict, str] = {
    "dropped": "Dropped by compaction",
    "outdated": "Outdated value",
    "misread": "Present but misread",
    "hard": "Wrong with the full history too",
    "wrong": "Wrong, from a summary that cannot be read",
    "false": "Present, but the summary is false",
}
VERDICTS: dict[Verdict, str] = {
    "right": "Right",
    **CAUSES,
    "unreadable": "Cannot be read",
    "error": "Not scored",
    "ungraded": "Not graded",
    "waiting": "Waiting",
}


@dataclass(frozen=True)
class Question:
    conversation: int
    """Its place in `titles` and `digests`."""
    probe: Probe


@dataclass(slots=True)
class Answer:
    question: int
    policy: str
    model: str
    verdict: Verdict
    text: str = ""
    """The reply, or the error. With no model, the passage that holds the value."""
    request: int | None = None
    """Its place in `requests`."""
    tokens: int | None = None
    exact: bool = False
    cost: float | None = None
    seconds: float | None = None
    judged: bool = False
    price_assumed: bool = False
    summary_cost: float | None = 0.0
    """Of the model calls that its context took, from the start of the conversation. None if a price is unknown."""
    cut_off: bool = False
    """The reply reached its length limit."""

    @property
    def scored(self) -> bool:
        return self.verdict not in ("error", "unreadable", "ungraded", "waiting")


@dataclass(frozen=True)
class Written:
    conversation: int
    policy: str
    summary: Summary


@dataclass(repr=False)
class GridResult(Result, Bill):
    policies: dict[str, Policy]
    models: list[str]
    method: Method
    titles: list[str]
    digests: list[str]
    questions: list[Question]
    answers: list[Answer] = field(default_factory=list)
    set_aside: list[tuple[Question, str]] = field(default_factory=list)
    messages: list[ChatMessage] = field(default_factory=list)
    """Each distinct message once. A request is a list of places in it."""
    requests: list[list[int]] = field(default_factory=list)
    stopped: Literal["", "cap", "cancelled"] = ""
    deleted: list[int] = field(default_factory=list)
    """The places of the conversations whose text has been erased."""
    summaries: list[Written] = field(default_factory=list)
    """Each that a model or an outside arm wrote, and the built-in summarizer's last in each conversation."""
    readers: dict[str, str] = field(default_factory=dict)
    """For each outside arm, which models can read it. Its entry in `policies` only says how tokens are counted."""

    @cached_property
    def sources(self) -> list[ProbeOrigin]:
        present = {question.probe.origin for question in self.questions}
        return [source for source in SOURCES if source in present]

    @cached_property
    def _cells(self) -> dict[tuple[str, str], dict[int, Answer]]:
        cells: dict[tuple[str, str], dict[int, Answer]] = {(p, m): {} for p in self.policies for m in self.models}
        for answer in self.answers:
            cells[answer.policy, answer.model][answer.question] = answer
        return cells

    def cell(self, policy: str, model: str, source: ProbeOrigin | None = None) -> list[Answer]:
        answers = self._cells[policy, model].values()
        return [answer for answer in answers if source in (None, self.questions[answer.question].probe.origin)]

    def answer(self, policy: str, model: str, question: int) -> Answer:
        return self._cells[policy, model][question]

    def request(self, answer: Answer) -> list[ChatMessage]:
        return [] if answer.request is None else [self.messages[place] for place in self.requests[answer.request]]

    def share(self, policy: str, model: str, source: ProbeOrigin | None = None) -> Share:
        """Errors count neither for nor against."""
        scored = [answer.verdict == "right" for answer in self.cell(policy, model, source) if answer.scored]
        return Share(sum(scored), len(scored))

    def verdicts(self, policy: str, model: str, source: ProbeOrigin | None = None) -> Counter[Verdict]:
        return Counter(answer.verdict for answer in self.cell(policy, model, source))

    def false_summaries(self, policy: str) -> Share:
        """Of its summaries that are more than quotes, those with a false statement."""
        checked = [w.summary for w in self.summaries if w.policy == policy and w.summary.statements]
        return Share(sum(bool(summary.false) for summary in checked), len(checked))

    def tokens(self, policy: str, model: str) -> list[int]:
        return [answer.tokens for answer in self.cell(policy, model) if answer.tokens is not None]

    def difference(self, policy: str, other: str, model: str, source: ProbeOrigin | None = None) -> Difference:
        """On the probes that both answered."""
        groups: dict[int, list[int]] = {}
        for ours in self.cell(policy, model, source):
            theirs = self.answer(other, model, ours.question)
            if ours.scored and theirs.scored:
                gain = (ours.verdict == "right") - (theirs.verdict == "right")
                groups.setdefault(self.questions[ours.question].conversation, []).append(gain)
        return paired_difference(list(groups.values()))

    @property
    def errors(self) -> Counter[str]:
        return Counter(
            ("" if answer.model == NO_MODEL else f"{answer.model}: ") + answer.text.partition("\n")[0]
            for answer in self.answers
            if answer.verdict == "error"
        )

    @property
    def unfinished(self) -> bool:
        return any(
            answer.verdict in ("error", "waiting") and self.questions[answer.question].conversation not in self.deleted
            for answer in self.answers
        )

    def headline(self) -> str:
        text = f"{counted(len(self.questions), 'probe')} on {counted(len(self.titles), 'conversation')}"
        text += f", measured {'' if self.method == 'turns' else 'after '}{METHODS[self.method]}."
        if self.models == [NO_MODEL]:
            text += " No model answered: a probe passes if the context holds its value."
        ends = {"": "", "cap": " The cap stopped it early.", "cancelled": " It was cancelled."}
        return f"{text}{ends[self.stopped]} {self.bill_text()}".strip()

    def notes(self) -> list[str]:
        """What was left out of the scores, and what they cannot show."""
        notes = [f"{counted(count, 'answer')} not scored. {why}" for why, count in self.errors.most_common(5)]
        for policy in self.policies:
            if (false := self.false_summaries(policy)).hits:
                notes.append(
                    f"{policy}: {false.hits:,} of its {false.total:,} summaries had a false statement. "
                    "No probe passes with such a summary in its context."
                )
            if leaked := sum(w.summary.leaked for w in self.summaries if w.policy == policy):
                notes.append(f"{policy} wrote {counted(leaked, 'secret')} into its summaries.")
        if undecided := sum(written.summary.undecided for written in self.summaries):
            notes.append(f"On {counted(undecided, 'sentence')}, the judge gave no verdict with real evidence.")
        if cut_off := sum(answer.cut_off for answer in self.answers):
            notes.append(f"{counted(cut_off, 'answer')} reached the length limit. Allow more tokens in an answer.")
        if self.deleted:
            notes.append(f"{counted(len(self.deleted), 'conversation')} deleted since. Only the scores remain.")
        reasons = Counter(why for _, why in self.set_aside)
        notes += (f"{counted(count, 'probe')} set aside. {why}" for why, count in reasons.items())
        for policy in self.policies if FULL in self.policies else ():
            pairs = [(a, self.answer(FULL, a.model, a.question)) for a in self.cell(policy, self.models[0])]
            same = sum(
                ours.scored and full.scored and [] != self.request(ours) == self.request(full) for ours, full in pairs
            )
            if policy not in (FULL, WINDOW) and same > len(pairs) / 2:
                notes.append(f"{policy} sent the whole history for {same:,} of {len(pairs):,} probes, since it fitted.")
        return notes

    def overview(self) -> list[Row]:
        rows, false = [], {policy: self.false_summaries(policy) for policy in self.policies}
        for policy, model in self._cells:
            tokens, answers = self.tokens(policy, model), self.cell(policy, model)
            row: Row = {"Policy": policy} | ({} if self.models == [NO_MODEL] else {"Model": model})
            row |= {SOURCES[source]: str(self.share(policy, model, source)) for source in self.sources}
            mark = "" if all(answer.exact for answer in answers if answer.tokens) else "≈ "
            row["Mean tokens"] = f"{mark}{fmean(tokens):,.0f}" if tokens else "–"
            if any(share.total for share in false.values()):
                row["False summaries"] = (
                    f"{false[policy].hits:,} of {false[policy].total:,}" if false[policy].total else "–"
                )
            if self.readers:
                row["Who can read it"] = self.readers.get(policy, "Any model")
            rows.append(row)
        return rows

    def causes(self, source: ProbeOrigin | None = None) -> list[Row]:
        counts = {cell: self.verdicts(*cell, source) for cell in self._cells}
        seen = [verdict for verdict in VERDICTS if any(count[verdict] for count in counts.values())]
        return [
            {"Policy": policy}
            | ({} if self.models == [NO_MODEL] else {"Model": model})
            | {VERDICTS[verdict]: count[verdict] for verdict in seen}
            for (policy, model), count in counts.items()
        ]

    def comparisons(self, source: ProbeOrigin | None = None) -> list[tuple[str, str, str, ProbeOrigin, Difference]]:
        """Each policy against each later one and the controls, by model and source."""
        names = list(self.policies)
        return [
            (policy, other, model, origin, difference)
            for at, policy in enumerate(names)
            for other in (names[at + 1 :] if policy != WINDOW else ())
            for model in self.models
            for origin in ([source] if source else self.sources)
            if (difference := self.difference(policy, other, model, origin)).conversations
        ]

    def differences(self, source: ProbeOrigin | None = None) -> list[Row]:
        return [
            {"Policy": policy, "Against": other}
            | ({} if self.models == [NO_MODEL] else {"Model": model})
            | ({} if source else {"Probes": SOURCES[origin]})
            | {"Difference (95% interval)": str(difference), "Verdict": difference.call}
            for policy, other, model, origin, difference in self.comparisons(source)
        ]

    def rows(self) -> list[Row]:
        return [self._row(answer, self.questions[answer.question]) for answer in self.answers]

    def _row(self, answer: Answer, question: Question) -> Row:
        return {
            "conversation": self.titles[question.conversation],
            "source": question.probe.origin,
            "question": question.probe.question,
            "accepted": " | ".join(question.probe.answers),
            "policy": answer.policy,
            "model": answer.model,
            "verdict": VERDICTS[answer.verdict],
            "answer": answer.text,
            "judged": answer.judged,
            "tokens": answer.tokens,
            "exact_tokens": answer.exact,
            "cost": answer.cost,
            "seconds": answer.seconds,
            "summary_cost": answer.summary_cost,
            "cut_off": answer.cut_off,
            "price_assumed": answer.price_assumed,
        }
