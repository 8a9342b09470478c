"""What the engine did for the request that is shown, and who wrote its summary."""

import streamlit as st

from compactlab.engine.context import Context
from compactlab.engine.policy import Policy
from compactlab.lab.paid.conversation_client import usage_of
from compactlab.palette import Thing, badge
from compactlab.text import cost_text, counted, escape, plain, printable
from compactlab.ui.shared.errors import callback, show_error
from compactlab.ui.shared.model_registry import model_at
from compactlab.ui.shared.wording import for_the_screen
from compactlab.ui.shared.working_policy import change_policy
from compactlab.ui.tune.clients import NOT_EMBEDDED
from compactlab.ui.tune.paid_buttons import embed_button, summarize_button
from compactlab.ui.tune.preview import Preview, Summarizing
from compactlab.ui.tune.widgets import usual_budget_below

_MOST_NAMED = 3


def status(preview: Preview) -> None:
    summarizing = preview.summarizing
    if preview.built.error:
        show_error(preview.built.error)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.html(_lines(preview, preview.context) if preview.context else "<div></div>")
        if budget := _budget_that_compacts(preview):
            change = {"history_tokens": budget}
            st.button(f"Try a budget of {budget:,}", key="tune-lower", on_click=callback(change_policy), kwargs=change)
        elif summarizing and not summarizing.finished and preview.context:
            summarize_button(preview, summarizing)
    if summarizing and summarizing.failure:
        show_error(summarizing.failure)
    elif summarizing and summarizing.earlier and not preview.built.calls:
        with st.expander(plain(f"What {summarizing.earlier.model} wrote earlier"), type="compact"):
            st.text(printable(summarizing.earlier.text))
    if preview.policy.embedding and preview.built.client.lacks_vectors:
        embed_button(preview, preview.policy.embedding)


def _budget_that_compacts(preview: Preview) -> int | None:
    """Offered where production would send the whole conversation."""
    subject, context = preview.subject, preview.context
    at_end = subject.index == subject.requests - 1 and not subject.now
    if not (at_end and context and preview.policy.mode != "full") or context.outcome.left_out:
        return None
    # Only the past can be compacted, so a long question alone is no reason to lower the budget.
    half = preview.before.history // 2
    return usual_budget_below(half) if context.outcome.status != "failed" and preview.before.recent > half else None


def _lines(preview: Preview, context: Context) -> str:
    label, thing, text = _headline(preview, context)
    notes = (note for note in _notes(preview, context) if note not in text)
    lines = [f"{badge(label, thing)} {escape(text)}", *(f"{badge('Note', 'outdated')} {escape(n)}" for n in notes)]
    return "".join(f'<div class="cl-line">{line}</div>' for line in lines)


def _notes(preview: Preview, context: Context) -> list[str]:
    written = preview.built.last_summary
    notes = [
        "Recall searched by words alone, because some messages are not embedded yet."
        if NOT_EMBEDDED in note
        else for_the_screen(note)
        for note in dict.fromkeys((*context.outcome.warnings, *(written.warnings if written else ())))
    ]
    if preview.policy.mode in ("single_turn", "hybrid") and not context.tokens.question:
        notes.append("This mode depends on the question. Add a next question above.")
    if preview.before.history < context.tokens.history <= context.budget.history and not notes:
        notes.append("The whole history is smaller than this. Lower the history budget to see a saving.")
    if preview.built.how == "without_replay":
        notes.append(
            "These figures are provisional. "
            "Until the replay above has finished, this request is built as if it were the first to compact."
        )
    if preview.built.how == "other_guard":
        was = "off" if preview.policy.fact_guard else "on"
        notes.append(f"The model wrote this while the fact guard was {was}. Summarize again to see exactly what ships.")
    if preview.summarizing and preview.summarizing.recounted:
        notes.append("Tokens are counted as they were when this was written. The model's correction has changed since.")
    return notes + list(preview.subject.conversation.notes)


def _headline(preview: Preview, context: Context) -> tuple[str, Thing, str]:
    outcome, summarizing = context.outcome, preview.summarizing
    reason = for_the_screen(outcome.reason)
    if outcome.status == "failed":
        cause = "" if summarizing and summarizing.failure else f" {reason}"
        return "Failed", "lost", f"Nothing was compacted, and the history stays as it was.{cause}"
    if preview.stands_in:
        return _stand_in(preview.policy, summarizing)
    if summarizing and preview.built.calls and context.summary:
        return "Model summary", "summary", _by_a_model(preview, summarizing)
    if context.summary:
        return "Built-in summary", "summary", reason
    return ("Compacted", "summary", reason) if outcome.left_out else ("Sent whole", "headroom", reason)


def _stand_in(policy: Policy, summarizing: Summarizing | None) -> tuple[str, Thing, str]:
    text = "This is the built-in summary, not a model's."
    if summarizing is None:
        return "Preview", "outdated", f"{text} Choose a target model to write it."
    earlier = summarizing.earlier
    if earlier and (keys := earlier.changed(policy, summarizing.endpoint)):
        titles = [str(Policy.model_fields[key].title).lower() for key in keys]
        since = ", ".join(titles[:_MOST_NAMED]) + " and more" * (len(titles) > _MOST_NAMED)
        return "Out of date", "outdated", f"{text} {earlier.model} wrote one under other settings. Changed: {since}."
    return "Preview", "outdated", f"{text} It stands in until {summarizing.endpoint.model} has written one."


def _by_a_model(preview: Preview, summarizing: Summarizing) -> str:
    model, calls, last = model_at(summarizing.endpoint), preview.built.calls, preview.built.last_summary
    usages = [usage_of(call.request, call.reply) for call in calls]
    cost = cost_text(sum(map(model.prices.cost, usages)), model.price_assumed) if model.prices else "an unknown price"
    took = f"{counted(len(calls), 'call')}, {sum(call.reply.seconds for call in calls):.1f} s and {cost}"
    guard = "The fact guard is off."
    if preview.policy.fact_guard and last:
        guard = f"The fact guard put back {counted(len(last.restored), 'value')}."
    return f"{model.name} wrote it. Up to this request, that took {took}. {guard}"
