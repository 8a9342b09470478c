"""Long compactions take turns. Python runs one at a time anyway, and a few at once would take every worker thread."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from compactlab.engine.history import History
from compactlab.engine.policy import Policy
from compactlab.engine.state import State
from compactlab.models.calls import ChatMessage

# Reading this much takes some tenths of a second.
_LONG_CHARACTERS = 200_000
_CHARACTERS_PER_TOKEN = 4


def is_long(messages: Sequence[ChatMessage], state: State | None, policy: Policy) -> bool:
    """Whether far more than a budget's worth has been said since the last compaction."""
    history = History(messages)
    unread = history.between((state or {}).get("covered", 0), history.past_stop)
    characters = sum(len(message.text) + sum(len(call.arguments) for call in message.calls) for message in unread)
    return characters > _LONG_CHARACTERS + policy.history_tokens * _CHARACTERS_PER_TOKEN


class Place:
    """One request's place in the queue. With no queue, it never waits."""

    def __init__(self, queue: asyncio.Lock | None = None) -> None:
        self._queue, self._holding = queue, False

    async def __aenter__(self) -> None:
        if self._queue:
            self._holding = await self._queue.acquire()

    async def __aexit__(self, *error: object) -> None:
        if self._queue and self._holding:
            self._holding = False
            self._queue.release()

    @asynccontextmanager
    async def given_up(self) -> AsyncIterator[None]:
        """For the time that a summarizer takes to answer, which costs this process nothing."""
        await self.__aexit__()
        try:
            yield
        finally:
            await self.__aenter__()
