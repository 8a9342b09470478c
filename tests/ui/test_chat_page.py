import json
import re
import threading
from functools import partial

import pytest

from compactlab import Compactor
from compactlab.engine.conversation import Conversation
from compactlab.errors import InputError
from compactlab.models.client import LiteLLMClient
from compactlab.ui.chat import turns
from compactlab.ui.chat.chat import JOB, load_chat
from compactlab.ui.chat.log import log_at
from compactlab.ui.chat.preview import preview
from compactlab.ui.shared import clients, jobs
from compactlab.ui.shared.working_policy import change_policy
from support.markup import markup
from support.standins import MODELS, Fail, Hang, Raw, Say, StandIns, wait_for_abandoned_calls
from support.tuning import no_samples

OPENING = ["My order is ZX-48213.", "Noted.", "Ship it to 12 Juniper Street.", "Done.", "Thanks!", "You are welcome."]


def alternating(texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


def finished(at):
    for job in jobs.running(JOB):
        assert job.finished.wait(120)
    assert not at.run().exception
    return at


def type_in(at, text):
    return finished(at.chat_input[0].set_value(text).run())


def click(at, label):
    return finished(next(button for button in at.button if button.label == label).click().run())


def shown(at):
    html = re.sub(r"<[^>]+>", "", markup(at))
    alerts = [*at.error, *at.warning, *at.info, *at.success, *at.caption]
    return f"{html} {' '.join(element.value for element in alerts)}".replace("\\", "")


def texts(id):
    return [message["content"] for message in load_chat(id).messages]


@pytest.fixture(autouse=True)
def without_samples():
    no_samples()


@pytest.fixture
def server(store, monkeypatch):
    monkeypatch.setattr(clients, "LiteLLMClient", partial(LiteLLMClient, sleep=lambda seconds: None))
    with StandIns(lambda call: f"I am {call.provider}.") as server:
        for provider in ("openai", "anthropic"):
            store.models.add(server.endpoint(provider))
        yield server
    assert not server.refusals


@pytest.fixture
def id(store):
    return store.conversations.start_chat("Order", alternating(OPENING))


def test_with_no_model_the_user_types_both_sides_compacts_and_undoes(open_page, store):
    at = open_page("Chat")
    at.text_area[0].set_value("Be brief.")
    assert "not enough to compact" in shown(at.chat_input[0].set_value("/compact").run())
    assert not store.conversations.count()
    for text in OPENING[:2]:
        type_in(at, text)
    assert "Not enough to compact: 2 of the 4" in shown(type_in(at, "/compact"))
    for text in OPENING[2:]:
        type_in(at, text)
    [id] = store.conversations.find()
    assert [message["role"] for message in load_chat(id).messages] == ["system", *["user", "assistant"] * 3]
    type_in(at, "/compact the order")
    assert "2 messages summarized" in shown(at) and "ZX-48213 · #2" in shown(at) and "Focus: the order" in shown(at)
    assert "Nothing new" in shown(type_in(at, "/compact"))
    assert "Nothing is summarized" in shown(click(at, "Undo"))
    assert store.chats.state(id) is None and texts(id) == ["Be brief.", *OPENING]


def test_each_reply_names_its_model_and_logs_the_exact_request(open_page, server, id):
    at = type_in(open_page("Chat"), "Who are you?")
    logged = log_at(load_chat(id), 7)
    assert logged.messages == server.calls[0].body["messages"] and logged.usage and server.calls[0].body["stream"]
    at.selectbox("chat-model").set_value(MODELS["anthropic"]).run()
    type_in(at, "And now?")
    replies = [(message["content"], message["model"]) for message in load_chat(id).messages[7::2]]
    assert replies == [("I am openai.", MODELS["openai"]), ("I am anthropic.", MODELS["anthropic"])]
    assert open_page("Chat").selectbox("chat-model").value == MODELS["anthropic"]


def test_the_meter_counts_as_the_engine_does_and_calls_no_model(open_page, server, id):
    chat = load_chat(id)
    context = Compactor(chat.policy).build(chat.messages, model=chat.model)
    assert f"{3000 - context.tokens.history:,} tokens left of 3,000" in shown(open_page("Chat"))
    change_policy(history_tokens=40, mode="hybrid", embedding=server.endpoint())
    at = open_page("Chat")
    assert f"{context.tokens.history - 40} tokens over 40" in shown(at) and "The next turn compacts" in shown(at)
    assert not server.calls


def test_the_meter_of_a_chat_far_over_its_budget_runs_no_trial_compaction(open_page, server, store, monkeypatch):
    id = store.conversations.start_chat("Long", alternating([f"Tell me of road {n}." for n in range(200)]))
    change_policy(history_tokens=500, summarizer="builtin")
    chat, statuses, build = load_chat(id), [], Compactor.build

    def watched(*arguments, **options):
        statuses.append((context := build(*arguments, **options)).outcome.status)
        return context

    monkeypatch.setattr(Compactor, "build", watched)
    page = shown(open_page("Chat"))
    assert f"{chat.meter.messages(chat.messages) - 500:,} tokens over 500" in page and "next turn compacts" in page
    assert set(statuses) == {"skipped"}
    assert "next turn compacts" not in shown(type_in(open_page("Chat"), "/compact"))


@pytest.mark.parametrize("summarizer", ["builtin", "current"])
def test_the_meter_and_the_next_compaction_start_from_the_summary_in_force(open_page, server, store, summarizer):
    roads = alternating([f"Tell me of road {n}. " * 6 for n in range(60)])
    id = store.conversations.start_chat("Long", [{"role": "system", "content": "Be brief."}, *roads])
    change_policy(history_tokens=1000, summarizer=summarizer)
    server.reply = "They talked of many roads."
    at = type_in(open_page("Chat"), "/compact")
    chat, calls = load_chat(id), len(server.calls)
    sent = Compactor(chat.policy).build(chat.messages, chat.state, model=chat.model)
    assert f"{1000 - sent.tokens.history:,} tokens left" in shown(at) and "next turn compacts" not in shown(at)
    for message in roads[:30]:
        store.conversations.append(id, message)
    due = preview(load_chat(id))
    assert due.due and due.fates[: len(sent.fates)].count("summarized") == sent.fates.count("summarized")
    assert due.tokens.history == pytest.approx(sent.tokens.history + chat.meter.messages(roads[:30]), rel=0.05)
    assert len(server.calls) == calls


def test_a_mode_without_a_summary_says_so_and_logs_what_it_left_out(open_page, server, id, store):
    at = type_in(open_page("Chat"), "/compact")
    state = store.chats.state(id)
    change_policy(mode="last_n", last_n=3)
    assert "writes no summary, so /compact changes nothing" in shown(type_in(at.run(), "/compact"))
    assert "Only the last 3 messages" in shown(type_in(at, "Where to?"))
    spans = [(span.start, span.stop, span.fate) for span in log_at(load_chat(id), 7).spans]
    assert spans == [(0, 4, "dropped"), (4, 6, "kept"), (6, 7, "pending")]
    assert state and store.chats.state(id) == state


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (Fail(401), "did not accept the key"),
        (Fail(429), "rate limit"),
        (Fail(500), "provider's side"),
        (Fail(400, "context_length_exceeded"), "context window"),
        (Raw(), "could not be read"),
        (Say(""), "empty reply"),
        (Say("A reply that breaks off midway.", broken="cut"), "connection broke"),
    ],
)
def test_a_failed_reply_loses_nothing_and_can_be_retried(open_page, server, id, fault, words):
    server.reply = fault
    type_in(open_page("Chat"), "Where to?")
    at = open_page("Chat")
    assert words in shown(at) and texts(id) == [*OPENING, "Where to?"]
    server.reply = "To Juniper Street."
    assert not click(at, "Retry").error and texts(id)[6:] == ["Where to?", "To Juniper Street."]


def test_a_broken_stream_can_be_kept(open_page, server, id):
    server.reply = Say("A reply that breaks off midway.", broken="early")
    at = click(type_in(open_page("Chat"), "Where to?"), "Keep what arrived")
    assert texts(id)[7] and server.reply.text.startswith(texts(id)[7]) and "cut off before its end" in shown(at)


def test_a_silent_provider_can_be_cancelled_and_typing_meanwhile_is_not_lost(open_page, server, id):
    reached = threading.Event()
    server.reply = lambda call: reached.set() or Hang()
    at = open_page("Chat").chat_input[0].set_value("Where to?").run()
    assert reached.wait(120) and texts(id)[6:] == ["Where to?"]
    at.chat_input[0].set_value("Hello?").run()
    assert "still waiting for a model" in shown(at) and at.chat_input[0].proto.value == "Hello?"
    assert "attempt 1 of 3" in shown(at)
    assert "You stopped this reply" in shown(click(at, "Cancel")) and texts(id)[6:] == ["Where to?"]
    server.stopped.set()
    wait_for_abandoned_calls()
    assert len(server.calls) == 1


def test_a_failing_summarizer_leaves_the_history_and_the_focus(open_page, server, id, store):
    server.reply = Fail(500)
    at = type_in(open_page("Chat"), "/compact the street")
    assert "history is unchanged" in shown(at) and "same focus: the street" in shown(at)
    assert store.chats.state(id) is None and texts(id) == OPENING
    server.reply = "The order is ZX-48213."
    assert "Focus: the street" in shown(click(at, "Compact again")) and "the street" in server.calls[-1].text


def test_a_cancelled_compaction_sends_nothing_more(open_page, server, id, store):
    reached = threading.Event()
    server.reply = lambda call: reached.set() or Hang()
    at = open_page("Chat").chat_input[0].set_value("/compact the street").run()
    assert reached.wait(120) and "same focus: the street" in shown(click(at, "Cancel"))
    server.stopped.set()
    wait_for_abandoned_calls()
    assert len(server.calls) == 1 and store.chats.state(id) is None


@pytest.mark.parametrize(("finish", "mark"), [("length", "by the length limit"), ("filtered", "by a content filter")])
def test_a_reply_that_ended_early_stays_marked_and_can_be_retried(open_page, server, id, finish, mark):
    server.queue(Say("It goes to", finish), "Fine.", Say("The code is", finish), "The code is QX-7.")
    at = type_in(type_in(open_page("Chat"), "Where to?"), "And?")
    assert shown(at).count(mark) == 1
    at = click(type_in(at, "The code?"), "Retry")
    assert texts(id)[-2:] == ["The code?", "The code is QX-7."] and shown(at).count(mark) == 1
    assert server.calls[-1].body == server.calls[-2].body


def test_a_failed_retry_keeps_what_had_arrived(open_page, server, id):
    server.reply = Say("A reply that breaks off midway.", broken="early")
    at = type_in(open_page("Chat"), "Where to?")
    arrived, server.reply = log_at(load_chat(id), 7).partial, Fail(500)
    at.selectbox("chat-model").set_value(MODELS["anthropic"]).run()
    assert "provider's side" in shown(click(at, "Retry"))
    click(at, "Keep what arrived")
    assert arrived and (texts(id)[7], load_chat(id).messages[7]["model"]) == (arrived, MODELS["openai"])


def test_regenerating_replaces_the_reply_only_once_a_new_one_has_come(open_page, server, id):
    server.queue("First.", Fail(400), "Second.")
    at = click(type_in(open_page("Chat"), "Where to?"), "Regenerate")
    assert "earlier reply is kept" in shown(at) and texts(id)[6:] == ["Where to?", "First."]
    assert log_at(load_chat(id), 7).finish == "stop"
    assert not click(at, "Regenerate").error and texts(id)[6:] == ["Where to?", "Second."]
    assert "First." not in server.calls[-1].text


def test_an_edited_message_leaves_no_trace_of_the_old_one(open_page, server, id, store):
    change_policy(keep_recent=0, summarizer="builtin")
    at = type_in(type_in(open_page("Chat"), "Ship it to 7 Old Road."), "/compact")
    assert "7 Old Road" in store.chats.state(id)["summary"]
    turns.edit(load_chat(id), 6, "Ship it to 9 New Road.")
    assert "Old Road" not in shown(finished(at)) + server.calls[-1].text + str(store.chats.state(id))
    assert texts(id)[6:] == ["Ship it to 9 New Road.", "I am openai."] and not store.conversations.find("Old Road")


def test_a_chat_whose_model_was_removed_sends_nothing_until_another_is_chosen(open_page, server, id, store):
    at = type_in(open_page("Chat"), "Where to?")
    behind = load_chat(id)
    store.models.delete(MODELS["openai"])
    with pytest.raises(InputError, match="no model"):
        turns.send(behind, "Hello?")
    with StandIns() as other:
        store.models.add(other.endpoint())
        assert "model was removed" in shown(at.run()) and at.selectbox("chat-model").value is None
        for text in ("Hello?", "/compact"):
            assert "Nothing was sent" in shown(at.chat_input[0].set_value(text).run())
        with pytest.raises(InputError, match="Nothing was sent"):
            turns.send(behind, "Hello?")
    assert (len(server.calls), other.calls, len(texts(id))) == (1, [], 8)
    at.selectbox("chat-model").set_value(MODELS["anthropic"]).run()
    type_in(at, "Hello?")
    assert texts(id)[-1] == "I am anthropic."


def test_a_chat_keeps_to_its_server_when_two_have_the_same_name(open_page, server, id, store):
    with StandIns("I am the other.") as other:
        second = store.models.add(other.endpoint())
        type_in(open_page("Chat").selectbox("chat-model").set_value(second).run(), "Who?")
        type_in(open_page("Chat"), "Still you?")
    assert (len(other.calls), server.calls) == (2, [])


def test_an_automatic_compaction_is_stored_and_reported_usage_corrects_the_count(open_page, server, store):
    id = store.conversations.start_chat("Long", alternating([f"Tell me of road {n}. " * 12 for n in range(30)]))
    change_policy(history_tokens=1500, summarizer="builtin")
    at = open_page("Chat").selectbox("chat-model").set_value(MODELS["anthropic"]).run()
    assert "because the history passed its budget" in shown(type_in(at, "Which road was first?"))
    assert store.chats.state(id)["summary"] in server.calls[0].text
    assert store.models.all()[1].reported == log_at(load_chat(id), 31).usage.input_tokens


def test_a_message_past_the_window_is_saved_and_explained(open_page, server, id):
    change_policy(context_window=2000)
    assert "over the model's window of 2,000" in shown(type_in(open_page("Chat"), "word " * 3000))
    assert len(texts(id)) == 7 and not any("word word" in call.text for call in server.calls)


def test_a_tab_that_has_fallen_behind_changes_nothing(server, id, store):
    store.conversations.append(id, {"role": "user", "content": "Where to?"})
    behind = load_chat(id)
    store.conversations.append(id, {"role": "assistant", "content": "Home."})
    for act in (turns.reply, turns.compact, lambda chat: turns.send(chat, "Hello?")):
        with pytest.raises(InputError, match="another tab"):
            act(behind)
    assert len(texts(id)) == 8 and not server.calls


def test_a_stored_conversation_is_continued_as_a_copy(open_page, server, store):
    call = {"id": "1", "type": "function", "function": {"name": "track", "arguments": json.dumps({"order": 7})}}
    messages = [
        {"role": "user", "content": "Half an emoji \ud83d, a NUL \0 and <|endoftext|>"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "In transit."},
    ]
    [original] = store.conversations.add([Conversation(messages, "Imported")]).ids
    copy = store.conversations.copy(original)
    click(open_page("Chat"), "Get a reply")
    assert texts(copy)[3:] == ["I am openai."] and store.conversations.get(original).messages == messages
