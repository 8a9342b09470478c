"""Running a replay."""

from collections.abc import Sequence
from functools import partial
from itertools import zip_longest

from compactlab.engine.compactor import Compactor
from compactlab.engine.conversation import Conversation, ProbeOrigin
from compactlab.engine.policy import Policy
from compactlab.errors import CompactlabError, InputError
from compactlab.lab.naming import distinct, titles
from compactlab.lab.paid.bill import Bill
from compactlab.lab.paid.caller import Caller, ReplyCache
from compactlab.lab.paid.cancelling import CANCELLED, NotCalledError
from compactlab.lab.paid.estimate import Estimate, Rehearsal
from compactlab.lab.paid.lanes import Lanes
from compactlab.lab.paid.model import Model
from compactlab.lab.presence import Presence
from compactlab.lab.probes import collect
from compactlab.lab.replaying.result import ANY_MODEL, FactLife, ReplayResult, Trace
from compactlab.lab.turn_by_turn import calls_a_model, models_called, request_points
from compactlab.lab.turn_costs import Ledger
from compactlab.lab.workers import Progress
from compactlab.models.calls import Endpoint


def replay(
    conversations: Sequence[Conversation],
    policy: Policy,
    models: Sequence[str | Endpoint | Model] = (),
    caller: Caller | None = None,
    progress: Progress | None = None,
    *,
    call_summarizer: bool = True,
    earlier: ReplayResult | None = None,
) -> ReplayResult:
    """Builds every request of the conversations under the policy. The logged replies are reused.

    Args:
        models: Give the tokenizers, windows and prices. They answer nothing, but under `current` each summarizes.
        caller: Makes the policy's own model calls. What finished before a cancel or a failure is kept.
        call_summarizer: With False no model is called, and the cost of the policy's own calls is estimated.
        earlier: An unfinished result of the same replay. Its traces and its bill are kept, and the rest is run.
    """
    given = list(map(Model.of, models))
    caller = caller or (Caller() if call_summarizer else Rehearsal())
    if not call_summarizer and not isinstance(caller, Rehearsal):
        raise InputError("A caller would make the calls that call_summarizer=False rules out. Give only one of them.")
    caller.learn(given)
    summarize = policy.summarizes and policy.summarizer == "current"
    caller.expect([*models_called(policy), *(model.endpoint for model in given if summarize)])
    readers = dict(zip_longest(distinct([model.label for model in given]) or [ANY_MODEL], given))
    kept = earlier.traces if earlier else []
    done = {(trace.digest, trace.model) for trace in kept}
    jobs = [
        (conversation, title, label, model)
        for conversation, title in zip(conversations, titles(conversations), strict=True)
        if request_points(conversation)
        for label, model in readers.items()
        if (conversation.digest, label) not in done
    ]
    if not jobs and not kept:
        raise InputError("There is nothing to replay: no conversation holds a user's message.")
    ended: dict[int, Trace | CompactlabError] = {}
    compactor, lanes, rehearsing = Compactor(policy), Lanes(caller), isinstance(caller, Rehearsal)

    def run(number: int, caller: Caller) -> None:
        try:
            ended[number] = _trace(compactor, caller, *jobs[number])
        except CompactlabError as error:
            ended[number] = error

    for number, (_, _, label, _) in enumerate(jobs):
        lanes.submit(label if calls_a_model(policy) and not rehearsing else None, partial(run, number, caller))
    tell = progress or (lambda share, text: None)
    lanes.wait(lambda: tell(len(ended) / len(jobs), f"{len(ended):,} of {len(jobs):,} replays"))
    outcomes = [ended.get(number) or NotCalledError(CANCELLED) for number in range(len(jobs))]
    errors = [outcome for outcome in outcomes if isinstance(outcome, CompactlabError)]
    if len(errors) == len(jobs) and not kept:
        raise errors[0]
    traces = kept + [outcome for outcome in outcomes if isinstance(outcome, Trace)]
    result = ReplayResult(policy, traces, rehearsing and calls_a_model(policy), list(map(str, errors)))
    result.set_bill(earlier or Bill())
    if not rehearsing:
        result.add_bill(caller.bill)
    return result


def estimate_replay(
    conversations: Sequence[Conversation],
    policy: Policy,
    models: Sequence[Model] = (),
    cache: ReplyCache | None = None,
    priced: Sequence[Model] = (),
    progress: Progress | None = None,
) -> Estimate:
    """What `replay` would spend. `priced` gives the price of a summarizer that is not among `models`."""
    rehearsal = Rehearsal(cache, priced)
    if calls_a_model(policy):
        replay(conversations, policy, models, rehearsal, progress)
    return rehearsal.estimate


def _trace(
    compactor: Compactor, caller: Caller, conversation: Conversation, title: str, label: str, model: Model | None
) -> Trace:
    probes = collect(conversation, ("user", "model", "rule", "guard")).usable
    probes = list({probe.answers[0]: probe for probe in reversed(probes) if probe.source is not None}.values())
    presence, ledger = Presence(probes), Ledger(compactor, conversation, model, caller)
    held: list[list[bool]] = [[] for _ in probes]
    for point, context in ledger.play():
        said = [number for number, probe in enumerate(probes) if (probe.source or 0) < point]
        for number, present in zip(said, presence.held(context, said), strict=True):
            held[number].append(present)
    lives = [_life(p.answers[0], p.origin, h, len(ledger.turns)) for p, h in zip(probes, held, strict=True) if h]
    lives.sort(key=lambda fact: fact.said)
    prices = model.prices if model else None
    assumed = bool(prices and (prices.assumed or ledger.client.price_assumed))
    return Trace(title, conversation.digest, label, context.tokens.exact, ledger.turns, lives, prices, assumed)


def _life(value: str, source: ProbeOrigin, held: list[bool], turns: int) -> FactLife:
    said = turns - len(held) + 1
    gaps: list[tuple[int, int]] = []
    for turn, present in enumerate(held, said):
        if not present:
            gaps.append((gaps.pop()[0] if gaps and gaps[-1][1] == turn - 1 else turn, turn))
    return FactLife(value, source, said, gaps)
