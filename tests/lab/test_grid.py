import csv
import io
import json
import threading
import time

import pytest

from compactlab import Conversation, InputError, Policy, Probe
from compactlab.lab import Caller, Grid, GridResult, Model, estimate_grid, run_grid
from compactlab.lab.grid.result import FULL, NO_MODEL, WINDOW
from compactlab.lab.stats import paired_difference
from compactlab.models.calls import Endpoint, ModelError, Reply, Usage
from compactlab.models.catalog import Prices
from compactlab.store import open_store
from support.logs import chatter, echo, order_chat, rounds
from support.scripted import ScriptedClient
from support.standins import PROVIDERS, StandIns

MODEL = Model("m", Endpoint(model="m", reasoning_effort="none"), Prices(1, 2))
SHORT = {"short": Policy(mode="last_n", last_n=5)}


def numbered(count):
    return Conversation(chatter(8), probes=tuple(Probe(f"What is item {n}?", ("fine",)) for n in range(count)))


def is_full(request):
    return len(request.messages) > 60


def verdict_of(reply, policy=SHORT, probe=1, **settings):
    chat = order_chat()
    chat = Conversation(chat.messages, probes=(chat.probes[probe] if isinstance(probe, int) else probe,))
    result = run_grid(Grid([chat], policy, [MODEL], ["user"], **settings), Caller(ScriptedClient(reply=reply)))
    return result.answers[0].verdict, result.share(next(iter(policy)), "m")


def test_each_planted_cause_of_a_miss_is_named():
    holding = {"holding": Policy(mode="last_n", last_n=len(order_chat().messages) - 6)}

    def unless_whole(text):
        return lambda request: "Porto." if "ORD-48213." in request.messages[0]["content"] else text

    assert verdict_of(unless_whole("I do not know."))[0] == "dropped"
    assert verdict_of(unless_whole("Lisbon."))[0] == "outdated"
    assert verdict_of(unless_whole("Madrid."), holding)[0] == "misread"
    assert verdict_of("Madrid.")[0] == "hard"
    assert verdict_of("It goes to PORTO.")[0] == "right"


@pytest.mark.parametrize(
    "failure",
    [ModelError("Slow down.", "rate_limit"), Reply(""), Reply("Let me think", "length"), Reply("", "refusal")],
)
def test_a_call_error_is_never_a_miss(failure):
    verdict, share = verdict_of(failure)
    assert (verdict, share.total) == ("error", 0)


def test_an_error_of_the_control_does_not_excuse_a_miss():
    assert (
        verdict_of(lambda request: ModelError("Too long.", "overflow") if is_full(request) else "No idea.")[0]
        == "dropped"
    )


def test_a_failed_summary_is_not_scored_and_not_tried_again():
    client = ScriptedClient(reply=ModelError("Bad request.", "bad_request"))
    policy = Policy(history_tokens=300, summarizer=Endpoint(model="writer"))
    result = run_grid(Grid([order_chat()], {"p": policy}), Caller(client))
    assert {answer.verdict for answer in result.cell("p", NO_MODEL)} == {"error"}
    assert len(client.requests) == 1
    assert result.share(FULL, NO_MODEL).rate == 1


def test_with_no_model_an_old_value_left_alone_is_outdated():
    messages = [*rounds(("Now it is Porto.", "OK.")), *chatter(6), *rounds(("Lisbon was the plan.", "OK."))]
    chat = Conversation(messages, probes=(Probe("Which city?", ("Porto",), ("Lisbon",)),))
    answer = run_grid(Grid([chat], SHORT, sources=["user"])).answers[0]
    assert (answer.verdict, answer.text) == ("outdated", "Lisbon was the plan.")


@pytest.mark.parametrize(("grade", "verdict"), [("RIGHT", "right"), ("**Wrong.**", "hard"), ("Hmm", "error")])
def test_the_judge_grades_an_open_answer(grade, verdict):
    def reply(request):
        return grade if request.endpoint.model == "judge" else "It is on its way."

    assert verdict_of(reply, probe=Probe("Has it shipped?", ("It has been dispatched",)), judge="judge")[0] == verdict


def test_one_models_summary_is_written_once_and_read_by_the_others():
    client = ScriptedClient(reply=lambda r: "The order is ORD-48213." if r.endpoint.model == "writer" else echo(r))
    policy = Policy(summarizer=Endpoint(model="writer"), fact_guard=False)
    result = run_grid(Grid([order_chat()], {"p": policy}, ["a", "b"], ["user"], method="compact"), Caller(client))
    assert [request.endpoint.model for request in client.requests].count("writer") == 1
    assert [[answer.verdict for answer in result.cell("p", model)] for model in "ab"] == [["right", "dropped"]] * 2
    assert list(result.policies) == ["p", WINDOW, FULL]


def test_every_provider_answers_and_one_that_fails_stops_no_other():
    with StandIns(reply="ORD-48213, to Porto.") as server, StandIns(key="other") as locked:
        models = [*map(server.endpoint, PROVIDERS), locked.endpoint()]
        result = run_grid(Grid([order_chat()], [Policy(history_tokens=300)], models, ["user"]), Caller(concurrency=1))
    assert [result.share(FULL, model).rate for model in result.models] == [1, 1, 1, 1, 1, None]
    assert not server.refusals
    assert len(locked.calls) == 1
    sent = [call.body["messages"] for call in server.calls if call.provider == "openai"]
    assert result.request(result.answers[0]) in sent


@pytest.mark.parametrize("reported", [1, 1.9])
def test_the_cap_holds_under_concurrency(reported):
    billed = []

    def reply(request):
        usage = Usage(int(260 * reported), request.max_tokens)
        billed.append(MODEL.prices.cost(usage))
        return Reply("fine", usage=usage)

    caller = Caller(ScriptedClient(reply=reply, delay=0.01), cap=0.05, concurrency=32)
    result = run_grid(Grid([numbered(100)], [Policy()], [MODEL], ["user"]), caller)
    assert 0.045 < sum(billed) <= 0.05
    assert (result.spent, result.stopped) == (pytest.approx(sum(billed)), "cap")
    assert {answer.verdict for answer in result.answers} == {"right", "error"}


def test_a_cap_is_refused_where_a_price_is_unknown():
    client = ScriptedClient()
    with pytest.raises(InputError, match="mystery has no known price"):
        run_grid(Grid([numbered(1)], models=["mystery"]), Caller(client, cap=1))
    assert not client.requests


def test_each_provider_has_its_own_limit():
    lock, now, peak = threading.Lock(), {"a": 0, "b": 0}, {}

    def reply(request):
        provider = request.endpoint.model[0]
        with lock:
            now[provider] += 1
            peak[provider] = max(peak.get(provider, 0), now[provider])
        time.sleep(0.05)
        with lock:
            now[provider] -= 1
        return "fine"

    grid = Grid([numbered(12)], models=["a/one", "a/two", "b/one"], sources=["user"], controls=False)
    run_grid(grid, Caller(ScriptedClient(reply=reply), concurrency=3))
    assert peak == {"a": 3, "b": 3}


def test_a_cancelled_run_resumes_and_the_estimate_counts_what_is_left():
    grid, cache, stop = Grid([numbered(20)], SHORT, [MODEL], ["user"]), open_store().replies, threading.Event()
    assert estimate_grid(grid, cache).calls == 40  # The window holds everything, so it shares the control's calls.
    first = ScriptedClient(*["fine"] * 9, reply=lambda request: stop.set() or "fine")
    assert run_grid(grid, Caller(first, cache, concurrency=1, stop=stop)).stopped == "cancelled"
    estimate = estimate_grid(grid, cache)
    assert (estimate.calls, estimate.cached) == (30, 10)
    second = ScriptedClient(reply=Reply("fine " * 60))
    result = run_grid(grid, Caller(second, cache))
    assert (len(second.requests), result.errors) == (30, {})
    assert result.spent == pytest.approx(estimate.cost, rel=0.05)


def test_the_estimate_counts_summary_calls():
    grid = Grid([order_chat()], [Policy(history_tokens=500, summarizer="current")], [MODEL], ["user"])
    client = ScriptedClient(reply="The user ordered ORD-48213 and talked about the weather. " * 4)
    run_grid(grid, Caller(client))
    assert len(client.requests) > 7
    assert estimate_grid(grid).calls == pytest.approx(len(client.requests), abs=2)


def test_differences_are_paired_by_conversation():
    assert paired_difference([[1, 1, 0, 1]] * 12).call == "better"
    assert paired_difference([[-1, -1, 0, -1]] * 12).call == "worse"
    assert paired_difference([[1] * 200, [0] * 5, [-1] * 5]).call == "too close to call"
    assert paired_difference([[1] * 200]).interval is None
    assert paired_difference([[1], [1]]).call == "too close to call"
    # Rates of 1, 0, 0.5 and 0.5: a standard error of 0.2041, and t is 3.182.
    spread = paired_difference([[1] * 50, [0] * 50, [1, 0] * 25, [1, 0] * 25])
    assert (spread.mean, spread.margin) == (0.5, pytest.approx(0.6495, abs=1e-3))


def test_a_result_comes_back_from_json_and_shows_as_text():
    chat = Conversation(
        [*order_chat().messages, *rounds(("half \ud83d", "\0"))], "<b>\ud83d", probes=order_chat().probes
    )
    result = run_grid(Grid([chat], {"<i>": Policy(history_tokens=300)}, [MODEL]), Caller(ScriptedClient(reply=echo)))
    again = GridResult.from_json(json.loads(json.dumps(result.to_json())))
    assert again.to_frame().equals(result.to_frame())
    assert again.request(again.answers[0]) == result.request(result.answers[0])
    assert "&lt;i&gt;" in result._repr_html_()
    with pytest.raises(InputError, match="newer"):
        GridResult.from_json({"version": 2})


@pytest.mark.parametrize("formula", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=cmd|x", "\r=1", "＝1"])
def test_a_formula_stays_text_in_csv(formula):
    chat = Conversation(chatter(2), formula, probes=(Probe(formula + " 中文?", (formula + "z",)),))
    grid = Grid([chat], {formula: Policy()}, [Model(formula, MODEL.endpoint)], ["user"])
    data = run_grid(grid, Caller(ScriptedClient(reply=formula))).to_csv()
    row = next(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))
    assert [row[name][0] for name in ("conversation", "question", "accepted", "policy", "model", "answer")] == ["'"] * 6
    assert data.startswith(b"\xef\xbb\xbf") and "中文" in row["question"]
