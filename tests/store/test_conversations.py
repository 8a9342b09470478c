import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compactlab.batching import digest_of
from compactlab.engine.conversation import Conversation, Probe
from compactlab.errors import InputError


def said(text, **fields):
    return Conversation([{"role": "user", "content": text}], **{"title": "A chat"} | fields)


def test_everything_in_a_conversation_comes_back(store):
    probe = Probe("Where?", ("杭州",), ("上海",), source=0, origin="guard", upto=1)
    original = said(
        "寄到杭州", source="csv", tools=[{"type": "function"}], probes=(probe,), notes=("n",), synthetic=True
    )
    (id,) = store.conversations.add([original]).ids
    assert store.conversations.get(id) == original


@given(st.text(st.characters() | st.sampled_from("\0\ud83d\ude00%_'\""), min_size=1))
def test_any_text_round_trips_and_is_found(store, text):
    added = store.conversations.add([said(text, title=text)])
    (id,) = added.ids or added.duplicates
    assert store.conversations.get(id) == said(text, title=text)
    assert id in store.conversations.find(text)
    store.conversations.delete(id)


def test_a_second_import_makes_no_duplicates(store):
    first = store.conversations.add([said("one"), said("two"), said("one", title="Other")])
    second = store.conversations.add([said("two"), said("three")])
    assert (first.duplicates, second.duplicates) == ([first.ids[0]], [first.ids[1]])
    assert store.conversations.count() == 3


def test_an_import_that_is_stopped_leaves_nothing(store):
    def stop(done):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.conversations.add([said("one"), said("two"), said("three")], stop)
    assert store.conversations.count() == 0


@pytest.mark.parametrize(
    ("query", "expected"),
    [("退货", [0]), ("ab-12", [0]), ("REFUND 100%", [1]), ("%", [1]), ("oslo", [2]), ("base64", []), ("role", [])],
)
def test_search(store, query, expected):
    call = {"id": "1", "function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    with_tool = Conversation([{"role": "user", "content": [image]}, {"role": "assistant", "tool_calls": [call]}])
    ids = store.conversations.add([said("我要退货，单号ＡＢ-１２"), said("\0A 100% refund"), with_tool]).ids
    assert store.conversations.find(query) == [ids[index] for index in expected]


def test_rename_changes_the_title_and_what_search_finds(store):
    (id,) = store.conversations.add([said("text", title="Before")]).ids
    store.conversations.rename(id, " 新名字 ")
    assert (store.conversations.entry(id).title, store.conversations.entry(id).revision) == ("新名字", 1)
    assert (store.conversations.find("名字"), store.conversations.find("before")) == ([id], [])
    with pytest.raises(InputError, match="empty"):
        store.conversations.rename(id, " ")


def test_only_a_copy_takes_new_messages(store):
    (id,) = store.conversations.add([said("hello")]).ids
    reply = {"role": "assistant", "content": "你好"}
    with pytest.raises(InputError, match="as a copy"):
        store.conversations.append(id, reply)
    copy = store.conversations.copy(id)
    assert store.conversations.append(copy, reply, position=1) == 1
    with pytest.raises(InputError, match="another tab"):
        store.conversations.append(copy, reply, position=1)
    assert [entry.length for entry in store.conversations.entries([copy, id])] == [2, 1]
    assert store.conversations.find("你好") == store.conversations.find(recorded=True) == [copy]


def test_probes_are_replaced(store):
    (id,) = store.conversations.add([said("hello", probes=(Probe("Old?", ("a",)),))]).ids
    store.conversations.replace_probes(id, [Probe("New?", ("b",))])
    assert store.conversations.get(id).probes == (Probe("New?", ("b",)),)


def test_delete_takes_all_that_belongs_to_it_and_the_id_is_not_reused(store):
    id = store.conversations.start_chat("Chat")
    store.chats.push_state(id, {"summary": "s"})
    store.chats.log_request(id, 1, {"tokens": 3})
    store.results.put("summary", "early", "text", conversation=id)
    store.conversations.delete(id)
    store.results.put("summary", "late", "text", conversation=id)
    left = (
        store.chats.state(id),
        store.chats.request(id, 1),
        *(store.results.get("summary", k) for k in ("early", "late")),
    )
    assert left == (None,) * 4
    assert store.conversations.start_chat("Next") != id
    with pytest.raises(InputError, match="deleted"):
        store.conversations.get(id)


def test_chat_states_undo_one_by_one_and_never_mix(store):
    one, other = store.conversations.start_chat("One"), store.conversations.start_chat("Other")
    for state in ({"n": 1}, {"n": 2}, {"n": 2}):
        store.chats.push_state(one, state)
    store.chats.push_state(other, {"n": 9})
    store.chats.undo(one)
    assert (store.chats.state(one), store.chats.state(other)) == ({"n": 1}, {"n": 9})


def test_a_transaction_spans_kinds(store):
    id = store.conversations.start_chat("Chat")
    with pytest.raises(RuntimeError), store.transaction():
        store.conversations.append(id, {"role": "user", "content": "hi"})
        store.chats.log_request(id, 1, {})
        raise RuntimeError
    assert (store.conversations.get(id).messages, store.chats.logged_positions(id)) == ([], [])


def test_a_conversation_of_many_batches_is_whole_searchable_and_known_again(store):
    messages = [{"role": "user", "content": f"[{n}]\n🙂\ud800 " + "字" * 300_000} for n in range(10)]
    conversation = Conversation(messages, "Long")
    [id] = store.conversations.add([conversation]).ids
    assert store.conversations.get(id) == conversation
    assert store.conversations.find("long [0] [9]") == [id]
    assert store.conversations.add([conversation]).duplicates == [id]
    assert digest_of(messages) == hashlib.sha256(json.dumps(messages, sort_keys=True).encode()).hexdigest()[:32]
    assert digest_of(messages) == conversation.digest
