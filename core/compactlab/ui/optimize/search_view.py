"""The Search tab: the recommendation, and the chart of everything that was tried."""

import streamlit as st

from compactlab.lab.naming import title_of
from compactlab.lab.probes import sample
from compactlab.lab.search.result import Point, SearchResult, Status
from compactlab.lab.search.run import MOST_CONFIRMED_BY_MODELS
from compactlab.lab.search.space import searched_settings
from compactlab.lab.stats import percent
from compactlab.lab.views import figures
from compactlab.palette import COLORS, Thing, badge
from compactlab.store import open_store
from compactlab.store.runs import Run
from compactlab.text import counted, escape
from compactlab.ui.optimize.search_form import SEARCHES, search_form
from compactlab.ui.shared.errors import callback
from compactlab.ui.shared.evidence.displays import chart, clicked, figures_html, table
from compactlab.ui.shared.evidence.grid_offer import offer
from compactlab.ui.shared.evidence.tabs import open_tab
from compactlab.ui.shared.model_registry import model_labels
from compactlab.ui.shared.page_parts import link, section
from compactlab.ui.shared.shell import go_to
from compactlab.ui.shared.working_policy import change_policy, working_policy

_STANDING: dict[Status, tuple[str, Thing]] = {
    "confirmed": ("Recommended, and confirmed", "kept"),
    "raised": ("Recommended", "kept"),
    "unconfirmed": ("Recommended, not confirmed", "outdated"),
    "full": ("Sending everything wins", "kept"),
    "refuted": ("No policy met the goal on unseen conversations. The closest is:", "lost"),
    "none": ("No policy meets the goal. The closest is:", "lost"),
}
_EXPLAINED = {
    "It tries about a hundred policies": "Each runs turn by turn, as it would in production.",
    "It picks the cheapest that keeps enough": "If sending everything is cheaper, it says so.",
    "It checks its choice": "The choice must also hold on conversations that the search never saw.",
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
    point = None if place is None or result.points[place].policy == result.choice.policy else result.points[place]
    left, right = st.columns([5, 8], gap="large")
    with left:
        if point:
            _card(
                point,
                "Chosen on the chart",
                "question",
                [f"Measured on {counted(point.conversations, 'conversation')}."],
            )
        elif result.status == "full":
            _card(result.choice, *_STANDING["full"], [result.headline().partition(". ")[2], *result.notes()])
        elif result.recommended and result.choice.tokens >= result.choice.full_tokens:
            _card(result.choice, "Meets the goal, but saves nothing", "outdated", result.notes())
        else:
            _card(result.choice, *_STANDING[result.status], result.notes())
        _actions(run, result, point, f"{key}-point")
    with right:
        measured = counted(result.comparable[0].conversations, "conversation")
        section(
            "Probes kept against " + result.objective,
            f"Each dot is a policy, tried on {measured}. Click one to see it.",
        )
        alt = "The share of facts that each policy keeps, against what it sends"
        chart(figures.pareto_chart(result, point), f"{key}-chart", alt, on_select=choose, selection_mode="points")
    section("The finalists", "The cheapest comes first. Each source of probes is scored separately.")
    stars = ("★" if point.policy == result.recommended else "" for point in result.finalists)
    with st.container(key="cl-finalists"):
        table([{"": star} | row for star, row in zip(stars, result.overview(), strict=True)])
    with st.expander("The policies that no cheaper one beats (the Pareto front)"):
        table(result.table(result.front))


def _card(point: Point, standing: str, thing: Thing, notes: list[str]) -> None:
    facts = {
        "of the goal's probes kept": percent(point.kept),
        "fewer tokens": f"{max(point.saved, 0):.0%}",
        "tokens a request": f"{point.tokens:,.0f}",
    }
    if point.policy.mode == "full":
        del facts["fewer tokens"]
    elif (change := point.cost_change) is not None:
        facts["cheaper" if change < 0 else "dearer"] = f"{abs(change):.0%}"
    st.html(
        f'<div class="ev-verdict" style="--c:{COLORS[thing]}">{badge(standing, thing)}'
        f"<h2>{escape(title_of(point.policy))}</h2>{figures_html(facts)}"
        f"{''.join(f'<p>{escape(note)}</p>' for note in notes)}</div>"
    )


def _actions(run: Run, result: SearchResult, point: Point | None, key: str) -> None:
    policy, now = (point or result.choice).policy, working_policy()
    changes = {key: value for key, value in searched_settings(policy).items() if value != getattr(now, key)}
    with st.container(horizontal=True, vertical_alignment="center"):
        help = "This changes only the settings that were searched. Your prompt, summarizer and required fields stay."
        if not changes:
            if st.button("Export it", type="primary", icon=":material/ios_share:"):
                go_to("Export")
        elif st.button("Use it on Tune", type="primary", icon=":material/tune:", help=help):
            st.session_state[_UNDO] = policy, {name: getattr(now, name) for name in changes}
            change_policy(**changes)
            go_to("Tune")
        help = "This opens a grid on conversations that the search did not see."
        if not model_labels():
            link("Models", "Add a model to check it")
        elif st.button("Check with models", icon=":material/compare_arrows:", help=help):
            offer(now.replace(**changes), _unseen(run, result))
            open_tab("compare", "Grid")
            go_to("Compare")
        if point:
            st.button("Back", type="tertiary", on_click=lambda: st.session_state.pop(key, None))
    if not changes:
        used, earlier = st.session_state.get(_UNDO, (None, {}))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Tune has these settings.", width="content")
            if used == policy:
                st.button(
                    "Undo", icon=":material/undo:", type="tertiary", on_click=callback(change_policy), kwargs=earlier
                )


def _unseen(run: Run, result: SearchResult) -> list[int]:
    conversations, digests = open_store().conversations, set(result.unseen)
    present = [entry.id for entry in conversations.entries(run.spec.get("conversations", []))]
    unseen = [id for id in present if conversations.get(id).digest in digests]
    return sample(unseen or present, MOST_CONFIRMED_BY_MODELS)
