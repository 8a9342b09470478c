"""Every summary of a comparison, and each arm's totals."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from statistics import fmean
from typing import Literal

from compactlab.engine.policy import Policy
from compactlab.lab.paid.bill import Bill
from compactlab.lab.results import Result, Row
from compactlab.lab.stats import Share, percent
from compactlab.lab.summaries.trial import Trial, gain, kept
from compactlab.text import cost_text, counted

BUILT_IN = "builtin"


@dataclass(repr=False)
class SummariesResult(Result, Bill):
    policies: dict[str, Policy | None]
    """In the order given. None stands for a function or a vendor's compaction."""
    readers: dict[str, str]
    """For each, which models can read what it sends."""
    control: str | None
    """The name of the built-in summary that the others are compared with."""
    titles: list[str]
    digests: list[str]
    trials: list[Trial]
    judge: str = ""
    added_control: bool = False
    """Whether the control was not among the policies given. It is then left out of `rows`."""
    stopped: Literal["", "cap", "cancelled"] = ""
    deleted: list[int] = field(default_factory=list)
    """The places of the conversations whose text has been erased."""

    def of(self, policy: str) -> list[Trial]:
        """One for each conversation."""
        return [trial for trial in self.trials if trial.policy == policy]

    def scored(self, policy: str) -> list[Trial]:
        return [trial for trial in self.of(policy) if trial.scored]

    def decay(self, policy: str) -> list[Share]:
        steps = zip_longest(*(trial.decay for trial in self.scored(policy)), fillvalue=Share())
        return [total for shares in steps if (total := sum(shares, Share())).total]

    def ranking(self) -> list[str]:
        """The best comes first. See `Trial.score`."""
        ranks = self._ranks(list(self.policies))
        return sorted(ranks, key=ranks.__getitem__)

    def _ranks(self, policies: list[str]) -> dict[str, int]:
        """Equal scores share a rank."""
        standings = {
            policy: (fmean(trial.score for trial in trials), fmean(trial.sound for trial in trials))
            for policy in policies
            if (trials := self.scored(policy))
        }
        return {policy: 1 + sum(other > own for other in standings.values()) for policy, own in standings.items()}

    @property
    def errors(self) -> Counter[str]:
        return Counter(f"{trial.policy}: {trial.reason}" for trial in self.trials if trial.status == "error")

    @property
    def unfinished(self) -> bool:
        return any(t.status in ("error", "waiting") and t.conversation not in self.deleted for t in self.trials)

    def headline(self) -> str:
        ends = {"": "", "cap": " The cap stopped it early.", "cancelled": " It was cancelled."}
        text = f"Each summarizer compacted {counted(len(self.titles), 'conversation')}, as /compact does."
        return f"{text}{ends[self.stopped]} {self.bill_text()}".strip()

    def notes(self) -> list[str]:
        notes = [f"Not scored on {counted(n, 'conversation')}. {why}" for why, n in self.errors.most_common(5)]
        others = Counter(
            (t.policy, t.status, t.reason) for t in self.trials if t.status in ("unusable", "short", "opaque")
        )
        for (policy, status, why), count in others.most_common(8):
            what = "keeps nothing by itself" if status == "unusable" else "is not scored"
            notes.append(f"{policy} {what} on {counted(count, 'conversation')}. {why}")
        if not self.judge:
            notes.append(
                "With no judge, a statement counts as false only if it has a value that the conversation lacks."
            )
        elif undecided := sum(trial.summary.undecided for trial in self.trials):
            notes.append(f"On {counted(undecided, 'sentence')}, {self.judge} gave no verdict with real evidence.")
        if self.deleted:
            notes.append(f"{counted(len(self.deleted), 'conversation')} deleted since. Only the scores remain.")
        return notes

    def overview(self) -> list[Row]:
        ranks, rows = self._ranks(list(self.policies)), []
        for policy in self.policies:
            trials, row = self.scored(policy), self._row(policy, ranks)
            mark = "" if all(trial.exact for trial in trials if trial.tokens) else "≈ "
            rows.append(
                {
                    "Summarizer": policy,
                    "Rank": row["rank"] or "–",
                    "Older facts, by itself": str(kept(trials, "own")),
                    "With the guard": str(kept(trials, "own", "guard")),
                    "Rules, by itself": str(kept(trials, "own", kind="rule")),
                    "False statements": row["false_statements"] if trials else "–",
                    "Secrets leaked": row["secrets_leaked"] if trials else "–",
                    "Facts kept": percent(row["facts_kept"]),
                    "Length in tokens": "–" if row["tokens"] is None else f"{mark}{row['tokens']:,.0f}",
                    "Cost per summary": "–" if row["seconds"] is None else cost_text(row["cost"], row["price_assumed"]),
                    "Seconds": "–" if row["seconds"] is None else f"{row['seconds']:.1f}",
                }
            )
        return rows

    def details(self) -> list[Row]:
        """A second table for people: the difference from the control, the decay, and who can read each."""
        rows = []
        for policy in self.policies:
            trials = self.scored(policy)
            compared = self.control and policy != self.control and gain(self.of(policy), self.of(self.control))
            rows.append(
                {
                    "Summarizer": policy,
                    "Against the built-in summary (95% interval)": (
                        f"{compared}: {compared.call}" if compared and compared.conversations else "–"
                    ),
                    "Over repeated compactions": " → ".join(percent(s.rate) for s in self.decay(policy)) or "–",
                    "Outdated values": sum(len(trial.outdated) for trial in trials) if trials else "–",
                    "In the conversation's language": str(_same_language(trials)),
                    "Who can read it": self.readers[policy],
                }
            )
        return rows

    def rows(self) -> list[Row]:
        """One for each of the policies given, in their order."""
        given = [policy for policy in self.policies if not (self.added_control and policy == self.control)]
        ranks = self._ranks(given)
        return [self._row(policy, ranks) for policy in given]

    def _row(self, policy: str, ranks: dict[str, int]) -> Row:
        trials, decay = self.scored(policy), self.decay(policy)
        ran = [trial for trial in self.of(policy) if trial.scored or trial.status == "opaque"]
        facts, costs = [fact for trial in trials for fact in trial.facts], [trial.cost for trial in ran]
        return {
            "policy": policy,
            "rank": ranks.get(policy),
            "own_kept": kept(trials, "own").rate,
            "kept": kept(trials, "own", "guard").rate,
            "facts_kept": Share(sum(fact.place != "lost" for fact in facts), len(facts)).rate,
            "rules_kept": kept(trials, "own", kind="rule").rate,
            "false_statements": sum(len(trial.summary.false) for trial in trials) if trials else None,
            "secrets_leaked": sum(trial.summary.leaked for trial in trials) if trials else None,
            "outdated_values": sum(len(trial.outdated) for trial in trials) if trials else None,
            "same_language": _same_language(trials).rate,
            "tokens": _mean([trial.tokens for trial in trials]),
            "context_tokens": _mean([trial.context_tokens for trial in trials]),
            "cost": None if None in costs else _mean(costs),
            "price_assumed": any(trial.price_assumed for trial in ran),
            "seconds": _mean([trial.seconds for trial in ran]),
            "own_kept_first": decay[0].rate if decay else None,
            "own_kept_last": decay[-1].rate if decay else None,
            "scored": len(trials),
            "unusable": sum(trial.status == "unusable" for trial in trials),
            "readers": self.readers[policy],
        }


def _same_language(trials: list[Trial]) -> Share:
    known = [trial.same_language for trial in trials if trial.same_language is not None]
    return Share(sum(known), len(known))


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
