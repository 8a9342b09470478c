"""From a mode's plan to a context. Every message is adapted to the provider here, once."""

from dataclasses import replace
from functools import partial

from compactlab.engine.budget import knowledge_text
from compactlab.engine.context import Context, Fate, Outcome, Tokens
from compactlab.engine.history import History
from compactlab.engine.job import Job, Plan
from compactlab.engine.providers.joining import Traced, alternating, prefixed, with_few_cache_marks, with_unique_ids
from compactlab.engine.state import State
from compactlab.errors import ContextOverflowError
from compactlab.text import counted


def assemble(job: Job, plan: Plan) -> Context:
    messages, tokens = draft(job, plan)
    failure = f" Compaction failed: {plan.outcome.reason}" if plan.outcome.status == "failed" else ""
    _check_window(job, tokens.total, "The context is", failure)
    history, memory = job.history, plan.memory
    return Context(
        messages=[message for message, _ in messages],
        state=_state(job, plan),
        outcome=_outcome(job, plan, tokens),
        tokens=tokens,
        budget=job.budget,
        summary="\n\n".join(filter(None, (memory.summary, memory.record))),
        sources=[sources for _, sources in messages],
        _fates=partial(_fates, history, plan, set(job.cut_results)),
    )


def check_input_fits(job: Job) -> None:
    """Before any summary is paid for."""
    _check_window(job, job.fixed_tokens + job.input_tokens, "The system prompt, tools and pending message are")


def draft(job: Job, plan: Plan) -> tuple[list[Traced], Tokens]:
    history, meter, memory, dialect = job.history, job.meter, plan.memory, job.dialect
    body: list[Traced] = [(dict(notice), ()) for notice in plan.notices]
    summary_tokens = input_tokens = 0
    unchanged_from = _unchanged_from(job, plan)
    for part in (*job.opening(memory), range(memory.covered, len(history))):
        if not isinstance(part, range):
            body.append((job.own(part), ()))
            summary_tokens += meter.message(part)
            continue
        for block in reversed(list(history.blocks_back(part.start, part.stop))):
            for message, place in job.block(block, memory.shortened, block.start < unchanged_from):
                if (at := block.start + place) in plan.skipped:
                    continue
                if at in history.asked or at in history.newest:
                    input_tokens += meter.message(message)
                body.append((message, (history.lead + at,)))
    if history.newest and dialect.family == "deepseek" and body[-1][0]["role"] == "assistant":
        body[-1] = body[-1][0] | {"prefix": True}, body[-1][1]
    refused_opening = body and body[0][0]["role"] != "user" and not dialect.any_role_order
    if refused_opening or (job.knowledge and not any(message["role"] == "user" for message, _ in body)):
        body.insert(0, ({"role": "user", "content": job.labels.opening}, ()))
    system = job.system if dialect.several_system_messages else alternating(job.system)
    body = body if dialect.any_role_order else alternating(body)
    # Both change from turn to turn and are not rules, so they go with the question, after the cacheable prefix.
    added = [_put_before_question(job, body, text) for text in (plan.quotes, knowledge_text(job.knowledge))]
    messages = [*system, *(with_unique_ids(body) if job.uses_tools else body)]
    if dialect.family == "anthropic":
        with_few_cache_marks(messages)
    recalled, knowledge = added
    tokens = Tokens(
        system=meter.messages(message for message, _ in system),
        tools=job.tool_tokens,
        knowledge=knowledge,
        summary=summary_tokens,
        recalled=recalled,
        recent=max(
            recent := meter.messages(m for m, _ in body) - knowledge - recalled - summary_tokens - input_tokens, 0
        ),
        # Joining messages of one role saves a few tokens.
        question=input_tokens + min(recent, 0),
        tokenizer=meter.tokenizer,
        exact=meter.exact,
    )
    return messages, tokens


def _put_before_question(job: Job, body: list[Traced], text: str) -> int:
    """Returns the tokens that it adds."""
    if not text:
        return 0
    asked = {job.history.lead + position for position in job.history.asked}
    users = [at for at, (message, _) in enumerate(body) if message["role"] == "user"]
    at = next((at for at in users if asked.intersection(body[at][1])), users[-1])
    message, sources = body[at]
    body[at] = prefixed(text, message), sources
    return job.meter.message(body[at][0]) - job.meter.message(message)


def _unchanged_from(job: Job, plan: Plan) -> int:
    """The first message whose author read all that now comes before it."""
    history, memory = job.history, plan.memory
    if plan.slides or job.knowledge or job.policy.filter_instructions:
        return max(memory.seen, history.pending)
    return max(memory.seen, history.turn_from(memory.decorated + 1))


def _state(job: Job, plan: Plan) -> State | None:
    """Claude must later be sent none of the thinking that it did with this turn's knowledge in view."""
    if job.knowledge and job.dialect.family == "anthropic" and not plan.slides and plan.outcome.status != "failed":
        return job.stored(replace(plan.memory, decorated=job.history.asked.stop - 1))
    return plan.state


def _outcome(job: Job, plan: Plan, tokens: Tokens) -> Outcome:
    outcome, memory, history = plan.outcome, plan.memory, job.history
    overrun = max(tokens.history - job.budget.history, 0) if job.policy.mode != "full" else 0
    notes = []
    if overrun:
        cause = "The uncompacted history" if outcome.status == "failed" else "The input is sent whole, so the context"
        notes.append(f"{cause} exceeds the history budget by {counted(overrun, 'token')}.")
    if job.cut_results:
        notes.append("The newest tool result does not fit the model's window, so its middle is left out.")
    left_out = memory.covered - len(memory.pinned) + len(plan.skipped) + len(memory.shortened) + len(job.cut_results)
    return replace(
        outcome,
        status="compacted" if job.cut_results and outcome.status == "skipped" else outcome.status,
        reason=" ".join([outcome.reason, *notes]),
        warnings=(*outcome.warnings, *notes),
        kept=len(history) - left_out,
        left_out=left_out,
        overrun=overrun,
    )


def _check_window(job: Job, tokens: int, subject: str, detail: str = "") -> None:
    window = job.budget.window
    if window is not None and (excess := tokens - window) > 0:
        raise ContextOverflowError(
            f"{subject} {excess:,} tokens over the model's window of {window:,}.{detail}", excess
        )


def _fates(history: History, plan: Plan, cut_results: set[int]) -> list[Fate]:
    memory = plan.memory
    fates: list[Fate] = ["kept" if at >= memory.covered else "dropped" for at in range(len(history))]
    summarized = range(memory.summarized_from, memory.covered) if memory.summary or memory.record else ()
    marks: dict[Fate, list[int]] = {
        "summarized": [*summarized],
        "recalled": [*plan.recalled],
        "kept": [*memory.pinned],
        "dropped": [*plan.skipped],
        "pending": [*history.asked, *history.newest],
        "condensed": [*memory.shortened, *cut_results],
    }
    for fate, positions in marks.items():
        for position in positions:
            fates[position] = fate
    prompt: list[Fate] = ["system"] * history.lead
    return prompt + fates
