"""The attempts of one call: when to make another, how long to wait, and what to tell the user meanwhile."""

import threading
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from tenacity import AsyncRetrying, RetryCallState, Retrying, retry_if_exception, wait_exponential, wait_random

from compactlab.models.calls import CallCancelledError, Endpoint, ModelError
from compactlab.models.failures import LONGEST_WAIT, Failure

_BACK_OFF = wait_exponential(0.75, max=LONGEST_WAIT) + wait_random(0, 0.25)


@dataclass(frozen=True)
class Attempt:
    """Where a call stands. One is reported when an attempt begins, and another when it fails and will be repeated."""

    endpoint: Endpoint
    number: int
    allowed: int
    pause: float | None = None
    """The seconds until the next attempt, once this one has failed."""
    cause: str = ""
    since: float = field(default_factory=time.monotonic)

    def describe(self) -> str:
        """A sentence for a progress line. It counts the seconds, so ask again each time that the line is drawn."""
        model, passed = self.endpoint.model, time.monotonic() - self.since
        if self.pause is None:
            return f"Waiting for {model}: {passed:.0f} s, attempt {self.number} of {self.allowed}."
        left = max(self.pause - passed, 0)
        return f"{model} {self.cause}. Attempt {self.number + 1} of {self.allowed} starts in {left:.0f} s."


class Abandoned(BaseException):
    """Ends a cancelled attempt from inside litellm, which would swallow an Exception and send the request."""


class Stopwatch:
    """Times one attempt from when its request leaves. litellm loads a provider's code first, which can take a while."""

    def __init__(self, stop: threading.Event | None) -> None:
        self._stop, self._started, self._sent = stop, time.perf_counter(), False

    def note(self, details: object) -> None:
        """litellm's `logger_fn`, which it calls first just before it sends."""
        if not self._sent:
            if self._stop and self._stop.is_set():
                raise Abandoned
            self._started, self._sent = time.perf_counter(), True

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started


@dataclass
class Attempts:
    """`amend` is given a server's refusal. If it changed the request to suit, that is sent at once and not counted."""

    endpoint: Endpoint
    allowed: int
    stop: threading.Event | None = None
    report: Callable[[Attempt], object] | None = None
    amend: Callable[[str], bool] | None = None
    _number: int = field(default=1, init=False)
    _given_up: bool = field(default=False, init=False)

    def retrying(self, sleep: Callable[[float], object]) -> Retrying:
        return Retrying(sleep=sleep, **self._rules())  # type: ignore[arg-type]

    def async_retrying(self, sleep: Callable[[float], Awaitable[object]]) -> AsyncRetrying:
        return AsyncRetrying(sleep=sleep, **self._rules())  # type: ignore[arg-type]

    def error(self, cause: BaseException) -> ModelError:
        """Raise it outside an `except` block, or it carries litellm's error, which may hold the key."""
        return Failure(cause).explained(self.endpoint, self._number)

    def _rules(self) -> dict[str, Any]:
        return {
            "retry": retry_if_exception(
                lambda error: isinstance(error, Exception) and not isinstance(error, ModelError)
            ),
            "before": self._begin,
            "wait": self._plan_next,
            "stop": lambda state: self._given_up,
            "retry_error_callback": self._give_up,
        }

    def _begin(self, state: RetryCallState) -> None:
        if self.stop and self.stop.is_set():
            raise CallCancelledError
        self._tell()

    def _plan_next(self, state: RetryCallState) -> float:
        failure = Failure(_cause(state))
        amended = failure.is_refusal and self.amend is not None and self.amend(str(failure.error))
        self._given_up = not amended and (self._number >= self.allowed or not failure.may_pass)
        if amended or self._given_up:
            return 0
        pause = _BACK_OFF(state) if failure.asked_wait is None else failure.asked_wait
        self._tell(pause, failure.words)
        self._number += 1
        return pause

    def _give_up(self, state: RetryCallState) -> None:
        raise self.error(_cause(state))

    def _tell(self, pause: float | None = None, cause: str = "") -> None:
        if self.report:
            self.report(Attempt(self.endpoint, self._number, self.allowed, pause, cause))


def _cause(state: RetryCallState) -> BaseException:
    error = state.outcome.exception() if state.outcome else None
    assert error is not None
    return error
