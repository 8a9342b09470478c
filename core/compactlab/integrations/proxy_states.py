"""Where the proxy keeps each conversation's state.

Chat requests carry no conversation id, so a state is filed under a hash of its caller and of the history that it was
made from, and found again by the hashes of a later request's prefixes. Conversations that open alike, branches and
concurrent workers therefore never overwrite one another.
"""

import hashlib
import json
import logging
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from cachetools import TTLCache

from compactlab.engine.history import History
from compactlab.engine.providers.dialects import CACHE_MARKS
from compactlab.engine.state import State
from compactlab.models.calls import ChatMessage

KEPT_SECONDS = 7 * 24 * 3600
STATE_BYTES = 64_000_000
# A state is looked for this many messages or steps back, and filed anew once it is half as far behind.
REACH = 128
LOST: State = {"lost": True}
"""Stands for the state of a /compact that is gone, so that the engine knows that earlier requests differed."""
_ENTRY_BYTES = 500


def state_keys(owner: Sequence[object], messages: Sequence[ChatMessage]) -> list[str]:
    """Longest prefix first. The system prompt is left out, since many hold the date."""
    history, keys = History(messages), deque[str](maxlen=REACH)
    chain = hashlib.sha256(json.dumps(owner, default=str).encode())
    for position, message in enumerate(history.between(0, len(history))):
        attached = [{key: part[key] for key in part if key not in CACHE_MARKS} for part in message.attachments]
        calls = [(call.name, call.arguments) for call in message.calls]
        chain.update(json.dumps([message.role, message.name, message.text, calls, attached], default=str).encode())
        # No request ends in the middle of a step.
        if history.roles[position + 1 : position + 2] != ["tool"]:
            keys.appendleft(f"compactlab:{chain.hexdigest()}")
    return list(keys)


class LocalStates:
    """A worker's own store, with the two methods of litellm's Redis cache. The least recently used state goes first."""

    def __init__(self, max_bytes: int) -> None:
        self._packed = TTLCache[str, bytes](max_bytes, KEPT_SECONDS, getsizeof=lambda held: len(held) + _ENTRY_BYTES)

    async def async_batch_get_cache(self, keys: list[str]) -> dict[str, State]:
        """Only the first that is found, so that the states which it replaced grow old."""
        key = next((key for key in keys if key in self._packed), None)
        return {key: json.loads(zlib.decompress(self._packed[key]))} if key else {}

    async def async_set_cache(self, key: str, state: State, ttl: int) -> None:
        self._packed[key] = zlib.compress(json.dumps(state).encode(), 1)


class States:
    """One request's view of a store."""

    def __init__(self, keys: list[str], cache: Any) -> None:
        self._keys, self._cache = keys, cache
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
        if self._keys and state and state not in (self._near, LOST):
            with _surviving_an_outage():
                await self._cache.async_set_cache(self._keys[0], state, ttl=KEPT_SECONDS)


@contextmanager
def _surviving_an_outage() -> Iterator[None]:
    """A state can be made again, so a cache that is down must not take the chat down with it."""
    try:
        yield
    except Exception as error:
        logging.getLogger(__name__).warning("compactlab could not reach the proxy's cache: %s", type(error).__name__)
