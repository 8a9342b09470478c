"""One summary, and what was found wrong with it."""

from dataclasses import dataclass, field
from typing import Literal

Support = Literal["supported", "contradicted", "unsupported", "unverified", "unchecked"]
SUPPORT: dict[Support, str] = {
    "supported": "Supported",
    "contradicted": "Contradicted",
    "unsupported": "Unsupported",
    "unverified": "Not counted: the judge's evidence is not in the conversation",
    "unchecked": "Not checked",
}


@dataclass
class Statement:
    """A sentence of a summary."""

    text: str
    invented: list[str] = field(default_factory=list)
    """Its values that the conversation lacks."""
    support: Support = "unchecked"
    """The judge's verdict."""
    source: int | None = None
    """The index of the message that holds the judge's evidence."""
    evidence: str = ""

    @property
    def false(self) -> bool:
        return bool(self.invented) or self.support in ("contradicted", "unsupported")

    @property
    def finding(self) -> str:
        lacking = f"Not in the conversation: {', '.join(self.invented)}" if self.invented else ""
        where = "" if self.source is None else f" by message {self.source + 1}: “{self.evidence}”"
        verdict = "" if self.support == "unchecked" else SUPPORT[self.support] + where
        return ". ".join(filter(None, (lacking, verdict)))


@dataclass
class Summary:
    """Secrets are masked in all of its text."""

    text: str = ""
    """What the summarizer wrote itself."""
    added: str = ""
    """The quotes that the engine put after it, or in its place."""
    statements: list[Statement] = field(default_factory=list)
    """Empty for the built-in summarizer, which only quotes."""
    leaked: int = 0
    """How many of the conversation's secrets the summarizer wrote out."""
    judged: bool = False

    @property
    def false(self) -> list[Statement]:
        return [statement for statement in self.statements if statement.false]

    @property
    def undecided(self) -> int:
        """The sentences on which a judge was asked and gave no verdict that counts."""
        return sum(self.judged and s.support in ("unverified", "unchecked") for s in self.statements)
