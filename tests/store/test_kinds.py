from dataclasses import replace

import pytest

from compactlab.engine.policy import Policy
from compactlab.errors import InputError
from compactlab.models.calls import Endpoint, Reply, Request, Usage
from compactlab.models.catalog import Prices
from compactlab.store import Store

REQUEST = Request(Endpoint(model="gpt-4o"), [{"role": "user", "content": "hi \ud800"}])
REPLY = Reply("hello", usage=Usage(9, 2), seconds=0.4)


def test_settings_and_policies_survive_a_restart(store):
    policy = Policy(keep_recent=2, summarizer=Endpoint(model="gpt-4o"), target_models=("a",))
    store.settings.put("key", {"a": [1, "\0"]})
    store.policies.save("客服", policy)
    again = Store(store.path.parent)
    assert (again.settings.get("key"), again.settings.get("other", 3)) == ({"a": [1, "\0"]}, 3)
    assert again.policies.get("客服") == policy


def test_a_named_policy_is_not_overwritten_by_accident(store):
    store.policies.save("mine", Policy())
    with pytest.raises(InputError, match="saved already"):
        store.policies.save("mine ", Policy(keep_recent=1))
    store.policies.save("mine", Policy(keep_recent=2), overwrite=True)
    assert store.policies.get("mine").keep_recent == 2
    store.policies.delete("mine")
    assert store.policies.names() == []


def test_editing_a_model_keeps_its_place_and_its_usage(store):
    store.models.add(Endpoint(model="a"))
    store.models.add(Endpoint(model="b"))
    store.models.record_usage("a", 1000, 1200)
    store.models.update(Endpoint(model="a", context_window=4096), "Mine", Prices(0, 0))
    first = store.models.all()[0]
    assert (first.label, first.endpoint.context_window, first.prices, first.reported) == (
        "Mine",
        4096,
        Prices(0, 0),
        1200,
    )
    with pytest.raises(InputError, match="already"):
        store.models.add(Endpoint(model="a"))


def test_a_stored_reply_comes_back_whole(store):
    store.replies.put(REQUEST, REPLY)
    assert store.replies.get(REQUEST) == REPLY


@pytest.mark.parametrize(
    "change",
    [{"max_tokens": 5}, {"messages": []}, {"endpoint": Endpoint(model="gpt-4o", api_base="http://localhost:1")}],
)
def test_any_other_request_misses_the_cache(store, change):
    store.replies.put(REQUEST, REPLY)
    assert store.replies.get(replace(REQUEST, **change)) is None


@pytest.mark.parametrize("failure", [Reply(""), Reply("cut", "length"), Reply("no", "refusal"), Reply("x", "error")])
def test_failures_are_never_cached(store, failure):
    store.replies.put(REQUEST, failure)
    assert store.replies.get(REQUEST) is None


def test_latest_results_come_first(store):
    id = store.conversations.start_chat("Chat")
    for key, value in [("a", 1), ("b", 2), ("a", 3)]:
        store.results.put("summary", key, value, conversation=id)
    assert store.results.latest("summary", id, limit=5) == [3, 2]


def test_a_run_keeps_its_partial_result(store):
    id = store.runs.start("grid", "First", {"models": ["a"]})
    store.runs.start("replay", "Other", {})
    store.runs.update(id, "running", {"cells": 1})
    store.runs.update(id, "cancelled")
    store.runs.rename(id, "周一")
    (run,) = store.runs.all("grid")
    assert (run.name, run.status, run.spec, store.runs.result(id)) == (
        "周一",
        "cancelled",
        {"models": ["a"]},
        {"cells": 1},
    )
    store.runs.delete(id)
    assert store.runs.get(id) is None


def test_the_token_scale_moves_only_when_it_is_clearly_off(store):
    store.models.add(Endpoint(model="a"))
    scales = []
    for reported in (1030, 1570, 1340, 1250, 1330, 2000):
        store.models.record_usage("a", 1000, reported)
        scales.append(store.models.all()[0].scale)
    assert scales == [1, 1.3, 1.3, 1.3, 1.3, 1.42]
    store.models.forget_usage("a")
    assert store.models.all()[0].scale == 1
