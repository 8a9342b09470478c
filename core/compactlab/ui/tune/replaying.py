"""Playing a long conversation's timelines in the background, so that no slider waits for them."""

import time
from collections.abc import Sequence

import streamlit as st

from compactlab.ui import jobs
from compactlab.ui.tune.subject import Subject
from compactlab.ui.tune.timeline import Timeline, whole_sizes

KIND = "tune-replay"
# It starts once the sliders have rested, since it would slow their redraws.
_REST_SECONDS = 1.5
# It pauses when no page has asked about it for this long.
_UNWATCHED_SECONDS = 5


def stop_replays(subject: Subject) -> None:
    for job in jobs.running(KIND):
        if job.key.startswith(f"{subject.entry.id}:"):
            job.stop.set()


def replay_in_background(subject: Subject, timelines: Sequence[Timeline]) -> None:
    """Shows the progress, and reruns the page at the end. Work that was stopped goes on where it was."""

    def work(job: jobs.Job) -> None:
        job.stop.wait(_REST_SECONDS)
        for timeline in timelines:
            job.report()
            for _ in timeline.play():
                job.report(sum(len(each.steps) for each in timelines) / (len(timelines) * len(subject.points)))
                if time.monotonic() - (job.live or started) > _UNWATCHED_SECONDS:
                    return
        whole_sizes(subject, timelines[0].policy)

    def draw(job: jobs.Job) -> None:
        job.live = time.monotonic()
        st.progress(job.fraction or 0.0, f"Replaying its {len(subject.points):,} requests turn by turn…")

    key, started = f"{subject.entry.id}:{[id(timeline) for timeline in timelines]}", time.monotonic()
    if not ((earlier := jobs.find(KIND, key)) and earlier.error):
        jobs.start(KIND, key, work)
    if (seen := jobs.watch(KIND, key, draw=draw, every=1, cancel=False)) and seen.status in ("done", "cancelled"):
        st.rerun()
