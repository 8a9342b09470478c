"""The answers to one question side by side, and the exact request behind each."""

import streamlit as st

from compactlab.lab.grid.result import FULL, NO_MODEL, VERDICTS, Answer, GridResult
from compactlab.lab.grid.run import READER
from compactlab.lab.naming import in_screen_words
from compactlab.lab.presence import passage_with
from compactlab.lab.views.figures import VERDICT_THINGS
from compactlab.palette import COLORS, Thing, badge
from compactlab.text import dollars, escape, printable, shorten, token_count
from compactlab.ui.shared.page_parts import json_download, request_messages


def side_by_side(result: GridResult, question: int, key: str, first: tuple[str, str] | None = None) -> None:
    """`first` is the policy and model whose answers and request come first."""
    cards(result, question, first)
    details = st.expander("The exact request", icon=":material/code:", key=f"{key}-request", on_change="rerun")
    if details.open:
        with details:
            _request(result, question, key, first)


def cards(result: GridResult, question: int = 0, first: tuple[str, str] | None = None) -> None:
    probe = result.questions[question].probe
    if probe.answers:
        accepted = "".join(badge(shorten(text, 80), "kept") for text in probe.answers)
        outdated = "".join(badge(shorten(text, 80), "outdated") for text in probe.outdated)
        outdated = outdated and f'<span class="cl-muted">&ensp;Outdated</span>{outdated}'
        source = "" if probe.source is None else f'<span class="cl-muted">&ensp;From message {probe.source + 1}</span>'
        st.html(f'<div class="ev-key"><span class="cl-muted">Accepted</span>{accepted}{outdated}{source}</div>')
    models = sorted(result.models, key=lambda model: first is not None and model != first[1])
    st.html("".join(_row(result, model, question) for model in models))


def _row(result: GridResult, model: str, question: int) -> str:
    hint = "It shows the passage that best matches the question's words." if model == READER else ""
    name = "" if model == NO_MODEL else f'<div><b>{escape(model)}</b><small class="cl-muted">{hint}</small></div>'
    cards = "".join(_card(result, result.answer(policy, model, question)) for policy in result.policies)
    return f'<div class="ev-row">{name}<section class="ev-answers">{cards}</section></div>'


def _standing(result: GridResult, answer: Answer) -> tuple[Thing, str]:
    probe = result.questions[answer.question].probe
    if answer.verdict == "ungraded" and answer.model == READER and probe.answers:
        # The reader can pick another passage, which would make a kept value look lost.
        held = passage_with(result.request(answer), probe)
        return ("kept", "The context holds the answer") if held else ("lost", "Not in the context word for word")
    labels = VERDICTS | {"ungraded": ""}
    if answer.model == NO_MODEL:
        labels["right"] = "Kept"
    if answer.policy == FULL:
        labels["hard"] = "Wrong"
    return VERDICT_THINGS[answer.verdict], labels[answer.verdict]


def _card(result: GridResult, answer: Answer) -> str:
    thing, label = _standing(result, answer)
    figures = [] if answer.tokens is None else [token_count(answer.tokens, answer.exact)]
    if answer.seconds is not None:
        figures += ["price unknown" if answer.cost is None else dollars(answer.cost), f"{answer.seconds:.1f} s"]
    if answer.summary_cost != 0:
        figures.append(
            "summary's price unknown" if answer.summary_cost is None else f"summary {dollars(answer.summary_cost)}"
        )
    figures += ["graded by the judge"] * answer.judged
    nothing = "No passage matches." if answer.model == READER else "The context does not hold the value."
    text = escape(answer.text)
    if answer.verdict in ("error", "unreadable") or not answer.text:
        remark = "No answer yet." if answer.verdict == "waiting" else in_screen_words(answer.text) or nothing
        text = f'<i class="cl-muted">{escape(remark)}</i>'
    badges = (label and badge(label, thing)) + badge("Cut off", "outdated") * answer.cut_off
    return (
        f'<div class="ev-answer" style="--c:{COLORS[thing]}"><header><b>{escape(answer.policy)}</b>'
        f"<span>{badges}</span></header>"
        f'<div class="cl-text">{text}</div><footer class="cl-muted">{" · ".join(figures)}</footer></div>'
    )


def _request(result: GridResult, question: int, key: str, first: tuple[str, str] | None) -> None:
    cells = [(policy, model) for model in result.models for policy in result.policies]
    with st.container(horizontal=True, vertical_alignment="center"):
        cell = st.selectbox(
            "Request",
            cells,
            cells.index(first) if first in cells else 0,
            lambda cell: printable(" → ".join(cell)),
            key=f"{key}-cell-{first}",
            label_visibility="collapsed",
        )
        messages = result.request(result.answer(*cell, question))
        json_download("JSON", lambda: messages, "request.json", f"{key}-json")
    if messages:
        request_messages(messages, height="32rem")
    else:
        st.caption("There is no request to show: it could not be built, or its conversation was deleted.")
