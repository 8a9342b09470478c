"""A caller's messages, read into turns, steps and the input."""

from compactlab.engine.history.messages import Call, Message, read_message
from compactlab.engine.history.turns import History

__all__ = ["Call", "History", "Message", "read_message"]
