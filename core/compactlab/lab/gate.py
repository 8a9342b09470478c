"""A gate for CI: does a policy still keep enough, in few enough tokens?"""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from compactlab.engine.compactor import Compactor
from compactlab.engine.conversation import Conversation, ProbeOrigin
from compactlab.engine.policy import Policy
from compactlab.errors import CompactlabError, InputError
from compactlab.lab.grid.result import CAUSES, NO_MODEL, Answer, GridResult
from compactlab.lab.grid.run import run_grid
from compactlab.lab.grid.spec import NO_PROBES, Grid
from compactlab.lab.paid.caller import Caller
from compactlab.lab.probes import SOURCES, goal_sources
from compactlab.lab.replaying.result import ANY_MODEL
from compactlab.lab.results import Result, Row
from compactlab.lab.stats import percent
from compactlab.lab.turn_by_turn import Walk, request_points, variant
from compactlab.lab.workers import Progress
from compactlab.models.calls import Endpoint
from compactlab.text import counted

DEFAULT_MIN_KEPT = 0.9
TOKEN_SLACK = 0.05


class Baseline(BaseModel):
    """It holds digests and counts, and none of a conversation's text, so it can be committed."""

    version: Literal[1]
    passed: dict[str, bool]
    """By the digest of a probe and its model."""
    tokens: dict[str, int]
    """By the digest of a conversation and its model, the sum over its requests."""

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate(json.loads(path.read_bytes()))
        except OSError as error:
            raise InputError(f"Cannot read the baseline {path}: {error.strerror}.") from None
        except (ValidationError, ValueError, RecursionError):
            raise InputError(
                f"{path} is not a baseline that this release wrote. Make one with --save-baseline."
            ) from None


@dataclass(repr=False)
class GateResult(Result):
    grid: GridResult
    failures: list[str]
    regressed: list[Answer]
    """The misses behind the failures."""
    peak_tokens: int
    mean_tokens: float
    baseline: Baseline
    remarks: list[str]

    @property
    def passed(self) -> bool:
        return not self.failures

    def headline(self) -> str:
        return "Passed." if self.passed else "Failed: " + " ".join(self.failures)

    def notes(self) -> list[str]:
        return self.remarks

    def overview(self) -> list[Row]:
        return self.grid.overview()

    def rows(self) -> list[Row]:
        return [
            {
                "fact": question.probe.answers[0],
                "cause": CAUSES[answer.verdict],
                "conversation": self.grid.titles[question.conversation],
                "message": None if question.probe.source is None else question.probe.source + 1,
                "source": question.probe.origin,
                "model": answer.model,
                "question": question.probe.question,
            }
            for answer in self.regressed
            for question in [self.grid.questions[answer.question]]
        ]


def check(
    grid: Grid,
    *,
    min_kept: float | None = None,
    max_tokens: int | None = None,
    max_false: int | None = None,
    baseline: Baseline | None = None,
    sources: Collection[ProbeOrigin] = (),
    caller: Caller | None = None,
    progress: Progress | None = None,
) -> GateResult:
    """Judges the grid's one policy. Where it cannot judge, it raises.

    Args:
        min_kept: The least share of each source's probes that must pass.
        max_tokens: The most tokens in any one request.
        max_false: The most false statements in all of the summaries together.
        baseline: An earlier run. Losing a probe that it passed fails, and so do 5% more tokens.
        sources: The probes that count. By default, those that `goal_sources` picks.
    """
    if not all(isinstance(arm, Policy) for arm in grid.arms.values()):
        raise InputError("The gate checks a policy. Score a function or a vendor's compaction in a grid.")
    caller = caller or Caller()
    walked: dict[tuple[str, str], list[int]] = {}

    def note(conversation: Conversation, model: str, sizes: list[int]) -> None:
        walked[conversation.digest, model] = sizes

    result = run_grid(replace(grid, controls=False), caller, progress, on_walk=note)
    if result.errors:
        why, _ = result.errors.most_common(1)[0]
        raise CompactlabError(f"Cannot judge: {result.errors.total():,} probes were not scored. {why}")
    gated = goal_sources(Counter(question.probe.origin for question in result.questions), sources)
    if not gated:
        raise InputError(NO_PROBES)
    ((name, policy),) = result.policies.items()
    requests = list(_request_sizes(grid, policy, caller, walked))
    result.set_bill(caller.bill)
    sizes = [tokens for _, _, each in requests for tokens in each]
    keys = [_key(result, answer) for answer in result.answers]
    now = Baseline(
        version=1,
        passed={key: answer.verdict == "right" for key, answer in zip(keys, result.answers, strict=True)},
        tokens={_digest(conversation, model): sum(each) for conversation, model, each in requests},
    )
    gate = GateResult(result, [], [], max(sizes, default=0), fmean(sizes or [0]), now, [])
    if min_kept is None and max_tokens is None and max_false is None and baseline is None:
        min_kept = DEFAULT_MIN_KEPT
    for model in result.models:
        for source in gated:
            rate = result.share(name, model, source).rate or 0
            if min_kept is not None and rate < min_kept - 1e-9:
                on = "" if model == NO_MODEL else f" on {model}"
                gate.failures.append(f"{SOURCES[source]}: {percent(rate)} kept{on}, below {min_kept * 100:g}%.")
                gate.regressed += [answer for answer in result.cell(name, model, source) if answer.verdict in CAUSES]
    if max_tokens is not None and gate.peak_tokens > max_tokens:
        gate.failures.append(f"The largest request has {gate.peak_tokens:,} tokens, above {max_tokens:,}.")
    if max_false is not None:
        _count_false(gate, max_false)
    if baseline:
        _compare(gate, baseline, dict(zip(keys, result.answers, strict=True)), sources or SOURCES)
    return gate


def _count_false(gate: GateResult, most: int) -> None:
    summaries = [written.summary for written in gate.grid.summaries]
    if (false := sum(len(summary.false) for summary in summaries)) > most:
        gate.failures.append(f"The summaries have {counted(false, 'false statement')}, above {most:,}.")
    elif any(summary.undecided == len(summary.statements) > 0 for summary in summaries):
        raise CompactlabError("Cannot judge: on one of the summaries, the judge gave no verdict with real evidence.")


def _request_sizes(
    grid: Grid, policy: Policy, caller: Caller, walked: dict[tuple[str, str], list[int]]
) -> Iterator[tuple[str, str, list[int]]]:
    """Each conversation's digest and each model's label, with the tokens of every request.

    A conversation is replayed here only if the grid has not `walked` through all of it.
    """
    readers: dict[str, Endpoint | None] = {model.label: model.endpoint for model in grid.named_models}
    shared = Compactor(policy)
    for conversation in filter(request_points, grid.conversations):
        for label, endpoint in (readers or {ANY_MODEL: None}).items():
            sizes = walked.get((conversation.digest, label if endpoint else NO_MODEL), [])
            if len(sizes) < len(request_points(conversation)):
                walk = Walk(variant(shared, policy, caller.about(conversation)), conversation, model=endpoint)
                sizes = [context.tokens.total for _, context in walk.turns()]
            yield conversation.digest, label, sizes


def _compare(gate: GateResult, before: Baseline, answers: dict[str, Answer], sources: Collection[ProbeOrigin]) -> None:
    now = gate.baseline
    if before.passed.keys().isdisjoint(now.passed):
        raise InputError("The baseline shares no probe with this run: it is of other conversations or models.")
    if gone := len(before.passed.keys() - now.passed.keys()):
        gate.remarks.append(f"{gone:,} of the baseline's {len(before.passed):,} probes are not in this run.")
    lost = [
        answer
        for key, answer in answers.items()
        if before.passed.get(key)
        and not now.passed[key]
        and gate.grid.questions[answer.question].probe.origin in sources
    ]
    if lost:
        gate.failures.append(f"{len(lost):,} that the baseline kept {'is' if len(lost) == 1 else 'are'} now lost.")
        gate.regressed = list({id(answer): answer for answer in lost + gate.regressed}.values())
    shared = before.tokens.keys() & now.tokens.keys()
    earlier, later = (sum(run.tokens[key] for key in shared) for run in (before, now))
    if earlier and later > earlier * (1 + TOKEN_SLACK):
        gate.failures.append(f"Tokens are {later / earlier - 1:.0%} above the baseline.")


def _key(result: GridResult, answer: Answer) -> str:
    question = result.questions[answer.question]
    probe = question.probe
    asked = probe.question if probe.origin in ("user", "model") else probe.answers
    return _digest(result.digests[question.conversation], probe.origin, probe.upto, asked, answer.model)


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
