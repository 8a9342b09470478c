"""What requests would take with no compaction. Going to another request does not count the history again."""

import threading
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise

from compactlab.engine.context import Tokens
from compactlab.engine.history import read_message
from compactlab.engine.policy import Policy
from compactlab.lab.turn_costs import full_sizes
from compactlab.ui.tune.subject import Subject

COUNTING = {"target_models", "tokenizer", "model_limits", "filter_instructions", "system_precedence"}
"""The keys that change how the whole history is counted."""
_STRETCH = 100
_QUESTION = {"role": "user", "content": "?"}


class _Sizes:
    """They are counted only as far as they are asked for, so that a replay can pause between two requests."""

    def __init__(self, sizes: Iterator[tuple[int, int]]) -> None:
        self._rest, self._counted, self._lock = sizes, list[int](), threading.Lock()

    def count(self, requests: int) -> list[int]:
        with self._lock:
            self._counted += (tokens for _, tokens in islice(self._rest, max(requests - len(self._counted), 0)))
        return self._counted


def whole_sizes(subject: Subject, policy: Policy, requests: int) -> Sequence[int]:
    """The total of each logged request, for at least the first `requests`."""
    key = "whole sizes", policy.model_dump_json(include=COUNTING)
    sizes = subject.remembered(key, lambda: _Sizes(full_sizes(subject.compactor(policy), subject.conversation, None)))
    return sizes.count(requests)


def whole_tokens(subject: Subject, policy: Policy, model: str | None) -> Tokens:
    """The request that is shown, as one model counts it, or else the policy's target models."""
    compactor, conversation = subject.compactor(policy), subject.conversation
    starts = subject.remembered("stretches", lambda: _stretches(subject))
    # With a question after it, all of a stretch is counted as finished turns.
    stretches = subject.remembered(
        ("stretches", policy.model_dump_json(include=COUNTING), model),
        lambda: [
            compactor.full_tokens(
                [*conversation.messages[start:stop], _QUESTION], model=model, tools=conversation.tools
            )
            for start, stop in pairwise(starts)
        ],
    )
    past = stretches[: max(bisect_left(starts, len(subject.history)) - 1, 0)]
    rest = compactor.full_tokens(subject.messages[starts[len(past)] :], model=model, tools=conversation.tools)
    return replace(rest, system=[*past, rest][0].system, recent=rest.recent + sum(each.recent for each in past))


def _stretches(subject: Subject) -> list[int]:
    """Where each stretch starts. It is at a question after a plain reply, where no two messages are ever joined."""
    messages, starts = subject.conversation.messages, [0]
    for at in range(_STRETCH, len(messages)):
        if at - starts[-1] >= _STRETCH and (messages[at - 1]["role"], messages[at]["role"]) == ("assistant", "user"):
            reply, question = map(read_message, messages[at - 1 : at + 1])
            starts += [at] * bool(reply.text.strip() and not reply.calls and question.text.strip())
    return starts
