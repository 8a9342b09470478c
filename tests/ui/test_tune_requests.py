"""Going to any request of a conversation, and replaying a long one in the background."""

import json
from itertools import product

import pytest

from compactlab import Compactor, Conversation, Policy, load
from compactlab.ui.shared import jobs
from compactlab.ui.shared.chosen_conversation import opened
from compactlab.ui.shared.paths import app_folder
from compactlab.ui.shared.working_policy import change_policy
from compactlab.ui.tune import replaying
from compactlab.ui.tune.subject import Subject
from compactlab.ui.tune.whole_history import whole_tokens
from support.tuning import choose, exact_request, finish, in_production, rerun, rounds, slide, words

[AGENT] = load(app_folder() / "sample_sessions" / "coding_en.json")
POINTS = [at for at, message in enumerate(AGENT.messages) if message["role"] == "assistant"]


def go_to(at, request):
    at.slider[0].set_value(request)
    return rerun(at)


def charted(at):
    figures = (json.loads(element.proto.bytes).get("figure") for element in at.get("bidi_component"))
    return next((figure["data"] for figure in figures if figure and figure["data"][0]["type"] == "scatter"), None)


@pytest.mark.parametrize("mode", ["summary", "window", "hybrid"])
def test_any_step_shows_what_production_sent_there(open_page, mode):
    choose(AGENT.messages, tools=AGENT.tools)
    policy, at = change_policy(mode=mode), open_page("Tune")
    for request in (1, 30, 70):
        sent = in_production(policy, AGENT, upto=POINTS[request - 1])
        assert exact_request(go_to(at, request))["messages"] == sent.messages
        assert charted(at)[1]["y"][request - 1] == sent.tokens.total
    assert f"Request 70 of {len(POINTS)} This is turn 3, after step" in words(at)


def test_the_chart_marks_each_compaction_and_no_other_request(open_page):
    choose(AGENT.messages, tools=AGENT.tools)
    policy, at = change_policy(history_tokens=6000), open_page("Tune")
    marked = set(charted(at)[2]["x"]) - {None}
    assert marked and f"has {len(marked)} compactions" in words(at)
    for request in (min(marked) - 1, min(marked), max(marked)):
        status = in_production(policy, AGENT, upto=POINTS[request - 1]).outcome.status
        assert (status == "compacted") == (request in marked)


@pytest.mark.parametrize("name", ["planning_en", "coding_en"])
def test_the_whole_history_is_counted_in_stretches_just_as_in_one_piece(store, name):
    [sample] = load(app_folder() / "sample_sessions" / f"{name}.json")
    [entry] = store.conversations.entries(store.conversations.add([sample]).ids)
    policy = Policy(system_precedence=True, filter_instructions=True)
    for request, model in product([0, 49, 50, 51, 62, 63, 64, 100, None], [None, "anthropic/claude-haiku-4-5"]):
        subject = Subject(store, entry, opened(entry), "And then?", request=request)
        at_once = Compactor(policy).full_tokens(subject.messages, model=model, tools=sample.tools)
        assert whole_tokens(subject, policy, model) == at_once


def test_an_early_request_is_not_blamed_for_what_was_said_later(open_page):
    at = go_to(open_page("Tune"), 3)
    assert "0 lost · 0 probably changed" in words(at) and "Maple Hollow" not in words(at)


def test_a_slider_does_not_wait_for_the_replay_of_a_long_conversation(open_page, monkeypatch):
    monkeypatch.setattr(replaying, "_UNWATCHED_SECONDS", 600)
    monkeypatch.setattr(replaying, "_REST_SECONDS", 600)
    long = Conversation(rounds(*(f"Line {number} is about order AB-{number:05}." for number in range(401))))
    choose(long.messages)
    at = open_page("Tune")
    [first] = jobs.running(replaying.KIND)
    assert "as if it were the first to compact" in words(at) and charted(at) is None

    open_page("Tune")
    assert not first.stop.is_set(), "A second tab shares the replay."

    slide(at, "history_tokens", 2000)
    monkeypatch.setattr(replaying, "_REST_SECONDS", 0)
    finish(at, replaying.KIND)
    assert first.status == "cancelled"
    assert "as if it were the first" not in words(at) and len(charted(at)[1]["y"]) == 201
    assert exact_request(at)["messages"] == in_production(change_policy(), long).messages
