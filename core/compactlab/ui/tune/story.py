"""The top of the page: what is being compacted, what that saves, and what it loses."""

import streamlit as st

from compactlab.palette import COLORS, Thing
from compactlab.text import counted, escape, printable, shorten
from compactlab.ui.tune.budget import stack
from compactlab.ui.tune.preview import Preview
from compactlab.ui.tune.subject import Subject, change_subject, go_to_request
from compactlab.ui.tune.widgets import bound_choice

_MOST_CHIPS = 24
_NO_QUESTION = "No question"


def question_picker(subject: Subject) -> None:
    def ask(question: str | None) -> None:
        change_subject(subject.entry, question="" if question in (None, _NO_QUESTION) else str(question).strip())
        go_to_request(subject.entry, None)

    questions = [_NO_QUESTION, subject.question, *(probe.question for probe in subject.conversation.probes)]
    options, shown = dict.fromkeys(map(printable, filter(None, questions))), printable(subject.question) or _NO_QUESTION
    st.selectbox("Next question", accept_new_options=True, **bound_choice("tune-question", options, shown, ask))


def scoreboard(preview: Preview) -> None:
    if preview.context is None:
        st.empty()  # What follows keeps its place, and is not built anew.
        return
    before, after = preview.before.total, preview.context.tokens
    saved = 1 - after.total / before if before else 0
    change = f"{min(abs(saved), 0.99 if saved > 0 else 99):.0%} {'smaller' if saved > 0 else 'larger'}"
    counts = preview.fact_counts
    kept, lost = counts["kept"], counts["lost"]
    cards = [
        _card(
            "Tokens" if after.exact else "Tokens, estimated",
            f"<s>{before:,}</s> <i>→</i> {after.total:,}",
            change if after.total != before else "The same size",
            [(thing, size) for thing, _, size in stack(after, headroom=before - after.total)],
            f"They are counted with {after.tokenizer}{', whichever counts most' * (',' in after.tokenizer)}.",
        ),
        _card(
            "Facts kept",
            f"{kept:,} <i>of {kept + lost:,}</i>" if kept + lost else "–",
            f"{lost:,} lost · {counts['outdated']:,} probably changed" if counts else "No facts were found",
            [("kept", kept), ("lost", lost)],
            "Facts are the user's rules, and names, numbers, dates and addresses. Those that have probably changed "
            "are not counted.",
        ),
    ]
    if answers := preview.answers:
        held = sum(present for _, present in answers)
        each = ", each when asked" * (preview.policy.mode == "hybrid")
        cards.append(
            _card(
                "Follow-up answers present",
                f"{held:,} <i>of {len(answers):,}{each}</i>",
                f"{len(answers) - held:,} missing" if held < len(answers) else "None missing",
                [("kept", held), ("lost", len(answers) - held)],
                "This counts the follow-up questions whose answer is in the context. No model is asked.",
            )
        )
    st.html(f'<div class="cl-cards">{"".join(cards)}</div>{_chips(preview)}')


def _card(title: str, figure: str, note: str, parts: list[tuple[Thing, int]], hint: str) -> str:
    bar = "".join(
        f'<span class="cl-{thing}" style="flex:{size};--c:{COLORS[thing]}"></span>' for thing, size in parts if size
    )
    return (
        f'<div class="cl-card" title="{escape(hint)}"><div class="cl-card-head"><b>{title}</b>'
        f'<span class="cl-muted">{note}</span></div><div class="cl-figure">{figure}</div>'
        f'<div class="cl-share">{bar}</div></div>'
    )


def _chips(preview: Preview) -> str:
    answers = preview.answers
    if len(answers) > _MOST_CHIPS:
        answers = sorted(answers, key=lambda answer: answer[1])
    chips = [
        f'<span class="cl-badge" style="--c:{COLORS["kept" if present else "lost"]}" title="{escape(probe.question)}">'
        f"{'✓' if present else '✕'} {escape(shorten(''.join(probe.answers[:1]), 26))}</span>"
        for probe, present in answers[:_MOST_CHIPS]
    ]
    if more := len(answers) - len(chips):
        chips.append(f'<span class="cl-muted">and {counted(more, "other")}</span>')
    return f'<div class="cl-chips">{"".join(chips)}</div>' if chips else ""
