"""Chat's lookup tool, through each protocol."""

import pytest

from compactlab import Compactor, Policy
from compactlab.ui.chat import turns
from compactlab.ui.chat.chat import JOB, load_chat, offer_lookups
from compactlab.ui.chat.log import log_at
from compactlab.ui.chat.lookups import MOST_STEPS
from compactlab.ui.shared import jobs
from compactlab.ui.shared.working_policy import change_policy
from support.markup import markup
from support.standins import ALL_PROVIDERS, BINDING_CLAUDE, Fail, Say, StandIns
from support.tuning import no_samples

QUESTION = "Which gate did I name?"


def looks_up(*arguments):
    return Say(calls=tuple((Compactor(Policy()).lookup_tool["function"]["name"], given) for given in arguments))


@pytest.fixture
def provider():
    return "openai"


@pytest.fixture
def server(store, provider):
    no_samples()
    offer_lookups(True)
    change_policy(mode="last_n", last_n=8)
    with StandIns(lambda call: "Gate K-19." if "K-19" in call.text else "I cannot see it.", thinking=20) as server:
        store.models.add(server.endpoint(provider, BINDING_CLAUDE if provider == "anthropic" else None))
        yield server
    assert not server.refusals


@pytest.fixture
def id(store):
    texts = ["Leave the parcel at gate K-19.", "Noted.", *(f"Small talk, line {number}." for number in range(20))]
    messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]
    return store.conversations.start_chat("Parcel", messages)


def after(action, id, *arguments):
    action(load_chat(id), *arguments)
    assert jobs.find(JOB, str(id)).finished.wait(120)
    return load_chat(id)


@pytest.mark.parametrize("provider", ALL_PROVIDERS)
def test_the_model_fetches_what_was_left_out_and_the_chat_goes_on(server, id):
    server.queue(looks_up({"query": "umbrella"}), looks_up({"query": "parcel gate"}))
    chat = after(turns.send, id, QUESTION)
    assert [message["role"] for message in chat.messages[23:]] == ["assistant", "tool"] * 2 + ["assistant"]
    assert chat.messages[-1]["content"] == "Gate K-19." and "K-19" not in server.calls[1].text
    assert after(turns.send, id, "Thanks.").messages[-1]["role"] == "assistant"


def test_the_switch_offers_the_tool_and_each_lookup_is_shown(open_page, server, id):
    at = open_page("Chat").toggle("chat-lookups").set_value(False).run()
    after(turns.send, id, QUESTION)
    at.run().toggle("chat-lookups").set_value(True).run()
    server.queue(looks_up({"query": "parcel gate"}))
    after(turns.reply, id, True)
    assert ["tools" in call.body for call in server.calls] == [False, True, True]
    assert "parcel gate" in markup(at.run()) and "Gate K-19." in markup(at) and "I cannot see it." not in markup(at)


def test_a_model_that_never_stops_looking_is_stopped(server, id):
    server.reply = looks_up({"query": "parcel"})
    chat = after(turns.send, id, QUESTION)
    assert len(server.calls) == MOST_STEPS + 2 and "No more lookups" in chat.messages[-1]["content"]
    assert "still looking" in log_at(chat, len(chat.messages)).error


def test_a_wrong_call_gets_an_answer_that_the_model_can_act_on(server, id):
    server.queue(Say(calls=(("search_web", {}), *looks_up([1], {"message": 9999}, {}).calls)))
    chat = after(turns.send, id, QUESTION)
    results = [message["content"] for message in chat.messages if message["role"] == "tool"]
    assert len(results) == 4 and all(results) and "no such tool" in results[0]
    assert not chat.unanswered


def test_a_retry_goes_on_from_the_lookup_that_was_paid_for(server, id):
    server.queue(looks_up({"query": "parcel gate"}), Fail(400))
    assert after(turns.send, id, QUESTION).messages[-1]["role"] == "tool"
    assert after(turns.reply, id).messages[-1]["content"] == "Gate K-19." and len(server.calls) == 3
