"""The Grid tab: from the heat map to the answers, and on to the exact request."""

import streamlit as st

from compactlab.engine.conversation import ProbeOrigin
from compactlab.lab import figures
from compactlab.lab.grid.result import NO_MODEL, VERDICTS, Answer, GridResult
from compactlab.lab.probes import SOURCES
from compactlab.text import plain, printable, shorten
from compactlab.ui.evidence.answers import side_by_side
from compactlab.ui.evidence.grid_form import GRIDS, grid_form
from compactlab.ui.evidence.pieces import chart, clicked, section, steps, table

_MOST_LISTED = 500


def grid_tab() -> None:
    grid_form()
    if opened := GRIDS.opened():
        _view(opened[1], f"grid-{opened[0].id}")
    elif GRIDS.is_empty():
        steps(
            {
                "Every policy meets every model": "Beside a plain window and the full history, as controls.",
                "Every miss gets its cause": "Dropped, outdated, misread, or wrong with the full history too.",
                "Every difference gets an interval": "So you know when it is too close to call.",
            }
        )


def _view(result: GridResult, key: str) -> None:
    st.caption(plain(" ".join([result.headline(), *([] if result.errors else result.notes())])))
    if result.errors:
        st.warning("  \n".join(map(plain, result.notes())), icon=":material/warning:")
    counts = {source: sum(q.probe.origin == source for q in result.questions) for source in result.sources}
    source = st.segmented_control(
        "Probes",
        result.sources,
        default=result.sources[0],
        required=True,
        format_func=lambda source: f"{SOURCES[source]} · {counts[source]:,}",
        key=f"{key}-source",
        label_visibility="collapsed",
    )
    cell = st.session_state.get(f"{key}-cell", (next(iter(result.policies)), result.models[0]))
    _charts(result, source, cell, key)
    _answers(result, source, cell, key)
    section("Differences", "Paired by conversation, on the probes that both answered.")
    table(result.differences(source))
    section("All sources")
    table(result.overview())


def _charts(result: GridResult, source: ProbeOrigin, cell: tuple[str, str], key: str) -> None:
    def choose() -> None:
        if place := clicked(f"{key}-map"):
            st.session_state[f"{key}-cell"] = list(result.policies)[place[0]], result.models[place[1]]

    asked = result.models != [NO_MODEL]
    left, right = st.columns([2 + min(len(result.models), 4), 4], gap="large")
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

    answers = sorted(result.cell(*cell, source), key=lambda answer: (answer.verdict == "right", not answer.scored))
    names = {answer.question: name(answer) for answer in answers[:_MOST_LISTED]}
    where = cell[0] if cell[1] == NO_MODEL else " → ".join(cell)
    section("Answers side by side", f"The misses of {where} come first.")
    number = st.selectbox(
        "Probe", names, format_func=names.__getitem__, key=f"{key}-{source}-{cell}", label_visibility="collapsed"
    )
    st.text(printable(result.questions[number].probe.question))
    side_by_side(result, number, key, cell)
