"""Where the proxy keeps each conversation's state.

Chat requests carry no conversation id, so a state is filed under a hash of its caller and of the history that it was
made from, and found again by the hashes of a later request's prefixes. Conversations that open alike, branches and
concurrent workers therefore never overwrite one another.
"""

import hashlib
import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from compactlab.engine.history import History
from compactlab.engine.state import State
from compactlab.models.calls import ChatMessage

KEPT_SECONDS = 7 * 24 * 3600
# A state is looked for this many messages back, and filed anew once it is half as far behind.
REACH = 128


def state_keys(owner: Sequence[object], messages: Sequence[ChatMessage]) -> list[str]:
    """Longest prefix first. System messages are left out, since many hold the date."""
    history, keys = History(messages), []
    chain = hashlib.sha256(json.dumps(owner, default=str).encode())
    for position, message in enumerate(history.between(0, len(history))):
        chain.update(json.dumps([message.role, message.name, message.full_text]).encode())
        if position >= len(history) - REACH:
            keys.append(f"compactlab:{chain.hexdigest()}")
    return keys[::-1]


class States:
    """One request's view of the proxy's Redis, if it has one, or else of the worker's own cache."""

    def __init__(self, keys: list[str], redis: Any, local: Any) -> None:
        self._keys, self._cache = keys, redis or local
        self._near: State | None = None

    async def find(self) -> State | None:
        found = None
        if self._keys:
            with _surviving_an_outage():
                found = await self._cache.async_batch_get_cache(self._keys)
        states = [found.get(key) for key in self._keys] if isinstance(found, dict) else found or []
        self._near = next(filter(None, states[: REACH // 2]), None)
        return next(filter(None, states), None)

    async def keep(self, state: State | None) -> None:
        if self._keys and state and state != self._near:
            with _surviving_an_outage():
                await self._cache.async_set_cache(self._keys[0], state, ttl=KEPT_SECONDS)


@contextmanager
def _surviving_an_outage() -> Iterator[None]:
    """A state can be made again, so a cache that is down must not take the chat down with it."""
    try:
        yield
    except Exception as error:
        logging.getLogger(__name__).warning("compactlab could not reach the proxy's cache: %s", type(error).__name__)
