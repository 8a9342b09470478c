from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from compactlab import Conversation, InputError, Policy, load
from compactlab.lab import Grid, Model, SearchResult, figures, optimize, replay, run_grid
from compactlab.lab.grid.result import NO_MODEL
from compactlab.lab.search.space import search_space, searched_settings
from compactlab.models.calls import Endpoint
from compactlab.models.catalog import Prices
from support.histories import SAMPLES
from support.logs import chatter, order_chat

CHATS = [order_chat(number, 10) for number in range(6)]
# The order number is reused 27 messages after it was given.
LADDER = [Policy(mode="last_n", last_n=count) for count in (3, 9, 15, 21, 27, 33, 39)]


def test_it_recommends_the_cheapest_that_meets_the_goal():
    result = optimize(CHATS, 1.0, policies=LADDER, sources=["hindsight"])
    assert (result.status, result.recommended.last_n) == ("confirmed", 27)
    assert (result.choice.conversations, result.confirmation.conversations) == (4, 2)
    assert [(point.policy.last_n, point.kept) for point in result.front] == [(3, 0), (27, 1)]
    assert SearchResult.from_json(result.to_json()).rows() == result.rows()


def test_it_says_when_sending_everything_wins():
    result = optimize(CHATS, 0.9, policies=LADDER[:3], sources=["hindsight"])
    assert (result.status, result.recommended.mode) == ("full", "full")
    assert result.headline().startswith("Sending everything wins")


def test_a_policy_that_exceeds_the_window_is_not_taken_for_a_cheap_one():
    small = Endpoint(model="m", context_window=300)
    result = optimize(CHATS, 0.9, policies=[LADDER[0].replace(reply_tokens=0)], sources=["hindsight"], model=small)
    assert (result.status, result.recommended, result.choice.policy.last_n) == ("none", None, 3)
    assert result.headline().startswith("No policy tried keeps 90%")


@pytest.mark.parametrize("screened", [2, 8])
@pytest.mark.parametrize(
    ("objective", "prices"),
    [("tokens", Prices(1, 1)), ("cost", Prices(10, 1, 4, cache_minimum=1)), ("cost", Prices(10, 1, 0.1, 12, False, 1))],
)
def test_it_finds_what_an_exhaustive_search_finds(objective, prices, screened):
    model, chats = Model("m", Endpoint(model="m"), prices), [order_chat(number, 14) for number in range(6)]
    space = [
        Policy(mode=mode, history_tokens=budget, **variant)
        for budget in (200, 330, 480, 620)
        for mode, variant in [("window", {}), ("window", {"evict_share": 0.25}), ("summary", {"keep_recent": 2})]
    ]
    result = optimize(chats, 0.5, policies=space, model=model, objective=objective, screened=screened)
    seen, prices_of = [chat for chat in chats if chat.digest not in result.unseen], {}
    for policy in [*space, space[0].replace(mode="full")]:
        grid = run_grid(Grid(seen, {"p": policy}, controls=False))
        if all(grid.share("p", NO_MODEL, source).rate >= 0.5 for source in result.sources):
            played = replay(seen, policy, [model])
            prices_of[policy.dumps()] = (
                played.per_thousand("m") if objective == "cost" else played.to_frame().tokens.mean()
            )
    assert len(prices_of) > 2
    assert prices_of[result.recommended.dumps()] == pytest.approx(min(prices_of.values()))
    assert result.choice.price(objective) == pytest.approx(min(prices_of.values()))
    charted = {place for trace in figures.pareto_chart(result).data for (place,) in trace.customdata}
    assert len({(result.points[place].stage, result.points[place].conversations) for place in charted}) == 1


@pytest.mark.parametrize("probed", range(6))
def test_the_users_probes_count_whichever_conversation_has_them(probed):
    chats = [chat if number == probed else Conversation(chat.messages) for number, chat in enumerate(CHATS)]
    result = optimize(chats, 1.0, policies=LADDER)
    assert "user" in result.sources and result.choice.shares["user"].rate == 1


def test_the_search_pays_for_a_model_summarizer_as_replay_does():
    model, policy = Model("m", Endpoint(model="m"), Prices(1, 50)), Policy(history_tokens=300, summarizer="current")
    result = optimize(CHATS[:1], policies=[policy], model=model, objective="cost")
    played = replay(CHATS[:1], policy, [model], call_summarizer=False)
    assert result.points[0].cost == pytest.approx(played.per_thousand("m"))
    assert result.points[0].cost > result.points[0].full_cost and result.status == "full"


def test_unseen_conversations_can_overturn_the_choice():
    # Longer conversations, picked so that the split by digest holds them back.
    last_seen = max(chat.digest for chat in CHATS[:4])
    longer = [chat for n in range(400) if (chat := order_chat(n, 14)).digest > last_seen][:2]
    raised = optimize(
        [*CHATS[:4], *longer], 1.0, policies=[*LADDER[:-1], LADDER[0].replace(last_n=35)], sources=["hindsight"]
    )
    assert set(raised.unseen) == {chat.digest for chat in longer}
    assert (raised.status, raised.recommended.last_n) == ("raised", 35)
    assert optimize([*CHATS[:4], *longer], 1.0, policies=LADDER[:-1], sources=["hindsight"]).status == "full"


def test_a_budget_that_only_held_back_conversations_fill_is_tried_before_the_full_history_wins():
    chats = [conversation for name in sorted(SAMPLES.glob("*.json")) for conversation in load(name)]
    budgets = [Policy(history_tokens=tokens, keep_recent=2) for tokens in (2100, 7000)]
    result = optimize(chats, policies=budgets)
    assert (result.status, result.recommended) == ("raised", budgets[1])
    assert result.choice.conversations == len(chats) and result.choice.saved > 0.05


def test_one_conversation_is_not_called_confirmed():
    assert optimize([CHATS[0]] * 3, policies=LADDER, sources=["hindsight"]).status == "unconfirmed"


def test_the_recommendation_scores_the_same_in_a_grid_and_calls_no_model():
    base = Policy(summarizer=Endpoint(model="writer"), summary_prompt="Be brief.", trigger_rounds=50)
    result = optimize(CHATS[:3], base=base)
    assert result.recommended == base.replace(**searched_settings(result.recommended))
    policy = result.recommended.replace(summarizer="builtin")
    seen = [chat for chat in CHATS[:3] if chat.digest not in result.unseen]
    grid = run_grid(Grid(seen, {"p": policy}))
    assert {source: grid.share("p", NO_MODEL, source) for source in grid.sources} == result.choice.shares
    assert result.choice.tokens < result.choice.full_tokens


def test_cost_needs_a_price():
    priced = Model("m", Endpoint(model="m"), Prices(2, 0))
    choice = optimize(CHATS, policies=LADDER, model=priced, objective="cost").choice
    assert choice.cost == pytest.approx(choice.tokens * len(CHATS[0].messages) / 2 * 2 / 1000)
    with pytest.raises(InputError, match="price"):
        optimize(CHATS, model="m", objective="cost")


def test_any_executor_gives_the_same_result():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert optimize(CHATS, policies=LADDER, executor=pool).rows() == optimize(CHATS[::-1], policies=LADDER).rows()


def test_the_space_covers_every_mode_below_the_length_of_the_logs():
    space = search_space([order_chat(0, 80)])
    assert {policy.mode for policy in space} == {"last_n", "window", "summary", "hybrid"}
    assert 2000 < max(policy.history_tokens for policy in space) < 4000


def test_logs_without_probes_get_a_clear_error():
    with pytest.raises(InputError, match="no probes"):
        optimize([Conversation(chatter(9))])


def test_a_policy_that_never_compacts_does_not_beat_sending_everything():
    result = optimize(CHATS, 1.0, policies=[*LADDER[:2], Policy(mode="window", history_tokens=9000)])
    assert (result.status, result.recommended.mode) == ("full", "full")
    as_released = SearchResult.from_json(result.to_json() | {"status": "confirmed"})
    said = " ".join([as_released.headline(), *as_released.notes()])
    assert "saves nothing" in said and "onfirmed" not in said and "Recommended" not in said


def test_the_current_model_as_summarizer_needs_no_model_to_be_named():
    result = optimize(CHATS[:1], 0.5, policies=[Policy(history_tokens=300, summarizer="current")])
    assert result.recommended.summarizer == "current" and not result.choice.failures
