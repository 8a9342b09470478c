"""Paid runs through the real litellm, against stand-ins."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from compactlab import Conversation, Policy, Probe
from compactlab.lab import Caller, Grid, Model, run_grid
from compactlab.lab.grid.result import FULL
from compactlab.models.calls import Reply
from compactlab.models.catalog import Prices
from compactlab.models.client import LiteLLMClient
from compactlab.store import open_store
from support.logs import chatter, order_chat
from support.scripted import ScriptedClient
from support.standins import Fail, Hang, Say, StandIns, count_tokens

SHORT = {"short": Policy(mode="last_n", last_n=5)}


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_the_totals_equal_what_the_stand_in_was_sent_over_every_attempt():
    said = "The order is ORD-48213."
    with StandIns(reply=said) as server:
        names = {"reader": Prices(2, 10), "writer": Prices(3, 7), "judge": Prices(5, 1)}
        reader, writer, judge = (Model(n, server.endpoint(model=f"openai/{n}"), p) for n, p in names.items())
        grid = Grid(
            [order_chat()], [Policy(history_tokens=400, summarizer=writer.endpoint)], [reader], ["user"], judge=judge
        )
        cache, client = open_store().replies, LiteLLMClient(sleep=lambda seconds: None)
        server.queue(Fail(500), Fail(400), Fail(400))
        first = run_grid(grid, Caller(client, cache, models=[writer], concurrency=1))
        result = run_grid(grid, Caller(client, cache, models=[writer]), earlier=first)
    answered = server.calls[3:]
    assert first.calls < result.calls == len(answered) and result.unanswered == 3
    assert result.input_tokens == sum(count_tokens(call.text) for call in answered)
    assert result.output_tokens == len(answered) * count_tokens(said)
    for name, purpose in {"reader": "answers", "writer": "summaries", "judge": "the judge"}.items():
        sizes = [count_tokens(call.text) for call in answered if call.model == name]
        by_hand = sum(sizes) * names[name].input + len(sizes) * count_tokens(said) * names[name].output
        assert result.spent_on[purpose] * 1e6 == pytest.approx(by_hand)
    assert result.spent == pytest.approx(sum(result.spent_on.values()))


def test_thinking_and_cache_writes_are_billed():
    with StandIns(reply=Say("Porto", thinking_tokens=500, cache_written=10)) as server:
        model = Model("m", server.endpoint("anthropic"), Prices(2, 10, 0.2, 2.5))
        result = run_grid(Grid([order_chat()], SHORT, [model], question="Where?", controls=False))
    assert result.output_tokens > 500
    assert result.spent * 1e6 == pytest.approx((result.input_tokens - 10) * 2 + 10 * 2.5 + result.output_tokens * 10)


@pytest.mark.parametrize("cap", [None, 0.5])
def test_a_model_that_hangs_starves_no_other_and_a_cancel_keeps_the_answers(cap):
    chat = Conversation(chatter(8), probes=tuple(Probe(f"What is item {n}?", ("fine",)) for n in range(12)))
    with (
        StandIns(reply=lambda call: Hang() if call.model == "slow" else "fine") as server,
        ThreadPoolExecutor() as pool,
    ):
        models = [Model(name, server.endpoint(model=f"openai/{name}"), Prices(1, 15)) for name in ("slow", "quick")]
        grid, live, caller = Grid([chat], SHORT, models, ["user"], controls=False), [], Caller(cap=cap)
        running = pool.submit(run_grid, grid, caller, on_start=live.append)
        try:
            until(lambda: live and live[0].share("short", "quick").hits == 12)
            assert "attempt 1 of 3" in caller.limits.under_way()[0].attempt.describe()
            until(lambda: len(server.calls) == caller.bill.calls + caller.bill.unanswered)
        finally:
            caller.stop.set()
        # The stand-in is still hanging, so only the cancel can end it.
        result = running.result(20)
    assert (result.stopped, result.share("short", "quick").hits, result.share("short", "slow").total) == (
        "cancelled",
        12,
        0,
    )
    assert result.calls + result.unanswered == len(server.calls)


def test_a_cancel_ends_the_pause_before_a_retry_and_sends_nothing_more():
    stop = threading.Event()
    with StandIns(reply=Fail(429, retry_after=30)) as server, ThreadPoolExecutor() as pool:
        caller = Caller(stop=stop)
        grid = Grid([order_chat()], SHORT, [server.endpoint()], question="Where?", controls=False)
        running = pool.submit(run_grid, grid, caller)
        until(lambda: any(call.attempt and call.attempt.pause for call in caller.limits.under_way()))
        stop.set()
        assert running.result(20).unanswered == len(server.calls) == 1


def test_a_cut_off_answer_is_marked():
    client = ScriptedClient(reply=Reply("It is ORD-48213 and", "length"))
    result = run_grid(Grid([order_chat()], SHORT, ["m"], ["user"]), Caller(client))
    assert [(answer.verdict, answer.cut_off) for answer in result.cell(FULL, "m")] == [("right", True), ("error", True)]
    assert "reached the length limit" in " ".join(result.notes())


def test_resuming_without_a_conversation_keeps_its_answers():
    chats = [order_chat(0), order_chat(1)]
    half = ScriptedClient(reply=lambda request: Reply("") if "city" in request.messages[-1]["content"] else "No idea.")
    first = run_grid(Grid(chats, SHORT, ["m"], ["user"]), Caller(half))
    client = ScriptedClient(reply="Porto")
    result = run_grid(Grid(chats[1:], SHORT, ["m"], ["user"]), Caller(client), earlier=first)
    assert [answer.verdict for answer in result.cell(FULL, "m")] == ["hard", "error", "hard", "right"]
    assert all("city" in request.messages[-1]["content"] for request in client.requests)
