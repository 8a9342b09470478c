"""Running a grid. Contexts are built while earlier questions are being answered."""

import json
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby

from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Context
from compactlab.errors import CompactlabError
from compactlab.lab.grid.grading import cause, judge_request, match, read_judgement
from compactlab.lab.grid.result import CAUSES, FULL, NO_MODEL, Answer, GridResult
from compactlab.lab.grid.spec import Grid
from compactlab.lab.naming import titles
from compactlab.lab.paid.caller import Caller, Model, ReplyCache, provider_of
from compactlab.lab.paid.cap import NotCalledError
from compactlab.lab.paid.estimate import Estimate, Rehearsal
from compactlab.lab.presence import Presence, passage_with
from compactlab.lab.reader import best_passage
from compactlab.lab.walking import Moment, Walk, calls_a_model, in_order, moment_of
from compactlab.lab.workers import Progress
from compactlab.models.calls import ModelError, Request
from compactlab.text import shorten

READER = "Built-in reader (not a model)"
_PASSAGE = 400


def run_grid(grid: Grid, caller: Caller | None = None, progress: Progress | None = None) -> GridResult:
    """A cancel or the cap ends it early, with the unasked probes marked as not scored."""
    return _Run(grid, caller or Caller()).run(progress)


def estimate_grid(
    grid: Grid, cache: ReplyCache | None = None, models: Sequence[Model] = (), progress: Progress | None = None
) -> Estimate:
    """`models` give the prices of summarizers. A judge is taken to read every answer."""
    rehearsal = Rehearsal(cache, models)
    if grid.models or any(map(calls_a_model, grid.named_policies.values())):
        _Run(grid, rehearsal).run(progress)
    return rehearsal.estimate


class _Run:
    def __init__(self, grid: Grid, caller: Caller) -> None:
        self.grid, self.caller = grid, caller
        self.judge = Model.of(grid.judge) if grid.judge else None
        caller.learn([*grid.named_models, *filter(None, [self.judge])])
        caller.check_prices(grid.endpoints)
        self.questions, set_aside = grid.probes
        labels = [model.label for model in grid.named_models] or [READER if grid.question else NO_MODEL]
        digests = [conversation.digest for conversation in grid.conversations]
        self.result = GridResult(
            grid.named_policies, labels, grid.method, titles(grid.conversations), digests, self.questions, [], set_aside
        )
        self._places: dict[str, int] = {}
        self._lock = threading.Lock()
        self._crash: BaseException | None = None
        # A pool to a provider, so that a slow one holds up no other. Its spare threads call while others grade.
        providers = {provider_of(model.endpoint) for model in grid.named_models}
        self._askers = {provider: ThreadPoolExecutor(2 * caller.concurrency) for provider in providers}

    def run(self, progress: Progress | None) -> GridResult:
        grid, result, caller = self.grid, self.result, self.caller
        total = len(self.questions) * len(result.policies) * len(result.models)
        readers: list[Model | None] = [*grid.named_models] if grid.models else [None]
        free, waiting = ThreadPoolExecutor(1), ThreadPoolExecutor(caller.concurrency)
        try:
            for _, group in groupby(range(len(self.questions)), lambda number: self.questions[number].conversation):
                numbers = list(group)
                for name, policy in result.policies.items():
                    for model in readers:
                        self._submit(waiting if calls_a_model(policy) else free, self._build, numbers, name, model)
            pause = threading.Event()
            while len(result.answers) < total and self._crash is None:
                if progress:
                    progress(len(result.answers) / total, f"{len(result.answers):,} of {total:,} answers")
                pause.wait(0.02)
            if self._crash:
                raise self._crash
        except BaseException:
            caller.stop.set()
            raise
        finally:
            for pool in (free, waiting, *self._askers.values()):
                pool.shutdown(cancel_futures=True)
        return self._finish()

    def _submit(self, pool: ThreadPoolExecutor, work: Callable[..., None], *arguments: object) -> None:
        def note_crash(done: Future[None]) -> None:
            self._crash = self._crash or (None if done.cancelled() else done.exception())

        pool.submit(work, *arguments).add_done_callback(note_crash)

    def _build(self, numbers: list[int], name: str, model: Model | None) -> None:
        conversation = self.grid.conversations[self.questions[numbers[0]].conversation]
        probes = [self.questions[number].probe for number in numbers]
        compactor = Compactor(self.result.policies[name], self.caller)
        walk, presence = (
            Walk(compactor, conversation, self.grid.method, model.endpoint if model else None),
            Presence(probes),
        )
        moments: dict[Moment, list[int]] = {}
        for place, probe in enumerate(probes):
            moments.setdefault(moment_of(probe, conversation, asked=model is not None), []).append(place)
        failure = None
        for moment in sorted(moments, key=in_order):
            label = model.label if model else self.result.models[0]
            answers = [Answer(numbers[place], name, label, "error") for place in moments[moment]]
            try:
                if self.caller.stop.is_set():
                    raise NotCalledError("Not asked: the run was cancelled.")
                # Later moments lie beyond the summary that failed, and would only try it again.
                context = None if failure else walk.at(moment)
            except CompactlabError as error:
                context, failure = None, str(error)
            if context is None:
                self.result.answers += [replace(answer, text=failure or "") for answer in answers]
                failure = failure if calls_a_model(compactor.policy) else None
                continue
            request = self._keep(context)
            for answer in answers:
                answer.request, answer.tokens, answer.exact = request, context.tokens.total, context.tokens.exact
                if model:
                    self._submit(self._askers[provider_of(model.endpoint)], self._ask, answer, context, model)
            if model is None:
                for answer, held in zip(answers, presence.held(context, moments[moment]), strict=True):
                    self._read(answer, context, held)

    def _read(self, answer: Answer, context: Context, held: bool) -> None:
        probe = self.questions[answer.question].probe
        passage = passage_with(context.messages, probe.answers if held else probe.outdated)
        answer.verdict = "right" if held else "outdated" if passage else "dropped" if probe.answers else "ungraded"
        if self.grid.question:
            answer.verdict, passage = "ungraded", best_passage(context.messages, probe.question)
        answer.text = passage if len(passage) <= _PASSAGE else _around(passage, probe.answers + probe.outdated)
        self.result.answers.append(answer)

    def _ask(self, answer: Answer, context: Context, model: Model) -> None:
        question = self.questions[answer.question]
        probe, request = question.probe, Request(model.endpoint, context.messages, self.grid.reply_tokens)
        try:
            if isinstance(self.caller, Rehearsal):
                stored = self.caller.count(request)
                if self.judge and probe.answers and not (stored and match(probe, stored)[1]):
                    text = stored.text if stored else f"Answer {answer.request} of {model.label}"
                    self.caller.count(judge_request(self.judge.endpoint, probe, text))
                raise NotCalledError("Not asked: this is a rehearsal.")
            reply = self.caller.complete(request)
            answer.text, answer.cost, answer.seconds = reply.text, self.caller.cost(request, reply), reply.seconds
            answer.price_assumed = bool((prices := self.caller.prices(model.endpoint)) and prices.assumed)
            if reply.usage:
                answer.tokens, answer.exact = reply.usage.input_tokens, True
            if not probe.answers and reply.text.strip():
                answer.verdict = "ungraded"
            else:
                grade, certain = match(probe, reply)
                if self.judge and not certain:
                    grade = read_judgement(self.caller.complete(judge_request(self.judge.endpoint, probe, reply.text)))
                    answer.judged = True
                answer.verdict = cause(grade, probe, self.grid.conversations[question.conversation], context)
        except ModelError as error:
            answer.text = str(error) + (f"\nIt began: {shorten(answer.text, 200)}" if answer.text.strip() else "")
        self.result.answers.append(answer)

    def _keep(self, context: Context) -> int:
        result, places = self.result, []
        with self._lock:
            for message in context.messages:
                place = self._places.setdefault(json.dumps(message, default=str), len(result.messages))
                if place == len(result.messages):
                    result.messages.append(message)
                places.append(place)
            result.requests.append(places)
            return len(result.requests) - 1

    def _finish(self) -> GridResult:
        result, caller = self.result, self.caller
        order = {name: place for names in (result.policies, result.models) for place, name in enumerate(names)}
        result.answers.sort(key=lambda answer: (answer.question, order[answer.policy], order[answer.model]))
        for answer in result.answers if self.grid.models and FULL in result.policies else ():
            if answer.verdict in CAUSES and result.answer(FULL, answer.model, answer.question).verdict in CAUSES:
                answer.verdict = "hard"
        result.calls, result.spent, result.unpriced = caller.calls, caller.spending.spent, sorted(caller.unpriced)
        result.assumed = sorted(caller.assumed)
        result.stopped = "cancelled" if caller.stop.is_set() else "cap" if caller.spending.capped else ""
        return result


def _around(passage: str, values: tuple[str, ...]) -> str:
    start = max(max((passage.rfind(value) for value in values), default=0) - _PASSAGE // 2, 0)
    return ("…" if start else "") + passage[start : start + _PASSAGE] + ("…" if start + _PASSAGE < len(passage) else "")
