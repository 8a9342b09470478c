"""Setting up a search, and running it from its spec."""

import streamlit as st

from compactlab.engine.policy import Policy
from compactlab.lab.naming import mode_name
from compactlab.lab.probes import SOURCES
from compactlab.lab.search.result import SearchResult
from compactlab.lab.search.run import optimize
from compactlab.lab.search.space import SEARCHED_MODES, search_space
from compactlab.text import counted
from compactlab.ui.optimize.priced_models import priceable
from compactlab.ui.shared.evidence import pickers
from compactlab.ui.shared.evidence.displays import kept
from compactlab.ui.shared.evidence.stored_runs import Attempt, Runner
from compactlab.ui.shared.model_registry import resolve, with_limits
from compactlab.ui.shared.working_policy import working_policy

_GOAL = "A probe is a fact that must stay in the context. Each source of probes must reach this share by itself."


def _work(attempt: Attempt[SearchResult]) -> SearchResult:
    spec, conversations = attempt.spec, attempt.conversations
    model = pickers.lab_models([spec["model"]], called=False)[0] if spec["model"] else None
    policies = search_space(conversations, Policy.parse(spec["base"]), spec["modes"])
    return optimize(
        conversations,
        spec["goal"],
        policies=policies,
        sources=spec["sources"],
        model=model,
        objective="cost" if model else "tokens",
        priced=pickers.lab_models(),
        progress=attempt.job.report,
    )


SEARCHES = Runner("search", SearchResult, _work)


def search_form() -> None:
    with st.container(border=True):
        first, second, third = st.columns([4, 3, 3], gap="medium")
        with first, st.container(horizontal=True):
            ids = pickers.conversations_picker("search-conversations")
        goal = second.slider("Probes to keep", 50, 100, 95, format="%d%%", help=_GOAL, **kept("search-goal"))
        labels = {name: f"Cost on {label}" for name, label in priceable()[0].items() if resolve(name).prices}
        labels = {"": "Tokens"} | labels
        model = third.selectbox("Minimize", labels, format_func=labels.__getitem__, **kept("search-model"))
        if model:
            pickers.note_assumed_prices([model])
        with st.expander("Options", icon=":material/tune:"):
            left, right = st.columns(2, gap="medium")
        help = "If you choose none, all are searched. Sending everything is always tried too."
        modes = left.pills(
            "Modes", SEARCHED_MODES, selection_mode="multi", format_func=mode_name, help=help, **kept("search-modes")
        )
        sources = right.pills(
            "Besides your own probes, the goal applies to",
            [source for source in SOURCES if source != "user"],
            selection_mode="multi",
            format_func=SOURCES.__getitem__,
            help="If you choose none, every source counts. "
            "The fact guard's probes then count only if there are too few others.",
            **kept("search-sources"),
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            start = st.container(width="content")
            st.caption("This is free. No model is called.")
    spec = {"conversations": ids, "goal": goal / 100, "model": model, "sources": sources}
    spec |= {
        "modes": modes or SEARCHED_MODES,
        "base": with_limits(working_policy(), [model] if model else []).model_dump(),
    }
    name = f"Keep {goal}% of the probes · {counted(len(ids), 'conversation')}"
    with start:
        SEARCHES.start_button("Find the best policy", ":material/auto_graph:", name, spec, limits={})
