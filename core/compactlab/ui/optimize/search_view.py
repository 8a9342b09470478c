"""The Search tab: the recommendation, and the chart of everything that was tried."""

import streamlit as st

from compactlab.lab.probes import sample
from compactlab.lab.search.result import STAGES, Point, SearchResult, Status
from compactlab.lab.search.run import MOST_CONFIRMED_BY_MODELS
from compactlab.lab.stats import percent
from compactlab.lab.views import figures
from compactlab.palette import COLORS, Thing, badge
from compactlab.store import open_store
from compactlab.store.runs import Run
from compactlab.text import escape
from compactlab.ui.compare.grid_form import offer
from compactlab.ui.errors import callback
from compactlab.ui.evidence.displays import chart, clicked, figures_html, table, title_of
from compactlab.ui.evidence.tabs import open_tab
from compactlab.ui.model_setup import model_labels
from compactlab.ui.optimize.search_form import SEARCHES, search_form
from compactlab.ui.pieces import link, section
from compactlab.ui.shell import go_to
from compactlab.ui.working import change_policy, working_policy

_STANDING: dict[Status, tuple[str, Thing]] = {
    "confirmed": ("Recommended, and confirmed", "kept"),
    "raised": ("Recommended", "kept"),
    "unconfirmed": ("Recommended, not confirmed", "outdated"),
    "refuted": ("No policy held the goal. The closest:", "lost"),
    "none": ("No policy meets the goal. The closest:", "lost"),
}
_EXPLAINED = {
    "It tries about a hundred policies": "Each is scored on what your conversations needed later.",
    "It replays the best": "Turn by turn, as production would, to find the cheapest that will do.",
    "It checks its choice": "On conversations that the search never saw.",
}
_UNDO = "search-undo"


def search_tab() -> None:
    SEARCHES.tab(search_form, _view, _EXPLAINED)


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
            _card(result.choice, "Meets the goal, but saves nothing", "outdated", result.notes())
        else:
            _card(result.choice, *_STANDING[result.status], result.notes())
        _actions(run, result, point, f"{key}-point")
    with right:
        section(
            "Facts kept against " + result.objective, "All but the finalists are quick estimates. Click one to see it."
        )
        alt = "The share of facts that each policy keeps, against what it sends"
        chart(figures.pareto_chart(result, point), f"{key}-chart", alt, on_select=choose, selection_mode="points")
    section("The finalists", "Run turn by turn, cheapest first. Each source of probes is scored apart.")
    finalists = sorted(
        (point for point in result.points if point.stage != "screen"),
        key=lambda point: (point.stage == "unseen", point.price(result.objective)),
    )
    stars = ("★" if point.policy == result.recommended else "" for point in finalists)
    table([{"": star} | row for star, row in zip(stars, result.table(finalists), strict=True)])
    with st.expander("The Pareto front: the quick estimates that no cheaper policy beats"):
        table(result.table(result.front))


def _card(point: Point, standing: str, thing: Thing, notes: list[str]) -> None:
    facts = {
        "of facts kept": percent(point.kept),
        "fewer tokens": f"{max(point.saved, 0):.0%}",
        "tokens a request": f"{point.tokens:,.0f}",
    }
    st.html(
        f'<div class="ev-verdict" style="--c:{COLORS[thing]}">{badge(standing, thing)}'
        f"<h2>{escape(title_of(point.policy))}</h2>{figures_html(facts)}"
        f"{''.join(f'<p>{escape(note)}</p>' for note in notes)}</div>"
    )


def _actions(run: Run, result: SearchResult, point: Point | None, key: str) -> None:
    policy, now = (point or result.choice).policy, working_policy()
    # The models may have changed since the search, and go on following the Models page.
    changes = {k: v for k, v in policy if v != getattr(now, k) and k not in ("target_models", "model_limits")}
    with st.container(horizontal=True, vertical_alignment="center"):
        help = "Moves Tune's settings to this policy, with the built-in summarizer that it was scored with."
        if not changes:
            if st.button("Export it", type="primary", icon=":material/ios_share:"):
                go_to("Export")
        elif st.button("Use it on Tune", type="primary", icon=":material/tune:", help=help):
            st.session_state[_UNDO] = policy, {name: getattr(now, name) for name in changes}
            change_policy(**changes)
            go_to("Tune")
        help = "Opens a grid on conversations that the search did not see."
        if not model_labels():
            link("Models", "Add a model to check it")
        elif st.button("Check with models", icon=":material/compare_arrows:", help=help):
            offer(policy, _unseen(run, result))
            open_tab("compare", "Grid")
            go_to("Compare")
        if point:
            st.button("Back", type="tertiary", on_click=lambda: st.session_state.pop(key, None))
    if not changes:
        used, earlier = st.session_state.get(_UNDO, (None, {}))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("This is the policy on Tune.", width="content")
            if used == policy:
                st.button(
                    "Undo", icon=":material/undo:", type="tertiary", on_click=callback(change_policy), kwargs=earlier
                )


def _unseen(run: Run, result: SearchResult) -> list[int]:
    conversations, digests = open_store().conversations, set(result.unseen)
    present = [entry.id for entry in conversations.entries(run.spec.get("conversations", []))]
    unseen = [id for id in present if conversations.get(id).digest in digests]
    return sample(unseen or present, MOST_CONFIRMED_BY_MODELS)
