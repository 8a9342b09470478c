import pytest

from compactlab import Compactor, Conversation, Policy, load
from compactlab.lab import Caller, Model, ReplayResult, replay
from compactlab.lab.turn_costs import full_sizes
from compactlab.models.calls import Endpoint, ModelError, Reply, Usage
from compactlab.models.catalog import Prices
from compactlab.ui.shared.paths import app_folder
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
    assert unpriced.overview()[0]["Cost of 1,000 conversations"] == "unknown"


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
    sizes = dict(full_sizes(Compactor(), chat, None))
    assert sizes == {at: Compactor().full_tokens(chat.messages[:at], tools=chat.tools).total for at in sizes}
    assert len(sizes) >= 30


def test_summary_calls_that_are_not_made_are_estimated_at_each_models_own_price():
    policy, chat = Policy(history_tokens=600, summarizer="current"), order_chat(0, 60)
    models = [Model(name, Endpoint(model=name), Prices(price, 4 * price)) for name, price in {"a": 1, "b": 10}.items()]
    estimated = replay([chat], policy, models, call_summarizer=False)
    cheap, dear = (sum(turn.summary_cost for turn in trace.turns) for trace in estimated.traces)
    assert cheap > 0 and dear == pytest.approx(10 * cheap)
    assert (estimated.calls, estimated.spent) == (0, 0) and "is an estimate" in estimated.to_html()
    client = ScriptedClient(reply="The user ordered something and talked about the weather and the garden. " * 12)
    real = replay([chat], policy, models[:1], Caller(client))
    assert real.calls == len(client.requests) and cheap == pytest.approx(real.spent, rel=0.35)


@pytest.mark.parametrize("name", ["anthropic/claude-haiku-4-5", "gemini/gemini-3.5-flash"])
def test_a_context_too_short_to_be_cached_pays_the_full_price(name):
    chat = Conversation(rounds(*[(words("one", 96), words("two", 496))] * 12))
    (trace,) = replay([chat], Policy(mode="window", history_tokens=3000, evict_share=0.5), [name]).traces
    for turn in trace.turns:
        assert turn.cost * 1e6 == pytest.approx(
            turn.tokens * trace.prices.input + turn.reply_tokens * trace.prices.output
        )


def test_one_models_failure_keeps_the_others_replay_and_resuming_adds_to_it():
    policy, models = Policy(history_tokens=1500, summarizer="current"), [MODEL, Model("x", Endpoint(model="x"))]
    client = ScriptedClient(reply=lambda r: "They counted." if r.endpoint.model == "m" else ModelError("Down."))
    first = replay([WORKED], policy, models, Caller(client))
    assert (first.models, first.unfinished) == (["m"], True)
    again = ScriptedClient(reply="They counted.")
    second = replay([WORKED], policy, models, Caller(again), earlier=first)
    assert (second.models, second.unfinished) == (["m", "x"], False)
    assert {request.endpoint.model for request in again.requests} == {"x"}
    assert second.calls + second.unanswered == len(client.requests) + len(again.requests)
