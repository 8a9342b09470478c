"""The Search tab: the recommendation, and the chart of everything that was tried."""

import streamlit as st

from compactlab.lab import figures
from compactlab.lab.naming import describe
from compactlab.lab.probes import sample
from compactlab.lab.search.result import STAGES, Point, SearchResult, Status
from compactlab.lab.search.run import MOST_CONFIRMED_BY_MODELS
from compactlab.lab.stats import percent
from compactlab.palette import COLORS, Thing, badge
from compactlab.store import open_store
from compactlab.store.runs import Run
from compactlab.text import escape
from compactlab.ui.evidence.choosing import model_labels
from compactlab.ui.evidence.grid_form import offer
from compactlab.ui.evidence.pieces import chart, clicked, section, steps, table
from compactlab.ui.evidence.search_form import SEARCHES, search_form
from compactlab.ui.evidence.tabs import open_tab
from compactlab.ui.shell import go_to
from compactlab.ui.working import change_policy, working_policy

_STANDING: dict[Status, tuple[str, Thing]] = {
    "confirmed": ("Recommended, and confirmed", "kept"),
    "raised": ("Recommended", "kept"),
    "unconfirmed": ("Recommended, not confirmed", "outdated"),
    "refuted": ("No policy held the goal. The closest:", "lost"),
    "none": ("No policy meets the goal. The closest:", "lost"),
}


def search_tab() -> None:
    search_form()
    if opened := SEARCHES.opened():
        _view(*opened)
    elif SEARCHES.is_empty():
        steps(
            {
                "It tries about a hundred policies": "Each is scored on what your conversations needed later.",
                "It replays the best": "Turn by turn, as production would, to find the cheapest that will do.",
                "It checks its choice": "On conversations that the search never saw.",
            }
        )


def _view(run: Run, result: SearchResult) -> None:
    key = f"search-{run.id}"

    def choose() -> None:
        place = clicked(f"{key}-chart")
        st.session_state[f"{key}-point"] = place[0] if place else None

    place = st.session_state.get(f"{key}-point")
    point = None if place is None or result.points[place] == result.choice else result.points[place]
    left, right = st.columns([5, 8], gap="large")
    with left:
        if point:
            _card(point, "Chosen on the chart", "question", [f"Measured: {STAGES[point.stage]}."])
        elif result.recommended and result.choice.tokens >= result.choice.full_tokens:
            why = "It saves nothing on these conversations, so they do not show what it would lose on longer ones."
            _card(result.choice, "Meets the goal, but saves nothing", "outdated", [why, *result.notes()[1:]])
        else:
            _card(result.choice, *_STANDING[result.status], result.notes())
        _actions(run, result, point, f"{key}-point")
    with right:
        section("Facts kept against " + result.objective, "Dots are quick estimates. Click any point to use it.")
        alt = "The share of facts that each policy keeps, against what it sends"
        chart(figures.pareto_chart(result, point), f"{key}-chart", alt, on_select=choose, selection_mode="points")
    section("Run turn by turn", "Each source of probes is scored apart.")
    table(result.overview())
    with st.expander("The Pareto front"):
        table(result.table(result.front))


def _card(point: Point, standing: str, thing: Thing, notes: list[str]) -> None:
    saved = max(1 - point.tokens / max(point.full_tokens, 1), 0)
    facts = {
        "of facts kept": percent(point.kept),
        "fewer tokens": f"{saved:.0%}",
        "tokens a request": f"{point.tokens:,.0f}",
    }
    shown = "".join(
        f'<div><b>{figure}</b><span class="cl-muted">{label}</span></div>' for label, figure in facts.items()
    )
    st.html(
        f'<div class="ev-verdict" style="--c:{COLORS[thing]}">{badge(standing, thing)}'
        f'<h2>{escape(describe(point.policy).capitalize())}</h2><div class="ev-figures">{shown}</div>'
        f"{''.join(f'<p>{escape(note)}</p>' for note in notes)}</div>"
    )


def _actions(run: Run, result: SearchResult, point: Point | None, key: str) -> None:
    policy = (point or result.choice).policy
    with st.container(horizontal=True):
        help = "Moves Tune's settings to this policy, with the built-in summarizer that it was scored with."
        if st.button("Use it on Tune", type="primary", icon=":material/tune:", help=help):
            now = working_policy()
            # The models may have changed since the search, and go on following the Models page.
            change_policy(
                **{k: v for k, v in policy if v != getattr(now, k) and k not in ("target_models", "model_limits")}
            )
            go_to("Tune")
        help = (
            "Opens a grid on conversations that the search did not see." if model_labels() else "Set up a model first."
        )
        if st.button("Check with models", icon=":material/compare_arrows:", help=help, disabled=not model_labels()):
            offer(policy, _unseen(run, result))
            open_tab("compare", "Grid")
            go_to("Compare")
        if point:
            st.button("Back", type="tertiary", on_click=lambda: st.session_state.pop(key, None))


def _unseen(run: Run, result: SearchResult) -> list[int]:
    conversations, digests = open_store().conversations, set(result.unseen)
    present = [entry.id for entry in conversations.entries(run.spec.get("conversations", []))]
    unseen = [id for id in present if conversations.get(id).digest in digests]
    return sample(unseen or present, MOST_CONFIRMED_BY_MODELS)
