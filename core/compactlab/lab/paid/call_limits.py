"""Which calls may go out now, and which are under way."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from compactlab.lab.paid.model import provider_of
from compactlab.models.attempts import Attempt
from compactlab.models.calls import Endpoint, ModelError

_FAILURES_IN_A_ROW = 5


@dataclass(eq=False)
class Call:
    endpoint: Endpoint
    attempt: Attempt | None = None
    """None until the first request goes out."""


class CallLimits:
    """A provider takes `concurrency` calls at once. Its models each get a share, so a slow one holds up no other."""

    def __init__(self, concurrency: int) -> None:
        self._concurrency = concurrency
        self._models: dict[str, list[Endpoint]] = defaultdict(list)
        self._calls: list[Call] = []
        self._changed = threading.Condition()
        self._failures: Counter[Endpoint] = Counter()
        self._given_up: dict[Endpoint, ModelError] = {}

    def expect(self, endpoints: Iterable[Endpoint]) -> None:
        with self._changed:
            for endpoint in endpoints:
                if endpoint not in (models := self._models[provider_of(endpoint)]):
                    models.append(endpoint)

    @property
    def models(self) -> int:
        return sum(map(len, list(self._models.values())))

    def under_way(self) -> list[Call]:
        """The oldest comes first."""
        return list(self._calls)

    @contextmanager
    def call(self, endpoint: Endpoint) -> Iterator[Call]:
        """Waits for the model's turn. A wrong key or a server that is down fails every later call unsent."""
        self.expect([endpoint])
        with self._changed:
            self._changed.wait_for(lambda: self._has_room(endpoint))
            if error := self._given_up.get(endpoint):
                raise ModelError(str(error), error.kind)
            self._calls.append(call := Call(endpoint))
        try:
            yield call
            self._failures[endpoint] = 0
        except ModelError as error:
            self._failures[endpoint] += bool(call.attempt) and error.kind in ("connection", "timeout", "server")
            if error.kind == "auth" or self._failures[endpoint] >= _FAILURES_IN_A_ROW:
                self._given_up[endpoint] = error
            raise
        finally:
            with self._changed:
                self._calls.remove(call)
                self._changed.notify_all()

    def _has_room(self, endpoint: Endpoint) -> bool:
        models = self._models[provider_of(endpoint)]
        share, spare = divmod(self._concurrency, len(models))
        share = max(share + (models.index(endpoint) < spare), 1)
        return sum(call.endpoint == endpoint for call in self._calls) < share
