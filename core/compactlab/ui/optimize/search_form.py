"""Setting up a search, and running it from its spec."""

import streamlit as st

from compactlab.engine.policy import Policy
from compactlab.lab.probes import SOURCES
from compactlab.lab.search.result import SearchResult
from compactlab.lab.search.run import optimize
from compactlab.lab.search.space import SEARCHED_MODES, search_space
from compactlab.text import counted
from compactlab.ui import jobs
from compactlab.ui.evidence import pickers
from compactlab.ui.evidence.displays import kept
from compactlab.ui.evidence.estimate_and_cap import Spec
from compactlab.ui.evidence.stored_runs import Runner
from compactlab.ui.optimize.priced_models import priceable
from compactlab.ui.registry import resolve
from compactlab.ui.working import working_policy


def _work(spec: Spec, job: jobs.Job) -> SearchResult:
    conversations = pickers.loaded(spec["conversations"])
    model = pickers.lab_models([spec["model"]], called=False)[0] if spec["model"] else None
    policies = search_space(conversations, Policy.parse(spec["base"]), spec["modes"]) if conversations else None
    return optimize(
        conversations,
        spec["goal"],
        policies=policies,
        sources=spec["sources"],
        model=model,
        objective="cost" if model else "tokens",
        progress=job.report,
    )


SEARCHES = Runner("search", SearchResult, _work)


def search_form() -> None:
    with st.container(border=True):
        first, second, third = st.columns([4, 3, 3], gap="medium")
        with first, st.container(horizontal=True):
            ids = pickers.conversations_picker("search-conversations")
        goal = second.slider("Facts to keep", 50, 100, 95, format="%d%%", **kept("search-goal"))
        labels = {name: f"Cost on {label}" for name, label in priceable()[0].items() if resolve(name).prices}
        labels = {"": "Tokens"} | labels
        model = third.selectbox("Minimize", labels, format_func=labels.__getitem__, **kept("search-model"))
        if model:
            pickers.note_assumed_prices([model])
        with st.expander("Options", icon=":material/tune:"):
            left, right = st.columns(2, gap="medium")
        help = "With none chosen, all are searched."
        modes = left.pills("Modes", SEARCHED_MODES, selection_mode="multi", help=help, **kept("search-modes"))
        sources = right.pills(
            "The goal applies to",
            SOURCES,
            selection_mode="multi",
            format_func=SOURCES.__getitem__,
            help="With none chosen: all but the fact guard's, which count only where the others are too few.",
            **kept("search-sources"),
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            start = st.container(width="content")
            st.caption("Free: no model is called.")
    spec = {"conversations": ids, "goal": goal / 100, "model": model, "sources": sources}
    spec |= {"modes": modes or SEARCHED_MODES, "base": working_policy().model_dump()}
    name = f"Keep {goal}% of the facts · {counted(len(ids), 'conversation')}"
    with start:
        SEARCHES.start_button("Find the best policy", ":material/auto_graph:", name, spec, limits={})
