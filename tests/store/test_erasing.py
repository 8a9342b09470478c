"""Deleting a conversation removes its text from everything that was stored about it."""

import pytest

from compactlab import Conversation, Policy, Probe
from compactlab.lab import Caller, Grid, GridResult, ReplayResult, replay, run_grid
from compactlab.lab.grid.result import FULL
from compactlab.ui.shared.evidence.paid_jobs import using
from support.logs import chatter, echo, order_chat, rounds
from support.scripted import ScriptedClient

PRIVATE = Conversation(
    [*rounds(("My locker code is ZEBRA-7731.", "Noted.")), *chatter(30)],
    "Zebra locker",
    probes=(Probe("Which code opens the zebra door?", ("ZEBRA-7731",)), Probe("Is the zebra old?", ("",))),
)


def run_everything(store, ids, conversations):
    policy, client = Policy(history_tokens=300, summarizer="current"), ScriptedClient(reply=lambda r: echo(r)[-3000:])
    grid = run_grid(Grid(conversations, [policy], ["m"], ["user"]), Caller(client, store.replies))
    for kind, result in {"grid": grid, "replay": replay(conversations, Policy()), "new kind": grid}.items():
        store.runs.update(store.runs.start(kind, kind, {"conversations": ids}), "done", result.to_json())
    return grid


def on_disk(store):
    return b"".join(path.read_bytes() for path in store.path.parent.iterdir()).lower()


@pytest.mark.parametrize("recorded", [False, True])
def test_its_text_leaves_the_file_and_the_other_answers_stay(store, recorded):
    add = store.conversations.add
    id = store.conversations.start_chat(PRIVATE.title, PRIVATE.messages) if recorded else add([PRIVATE]).ids[0]
    store.conversations.replace_probes(id, PRIVATE.probes)
    ids = [id, *add([order_chat()]).ids]
    with using(ids) as conversations:
        before = run_everything(store, ids, conversations)
    if recorded:
        store.conversations.append(id, {"role": "user", "content": "One more thing."})
    replies = store.replies.count()
    assert b"zebra" in on_disk(store)
    store.conversations.delete(id)
    assert b"zebra" not in on_disk(store)
    after = GridResult.from_json(store.runs.result(1))
    assert (after.overview(), after.spent, after.calls) == (before.overview(), before.spent, before.calls)
    assert after.request(after.cell(FULL, "m")[-1]) == before.request(before.cell(FULL, "m")[-1]) != []
    assert "Only the scores remain" in after.to_html() and 0 < store.replies.count() < replies
    assert len(ReplayResult.from_json(store.runs.result(2)).traces) == 2 and not store.runs.all("new kind")


def test_a_conversation_deleted_during_a_run_is_erased_when_it_ends(store):
    ids = store.conversations.add([PRIVATE]).ids
    with using(ids) as conversations:
        store.conversations.delete(*ids)
        run_everything(store, ids, conversations)
    assert store.replies.count() == 0
    assert "zebra" not in str([store.runs.result(id) for id in (1, 2, 3)]).lower()
