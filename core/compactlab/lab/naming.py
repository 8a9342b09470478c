"""Short names for policies and conversations."""

from collections.abc import Sequence

from compactlab.engine.conversation import Conversation
from compactlab.engine.policy import Policy
from compactlab.lab.display import distinct
from compactlab.text import shorten


def describe(policy: Policy) -> str:
    if policy.mode in ("full", "single_turn"):
        return "full history" if policy.mode == "full" else "single turn"
    if policy.mode == "last_n":
        return f"last {policy.last_n} messages"
    parts = [policy.mode, f"{policy.history_tokens:,} tokens"]
    if policy.summarizes:
        parts.append(f"keep {policy.keep_recent}")
        if policy.summarizer != "builtin":
            parts.append(f"by {getattr(policy.summarizer, 'model', 'the current model')}")
    else:
        parts += ["small talk first"] * (policy.eviction == "priority") + ["in blocks"] * bool(policy.evict_share)
    return ", ".join(parts)


def titles(conversations: Sequence[Conversation]) -> list[str]:
    return distinct([shorten(c.title) or f"Conversation {number}" for number, c in enumerate(conversations, 1)])
