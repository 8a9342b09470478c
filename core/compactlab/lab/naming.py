"""Short names for policies and conversations."""

from collections.abc import Sequence

from compactlab.engine.conversation import Conversation
from compactlab.engine.policy import Policy
from compactlab.text import printable, shorten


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


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with a number after each repeat."""
    taken: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for name in map(printable, names):
        unique = name
        while unique in taken:
            repeats[name] = repeats.get(name, 1) + 1
            unique = f"{name} ({repeats[name]})"
        taken[unique] = None
    return list(taken)
