"""What a job needs to call models: a Caller that its Cancel stops, and conversations that may be deleted meanwhile."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from compactlab.engine.conversation import Conversation
from compactlab.lab.paid.bill import Bill
from compactlab.lab.paid.call_limits import Call
from compactlab.lab.paid.caller import CONCURRENCY, Caller
from compactlab.models.attempts import Attempt
from compactlab.models.calls import Endpoint
from compactlab.store import open_store
from compactlab.text import counted, shorten
from compactlab.ui.shared.clients import live_client
from compactlab.ui.shared.evidence.pickers import lab_models
from compactlab.ui.shared.jobs import Job


def caller_for(
    job: Job, limits: Mapping[str, Any] | None = None, reuse: bool = True, on_bill: Callable[[Bill], None] | None = None
) -> Caller:
    """`limits` may hold `cap`, `allow_unpriced` and `concurrency`. Without `reuse`, no stored reply is used."""
    limits, models = limits or {}, lab_models()
    caller = Caller(
        cache=open_store().replies if reuse else None,
        models=models,
        cap=limits.get("cap"),
        allow_unpriced=limits.get("allow_unpriced", False),
        concurrency=limits.get("concurrency", CONCURRENCY),
        stop=job.stop,
        connect=live_client,
        on_bill=on_bill,
    )
    labels = {model.endpoint: model.label for model in models}
    job.waits = lambda: _waits(caller.limits.under_way(), labels)
    return caller


@contextmanager
def using(ids: Sequence[int]) -> Iterator[list[Conversation]]:
    """Those that still exist. If one is deleted during the block, what the block stored of its text is erased too."""
    store = open_store().conversations
    entries = store.entries(ids)
    conversations = {entry.id: store.get(entry.id) for entry in entries}
    for entry in entries:
        if entry.recorded:
            store.note_digest(entry.id, conversations[entry.id].digest)
    try:
        yield list(conversations.values())
    finally:
        if gone := conversations.keys() - {entry.id for entry in store.entries(ids)}:
            store.erase_traces([conversations[id].digest for id in gone], list(gone))


def _waits(calls: list[Call], labels: dict[Endpoint, str]) -> list[str]:
    """For each model, where its oldest call stands."""
    by_model: dict[Endpoint, list[Attempt]] = {}
    for attempt in filter(None, (call.attempt for call in calls)):
        by_model.setdefault(attempt.endpoint, []).append(attempt)
    return [
        oldest.describe().replace(endpoint.model, shorten(labels.get(endpoint, endpoint.model), 40), 1)
        + f" It has {counted(len(others), 'more call')} under way." * bool(others)
        for endpoint, (oldest, *others) in by_model.items()
    ]
