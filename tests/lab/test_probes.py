import json

import pytest

from compactlab import Conversation, Policy, Probe
from compactlab.lab import Caller, Grid, collect, optimize, run_grid
from compactlab.lab.probes.written import model_probes, writing_requests
from compactlab.lab.reader import best_passage
from compactlab.models.calls import Endpoint, ModelError
from support.logs import chatter, order_chat, rounds
from support.scripted import ScriptedClient
from support.summarizers import RULE, by, support_chat


def hindsight(messages, **fields):
    return collect(Conversation(messages, **fields), ["hindsight"]).usable


def reuse(first, question, reply, gap=5):
    return [*rounds((first, "Noted.")), *chatter(gap), *rounds((question, reply))]


@pytest.mark.parametrize(
    ("first", "reply", "value"),
    [
        ("My order is ORD-48213.", "Order ORD-48213 left today.", "ORD-48213"),
        ("It cost $1,250.00 in all.", "I refunded the $1250 in full.", "$1250"),
        ("We stay at the Zanzibar Lodge.", "A taxi is waiting at the Zanzibar Lodge now.", "Zanzibar Lodge"),
        ("订单号是ＴＨ７３０５６１。", "订单TH730561已经发货。", "TH730561"),
        ("我想去护国寺小吃店吃饭。", "已经为您订好了护国寺小吃店的位子。", "护国寺小吃店"),
    ],
)
def test_hindsight_finds_a_reused_value(first, reply, value):
    (probe,) = hindsight(reuse(first, "Any news?", reply))
    assert (probe.answers, probe.source, probe.upto) == ((value,), 0, 13)
    assert value not in probe.question


def test_hindsight_finds_an_argument_that_the_fact_guard_does_not_extract():
    call = {"id": "1", "type": "function", "function": {"name": "book", "arguments": '{"meal": {"diet": "no dairy"}}'}}
    messages = reuse("for meals, no dairy", "Book it.", "")
    messages[-1] = {"role": "assistant", "content": None, "tool_calls": [call]}
    assert [probe.answers for probe in hindsight(messages)] == [("no dairy",)]
    assert ("no dairy",) not in [probe.answers for probe in collect(Conversation(messages), ["guard"]).usable]


def test_hindsight_skips_what_the_context_did_not_have_to_remember():
    first, reply = "My order is ORD-48213.", "Order ORD-48213 left today."
    plain = reuse(first, "Any news?", reply)
    call = {"id": "1", "type": "function", "function": {"name": "track", "arguments": "{}"}}
    lookup = [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "ORD-48213"},
    ]
    assert hindsight(plain)
    assert not hindsight(reuse(first, "Any news of ord-48213?", reply))
    assert not hindsight([{"role": "system", "content": "The order is ORD-48213."}, *plain])
    assert not hindsight([*plain[:-1], *lookup, plain[-1]])
    assert not hindsight(plain, tools=[{"function": {"name": "track", "description": "Such as ORD-48213"}}])
    assert not hindsight(reuse(first, "Any news?", reply, gap=1))
    assert not hindsight(reuse("My order is ORD-482130.", "Any news?", reply))


@pytest.mark.parametrize("mode", ["single_turn", "hybrid"])
def test_an_answer_in_the_question_never_counts_as_kept(mode):
    leaky = Probe("Is it going to ｐｏｒｔｏ or not?", ("Porto",))
    chat = Conversation(order_chat().messages, probes=(leaky, Probe("Where to at first?", ("Lisbon",))))
    result = run_grid(Grid([chat], [Policy(mode=mode, history_tokens=300)], sources=["user"]))
    assert [question.probe.question for question in result.questions] == ["Where to at first?"]
    assert result.notes()[0] == "1 probe set aside. The question gives the answer away."


def test_a_number_is_not_found_inside_a_longer_one():
    messages = [*rounds(("We are 12 people.", "Noted.")), *chatter(5), *rounds(("The hall holds 120.", "Good."))]
    chat = Conversation(messages, probes=(Probe("How many are we?", ("12",)),))
    result = run_grid(Grid([chat], {"short": Policy(mode="last_n", last_n=3)}, sources=["user"]))
    assert [answer.verdict for answer in result.answers if answer.policy == "short"] == ["dropped"]


def test_guard_probes_ask_for_the_value_in_force():
    said = "Deliver to 418 Juniper Street.", "Please change the delivery address to 92 Harbor Road."
    probes = collect(Conversation(rounds(*[(text, "Noted.") for text in said])), ["guard"]).usable
    assert [(probe.answers, probe.outdated) for probe in probes] == [(("92 Harbor Road",), ("418 Juniper Street",))]


def test_a_models_probes_are_kept_only_where_the_conversation_bears_them_out():
    written = [
        {"question": "Which city?", "answer": "Porto", "outdated": ["Lisbon", "Madrid"]},
        {"question": "Which carrier?", "answer": "Pigeon Post"},
        {"question": "Is it Porto?", "answer": "Porto"},
    ]
    client = ScriptedClient(f"```json\n{json.dumps(written)}\n```", "I cannot.")
    (probe,) = model_probes(order_chat(), Endpoint(model="m"), client)
    assert (probe.answers, probe.outdated, probe.source, probe.origin) == (("Porto",), ("Lisbon",), 34, "model")
    with pytest.raises(ModelError, match="wrote no question"):
        model_probes(order_chat(), Endpoint(model="m"), client)


def test_a_long_conversation_reaches_the_writing_model_in_parts():
    requests = writing_requests(order_chat(), Endpoint(model="m", context_window=1000))
    sent = "".join(request.messages[1]["content"] for request in requests)
    assert len(requests) > 1
    assert sent.count("\nuser: ") + sent.count("\nassistant: ") == len(order_chat().messages)


@pytest.mark.parametrize(
    ("fact", "question"),
    [("The gate code is 4827.", "What is the gate code?"), ("门禁密码是4827。", "门禁密码是多少？")],
)
def test_the_reader_gives_the_best_passage_and_never_the_question(fact, question):
    asked = [{"role": "user", "content": question}]
    assert best_passage([*chatter(2), *rounds((fact, "OK.")), *chatter(2), *asked], question) == fact
    assert best_passage([*chatter(2), *asked], question) == ""


def test_rules_and_corrections_are_scored_apart_and_a_rule_may_be_reworded():
    chat, client = support_chat(), ScriptedClient(reply="Replies must never use emojis. It goes to 418 Juniper Street.")
    grid = Grid([chat], {"p": by("writer", fact_guard=False)}, sources=["rule", "correction"], controls=False)
    result = run_grid(grid, Caller(client))
    assert [(q.probe.origin, q.probe.answers) for q in result.questions] == [
        ("rule", (RULE,)),
        ("correction", ("92 Harbor Road",)),
    ]
    assert [answer.verdict for answer in result.answers] == ["right", "outdated"]


def test_optimize_does_not_drop_a_rule_and_always_counts_the_users_probes():
    short = [Policy(mode="last_n", last_n=3)]
    ruled = Conversation([*rounds((RULE, "OK.")), *chatter(10)])
    assert optimize([ruled], policies=short).recommended.mode == "full"
    assert optimize([order_chat()], policies=short, sources=["hindsight"]).sources == ["user", "hindsight"]
