"""A spending cap that holds however many calls are in flight."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

from compactlab.lab.paid.cancelling import POLL_SECONDS, NotCalledError, check_running
from compactlab.text import dollars


class Spending:
    """Each call first sets aside the most that it could cost, and gives back what it did not use."""

    def __init__(self, cap: float | None = None) -> None:
        self.cap = cap
        self.spent = 0.0
        self.capped = False
        self._held: list[tuple[Hashable, float]] = []
        self._changed = threading.Condition()

    @contextmanager
    def reserve(
        self, most: float, stop: threading.Event, model: Hashable, models: int
    ) -> Iterator[Callable[[float], None]]:
        """Gives the function that records what the call did cost. The run has this many `models`."""
        with self._changed:
            while most and self.cap is not None and not self._fits(most, self.cap - self.spent, model, models):
                if self.spent + most > self.cap:
                    self.capped = True
                    raise NotCalledError(f"Not asked: the call could have passed the cap of {dollars(self.cap)}.")
                self._changed.wait(POLL_SECONDS)
                check_running(stop)
            self._held.append((model, most))
        try:
            yield self._charge
        finally:
            with self._changed:
                self._held.remove((model, most))
                self._changed.notify_all()

    def _fits(self, most: float, left: float, model: Hashable, models: int) -> bool:
        """After its first call a model may hold only its share, or one that hangs could hold all that is left."""
        own = sum(amount for holder, amount in self._held if holder == model)
        return sum(amount for _, amount in self._held) + most <= left and (not own or own + most <= left / models)

    def _charge(self, cost: float) -> None:
        with self._changed:
            self.spent += cost
