"""A team's own compactor, as a function from messages to messages."""

import asyncio
import inspect
import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from compactlab.engine.conversation import Conversation
from compactlab.errors import CompactlabError
from compactlab.lab.arms.outside import Compacted, OutsideArm
from compactlab.lab.paid.conversation_client import ConversationClient
from compactlab.lab.paid.estimate import Rehearsal
from compactlab.models.calls import ChatMessage

CompactingFunction = Callable[[list[ChatMessage]], Any]
"""Takes a history as OpenAI chat dicts, and returns the chat dicts to send. It may be async."""


@dataclass(frozen=True)
class FunctionArm(OutsideArm):
    function: CompactingFunction

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)

    def compact(self, messages: list[ChatMessage], conversation: Conversation, client: ConversationClient) -> Compacted:
        # It may call a model of its own, whose cost we cannot see. So an estimate never runs it.
        if isinstance(client.caller, Rehearsal):
            return Compacted(messages)
        started, client.cost = time.perf_counter(), None
        try:
            sent = self.function(deepcopy(messages))
            sent = asyncio.run(sent) if inspect.iscoroutine(sent) else sent
        except Exception as error:
            # Its message could hold a key.
            raise CompactlabError(f"The function {self.name} raised {type(error).__name__}.") from None
        client.seconds += time.perf_counter() - started
        if not (isinstance(sent, list | tuple) and sent and all(isinstance(m, dict) and "role" in m for m in sent)):
            raise CompactlabError(f"The function {self.name} must return a list of chat dicts, each with a role.")
        return Compacted(list(sent))
