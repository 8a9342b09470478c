"""/compact and the triggers of the summary mode."""

import asyncio
from itertools import pairwise

import pytest

from compactlab import Compactor, ContextOverflowError, InputError, Policy
from compactlab.models.calls import Endpoint, ModelError, Reply
from support.histories import assistant, numbered, sample, small_talk, system, talk, text_of, turn_by_turn, user
from support.scripted import ScriptedClient

WRITER = Endpoint(model="some/writer", context_window=8192)


def with_model(*replies, reply="They discussed parcels.", **settings):
    client = ScriptedClient(*replies, reply=reply)
    return Compactor(Policy(**{"summarizer": WRITER, **settings}), client), client


@pytest.mark.parametrize(("length", "kept"), [(4, 2), (6, 4), (8, 6), (5, 3), (7, 5), (9, 7), (20, 8), (21, 7)])
def test_the_cut(length, kept):
    messages = numbered(length)
    context = Compactor().compact(messages)
    assert [message["role"] for message in context.messages[:2]] == ["user", "assistant"]
    assert context.messages[2:] == messages[-kept:]
    assert context.outcome.kept == kept
    assert context.fates.count("summarized") == length - kept


@pytest.mark.parametrize(("length", "kept"), [(6, 0), (7, 1)])
def test_keep_recent_zero_leaves_only_the_pending_turn(length, kept):
    assert Compactor(Policy(keep_recent=0)).compact(numbered(length)).outcome.kept == kept


def test_too_few_messages_are_not_compacted():
    messages = [system("Be kind."), *numbered(3)]
    context = Compactor().compact(messages)
    assert (context.outcome.status, context.messages) == ("skipped", messages)
    assert "Not enough" in context.outcome.reason


def test_the_budget_overrides_the_minimum():
    messages = talk("My code is QB-2210. " + "More words. " * 200, "Fine.", "What is my code?")
    context = Compactor(Policy(history_tokens=120)).build(messages)
    assert context.outcome.status == "compacted"
    assert "QB-2210" in context.summary


def test_build_leaves_a_history_that_fits_alone():
    assert Compactor().build(numbered(21)).messages == numbered(21)


def test_a_second_compact_folds_the_first_summary_in():
    compactor, client = with_model("First notes.", "Second notes.")
    first = compactor.compact(numbered(12))
    second = compactor.compact(numbered(20), first.state)
    asked = client.requests[1].messages[-1]["content"]
    assert "First notes." in asked and "Message 4 " in asked and "Message 11 " in asked
    assert "User: Message 0 " not in asked.partition("</earlier_summary>")[2] and "Message 12 " not in asked
    assert second.summary.startswith("Second notes.")


def test_with_nothing_new_no_model_is_called():
    compactor, client = with_model()
    first = compactor.compact(numbered(8))
    second = compactor.compact(numbered(8), first.state)
    assert (second.outcome.status, second.messages, len(client.requests)) == ("skipped", first.messages, 1)


def test_compact_says_when_it_saved_nothing_and_a_trigger_declines():
    messages = talk("Hi.", "Hello.", "Well?", "Yes.", "So?")
    compactor, client = with_model(reply="A long account of a short greeting. " * 9, trigger_rounds=3)
    asked = compactor.compact(messages)
    assert asked.outcome.status == "compacted" and "no smaller" in asked.outcome.reason

    automatic = compactor.build(messages)
    assert (automatic.outcome.status, automatic.messages) == ("skipped", messages)
    compactor.build([*messages, assistant("Hm."), user("And?")], automatic.state)
    assert len(client.requests) == 2


def test_an_edited_history_is_summarized_afresh():
    state = Compactor().compact(numbered(20)).state
    edited = [user("My parcel is really ZZ-7001."), *numbered(20)[1:]]
    context = Compactor().compact(edited, state)
    assert "ZZ-7001" in context.summary and "PX-1000" not in context.summary


@pytest.mark.parametrize(
    "state", [{}, {"version": 2}, "text", {"version": 1, "covered": "4"}, {"version": 1, "covered": 10**9}]
)
def test_unreadable_state_is_rebuilt(state):
    assert Compactor().compact(numbered(20), state).messages == Compactor().compact(numbered(20)).messages


def test_a_model_switch_keeps_the_summary():
    compactor, client = with_model(summarizer="current")
    first = compactor.compact(numbered(20), model="deepseek/deepseek-v4-pro")
    second = compactor.build(numbered(21), first.state, model="gemini/gemini-3.5-flash")
    assert second.summary == first.summary
    assert [request.endpoint.model for request in client.requests] == ["deepseek/deepseek-v4-pro"]


def test_current_without_a_model_fails_with_the_cause():
    outcome = Compactor(Policy(summarizer="current")).compact(numbered(8)).outcome
    assert outcome.status == "failed" and "no model" in outcome.reason


def test_every_old_message_reaches_a_small_summarizer():
    compactor, client = with_model(summarizer=Endpoint(model="some/small", context_window=1024))
    long = " ".join(f"w{number}x" for number in range(1500))
    compactor.compact([user(long), assistant("Noted."), *numbered(200)])
    read = " ".join(request.messages[-1]["content"] for request in client.requests)
    assert all(f"PX-{1000 + number}" in read for number in range(192))
    assert all(word in read for word in long.split())
    meter = compactor.full_tokens
    assert all(meter(request.messages).total + request.max_tokens <= 1024 for request in client.requests)


def test_a_chunk_that_overflows_is_halved():
    def reply(request):
        return ModelError("Too long.", "overflow") if len(request.messages[-1]["content"]) > 3000 else "Notes."

    compactor, _ = with_model(reply=reply)
    context = compactor.compact(numbered(300))
    read = " ".join(call.request.messages[-1]["content"] for call in context.outcome.calls)
    assert all(f"PX-{1000 + number}" in read for number in range(292))


def test_a_failure_past_the_window_raises_with_the_cause():
    compactor, _ = with_model(reply=ModelError("The key was refused.", "auth"), context_window=2000)
    with pytest.raises(ContextOverflowError, match=r"tokens over the model's window of 2,000.*key was refused"):
        compactor.build(numbered(301))


def test_planned_calls_are_the_real_ones_and_cost_nothing():
    compactor, client = with_model()
    planned = compactor.planned_calls(numbered(20))
    assert not client.requests
    compactor.compact(numbered(20))
    assert planned == client.requests


def test_prompt_and_focus_reach_the_summarizer():
    compactor, client = with_model(summary_prompt="List the parcels.")
    compactor.compact(numbered(8), focus="delivery dates")
    assert client.requests[0].messages[0]["content"].startswith("List the parcels.")
    assert "delivery dates" in client.requests[0].messages[1]["content"]


def test_a_chinese_conversation_gets_a_chinese_prompt_and_wrapper():
    compactor, client = with_model(reply="客户买了咖啡机。")
    context = compactor.compact(sample("support_zh")["messages"])
    assert "请总结" in client.requests[0].messages[0]["content"]
    assert context.messages[1]["content"] == "请回顾之前的对话。"


def test_focus_steers_the_builtin_summary():
    messages = sample("support_en")["messages"]
    compactor = Compactor(Policy(summary_tokens=300))
    assert "warranty" not in compactor.compact(messages).summary
    assert "warranty" in compactor.compact(messages, focus="the warranty").summary


@pytest.mark.parametrize("mode", ["summary", "hybrid"])
@pytest.mark.parametrize("name", ["support_en", "support_zh", "planning_en"])
@pytest.mark.parametrize("settings", [{"history_tokens": 700}, {"trigger_tokens": 600}])
def test_it_never_compacts_turn_after_turn(mode, name, settings):
    contexts = list(turn_by_turn(Compactor(Policy(mode=mode, **settings)), sample(name)["messages"]))
    compacted = [context.outcome.status == "compacted" for context in contexts]
    assert 1 < sum(compacted) <= len(compacted) * 0.45
    assert (True, True) not in pairwise(compacted)


def test_it_compacts_every_n_rounds():
    contexts = turn_by_turn(Compactor(Policy(trigger_rounds=5, keep_recent=2)), small_talk(16))
    assert [n for n, context in enumerate(contexts, 1) if context.outcome.status == "compacted"] == [5, 10, 15]


def test_it_compacts_on_a_new_topic():
    compactor = Compactor(Policy(trigger_topic_change=True, keep_recent=2))
    assert compactor.build([*small_talk(5), user("A slow day, but honest and easy.")]).outcome.status == "skipped"
    assert "topic" in compactor.build([*small_talk(5), user("Which cable fits this printer port?")]).outcome.reason


def test_it_compacts_after_repeated_corrections():
    compactor = Compactor(Policy(trigger_corrections=2, keep_recent=2))
    once = [*small_talk(4), user("Actually, make it blue.")]
    assert compactor.build(once).outcome.status == "skipped"
    assert "corrections" in compactor.build([*once, assistant("Blue."), user("Change it to red.")]).outcome.reason


def test_crowding_recent_turns_are_summarized_too():
    context = Compactor(Policy(history_tokens=300)).compact(sample("support_en")["messages"])
    assert context.outcome.kept < 8 and "crowded" in context.outcome.reason


def test_a_question_over_the_budget_goes_whole_and_over_the_window_is_an_error():
    question = user("Read this. " * 400)
    context = Compactor(Policy(history_tokens=200)).build([*numbered(8), question])
    assert context.messages[-1] == question and "PX-1007" in text_of(context.messages)
    assert context.outcome.overrun == context.tokens.history - 200
    with pytest.raises(ContextOverflowError) as error:
        Compactor(Policy(context_window=1000)).build([question])
    assert error.value.excess == context.tokens.question - 1000


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ("hello", "must be a list"),
        ([user("Hi."), {"content": "no role"}], "Message 2"),
        ([{"role": "robot", "content": "Hi."}], "Message 1"),
        ([user(5)], "content is int"),
        ([user([{"type": "tool_result"}])], "tool_result"),
        ([user("Hi."), assistant(None, tool_calls=[{"id": "a"}])], "function name"),
    ],
)
def test_bad_messages_are_named(messages, cause):
    with pytest.raises(InputError, match=cause):
        Compactor().build(messages)


def test_a_cut_off_summary_is_asked_for_once_more():
    compactor, client = with_model(Reply("They discus", "length"), "Short notes.")
    assert compactor.compact(numbered(8)).summary.startswith("Short notes.")
    assert len(client.requests) == 2
    assert "They discus" not in text_of(client.requests[1].messages)


def test_no_summary_is_paid_for_when_the_question_cannot_fit():
    compactor, client = with_model(context_window=4000)
    with pytest.raises(ContextOverflowError, match="pending message"):
        compactor.build([*numbered(400), user("Read this. " * 2000)])
    assert not client.requests


@pytest.mark.parametrize(
    "change", [{"history_tokens": 900}, {"required_fields": [{"name": "Parcel", "pattern": "PX-100[0-3]"}]}]
)
def test_state_is_not_reused_under_settings_that_would_change_it(change):
    policy, messages = Policy(history_tokens=300), numbered(121)
    state = Compactor(policy).build(messages).state
    changed = Compactor(policy.replace(**change))
    assert changed.build(messages, state) == changed.build(messages)
    assert Compactor(policy.replace(trigger_rounds=50)).build(messages, state).outcome.status == "skipped"


def test_a_turn_that_makes_no_new_cut_still_says_what_is_left_out():
    compactor = Compactor(Policy(history_tokens=600))
    first = compactor.build(numbered(121))
    outcome = compactor.build(numbered(123), first.state).outcome
    assert (outcome.status, outcome.left_out) == ("skipped", first.outcome.left_out)
    assert f"{outcome.left_out} messages summarized" in outcome.reason


@pytest.mark.parametrize("keep", [2, 6, 12])
def test_keep_recent_is_kept_up_to_half_the_budget(keep):
    messages = talk(*(f"Paragraph {n} of the draft. " + "It goes on at some length. " * 8 for n in range(201)))
    context = Compactor(Policy(history_tokens=2000, keep_recent=keep + 1)).build(messages)
    assert context.messages[2:] == messages[-keep - 1 :]


def test_a_function_can_be_the_summarizer():
    prompts = []

    def summarize(messages):
        prompts.append(messages)
        return "Twelve parcels."

    async def summarize_later(messages):
        return "Twelve parcels."

    context = Compactor(summarizer=summarize).compact(numbered(20))
    assert context.summary.startswith("Twelve parcels.") and "PX-1011" in prompts[0][1]["content"]
    awaited = Compactor(summarizer=summarize_later)
    assert asyncio.run(awaited.acompact(numbered(20))).messages == context.messages
    assert "needs abuild" in awaited.compact(numbered(20)).outcome.reason
    assert Compactor(summarizer=lambda messages: 1 / 0).compact(numbered(20)).outcome.status == "failed"
