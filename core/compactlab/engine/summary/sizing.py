"""Where the cut falls, and how long the summary may be."""

from dataclasses import dataclass
from itertools import islice
from statistics import median

from compactlab.engine.frame import Frame, Turn
from compactlab.engine.topics import shared_with_last

# Shares of the budget.
_RECENT = 0.12
"""Recent turns may always take this much. They take more while the older messages do not need it."""
_LAST_ROUND = 0.33
"""The question usually follows from the last round, so that may take more. With recall, only where it does."""
_FOLLOWS_ON = 0.5
_HEADROOM = 0.25
"""Left free once a conversation has needed a second compaction, so that the third is several turns away."""
_USUAL_QUESTION = 0.25
"""A longer pending turn is passing, so it shortens this turn's copy of the summary and not the stored one."""
_SUMMARY_BESIDE_RECALL = 0.08
_MODEL_SUMMARY_BESIDE_RECALL = 0.3
# An identifier with its label.
_EXACT_VALUE_TOKENS = 16
# A summary that loses little is about a third as long as its source.
_COMPRESSION = 3
# Counting also stops where a sample this long shows that the old messages are well past what matters.
_SAMPLE_TOKENS = 1000
_SAFETY = 1.5


@dataclass(frozen=True)
class Sizing:
    cut: int
    recent: list[Turn]
    summary_tokens: int
    crowded: bool
    """Whether the budget moved the cut past where `keep_recent` puts it."""


def wrapper_tokens(frame: Frame) -> int:
    """What sending a summary costs beyond its text."""
    return frame.meter.messages(frame.summary_wire(".")) - 1


def size(frame: Frame, recalls: bool) -> Sizing:
    policy, history = frame.policy, frame.history
    budget = min(frame.budget.history, policy.trigger_tokens or frame.budget.history)
    earliest = history.turn_from(max(len(history) - policy.keep_recent, frame.covered + 1))
    room = budget - wrapper_tokens(frame) - _headroom(frame, budget, recalls)
    room_now = room - frame.pending_tokens
    # Counting stops once more old messages would change no share of the room.
    old_tokens = _tokens_before(frame, earliest, room * (_COMPRESSION + 1 if recalls else _COMPRESSION))
    wanted = old_tokens if recalls else min(old_tokens // _COMPRESSION, policy.summary_tokens or room)
    last_round = sum(turn.tokens for turn in islice(frame.turns_back(), 1))
    assured = budget * _RECENT
    if assured < last_round <= budget * _LAST_ROUND and (not recalls or shared_with_last(history, 1) >= _FOLLOWS_ON):
        assured = last_round
    recent = frame.turns_within(max(min(assured, room_now / 2), room_now - wanted), earliest)
    cut = frame.first_kept(recent)
    left = room - sum(turn.tokens for turn in recent) - min(frame.pending_tokens, int(budget * _USUAL_QUESTION))
    if policy.summary_tokens is not None:
        left = min(left, policy.summary_tokens)
    elif recalls:
        left = min(left, _beside_recall(frame, cut, budget, left, old_tokens))
    return Sizing(cut, recent, left, crowded=cut > earliest)


def _tokens_before(frame: Frame, stop: int, enough: int) -> int:
    texts = [message.full_text for message in frame.history.between(0, stop)]
    characters, tokens, read = sum(map(len, texts)), 0, 0
    for text in texts:
        tokens += frame.meter.text(text)
        read += len(text)
        if tokens >= enough:
            break
        if tokens >= _SAMPLE_TOKENS and tokens * characters / read >= enough * _SAFETY:
            return enough
    return tokens


def _headroom(frame: Frame, budget: int, recalls: bool) -> int:
    """Room for the next turns. Recall gives way to them, so with it the first compaction needs none."""
    growing = int(budget * _HEADROOM) if frame.memory else 0
    if recalls:
        return growing
    rounds = [turn.tokens for turn in islice(frame.turns_back(), 7)]
    return min(max(int(median(rounds or [0])), growing), budget // 2)


def _beside_recall(frame: Frame, cut: int, budget: int, left: int, old_tokens: int) -> int:
    """No question's words will bring back an identifier, so those come first. Recall gets most of the rest."""
    if frame.policy.recall_tokens is not None:
        return max(left - frame.policy.recall_tokens, int(budget * _SUMMARY_BESIDE_RECALL))
    share = _SUMMARY_BESIDE_RECALL if frame.policy.summarizer == "builtin" else _MODEL_SUMMARY_BESIDE_RECALL
    least = int(budget * share) + frame.sheet(cut).exact_values * _EXACT_VALUE_TOKENS
    # While a summary can still hold nearly every fact, it is worth half the room. That falls as the history grows.
    coverage = min(left * _COMPRESSION / 2 / max(old_tokens, 1), 1)
    return max(least, int(left / 2 * coverage**2))
