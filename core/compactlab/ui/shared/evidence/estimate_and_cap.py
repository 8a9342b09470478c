"""What a run will cost, and the cap on it."""

import hashlib
from collections.abc import Callable
from typing import Any

import streamlit as st

from compactlab.lab.paid.estimate import Estimate
from compactlab.lab.workers import Progress
from compactlab.store import open_store
from compactlab.store.packing import pack
from compactlab.text import plain
from compactlab.ui.shared import jobs
from compactlab.ui.shared.evidence.displays import kept
from compactlab.ui.shared.evidence.pickers import lab_models

Spec = dict[str, Any]

_PATIENCE = 0.3


def estimated(kind: str, spec: Spec, rehearse: Callable[[Spec, Progress], Estimate]) -> Estimate | None:
    """Shows the estimate. A large one is worked out in a job, and is None until then."""
    store, kind = open_store(), f"{kind}-estimate"
    revisions = [entry.revision for entry in store.conversations.entries(spec["conversations"])]
    key = hashlib.sha256(pack([spec, revisions, store.replies.count(), repr(lab_models())])).hexdigest()
    for outdated in jobs.running(kind):
        if outdated.key != key:
            outdated.stop.set()

    def work(job: jobs.Job) -> None:
        job.live = rehearse(spec, lambda share, text: job.report(share))

    job = jobs.find(kind, key)
    if job is None or job.status == "cancelled":
        job = jobs.start(kind, key, work, text="Working out the cost…")
        job.finished.wait(_PATIENCE)
    # A cancelled estimate would only start again.
    seen = jobs.watch(kind, key, cancel=False)
    estimate: Estimate | None = seen.live if seen and seen.status == "done" else None
    if estimate:
        st.markdown(plain(str(estimate)), width="stretch")
    return estimate


def limits_for(kind: str, spec: Spec, rehearse: Callable[[Spec, Progress], Estimate]) -> Spec | None:
    """Shows the estimate and the cap. Gives the settings that limit a run, or None while it may not start."""
    with (words := st.container(gap=None)):
        estimate = estimated(kind, spec, rehearse)
    unpriced = estimate.unpriced if estimate else ()
    help = "The cap cannot count a model that has no price. Give it a price on the Models page. A local server costs 0."
    allowed = bool(unpriced) and st.checkbox(
        "Let models with no price run outside the cap", help=help, **kept(f"{kind}-unpriced")
    )
    help = "A call is not made if it could take the spending past this amount. Resuming allows the same amount again."
    st.markdown("Cap in dollars", help=help, width="content")
    cap = st.number_input(
        "Cap in dollars", 0.0, None, 1.0, 0.5, label_visibility="collapsed", width=130, **kept(f"{kind}-cap")
    )
    if estimate is None or (unpriced and not allowed):
        return None
    if estimate.cost > cap:
        words.markdown(":orange[:material/warning: That is more than the cap, so the run may stop early.]")
    # With every reply stored, an unpriced model is not called, and need not hold up the run.
    return {"cap": cap, "allow_unpriced": allowed or not estimate.calls}
