"""Having the policy's summarizer write what stands for the messages before the cut."""

from dataclasses import dataclass, replace

from compactlab.engine.context import SummaryCall
from compactlab.engine.job import Job
from compactlab.engine.quoting.secrets import find_secrets
from compactlab.engine.quoting.transcript import Transcript
from compactlab.engine.state import BUILTIN, Memory
from compactlab.engine.steps import Steps
from compactlab.engine.summary.asking import ask_model
from compactlab.engine.summary.builtin import Quoter
from compactlab.engine.summary.guard import invented_values, restored_values
from compactlab.errors import InputError
from compactlab.models.calls import Endpoint

MODEL_SHARE = 0.55
"""The share of the summary that a model is asked to fill where the guard's quotes follow it."""
_SHARE_WITHOUT_GUARD = 0.8
# Of that, what the earlier turns get when the steps of the turn in progress are summarized too.
_EARLIER_TURNS = 0.35
# Where quotes are also recalled for each question, a model's summary takes this share of the budget.
_BESIDE_RECALL = 0.3
# Fewer tokens than this hold no sentence.
_LEAST_SUMMARY = 12


@dataclass(frozen=True)
class Written:
    summary: str
    record: str
    by: str
    restored: tuple[str, ...] = ()
    invented: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Assignment:
    start: int
    cut: int
    pinned: range
    tokens: int
    most: int
    """A model's text is taken whole even if it is longer than `tokens`, up to this."""
    firm: int
    """What the first claims may take, even if that leaves less room for the coming rounds."""
    recalls: bool


def write_summary(job: Job, earlier: Memory, task: Assignment, calls: list[SummaryCall]) -> Steps[Written]:
    """The model's calls are added to `calls`, so that they can be paid for even after a failure."""
    if not job.policy.summarizes or job.policy.summarizer == BUILTIN or task.most < _LEAST_SUMMARY:
        return _by_builtin(job, task)
    endpoint, quoter = _summarizer(job), Quoter(job, task.start, task.cut, task.pinned)
    most = task.most - quoter.least_tokens - 2
    if most < _LEAST_SUMMARY:
        return _by_builtin(job, task)
    tokens = task.tokens
    if task.recalls and job.policy.summary_tokens is None:
        tokens = min(tokens, int(job.budget.history * _BESIDE_RECALL))
    length = min(int(tokens * (MODEL_SHARE if job.policy.fact_guard else _SHARE_WITHOUT_GUARD)), most)
    summary, record = yield from _by_model(job, endpoint, earlier, task, quoter.transcript, length, most, calls)
    if (used := job.meter.text(summary) + job.meter.text(record)) > most:
        note = f"The summary by {endpoint.model} was too long twice, so quotes are sent in its place."
        fallback = _by_builtin(job, task)
        return replace(fallback, warnings=(note, *fallback.warnings))
    own = f"{summary}\n{record}"
    quoter.already_said(own)
    quotes = quoter.quote(
        max(tokens - used - 4, quoter.least_tokens), task.firm - used - 4, task.recalls, guarding=True
    )
    sources = (f"{m.day} {m.full_text}" for m in job.history.between(0, task.cut))
    invented = invented_values(own, sources) if job.policy.fact_guard else ()
    warnings = [f"The summary has values that the conversation does not: {', '.join(invented)}."] if invented else []
    return Written(
        "\n\n".join(filter(None, (summary, quotes.summary))),
        "\n\n".join(filter(None, (record, quotes.record))),
        endpoint.model,
        restored_values(own, quotes.summary) + restored_values(own, quotes.record),
        invented,
        (*warnings, *quotes.warnings),
    )


def own_text(job: Job, memory: Memory, text: str) -> str:
    """A stored summary without the guard's quotes, which are chosen afresh each time."""
    for heading in (job.labels.quotes, job.labels.steps) if memory.written_by != BUILTIN else ():
        text = f"\n\n{text}".partition(f"\n\n{heading}\n")[0].strip()
    return text


def _by_builtin(job: Job, task: Assignment) -> Written:
    # It reads the old messages afresh each time, so ten compactions lose no more than one.
    quoter = Quoter(job, task.start, task.cut, task.pinned)
    summary, record, warnings = quoter.quote(
        task.tokens,
        max(task.firm, min(quoter.least_tokens, task.most)),
        task.recalls and job.policy.summary_tokens is None,
    )
    if not (summary or record or task.pinned) and task.cut > task.start:
        # Even with nothing worth quoting, the model should know that there was more.
        summary = job.labels.left_out if job.meter.text(job.labels.left_out) <= task.most else ""
    return Written(summary, record, BUILTIN, warnings=warnings)


def _by_model(
    job: Job,
    endpoint: Endpoint,
    earlier: Memory,
    task: Assignment,
    transcript: Transcript,
    length: int,
    most: int,
    calls: list[SummaryCall],
) -> Steps[tuple[str, str]]:
    """The summary of the turns before the pinned message, and the record of the steps after it."""
    summary, record = own_text(job, earlier, earlier.summary), own_text(job, earlier, earlier.record)
    unread = earlier.covered if summary or record else 0
    pinned, same_turn = task.pinned, bool(task.pinned) and earlier.pinned == task.pinned

    def lines(start: int, stop: int) -> list[str]:
        return _lines(job, transcript, start, stop)

    def ask(so_far: str, new: list[str], share: float, most: int) -> Steps[str]:
        if not new and job.meter.text(so_far) <= most * share:
            return so_far
        text = yield from ask_model(job, endpoint, so_far, new, int(length * share), int(most * share), calls)
        return transcript.without_secrets(text, find_secrets(text))

    before = []
    if earlier.pinned and not same_turn:
        before = [*lines(earlier.pinned.start, earlier.pinned.stop), *filter(None, [record])]
    if not pinned:
        return (yield from ask(summary, before + lines(unread, task.cut), 1, most)), ""
    summary = yield from ask(summary, before + lines(unread, pinned.start), _EARLIER_TURNS, most)
    steps = lines(max(unread, pinned.stop), task.cut)
    asked = lines(pinned.start, pinned.stop) if steps else []
    share = 1 - _EARLIER_TURNS if summary else 1
    return summary, (yield from ask(record if same_turn else "", asked + steps, share, most))


def _lines(job: Job, transcript: Transcript, start: int, stop: int) -> list[str]:
    """Secrets are masked first, so that the summarizer cannot copy one."""
    secrets: dict[int, list[str]] = {}
    for said in transcript.utterances:
        secrets.setdefault(said.position, []).extend(said.passages.secrets)
    lines = []
    for position, message in enumerate(job.history.between(start, stop), start):
        if text := message.full_text.strip():
            role = job.labels.speakers["result" if message.role == "tool" else message.role]
            speaker = f"{role} {message.name}".strip() if message.role == "tool" else message.name or role
            line = f"{f'[{message.day}] ' if message.day else ''}{speaker}: {text}"
            # Further lines are indented, so that no text can pose as another speaker.
            lines.append(transcript.without_secrets(line, secrets.get(position, ())).replace("\n", "\n  "))
    return lines


def _summarizer(job: Job) -> Endpoint:
    if isinstance(job.policy.summarizer, Endpoint):
        return job.policy.summarizer
    if not job.targets:
        raise InputError("The summarizer is `current`, but there is no model: pass model= or set target_models.")
    return job.targets[0]
