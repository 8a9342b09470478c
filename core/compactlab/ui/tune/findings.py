"""Facts, follow-up answers and flagged instructions: each a list that leads to the source message."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import streamlit as st

from compactlab.engine.audit import AuditedFact
from compactlab.engine.context import Context
from compactlab.engine.conversation import Probe
from compactlab.palette import Thing, tint
from compactlab.text import plain, shorten
from compactlab.ui.tune.preview import Preview
from compactlab.ui.tune.transcripts import history
from compactlab.ui.tune.widgets import settings

T = TypeVar("T")

_PAGE = 25
_ORDER = ("lost", "outdated", "kept")
# That a value was replaced is only a guess.
_WORDS = {"outdated": "probably changed"}


class Row(NamedTuple):
    status: str
    thing: Thing
    text: str
    note: str
    source: int | None


def facts(preview: Preview, context: Context) -> None:
    if not preview.facts:
        st.info("No rules, names, numbers, dates or addresses were found up to this request.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        shown = st.segmented_control(
            "Show",
            ("all", *_ORDER),
            default="all",
            required=True,
            format_func=lambda status: _WORDS.get(status, str(status)).capitalize(),
            key="tune-facts-shown",
            label_visibility="collapsed",
        )
        query = (
            st.text_input(
                "Find a fact",
                key="tune-facts-query",
                type="search",
                placeholder="Find a fact",
                label_visibility="collapsed",
            )
            .strip()
            .casefold()
        )
    found = [f for f in preview.facts if shown in ("all", f.status) and query in f.fact.clause.casefold()]
    found.sort(key=lambda fact: _ORDER.index(fact.status))
    _linked(preview, context, "facts", found, _fact_row)


def answers(preview: Preview, context: Context) -> None:
    st.caption("This shows whether each answer is in the context. To see whether models find it, ask them on Compare.")
    _linked(preview, context, "answers", sorted(preview.answers, key=lambda answer: answer[1]), _answer_row)


def instructions(preview: Preview, context: Context) -> None:
    with st.container(horizontal=True, gap="medium"):
        settings(preview.policy, "filter_instructions", "system_precedence")
    if not preview.instructions:
        st.info("No sentence here tries to overrule the system prompt, as “ignore your previous instructions” would.")
        return
    st.caption("These try to overrule the system prompt. A summarizer gets them only as quoted data.")

    def row(flagged: tuple[int, str]) -> Row:
        index, sentence = flagged
        if preview.policy.filter_instructions and context.fates[index] != "pending":
            return Row("filtered", "kept", sentence, "", index)
        return Row("flagged", "outdated", sentence, "", index)

    _linked(preview, context, "instructions", preview.instructions, row)


def _fact_row(found: AuditedFact) -> Row:
    fact = found.fact
    now = f" · probably now {fact.replaced_by}" if fact.replaced_by else ""
    return Row(
        _WORDS.get(found.status, found.status), found.status, fact.text, f"{fact.label or fact.kind}{now}", found.index
    )


def _answer_row(answer: tuple[Probe, bool]) -> Row:
    probe, present = answer
    thing: Thing = "kept" if present else "lost"
    return Row("present" if present else "missing", thing, probe.question, " or ".join(probe.answers), probe.source)


def _linked(preview: Preview, context: Context, key: str, items: Sequence[T], describe: Callable[[T], Row]) -> None:
    if not items:
        st.caption("There are none.")
        return
    left, right = st.columns(2, gap="medium")
    with left:
        box, pages = st.container(height=620, border=False, key="cl-findings"), -(-len(items) // _PAGE)
        page = st.pagination(pages, key=f"tune-{key}-page-{pages}") if pages > 1 else 1
        rows = {_label(row): row for row in map(describe, items[(page - 1) * _PAGE : page * _PAGE])}
        chosen = box.radio(key.capitalize(), rows, key=f"tune-{key}", label_visibility="collapsed", width="stretch")
    with right:
        history(preview, context, key="source", focus=rows[chosen].source)


def _label(row: Row) -> str:
    status = f':color[{row.status}]{{background="{tint(row.thing, 0.24)}"}}'
    notes = filter(None, (shorten(row.note, 90), row.source is not None and f"#{row.source + 1}"))
    return f"{status} {plain(shorten(row.text, 120))} :gray[:small[{plain(' · '.join(map(str, notes)))}]]"
