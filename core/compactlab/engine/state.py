"""What a caller stores between turns."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any

from compactlab.engine.history import History
from compactlab.engine.policy import Policy

STATE_VERSION = 2
BUILTIN = "builtin"

State = dict[str, Any]

_SHAPING = {"mode", "history_tokens", "keep_recent", "summary_tokens", "summarizer", "required_fields"}
_SHAPING |= {"recall_tokens", "filter_instructions", "old_results", "keep_tools"}
_SHAPING_FOR_A_MODEL = _SHAPING | {"summary_preset", "summary_prompt", "fact_guard"}


@dataclass(frozen=True)
class Memory:
    """How the past stands in the context since the last compaction."""

    summary: str = ""
    covered: int = 0
    """Where the cut is: the messages before it, the system prompt aside, are not sent as they are."""
    seen: int = 0
    """The history's length at the last compaction."""
    written_by: str = ""
    """`builtin`, or a model's name."""
    summarized_from: int = 0
    """The messages before this were dropped, and no summary stands for them."""
    pinned: range = range(0)
    """Where the cut fell inside the turn in progress: the user's message, which stays."""
    record: str = ""
    """What stands for the steps between that message and the cut. The summary is then of the turns before it."""
    shortened: dict[int, str] = field(default_factory=dict)
    """By position, what stands for each old tool result after the cut."""
    recall_room: int = 0
    """The tokens set aside for recalled quotes in the turn of the last compaction."""
    budget: int = 0
    """The history budget that it was made for."""
    decorated: int = -1
    """The last user's message that was sent with knowledge, which it no longer has in later turns."""

    @property
    def rests_on(self) -> int:
        """How many messages must be unchanged for it to hold."""
        return max(self.covered, max(self.shortened, default=-1) + 1)

    def to_state(self, history: History, settings: str) -> State:
        return {
            "version": STATE_VERSION,
            **vars(self),
            "pinned": [self.pinned.start, self.pinned.stop],
            "shortened": {str(position): text for position, text in self.shortened.items()},
            "digest": history.digest(self.rests_on),
            "settings": settings,
        }


def settings_digest(policy: Policy, history: History, start: int) -> str:
    """A fingerprint of all that shapes a memory apart from the messages. `start` is where the mode lets it begin."""
    keys = _SHAPING if policy.summarizer == BUILTIN else _SHAPING_FOR_A_MODEL
    applying = {key for key in keys if Policy.applies(key, policy.mode)}
    # Stubs and quotes show message numbers, which count the system prompt.
    numbered_from = history.lead if "tool" in history.has else 0
    settings = policy.model_dump_json(include=applying, exclude_defaults=True)
    return hashlib.sha256(f"{settings} {numbered_from} {start}".encode()).hexdigest()[:16]


def read_state(state: Any, history: History, settings: str) -> Memory | None:
    """None unless the state is whole, and was made from this very history under these settings."""
    if not isinstance(state, dict) or (memory := _parsed(state)) is None:
        return None
    # The first version names no settings, and it left system messages in mid-history out of its count.
    first_version = state["version"] == 1 and "system" not in history.roles[: memory.covered]
    if not (first_version or state.get("settings") == settings) or not 0 <= memory.rests_on <= len(history):
        return None
    cut = memory.covered
    keeps_input = cut <= history.pending or (memory.pinned == history.asked and cut <= history.past_stop)
    between_blocks = cut == len(history) or history.roles[cut] != "tool"
    sound = keeps_input and between_blocks and memory.rests_on <= history.past_stop and memory.pinned.stop <= cut
    if not sound or history.digest(memory.rests_on) != state.get("digest"):
        return None
    return replace(memory, seen=min(memory.seen, len(history)))


def _parsed(state: State) -> Memory | None:
    blank = vars(Memory())
    try:
        given = {key: state[key] for key in blank if key in state}
        given["pinned"] = range(*state.get("pinned", [0]))
        given["shortened"] = {int(at): text + "" for at, text in state.get("shortened", {}).items()}
    except (TypeError, ValueError, AttributeError):
        return None
    typed = all(type(value) is type(blank[key]) for key, value in given.items())
    return (
        Memory(**given)
        if typed and state.get("version") in (1, STATE_VERSION) and given.get("covered", -1) >= 0
        else None
    )
