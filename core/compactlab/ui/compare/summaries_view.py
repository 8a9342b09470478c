"""The Summaries tab: each summarizer's figures, and the summaries side by side."""

import streamlit as st

from compactlab.lab.grid.result import GridResult
from compactlab.lab.summaries.result import SummariesResult
from compactlab.lab.summaries.summary import Summary
from compactlab.lab.summaries.trying import writes_freely
from compactlab.lab.views import figures
from compactlab.lab.views.summaries import cards, summary_card, trial_card
from compactlab.store import open_store
from compactlab.store.runs import Run
from compactlab.text import counted, printable
from compactlab.ui.compare.prompt_choices import use_on_tune
from compactlab.ui.compare.summaries_form import SUMMARIES, summaries_form
from compactlab.ui.shared.evidence.displays import chart, headline_and_notes, table
from compactlab.ui.shared.page_parts import request_messages, section

_MOST_CARDS = 12
_EXPLAINED = {
    "What it keeps by itself": "The model's own text is scored separately from the quotes that the fact guard adds.",
    "What it makes up": "Values that the conversation lacks are marked. A judge can check every sentence.",
    "How it holds up": "You see its cost, its speed, and what is left after several compactions.",
}


def summaries_tab() -> None:
    SUMMARIES.tab(summaries_form, _view, _EXPLAINED)


def _view(run: Run, result: SummariesResult) -> None:
    key = f"summaries-{run.id}"
    headline_and_notes(result, bool(result.errors))
    section(
        "Scores",
        "An older fact is one that the recent messages lack, so only the summary can keep it. "
        "“By itself” means in the summarizer's own text, before the fact guard adds quotes.",
    )
    table(result.overview())
    prompted = [name for name in result.ranking() if (policy := result.policies[name]) and writes_freely(policy)]
    if prompted:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.selectbox("Prompt to use", prompted, key=f"{key}-use", width=340)
            policy = result.policies[name]
            assert policy is not None
            use_on_tune(policy.model_dump(include={"summary_preset", "summary_prompt"}), f"{key}-tune")
    section("Summaries side by side", "False statements are marked in red.")
    number = _conversation_picker(result.titles, [(t.conversation, t.summary) for t in result.trials], key)
    trials = [trial for trial in result.trials if trial.conversation == number]
    st.html(cards(map(trial_card, trials)))
    _source_messages(run, result.digests[number], key)
    section("More measures")
    table(result.details())
    if decay := figures.decay_chart(result):
        section(
            "Over repeated compactions",
            "This shows how many facts from the first compaction are still there after each later one.",
        )
        chart(decay, f"{key}-decay", "The share of early facts that each summary still holds, by compaction")


def grid_summaries(result: GridResult, key: str) -> None:
    if not result.summaries:
        return
    section("Summaries", "These were written during the run. Any with a false statement come first.")
    number = _conversation_picker(result.titles, [(w.conversation, w.summary) for w in result.summaries], key)
    written = [each for each in reversed(result.summaries) if each.conversation == number]
    last = {each.policy: each for each in reversed(written)}
    shown = [each for each in written if each.summary.false or each is last[each.policy]]
    shown.sort(key=lambda each: not each.summary.false)
    st.html(cards(summary_card(each.policy, each.summary) for each in shown[:_MOST_CARDS]))
    if len(shown) > _MOST_CARDS:
        st.caption(f"These are {_MOST_CARDS} of {len(shown):,}.")


def _conversation_picker(titles: list[str], summaries: list[tuple[int, Summary]], key: str) -> int:
    """Those with false statements come first."""
    false: dict[int, int] = {}
    for number, summary in sorted(summaries, key=lambda pair: pair[0]):
        false[number] = false.get(number, 0) + len(summary.false)

    def name(number: int) -> str:
        return printable(titles[number]) + f" · {counted(false[number], 'false statement')}" * bool(false[number])

    numbers = sorted(false, key=lambda number: -false[number])
    return st.selectbox("Conversation", numbers, format_func=name, key=f"{key}-about", label_visibility="collapsed")


def _source_messages(run: Run, digest: str, key: str) -> None:
    """To look up the message that a verdict or a missed fact names."""
    if not run.spec:
        return
    shown = st.expander("The conversation", icon=":material/forum:", key=f"{key}-messages", on_change="rerun")
    if shown.open:
        conversations = open_store().conversations
        stored = (conversations.get(entry.id) for entry in conversations.entries(run.spec["conversations"]))
        with shown:
            if conversation := next((each for each in stored if each.digest == digest), None):
                request_messages(conversation.messages, height="32rem")
            else:
                st.caption("This conversation has been changed or deleted since the run.")
