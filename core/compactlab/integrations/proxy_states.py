"""Where the proxy keeps each conversation's state.

Chat requests carry no conversation id, so a state is filed under a hash of its caller and of the history that it was
made from, and found again by the hashes of a later request's prefixes. Conversations that open alike, branches and
concurrent workers therefore never overwrite one another.
"""

import hashlib
import json
from collections.abc import Sequence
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
        found = await self._cache.async_batch_get_cache(self._keys) if self._keys else None
        states = [found.get(key) for key in self._keys] if isinstance(found, dict) else found or []
        self._near = next(filter(None, states[: REACH // 2]), None)
        return next(filter(None, states), None)

    async def keep(self, state: State | None) -> None:
        if self._keys and state and state != self._near:
            await self._cache.async_set_cache(self._keys[0], state, ttl=KEPT_SECONDS)
