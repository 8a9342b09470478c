"""Comparing summarizers on the same conversations."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from compactlab.engine.compactor import Compactor
from compactlab.engine.conversation import Conversation
from compactlab.engine.policy import Policy
from compactlab.errors import InputError
from compactlab.lab.arms import Arm, Arms, endpoints_of, named
from compactlab.lab.arms.outside import readers_of
from compactlab.lab.naming import distinct, titles
from compactlab.lab.paid.caller import Caller
from compactlab.lab.paid.cancelling import CANCELLED
from compactlab.lab.paid.estimate import Rehearsal
from compactlab.lab.paid.lanes import Lanes
from compactlab.lab.paid.model import Model
from compactlab.lab.summaries.reference import Reference
from compactlab.lab.summaries.result import BUILT_IN, SummariesResult
from compactlab.lab.summaries.trial import Trial
from compactlab.lab.summaries.trying import Examiner, writes_freely
from compactlab.lab.turn_by_turn import without_models
from compactlab.lab.workers import Progress
from compactlab.models.calls import Endpoint

REPEATS = 3
MOST_REPEATS = 20


def compare_summaries(
    conversations: Sequence[Conversation],
    policies: Arms,
    *,
    judge: str | Endpoint | Model | None = None,
    repeats: int = REPEATS,
    targets: Sequence[str | Endpoint | Model] = (),
    caller: Caller | None = None,
    progress: Progress | None = None,
    earlier: SummariesResult | None = None,
    on_start: Callable[[SummariesResult], None] | None = None,
) -> SummariesResult:
    """Has each policy compact each conversation, and scores the summaries. The built-in summary is the control.

    Args:
        policies: A list, or a dict by name. Each is a Policy, a VendorCompaction, or a function from messages to
            messages.
        judge: A model that checks each sentence. Without one, only made-up values are found.
        repeats: Over how many compactions the decay is measured. With 0 it is not, which saves those calls.
        targets: The result says which of these models cannot read an arm. By default they are the policies' targets.
        caller: Makes the calls, with its cap and stored replies. A `Rehearsal` gives the estimate.
        earlier: An unfinished result of the same comparison. Its summaries and its bill are kept.
        on_start: Is given the result before any call. Its trials are filled in as they come.
    """
    if not conversations:
        raise InputError("There are no conversations to summarize.")
    if not 0 <= repeats <= MOST_REPEATS:
        raise InputError(f"The number of repeated compactions must be from 0 to {MOST_REPEATS}.")
    caller, arms = caller or Caller(), named(policies)
    arms = {name: with_named_summarizer(arm) if isinstance(arm, Policy) else arm for name, arm in arms.items()}
    given = [arm for arm in arms.values() if isinstance(arm, Policy)]
    control = next((n for n, arm in arms.items() if arm in given and _is_built_in(arm)), None)
    # The control calls no model, so an estimate need not wait for it.
    if added := control is None and not isinstance(caller, Rehearsal):
        control = distinct([*arms, BUILT_IN])[-1]
        arms[control] = without_models(next((p for p in given if p.summarizes), Policy()))
    checker = Model.of(judge) if judge else None
    checkers = [checker] if checker else []
    caller.learn(checkers if isinstance(judge, Model) else [])
    caller.expect([*(each for arm in arms.values() for each in endpoints_of(arm)), *(m.endpoint for m in checkers)])
    readers = [Model.of(m) for m in targets or dict.fromkeys(name for p in given for name in p.target_models)]
    result = SummariesResult(
        {name: arm if isinstance(arm, Policy) else None for name, arm in arms.items()},
        {name: readers_of(arm, [(m.label, m.endpoint) for m in readers]) for name, arm in arms.items()},
        control,
        titles(conversations),
        [conversation.digest for conversation in conversations],
        [Trial(number, name) for number in range(len(conversations)) for name in arms],
        checker.label if checker else "",
        added,
    )
    if earlier:
        if list(earlier.policies) != list(arms):
            raise InputError("This run cannot be resumed with other summarizers. Start a new one.")
        result = replace(earlier, trials=list(earlier.trials))
    if on_start:
        on_start(result)
    fields = tuple(dict.fromkeys(field for policy in given for field in policy.required_fields))
    shared, judging = Compactor(), checker.endpoint if checker else None
    examiners = {c.digest: Examiner(Reference(c, fields), caller, shared, judging) for c in conversations}
    _fill_in(result, arms, examiners, repeats, caller, progress)
    result.add_bill(caller.bill)
    result.stopped = "cancelled" if caller.stop.is_set() else "cap" if caller.spending.capped else ""
    return result


def with_named_summarizer(policy: Policy) -> Policy:
    """No model answers here, so `current` is the policy's first target model."""
    if not (policy.summarizes and policy.summarizer == "current"):
        return policy
    if not policy.target_models:
        raise InputError("The summarizer is `current`, but the policy has no target model. Name a summarizer.")
    name = policy.target_models[0]
    limits = policy.model_limits.get(name)
    window = (limits and limits.context_window) or policy.context_window
    return policy.replace(summarizer=Endpoint(model=name, context_window=window))


def _is_built_in(arm: Arm) -> bool:
    return isinstance(arm, Policy) and arm.summarizes and not writes_freely(arm)


def _fill_in(
    result: SummariesResult,
    arms: dict[str, Arm],
    examiners: dict[str, Examiner],
    repeats: int,
    caller: Caller,
    progress: Progress | None,
) -> None:
    trials, lanes = result.trials, Lanes(caller)

    def run(place: int, examiner: Examiner) -> None:
        trial = trials[place]
        trials[place] = examiner.trial(trial.conversation, trial.policy, arms[trial.policy], repeats)

    for place, trial in enumerate(trials):
        examiner = examiners.get(result.digests[trial.conversation])
        if examiner and trial.status in ("waiting", "error"):
            trials[place] = Trial(trial.conversation, trial.policy)
            # A function gets the lane of one thread, since it may not be safe to call from several.
            lanes.submit(tuple(endpoints_of(arms[trial.policy])) or None, partial(run, place, examiner))

    def tell() -> None:
        if progress:
            done = sum(trial.status != "waiting" for trial in trials)
            progress(done / len(trials), f"{done:,} of {len(trials):,} summaries")

    lanes.wait(tell)
    for trial in trials:
        if trial.status == "waiting":
            trial.status, trial.reason = "error", CANCELLED
