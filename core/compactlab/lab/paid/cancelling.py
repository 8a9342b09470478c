"""What a cancelled run raises in place of a call."""

import threading

from compactlab.models.calls import ModelError

POLL_SECONDS = 0.05
CANCELLED = "The run was cancelled first."


class NotCalledError(ModelError):
    """A call that the cap or a cancel kept from being made."""


def check_running(stop: threading.Event) -> None:
    if stop.is_set():
        raise NotCalledError(CANCELLED)
