"""The Grid tab: from the heat map to the answers, and on to the exact request."""

import streamlit as st

from compactlab.engine.conversation import ProbeOrigin
from compactlab.lab.grid.result import FULL, NO_MODEL, VERDICTS, WINDOW, Answer, GridResult
from compactlab.lab.probes import SOURCES
from compactlab.lab.stats import percent
from compactlab.lab.views import figures
from compactlab.store.runs import Run
from compactlab.text import printable, shorten
from compactlab.ui.compare.answers import side_by_side
from compactlab.ui.compare.grid_form import GRIDS, grid_form
from compactlab.ui.compare.summaries_view import grid_summaries
from compactlab.ui.shared.evidence.displays import SOURCE_HINTS, chart, clicked, figures_html, headline_and_notes, table
from compactlab.ui.shared.evidence.grid_offer import take_offer
from compactlab.ui.shared.page_parts import section

_MOST_LISTED = 500
_MOST_BESIDE = 4
"""With more models, the heat map takes the whole width."""
_EXPLAINED = {
    "Each policy is tried on each model": "A plain window and the full history are also run, for comparison.",
    "You see why each answer was wrong": "The fact was dropped, outdated or misread, or the model missed it anyway.",
    "Differences have confidence intervals": "They show when two policies are too close to tell apart.",
}


def grid_tab() -> None:
    if take_offer():
        GRIDS.show_form()
    GRIDS.tab(grid_form, _view, _EXPLAINED)


def _view(run: Run, result: GridResult) -> None:
    key = f"grid-{run.id}"
    headline_and_notes(result, bool(result.errors) or any(each.summary.false for each in result.summaries))
    counts = {source: sum(q.probe.origin == source for q in result.questions) for source in result.sources}
    with st.container(horizontal=True, vertical_alignment="center"):
        source = st.segmented_control(
            "Probes",
            result.sources,
            default=result.sources[0],
            required=True,
            format_func=lambda source: f"{SOURCES[source]} · {counts[source]:,}",
            key=f"{key}-source",
            label_visibility="collapsed",
        )
        st.caption(SOURCE_HINTS[source])
    state = st.session_state
    # It opens on a model that has answers, in case another one hung or failed.
    state.setdefault(f"{key}-model", next((a.model for a in result.answers if a.scored), result.models[0]))
    cell = state.get(f"{key}-policy", next(iter(result.policies))), state[f"{key}-model"]
    st.html(f'<div class="ev-finding">{figures_html(_finding(result, source, *cell))}</div>')
    _charts(result, source, cell, key)
    _answers(result, source, cell, key)
    grid_summaries(result, key)
    section("Differences", "Two policies are compared on the probes that both answered.")
    table(result.differences(source))
    section("All sources")
    table(result.overview())


def _finding(result: GridResult, source: ProbeOrigin, policy: str, model: str) -> dict[str, str]:
    """The chosen cell against the controls."""
    label = f"kept by {policy}" if model == NO_MODEL else f"right under {policy}, on {model}"
    found = {label: percent(result.share(policy, model, source).rate)}
    controls = [control for control in (FULL, WINDOW) if control in result.policies and control != policy]
    for control in controls:
        if (difference := result.difference(policy, control, model, source)).conversations:
            found[f"against the {control.lower()}: {difference.call}"] = f"{round(difference.mean * 100):+} points"
    # Paired, since a run that stopped early may have built only some of the requests.
    answers = result.cell(policy, model, source) if FULL in controls else []
    pairs = [(answer.tokens, result.answer(FULL, model, answer.question).tokens) for answer in answers]
    if built := [(ours, full) for ours, full in pairs if ours and full]:
        saved = round(1 - sum(ours for ours, _ in built) / sum(full for _, full in built), 2)
        found[f"{'more' if saved < 0 else 'fewer'} tokens than the full history"] = f"{abs(saved):.0%}"
    return found


def _charts(result: GridResult, source: ProbeOrigin, cell: tuple[str, str], key: str) -> None:
    def choose() -> None:
        if place := clicked(f"{key}-map"):
            st.session_state[f"{key}-policy"] = list(result.policies)[place[0]]
            st.session_state[f"{key}-model"] = result.models[place[1]]

    asked = result.models != [NO_MODEL]
    wide = len(result.models) > _MOST_BESIDE
    left, right = (st.container(), st.container()) if wide else st.columns([2 + len(result.models), 4], gap="large")
    with left:
        section("Answered right" if asked else "Kept", "Click a cell to see its answers.")
        alt = "The share of probes that passed, by policy and model"
        chart(figures.heat_map(result, source, cell), f"{key}-map", alt, on_select=choose, selection_mode="points")
    with right:
        section("Why they miss", cell[1] if asked else "")
        chart(figures.causes_chart(result, source, cell[1]), f"{key}-causes", "Misses by cause, for each policy")


def _answers(result: GridResult, source: ProbeOrigin, cell: tuple[str, str], key: str) -> None:
    def name(answer: Answer) -> str:
        question = result.questions[answer.question]
        about = question.probe.question if source in ("user", "model") else question.probe.answers[0]
        mark = "✓" if answer.verdict == "right" else f"{'✕' if answer.scored else '–'} {VERDICTS[answer.verdict]} ·"
        title = shorten(result.titles[question.conversation], 40)
        return printable(f"{mark} {shorten(about, 80)} · {title} · #{answer.question + 1}")

    def order(answer: Answer) -> tuple[bool, ...]:
        others = (result.answer(policy, answer.model, answer.question) for policy in result.policies)
        return answer.verdict == "right", not answer.scored, all(other.verdict == answer.verdict for other in others)

    names = {answer.question: name(answer) for answer in sorted(result.cell(*cell, source), key=order)[:_MOST_LISTED]}
    where = cell[0] if cell[1] == NO_MODEL else " → ".join(cell)
    section("Answers side by side", f"The misses of {where} come first, then probes on which the policies differ.")
    with st.container(horizontal=True):
        st.selectbox("Policy", result.policies, key=f"{key}-policy", label_visibility="collapsed", width=190)
        if len(result.models) > 1:
            st.selectbox("Model", result.models, key=f"{key}-model", label_visibility="collapsed", width=240)
        number = st.selectbox(
            "Probe", names, format_func=names.__getitem__, key=f"{key}-{source}-{cell}", label_visibility="collapsed"
        )
    st.text(printable(result.questions[number].probe.question))
    side_by_side(result, number, key, cell)
