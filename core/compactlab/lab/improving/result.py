"""What an attempt to improve a prompt found. It holds prompts and figures, and no conversation's text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import unified_diff

from compactlab.engine.policy import Policy
from compactlab.lab.paid.bill import Bill
from compactlab.lab.results import Result, Row
from compactlab.lab.stats import Difference, Share
from compactlab.lab.summaries.trial import Trial, kept
from compactlab.text import counted


@dataclass(frozen=True)
class Figures:
    """One prompt's totals over some conversations."""

    own_kept: Share
    kept: Share
    false_statements: int
    secrets_leaked: int
    unusable: int
    conversations: int

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "Figures":
        return cls(
            kept(trials, "own"),
            kept(trials, "own", "guard"),
            sum(len(trial.summary.false) for trial in trials),
            sum(trial.summary.leaked for trial in trials),
            sum(trial.status == "unusable" for trial in trials),
            len(trials),
        )


@dataclass(frozen=True)
class Tried:
    name: str
    prompt: str
    figures: Figures
    held_back: bool = False


@dataclass(repr=False)
class ImprovementResult(Result, Bill):
    policy: Policy
    start: str
    """The prompt that it began with."""
    winner: str | None = None
    """The proposal that did best on the conversations that were searched, if one beat the start."""
    gain: Difference | None = None
    """Of the winner over the start, on the conversations that were held back."""
    tried: list[Tried] = field(default_factory=list)
    proposals: int = 0
    refused: int = 0
    """The proposals that were thrown away untried, because they held a value from a conversation."""
    stopped: str = ""
    """Why it did not finish."""

    @property
    def better(self) -> bool:
        """Whether the gain is beyond chance, and came with no more false statements or leaks."""
        return bool(self.gain and self.gain.call == "better") and not self._less_sound

    @property
    def improved(self) -> Policy | None:
        """The policy with the new prompt, if that is better."""
        return self.policy.replace(summary_prompt=self.winner) if self.better else None

    @property
    def _less_sound(self) -> bool:
        before, after = (each.figures for each in self.tried if each.held_back)
        return after.false_statements > before.false_statements or after.secrets_leaked > before.secrets_leaked

    @property
    def unfinished(self) -> bool:
        return bool(self.stopped)

    def diff(self) -> str:
        lines = unified_diff(self.start.splitlines(), (self.winner or self.start).splitlines(), "yours", "proposed")
        return "\n".join(line.rstrip("\n") for line in lines)

    def headline(self) -> str:
        if self.stopped:
            return f"Not finished. {self.stopped}"
        if self.gain is None:
            if not self.proposals:
                return "No better. Your prompt made no mistake to learn from on the conversations that were tried."
            return f"No better. Of {counted(self.proposals, 'proposal')}, none beat your prompt."
        where = f"on {counted(self.gain.conversations, 'conversation')} that the search did not see"
        if self.better:
            return f"Better. The new prompt gains {self.gain} {where}."
        why = "it made more false statements or leaks" if self._less_sound else f"that is {self.gain.call}"
        return f"No better. The best proposal scored {self.gain} {where}, and {why}."

    def notes(self) -> list[str]:
        notes = [
            "The gain is in older facts that the summary keeps by itself, with its 95% interval. "
            "A summary with a false statement or a leak counts as keeping none."
        ] * bool(self.gain)
        if self.refused:
            notes.append(f"Thrown away for holding values from a conversation: {counted(self.refused, 'proposal')}.")
        return notes + [self.bill_text()] * bool(self.bill_text())

    def overview(self) -> list[Row]:
        return [
            {
                "Prompt": each.name,
                "Conversations": f"{each.figures.conversations} {'held back' if each.held_back else 'searched'}",
                "Older facts, by itself": str(each.figures.own_kept),
                "With the guard": str(each.figures.kept),
                "False statements": each.figures.false_statements,
                "Secrets leaked": each.figures.secrets_leaked,
                "Unusable summaries": each.figures.unusable,
            }
            for each in self.tried
        ]

    def rows(self) -> list[Row]:
        return [
            {"name": each.name, "held_back": each.held_back, **vars(each.figures), "prompt": each.prompt}
            | {"own_kept": each.figures.own_kept.rate, "kept": each.figures.kept.rate}
            for each in self.tried
        ]
