"""Work that outlives a rerun. Streamlit stops a script when a widget moves, and with it any call that it awaits."""

import logging
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any, Literal, TypeVar

import streamlit as st

from compactlab.errors import CompactlabError
from compactlab.models.calls import CallCancelledError, ModelError
from compactlab.models.stopping import until_stopped
from compactlab.store import open_store
from compactlab.text import plain
from compactlab.ui.shared.errors import plain_errors, show_error
from compactlab.ui.shared.wording import for_the_screen

T = TypeVar("T")

_FINISHED_JOBS_KEPT = 100


class JobCancelledError(Exception):
    """Raised inside the work, to end it."""


@dataclass
class Job:
    kind: str
    key: str
    text: str
    fraction: float | None = None
    status: Literal["running", "done", "failed", "cancelled"] = "running"
    error: str = ""
    live: Any = None
    """For the work's own use, in memory only: a reply so far, say."""
    waits: Callable[[], list[str]] = list
    """Gives a line for each model that the work is waiting on."""
    stop: threading.Event = field(default_factory=threading.Event)
    """Set when the user cancels."""
    finished: threading.Event = field(default_factory=threading.Event)

    @property
    def running(self) -> bool:
        return self.status == "running"

    def report(self, fraction: float | None = None, text: str | None = None) -> None:
        """Updates the progress bar. If the user has cancelled, the work ends here."""
        if self.stop.is_set():
            raise JobCancelledError
        self.show(fraction, text)

    def show(self, fraction: float | None = None, text: str | None = None) -> None:
        """As `report`, for work that watches `stop` itself and keeps what it has done."""
        self.fraction, self.text = fraction, text or self.text

    def set_live(self, value: Any) -> None:
        self.live = value

    def call(self, work: Callable[[], T]) -> T:
        """As `stream`, for one result."""
        [result] = self.stream(lambda: [work()])
        return result

    def stream(self, produce: Callable[[], Iterable[T]]) -> Iterator[T]:
        """Reads in a thread of its own, so that Cancel works at once even while a provider is silent."""
        try:
            yield from until_stopped(produce, self.stop)
        except CallCancelledError:
            raise JobCancelledError from None


_lock = threading.Lock()
_jobs: dict[tuple[Path, str, str], Job] = {}


def start(
    kind: str, key: str, work: Callable[[Job], Any], *, text: str = "Working…", conversation: int | None = None
) -> Job:
    """Runs `work` in a thread, unless this job is running already. It may not call Streamlit.

    What it returns, if not None, is JSON and goes to `store.results` under the same kind and key.
    """
    store = open_store()

    def run() -> None:
        try:
            if (result := work(job)) is not None:
                store.results.put(kind, key, result, conversation=conversation)
            job.status = "done"
        except JobCancelledError:
            job.status = "cancelled"
        except BaseException as error:  # A panic in a Rust library is no Exception.
            cut_short = isinstance(error, ModelError) and job.stop.is_set()
            job.error, job.status = ("", "cancelled") if cut_short else (_explain(error), "failed")
        finally:
            job.waits = list  # It holds the caller, and with that the text of every reply.
            job.finished.set()

    with _lock:
        if (earlier := find(kind, key)) and earlier.running:
            return earlier
        for old in [name for name, other in _jobs.items() if not other.running][:-_FINISHED_JOBS_KEPT]:
            del _jobs[old]
        job = _jobs[store.path, kind, key] = Job(kind, key, text)
    threading.Thread(target=run, name=f"compactlab-{kind}", daemon=True).start()
    return job


def find(kind: str, key: str) -> Job | None:
    """From any tab or page, until the app restarts."""
    return _jobs.get((open_store().path, kind, key))


def running(kind: str) -> list[Job]:
    path = open_store().path
    return [job for name, job in _jobs.copy().items() if name[:2] == (path, kind) and job.running]


def forget(kind: str, key: str) -> None:
    """Drops a finished job and its error."""
    with _lock:
        if (job := find(kind, key)) and not job.running:
            del _jobs[open_store().path, kind, key]


def watch(
    kind: str,
    key: str,
    *,
    draw: Callable[[Job], None] | None = None,
    so_far: Callable[[Any], None] | None = None,
    every: float = 0.3,
    cancel: bool = True,
) -> Job | None:
    """Shows a job's progress with a Cancel button, or its error, and reruns the page when it ends.

    `draw` takes the place of the progress bar, and `so_far` draws `job.live` below it.
    The job that is returned is running exactly if it was shown so.
    """
    job = find(kind, key)
    if job is None:
        return None
    seen = replace(job)
    if seen.running:
        st.fragment(_poll, run_every=every)(job, draw or _progress, so_far, cancel, count())
    elif seen.status == "failed":
        show_error(seen.error)
    return seen


@plain_errors()
def _poll(
    job: Job, draw: Callable[[Job], None], so_far: Callable[[Any], None] | None, cancel: bool, polls: Iterator[int]
) -> None:
    # The first poll is part of the page's own run. A rerun from there would skip the rest and drop a click.
    if next(polls) and not job.running:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container():
            draw(job)
            for line in job.waits():
                st.caption(plain(line))
        if cancel:
            st.button("Cancel", key=f"cancel-{job.kind}-{job.key}", on_click=job.stop.set, disabled=job.stop.is_set())
    if so_far and job.live is not None:
        so_far(job.live)


def _progress(job: Job) -> None:
    text = "Stopping…" if job.stop.is_set() else plain(job.text)
    if job.fraction is None:
        st.markdown(f":primary[:material/hourglass_top:] {text}")
    else:
        st.progress(min(max(job.fraction, 0.0), 1.0), text)


def _explain(error: BaseException) -> str:
    if isinstance(error, CompactlabError):
        return for_the_screen(str(error))
    # Only the place is logged. The message of an error that is not ours could hold a key.
    logging.getLogger(__name__).error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return f"An unexpected {type(error).__name__} stopped the work. The terminal shows where."
