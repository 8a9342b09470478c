"""Playing a long conversation's timelines in the background, so that no slider waits for them."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import streamlit as st

from compactlab.ui.shared import jobs
from compactlab.ui.tune.subject import Subject
from compactlab.ui.tune.timeline import Timeline
from compactlab.ui.tune.whole_history import whole_sizes

KIND = "tune-replay"
_SHOWN = "tune-replay-shown"
# It works only once the sliders have rested, since it would slow their redraws.
_REST_SECONDS = _POLL_SECONDS = 1.5
# It ends when no page has asked about it for this long, and goes on from there when one does.
_UNWATCHED_SECONDS = 5


@dataclass
class _Attention:
    """When a page last redrew its results, and when one last showed the progress."""

    redrawn: float = field(default_factory=time.monotonic)
    watched: float = field(default_factory=time.monotonic)


def pause_replays() -> None:
    for job in jobs.running(KIND):
        job.live = _Attention()


def replay_in_background(subject: Subject, timelines: Sequence[Timeline]) -> None:
    """Shows the progress, and reruns the page at the end. The replay that this tab showed before is stopped."""

    def wait_for_rest(job: jobs.Job) -> None:
        job.live = job.live or _Attention()
        while time.monotonic() - job.live.redrawn < _REST_SECONDS and not job.stop.wait(0.1):
            pass
        if time.monotonic() - job.live.watched > _UNWATCHED_SECONDS:
            job.stop.set()
        job.report(sum(len(each.steps) for each in timelines) / (len(timelines) * len(subject.points)))

    def work(job: jobs.Job) -> None:
        wait_for_rest(job)
        for timeline in timelines:
            for _ in timeline.play():
                whole_sizes(subject, timeline.policy, len(timeline.steps))
                wait_for_rest(job)

    def draw(job: jobs.Job) -> None:
        if job.live:
            job.live.watched = time.monotonic()
        st.progress(job.fraction or 0.0, f"Replaying the {len(subject.points):,} requests turn by turn…")

    key, shown = str([id(timeline) for timeline in timelines]), st.session_state.get(_SHOWN, "")
    st.session_state[_SHOWN] = key
    if shown != key and (replaced := jobs.find(KIND, shown)):
        replaced.stop.set()
    if not timelines:
        return
    if not ((earlier := jobs.find(KIND, key)) and earlier.error):
        jobs.start(KIND, key, work)
    # A new interval restarts the browser's timer, so no poll gets in the way of a slider while the replay is paused.
    every = _POLL_SECONDS + random.random() / 100
    if (seen := jobs.watch(KIND, key, draw=draw, every=every, cancel=False)) and seen.status in ("done", "cancelled"):
        st.rerun()
