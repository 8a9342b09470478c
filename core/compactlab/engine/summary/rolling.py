"""The rolling summary: deciding whether to compact, and what the context is either way."""

from dataclasses import replace

from compactlab.engine.context import Outcome
from compactlab.engine.job import Job, Plan
from compactlab.engine.quoting.required import find_required
from compactlab.engine.quoting.secrets import find_secrets, masked
from compactlab.engine.state import Memory
from compactlab.engine.steps import Steps
from compactlab.engine.summary.compacting import compact
from compactlab.engine.summary.triggers import optional_trigger
from compactlab.text import counted

# A summary that was made for a smaller window is written again once the budget is this many times as large.
_OUTGROWN = 1.5


def roll(job: Job, recalls: bool = False, due: str = "", reserved: int = 0) -> Steps[Plan]:
    """`due` is the mode's own reason to compact now. `reserved` tokens of the past's room are spoken for."""
    history, stored = job.history, usable_memory(job)
    # Whatever was sent under a state that is now set aside differed from what is sent now.
    memory = stored or Memory(seen=len(history) if job.state and job.dialect.family == "anthropic" else 0)
    state = job.state if stored else job.stored(memory) if memory.seen else None
    load = job.load(memory, job.room)
    over = load + reserved > job.room

    def unchanged(reason: str) -> Plan:
        return Plan(Outcome("skipped", f"{reason}{standing(memory)}"), memory, state)

    if not over:
        if memory.covered >= history.past_stop:
            return unchanged(
                "Nothing new to summarize." if stored else "Not enough to compact: no turn is finished yet."
            )
        if (said := _text_messages(job)) < job.policy.min_messages:
            return unchanged(f"Not enough to compact: {said} of the {job.policy.min_messages} messages needed.")
        if job.manual and stored and memory.seen == len(history) and memory.covered:
            return unchanged("Nothing new since the last compaction.")
    asked_for = None if over or job.manual else optional_trigger(job, memory, load + job.input_tokens)
    cause = "" if job.manual else "the history passed its budget" if over else asked_for or due
    if not (job.manual or cause):
        return unchanged("The context fits its budget.")
    after, outcome = yield from compact(job, memory, job.room, cause, job.manual or bool(asked_for), recalls)
    if outcome.status == "failed":
        return Plan(outcome, memory, job.state)
    if over or job.load(after) < load:
        return Plan(outcome, after, job.stored(after))
    if job.manual:
        note = "The result is no smaller than what it replaces."
        outcome = replace(outcome, reason=f"{outcome.reason} {note}", warnings=(*outcome.warnings, note))
        return Plan(outcome, after, job.stored(after))
    # Remembering the attempt keeps the trigger from paying for it again on the next turn.
    memory = replace(memory, seen=len(history))
    declined = unchanged("A summary would be no smaller than what it replaces.")
    return replace(declined, state=job.stored(memory), outcome=replace(declined.outcome, calls=outcome.calls))


def usable_memory(job: Job) -> Memory | None:
    memory = job.remembered()
    if memory is None or job.budget.history > memory.budget * _OUTGROWN > 0:
        return None
    if job.state and job.state["version"] == 1:
        # These were written before secrets were masked, and do not say which fields were required of them.
        matches = find_required(job.history.between(0, memory.covered), job.policy.required_fields)
        secrets = {*job.study(0, memory.covered).transcript.secrets, *find_secrets(memory.summary)}
        if any(match.value not in memory.summary for match in {m.field: m for m in matches}.values()):
            return None
        if (summary := masked(memory.summary, secrets, job.labels.mask)) != memory.summary:
            memory = replace(memory, summary=summary)
            job.state = job.stored(memory)
    return memory


def standing(memory: Memory) -> str:
    """What earlier compactions left out, for the reason of a turn that makes none."""
    old = memory.covered - len(memory.pinned)
    parts = [f"{counted(old, 'message')} {'summarized' if memory.summary or memory.record else 'left out'}"] * bool(old)
    parts += [f"{counted(len(memory.shortened), 'tool result')} shortened"] * bool(memory.shortened)
    return f" From earlier compactions it has {' and '.join(parts)}." if parts else ""


def _text_messages(job: Job) -> int:
    """Counted no further than the policy's minimum. An agent's step counts as one."""
    count = 0
    for position, role in enumerate(job.history.roles):
        if count >= job.policy.min_messages:
            break
        count += role in ("user", "assistant") and not job.history[position].is_empty
    return count
