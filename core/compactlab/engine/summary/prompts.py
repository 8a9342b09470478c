"""What a model summarizer is told."""

import re

from compactlab.engine.languages.language import Prompts
from compactlab.engine.policy import Policy

_OUR_TAG = re.compile(r"(?i)<(?=\s{0,3}/?\s{0,3}(?:conversation|earlier_summary)\b)")


def system_prompt(policy: Policy, prompts: Prompts) -> str:
    return f"{policy.summary_prompt or prompts.presets[policy.summary_preset]}\n\n{prompts.rules}"


def user_prompt(policy: Policy, prompts: Prompts, earlier: str, transcript: str, tokens: int, focus: str) -> str:
    """The task is said again after the data, where even a small model still heeds it."""
    parts = [quoted("earlier_summary", earlier)] if earlier else []
    parts.append(quoted("conversation", transcript))
    if earlier:
        parts.append(prompts.fold)
    if policy.required_fields:
        parts.append(prompts.required.format(", ".join(field.name for field in policy.required_fields)))
    if focus:
        parts.append(prompts.focus.format(focus))
    parts.append(prompts.closing.format(max(int(tokens * prompts.words_for_a_token), 5)))
    return "\n\n".join(parts)


def quoted(tag: str, text: str) -> str:
    """The text cannot close its own quotation."""
    return f"<{tag}>\n{_OUR_TAG.sub('&lt;', text)}\n</{tag}>"
