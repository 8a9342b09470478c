"""What a caller stores between turns."""

from dataclasses import asdict, dataclass
from typing import Any

from compactlab.engine.history import History

STATE_VERSION = 1

State = dict[str, Any]


@dataclass(frozen=True)
class Memory:
    """A summary, and the messages that it stands for."""

    summary: str
    covered: int
    """It stands for this many messages, system messages aside."""
    digest: str
    seen: int
    """The history's length at the last compaction."""
    written_by: str
    """`builtin`, or a model's name."""

    def to_state(self) -> State:
        return {"version": STATE_VERSION, **asdict(self)}

    @classmethod
    def from_state(cls, state: Any, history: History) -> "Memory | None":
        """None unless the state is whole and belongs to this very history."""
        if not isinstance(state, dict) or state.get("version") != STATE_VERSION:
            return None
        if any(type(state.get(key)) is not kind for key, kind in cls.__annotations__.items()):
            return None
        memory = cls(**{key: state[key] for key in cls.__annotations__})
        on_a_turn = history.turn_from(memory.covered) == memory.covered
        return memory if on_a_turn and history.digest(memory.covered) == memory.digest else None
