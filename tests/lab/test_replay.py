import pytest

from compactlab import Compactor, Conversation, Policy, load
from compactlab.lab import Caller, Model, ReplayResult, replay
from compactlab.lab.ledger import full_sizes
from compactlab.models.calls import Endpoint, Reply, Usage
from compactlab.models.catalog import Prices
from compactlab.ui.paths import app_folder
from support.logs import order_chat, rounds
from support.scripted import ScriptedClient

MODEL = Model("m", Endpoint(model="m"), Prices(input=10, output=30, cache_read=1))


def words(word, count):
    return " ".join([word] * count)


# With its framing of 4, the system prompt is 1,100 tokens, a question 100 and a reply 500.
WORKED = Conversation(
    [
        {"role": "system", "content": words("rule", 1096)},
        *rounds(*[(words(word, 96), words(word, 496)) for word in ("one", "two", "three", "four")]),
    ]
)


def test_the_cost_matches_the_worked_example():
    (trace,) = replay([WORKED], Policy(mode="last_n", last_n=3), [MODEL]).traces
    assert [(turn.tokens, turn.reusable, turn.full_tokens) for turn in trace.turns] == [
        (1200, 0, 1200),
        (1800, 1200, 1800),
        (1800, 1100, 2400),
        (1800, 1100, 3000),
    ]
    reply = 496 * 30
    ours = [1200 * 10, 1200 + 600 * 10, 1100 + 700 * 10, 1100 + 700 * 10]
    full = [1200 * 10, 1200 + 600 * 10, 1800 + 600 * 10, 2400 + 600 * 10]
    assert [turn.cost * 1e6 for turn in trace.turns] == pytest.approx([cost + reply for cost in ours])
    assert [turn.full_cost * 1e6 for turn in trace.turns] == pytest.approx([cost + reply for cost in full])
    assert [turn.compacted for turn in trace.turns] == [False, False, True, True]
    # 300 behind after the third turn and level after the fourth: it has not paid yet.
    assert trace.pays_from is None
    assert trace.uncached() * 1e6 == pytest.approx(6600 * 10 + 4 * reply)


def test_without_a_cache_price_it_pays_from_the_first_cut():
    result = replay([WORKED], Policy(mode="last_n", last_n=3), [Model("m", MODEL.endpoint, Prices(10, 30))])
    assert result.traces[0].pays_from == 3
    assert result.per_thousand("m") == pytest.approx((6600 * 10 + 4 * 496 * 30) / 1000)
    assert result.per_thousand("m", full=True) == pytest.approx((8400 * 10 + 4 * 496 * 30) / 1000)


def test_summary_calls_are_paid_for_and_an_unknown_price_stays_unknown():
    client = ScriptedClient(reply=Reply("They counted.", usage=Usage(1000, 100)))
    (trace,) = replay([WORKED], Policy(history_tokens=1500, summarizer="current"), [MODEL], Caller(client)).traces
    assert len(client.requests) == 1
    assert [turn.summary_cost for turn in trace.turns] == [0, 0, 0, pytest.approx(0.013)]
    last = trace.turns[-1]
    assert last.cost == pytest.approx(0.013 + (last.reusable + (last.tokens - last.reusable) * 10 + 496 * 30) / 1e6)
    unpriced = replay([WORKED], Policy(history_tokens=1500, summarizer=Endpoint(model="x")), [MODEL], Caller(client))
    assert unpriced.overview()[0]["Per 1,000 conversations"] == "unknown"


def test_it_says_when_each_fact_was_lost():
    result = replay([order_chat()], Policy(mode="last_n", last_n=5))
    order = next(fact for fact in result.traces[0].facts if fact.value == "ORD-48213")
    # It is said in round 1 and repeated in the reply of round 34, and two rounds are kept.
    assert (order.said, order.gaps) == (1, [(4, 34), (37, 49)])
    assert ReplayResult.from_json(result.to_json()).rows() == result.rows()
    assert "ORD-48213" in result.to_frame()["lost"][3]


@pytest.mark.parametrize("name", ["tools_en", "support_zh"])
def test_the_running_count_of_the_full_history_is_the_engines(name):
    (chat,) = load(app_folder() / "sample_sessions" / f"{name}.json")
    sizes = dict(full_sizes(Policy(), chat, None))
    assert sizes == {at: Compactor().full_tokens(chat.messages[:at], tools=chat.tools).total for at in sizes}
    assert len(sizes) >= 30
