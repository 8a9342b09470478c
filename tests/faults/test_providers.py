"""Each provider fault as each command meets it. Every error that the stand-in sends echoes the key."""

import json
from pathlib import Path

import pytest

from compactlab import Policy
from compactlab.lab import Caller, Grid, run_grid
from compactlab.models.client import LiteLLMClient
from compactlab.store import open_store
from compactlab.ui.chat import turns
from compactlab.ui.chat.chat import JOB, load_chat
from compactlab.ui.shared import jobs
from support.commands import run
from support.logs import order_chat, write_log
from support.standins import Fail, Hang, Raw, StandIns

KEY = "planted0123456789"
FAULTS = {
    "did not accept the key": Fail(401, f"Incorrect API key: {KEY}"),
    "over its rate limit": Fail(429, f"Slow down, {KEY}"),
    "failed on the provider's side": Fail(500, f"Crashed on {KEY}"),
    "did not answer in time": Hang(),
    "could not be read": Raw('{"choices": [{"key": "' + KEY),
    "more than its context window": Fail(400, f"context_length_exceeded for {KEY}"),
}
CHAT = order_chat(0, 4)


@pytest.fixture(params=FAULTS)
def words(request):
    return request.param


@pytest.fixture
def server(words, monkeypatch, capfd, caplog, tmp_path):
    monkeypatch.setenv("GATEWAY_KEY", KEY)

    def patience(timeout):
        monkeypatch.setattr(LiteLLMClient.__init__, "__defaults__", (timeout, 1, lambda seconds: None, None))

    def recover():
        patience(60)
        server.reply = "Order ORD-48213 goes to Porto."

    patience(0.1 if isinstance(FAULTS[words], Hang) else 60)
    with StandIns(FAULTS[words]) as server:
        server.model, server.recover = server.endpoint(api_key_env="GATEWAY_KEY"), recover
        open_store().models.add(server.model, "Mine")
        write_log(tmp_path / "log.jsonl", [CHAT])
        yield server
    assert {call.key for call in server.calls} <= {KEY}
    assert KEY not in str(capfd.readouterr()) + str([record.getMessage() for record in caplog.get_records("call")])
    assert [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()] == []


def test_a_summary_fails_with_the_cause_and_keeps_every_message(server, words):
    Policy(summarizer=server.model).save("policy.json")
    result = run("compact", "log.jsonl", "--policy", "policy.json")
    record = json.loads(result.stdout)
    assert (result.exit_code, record["outcome"]["status"], record["messages"]) == (1, "failed", CHAT.messages)
    assert words in result.stderr and KEY not in result.output


def test_a_grid_scores_nothing_that_failed_and_asks_again(server, words):
    asking = "log.jsonl", "--model", "Mine", "--source", "user"
    result = run("eval", *asking, "--csv", "a.csv", "--html", "a.html", "--name", "Failed")
    assert result.exit_code == 1 and words in result.stdout and KEY not in result.output
    assert Path("a.csv").read_text("utf-8").count("Not scored") == 6
    Policy().save("policy.json")
    gate = run("check", "policy.json", *asking)
    assert gate.exit_code == 2 and words in gate.stderr and KEY not in gate.output
    server.recover()
    assert {score["rate"] for score in json.loads(run("eval", *asking, "--json").stdout)["scores"]} == {1}


@pytest.mark.parametrize("summarizer", ["builtin", "current"])
def test_a_question_gets_the_cause_in_place_of_each_answer(server, words, summarizer):
    grid = Grid([CHAT], [Policy(summarizer=summarizer)], [server.model], method="compact", question="Where to?")
    answers = run_grid(grid, Caller(cache=open_store().replies)).answers
    assert [(answer.verdict, words in answer.text, KEY in answer.text) for answer in answers] == [
        ("error", True, False)
    ] * 2
    assert open_store().replies.count() == 0


def test_a_chat_turn_keeps_the_message_and_logs_the_cause(server, words):
    store = open_store()
    id = turns.send(load_chat(store.conversations.start_chat("Mine"), server.model.model), "Where to?")
    assert jobs.find(JOB, str(id)).finished.wait(120)
    assert [message["content"] for message in store.conversations.get(id).messages] == ["Where to?"]
    assert words in store.chats.request(id, 1)["error"]
