"""Short names for policies and conversations."""

import re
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


def mode_name(mode: str) -> str:
    return {"last_n": "Last messages", "full": "Full history"}.get(mode, mode.replace("_", " ").capitalize())


def title_of(policy: Policy) -> str:
    # Not `capitalize`, which would lower the case of a model's name.
    words = describe(policy)
    return words[:1].upper() + words[1:]


def in_screen_words(text: str) -> str:
    """An error with each key of the policy's JSON, such as `history_tokens`, under the title that the app gives it."""

    def title(key: re.Match[str]) -> str:
        setting = Policy.model_fields.get(key[1])
        return f"“{setting.title}”" if setting else key[0]

    return re.sub(r"`?\b([a-z]+(?:_[a-z]+)+)\b`?", title, text)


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
