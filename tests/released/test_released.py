"""Each folder holds what a release wrote, and is never edited. All of it must open whole in today's code.

The database was filled by using every page once, on the conversation in conversation.json.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from compactlab import Compactor, Policy, load
from compactlab.lab import GridResult, ReplayResult, SearchResult
from compactlab.lab.gate import Baseline
from compactlab.models.calls import Request
from compactlab.models.catalog import Prices
from compactlab.store import data_folder, open_store
from compactlab.ui.paths import app_folder  # As the 0.2.0 notebook imports it.
from compactlab.ui.shared.shell import PAGES
from support.commands import run
from support.tuning import words


@pytest.fixture(params=["0.1.0", "0.2.0"])
def folder(request):
    return Path(__file__).parent / request.param


@pytest.fixture
def saved(folder):
    return lambda name: json.loads((folder / name).read_bytes())


def within(then, now):
    """Whether all that was stored is still there. Later releases may add keys."""
    if isinstance(then, dict):
        return all(key in now and within(value, now[key]) for key, value in then.items())
    if isinstance(then, list):
        return len(then) == len(now) and all(map(within, then, now))
    return then == now


@pytest.fixture
def store(folder):
    data_folder().mkdir()
    with closing(sqlite3.connect(data_folder() / "compactlab.db")) as connection:
        connection.executescript((folder / "database.sql").read_text("utf-8"))
    return open_store()


def test_the_policy_keeps_every_setting(folder, saved):
    assert within(saved("policy.json"), json.loads(Policy.load(folder / "policy.json").dumps()))


def test_the_state_is_used_and_not_rebuilt(folder, saved):
    state = saved("state.json")
    state["summary"] += "\nOnly the saved state says this."
    messages = [*saved("conversation.json")["messages"], {"role": "user", "content": "Thanks."}]
    context = Compactor(Policy.load(folder / "policy.json")).build(messages, state)
    assert context.state == state and "Only the saved state says this." in str(context.messages)


def test_the_baseline_knows_the_same_probes_and_conversation(folder):
    inputs = folder / "policy.json", folder / "conversation.json"
    run("check", *inputs, "--source", "user", "--save-baseline", "now.json")
    then, now = Baseline.load(folder / "baseline.json"), Baseline.load(Path("now.json"))
    assert then.passed.keys() <= now.passed.keys() and then.tokens.keys() == now.tokens.keys()


def test_the_database_keeps_conversations_policies_and_models(folder, store):
    [conversation] = load(folder / "conversation.json")
    assert store.conversations.get(1) == conversation
    assert store.conversations.add([conversation]).duplicates == store.conversations.find("愚园 lisbon") == [1]
    odd = store.conversations.get(3)
    assert (odd.title, odd.messages) == ("Half an emoji \ud83d", [{"role": "user", "content": "a\0b\ud83d"}])
    assert store.policies.get("上线") == Policy.load(folder / "policy.json")
    [model] = store.models.all()
    assert (model.label, model.prices, model.scale) == ("本地", Prices(1, 2), 1.3)


def test_the_database_keeps_runs_and_what_was_paid_for(store):
    for kind, result in {"grid": GridResult, "replay": ReplayResult, "search": SearchResult}.items():
        [stored] = [store.runs.result(each.id) for each in store.runs.all(kind)]
        assert within(stored, result.from_json(stored).to_json())
    asked, [model] = GridResult.from_json(store.results.get("ask", "1")), store.models.all()
    replies = [store.replies.get(Request(model.endpoint, asked.request(answer), 1000)) for answer in asked.answers]
    assert [reply.text for reply in replies] == ["The order is ORD-48213."] * 2


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("Tune", "The order is ORD-48213."),
        ("Chat", "2 messages summarized"),
        ("Compare", "What is my order number?"),
        ("Optimize", "订单 ORD-48213"),
    ],
)
def test_the_pages_show_the_stored_work(store, page, shown):
    store.settings.put("compare_tab", "Ask")
    at = AppTest.from_file(app_folder() / "app.py", default_timeout=120).switch_page(PAGES[page].file).run()
    assert not at.exception and not at.error
    assert shown in words(at) + str([box.options for box in at.selectbox])
