"""A spending cap that holds however many calls are in flight."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from compactlab.models.calls import ModelError
from compactlab.text import dollars


class NotCalledError(ModelError):
    """A call that the cap or a cancel kept from being made."""


class Spending:
    """Each call first sets aside the most that it could cost, and gives back what it did not use."""

    def __init__(self, cap: float | None = None) -> None:
        self.cap = cap
        self.spent = 0.0
        self.capped = False
        self._held: list[float] = []
        self._changed = threading.Condition()

    @contextmanager
    def reserve(self, most: float) -> Iterator[Callable[[float], None]]:
        """Gives the function that records what the call did cost."""
        with self._changed:
            while most and self.cap is not None and self.spent + sum(self._held) + most > self.cap:
                if self.spent + most > self.cap:
                    self.capped = True
                    raise NotCalledError(f"Not asked: the call could have passed the cap of {dollars(self.cap)}.")
                self._changed.wait()
            self._held.append(most)
        try:
            yield self._charge
        finally:
            with self._changed:
                self._held.remove(most)
                self._changed.notify_all()

    def _charge(self, cost: float) -> None:
        with self._changed:
            self.spent += cost
