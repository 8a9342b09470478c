"""Running a grid. Contexts are built while earlier questions are being answered."""

import json
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Context
from compactlab.engine.conversation import Conversation
from compactlab.engine.policy import Policy
from compactlab.errors import CompactlabError, InputError
from compactlab.lab.arms import endpoints_of
from compactlab.lab.arms.outside import readers_of
from compactlab.lab.grid import answering
from compactlab.lab.grid.contexts import Contexts
from compactlab.lab.grid.result import CAUSES, FULL, NO_MODEL, Answer, GridResult, Verdict, Written
from compactlab.lab.grid.spec import Grid
from compactlab.lab.naming import titles
from compactlab.lab.paid.caller import Caller, ReplyCache
from compactlab.lab.paid.cancelling import CANCELLED
from compactlab.lab.paid.estimate import Estimate, Rehearsal
from compactlab.lab.paid.lanes import Lanes
from compactlab.lab.paid.model import Model
from compactlab.lab.presence import Presence
from compactlab.lab.summaries.reference import Reference
from compactlab.lab.summaries.trying import Examiner, writes_freely
from compactlab.lab.turn_by_turn import Moment, calls_a_model, in_order, moment_of
from compactlab.lab.workers import Progress
from compactlab.models.calls import ChatMessage, Request

READER = "Built-in reader (not a model)"
_CHANGED = "Not asked: its conversation has been changed or deleted since the run began."

OnWalk = Callable[[Conversation, str, list[int]], None]


def run_grid(
    grid: Grid,
    caller: Caller | None = None,
    progress: Progress | None = None,
    *,
    earlier: GridResult | None = None,
    on_start: Callable[[GridResult], None] | None = None,
    on_walk: OnWalk | None = None,
) -> GridResult:
    """Scores each policy with each model on every probe.

    Args:
        caller: Makes the calls. Its cancel or cap ends the run early, and the probes not asked are not scored.
        earlier: An unfinished result of the same grid. Its answers and its bill are kept, and the rest is asked.
        on_start: Is given the result before any call. Its answers are `waiting`, and are filled in as they come.
        on_walk: Is given a conversation, a model's label and the tokens of the requests that were replayed for it.
    """
    result = _reopened(grid, earlier) if earlier else _blank(grid)
    if on_start:
        on_start(result)
    return _Run(grid, caller or Caller(), result, on_walk).run(progress)


def estimate_grid(
    grid: Grid, cache: ReplyCache | None = None, models: Sequence[Model] = (), progress: Progress | None = None
) -> Estimate:
    """What `run_grid` would spend. `models` give the prices of summarizers. A judge is taken to read every answer."""
    rehearsal = Rehearsal(cache, models)
    if grid.is_paid:
        run_grid(grid, rehearsal, progress)
    return rehearsal.estimate


def _blank(grid: Grid) -> GridResult:
    (questions, set_aside), policies = grid.probes, grid.named_policies
    labels = [model.label for model in grid.named_models] or [READER if grid.question else NO_MODEL]
    digests = [conversation.digest for conversation in grid.conversations]
    answers = [
        Answer(n, name, label, "waiting") for n in range(len(questions)) for name in policies for label in labels
    ]
    result = GridResult(
        policies, labels, grid.method, titles(grid.conversations), digests, questions, answers, set_aside
    )
    models = [(model.label, model.endpoint) for model in grid.named_models]
    result.readers = {name: readers_of(arm, models) for name, arm in grid.arms.items() if not isinstance(arm, Policy)}
    return result


def _reopened(grid: Grid, earlier: GridResult) -> GridResult:
    if list(earlier.policies) != list(grid.named_policies) or len(earlier.models) != max(len(grid.named_models), 1):
        raise InputError("This run cannot be resumed with other policies or models. Start a new one.")
    present = {conversation.digest for conversation in grid.conversations}

    def reopen(answer: Answer) -> Answer:
        place = earlier.questions[answer.question].conversation
        if answer.verdict != "error" or place in earlier.deleted:
            return replace(answer)
        if earlier.digests[place] in present:
            return Answer(answer.question, answer.policy, answer.model, "waiting")
        return replace(answer, text=_CHANGED if answer.seconds is None else answer.text)

    answers = list(map(reopen, earlier.answers))
    messages, requests, summaries = list(earlier.messages), list(earlier.requests), list(earlier.summaries)
    return replace(earlier, answers=answers, messages=messages, requests=requests, summaries=summaries)


class _Run:
    def __init__(self, grid: Grid, caller: Caller, result: GridResult, on_walk: OnWalk | None) -> None:
        self.grid, self.caller, self.result, self._on_walk = grid, caller, result, on_walk
        self.judge = Model.of(grid.judge) if grid.judge else None
        caller.learn([*grid.named_models, *filter(None, [self.judge])])
        caller.expect(grid.endpoints)
        self._lanes, self._shared, self._lock = Lanes(caller), Compactor(), threading.Lock()
        self._places = {_key(message): place for place, message in enumerate(result.messages)}
        self._answered: list[Answer] = []
        self._misled: list[Answer] = []
        self._written = {(w.conversation, w.policy, w.summary.text) for w in result.summaries}

    def run(self, progress: Progress | None) -> GridResult:
        result, total = self.result, len(self.result.answers)
        conversations = {conversation.digest: conversation for conversation in self.grid.conversations}
        models = dict(zip(result.models, self.grid.named_models, strict=False))
        walks: dict[tuple[int, str, str], list[Answer]] = {}
        for answer in (answer for answer in result.answers if answer.verdict == "waiting"):
            place = result.questions[answer.question].conversation
            walks.setdefault((place, answer.policy, answer.model), []).append(answer)
        for (place, policy, label), answers in walks.items():
            paid = calls_a_model(result.policies[policy]) or endpoints_of(self.grid.arms[policy])
            lane = (policy, label) if paid else None
            self._lanes.submit(
                lane, partial(self._walk, conversations[result.digests[place]], models.get(label), answers)
            )
        kept = total - sum(map(len, walks.values()))

        def tell() -> None:
            done = kept + len(self._answered)
            if progress:
                progress(done / total, f"{done:,} of {total:,} answers")

        self._lanes.wait(tell)
        return self._finish()

    def _walk(self, conversation: Conversation, model: Model | None, answers: list[Answer]) -> None:
        """The answers are those of one conversation, policy and model."""
        name, judge = answers[0].policy, self.judge.endpoint if self.judge else None
        arm, policy = self.grid.arms[name], self.result.policies[name]
        examiner = Examiner(Reference(conversation), self.caller, self._shared, judge)
        contexts = Contexts(arm, policy, examiner, self.grid.method, model.endpoint if model else None)
        if contexts.unreadable:
            self._end(answers, "unreadable", contexts.unreadable)
            return
        probes = [self.result.questions[answer.question].probe for answer in answers]
        presence, failure = Presence(probes), None
        moments: dict[Moment, list[int]] = {}
        for place, probe in enumerate(probes):
            moments.setdefault(moment_of(probe, conversation, asked=model is not None), []).append(place)
        for moment, places in sorted(moments.items(), key=lambda item: in_order(item[0])):
            try:
                # Later moments lie beyond the summary that failed, and would only try it again.
                if failure and (calls_a_model(policy) or writes_freely(arm)):
                    raise failure
                context, summary = contexts.at(moment)
            except CompactlabError as error:
                failure = error
                self._end([answers[place] for place in places], "error", str(error))
                continue
            request = self._keep(context)
            held = [False] * len(places) if model else presence.held(context, places)
            for place, present in zip(places, held, strict=True):
                answer = answers[place]
                answer.request, answer.tokens, answer.exact = request, context.tokens.total, context.tokens.exact
                answer.summary_cost = contexts.client.cost
                self._misled += [answer] if summary and summary.false else []
                if model:
                    asked = contexts.request(context, model.endpoint, self.grid.reply_tokens)
                    self._lanes.submit(model.endpoint, partial(self._ask, answer, conversation, context, asked))
                    continue
                if self.grid.question:
                    answering.search(answer, probes[place], context)
                else:
                    answering.look_up(answer, probes[place], context, present)
                self._answered.append(answer)
        if self._on_walk:
            self._on_walk(conversation, answers[0].model, contexts.walk.sizes)
        number = self.result.questions[answers[0].question].conversation
        for summary in contexts.summaries:
            with self._lock:
                if (number, name, summary.text) not in self._written:
                    self._written.add((number, name, summary.text))
                    self.result.summaries.append(Written(number, name, summary))

    def _end(self, answers: list[Answer], verdict: Verdict, why: str) -> None:
        for answer in answers:
            answer.text, answer.verdict = why, verdict
        self._answered += answers

    def _ask(self, answer: Answer, conversation: Conversation, context: Context, request: Request) -> None:
        probe = self.result.questions[answer.question].probe
        answering.ask(answer, probe, conversation, context, request, self.caller, self.judge)
        self._answered.append(answer)

    def _keep(self, context: Context) -> int:
        result, places = self.result, []
        with self._lock:
            for message in context.messages:
                place = self._places.setdefault(_key(message), len(result.messages))
                if place == len(result.messages):
                    result.messages.append(message)
                places.append(place)
            result.requests.append(places)
            return len(result.requests) - 1

    def _finish(self) -> GridResult:
        result, caller = self.result, self.caller
        controlled = self.grid.models and FULL in result.policies
        opaque = {name for name, arm in self.grid.arms.items() if not isinstance(arm, Policy) and arm.opaque}
        for answer in result.answers:
            if answer.policy in opaque and answer.verdict in ("dropped", "misread"):
                answer.verdict = "wrong"
            if answer.verdict == "waiting":
                answer.text, answer.verdict = CANCELLED, "error"
            elif controlled and answer.verdict in CAUSES and answer.verdict != "false":
                missed_too = result.answer(FULL, answer.model, answer.question).verdict in CAUSES
                answer.verdict = "hard" if missed_too else answer.verdict
        for answer in self._misled:
            answer.verdict = "false" if answer.verdict == "right" else answer.verdict
        result.add_bill(caller.bill)
        result.stopped = "cancelled" if caller.stop.is_set() else "cap" if caller.spending.capped else ""
        return result


def _key(message: ChatMessage) -> str:
    return json.dumps(message, default=str)
