from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from compactlab import Conversation, InputError, Policy
from compactlab.lab import Grid, Model, SearchResult, optimize, run_grid
from compactlab.lab.grid.result import NO_MODEL
from compactlab.lab.search.space import search_space
from compactlab.models.calls import Endpoint
from compactlab.models.catalog import Prices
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


def test_it_says_when_none_does():
    result = optimize(CHATS, 0.9, policies=LADDER[:3], sources=["hindsight"])
    assert (result.status, result.recommended) == ("none", None)
    assert result.headline().startswith("No policy tried keeps 90%")


def test_unseen_conversations_can_overturn_the_choice():
    # Longer conversations, picked so that the split by digest holds them back.
    last_seen = max(chat.digest for chat in CHATS[:4])
    longer = [chat for n in range(400) if (chat := order_chat(n, 14)).digest > last_seen][:2]
    raised = optimize([*CHATS[:4], *longer], 1.0, policies=LADDER, sources=["hindsight"])
    assert set(raised.unseen) == {chat.digest for chat in longer}
    assert (raised.status, raised.recommended.last_n) == ("raised", 39)
    refuted = optimize([*CHATS[:4], *longer], 1.0, policies=LADDER[:-1], sources=["hindsight"])
    assert (refuted.status, refuted.recommended) == ("refuted", None)


def test_one_conversation_is_not_called_confirmed():
    assert optimize([CHATS[0]] * 3, policies=LADDER).status == "unconfirmed"


def test_the_recommendation_scores_the_same_in_a_grid_and_calls_no_model():
    result = optimize(CHATS, base=Policy(summarizer="current", system_precedence=True))
    policy = result.recommended
    assert (policy.summarizer, policy.system_precedence) == ("builtin", True)
    seen = [chat for chat in CHATS if chat.digest not in result.unseen]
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


def test_a_choice_that_saves_nothing_is_not_called_confirmed():
    result = optimize(CHATS, 1.0, policies=[*LADDER[:2], Policy(mode="window", history_tokens=9000)])
    as_released = SearchResult.from_json(result.to_json() | {"status": "confirmed"})
    for found in (result, as_released):
        assert (found.status, found.recommended.mode) == ("unconfirmed", "window")
        said = " ".join([found.headline(), *found.notes()])
        assert "saves nothing" in said and "onfirmed" not in said and "Recommended" not in said
