"""A long history is read in part and remembered between calls. Neither may change what is sent."""

import copy
import gc
import weakref

import pytest

from compactlab import Compactor, Policy
from support.histories import step, talk, text_of, towers, user

ASKED = user("Which tower has the best view?")


def long_chat():
    return [
        *talk("Hello.", "Hi.", "From now on answer in one line.", "Noted.", "My password is Plover88quay.", "Thanks."),
        *towers("en", 150),
        *talk("Send the prints to 3 Elder Road.", "I will post the Vermeer prints by Hermes on June 3 for $45."),
        *towers("zh", 150),
        *talk("Cancel the Vermeer prints.", "Done.", "I moved to 81 Rook Lane, code Plover88quay.", "OK."),
        *towers("es", 150),
    ]


@pytest.mark.parametrize("budget", [400, 900, 2000])
def test_first_claims_corrections_and_secrets_are_found_in_messages_that_are_only_skimmed(budget):
    summary = Compactor(Policy(history_tokens=budget)).build([*long_chat(), ASKED]).summary
    assert "answer in one line" in summary and "81 Rook Lane" in summary and "Plover88quay" not in summary
    assert "by Hermes" not in summary or "Cancel the Vermeer prints" in summary


@pytest.mark.parametrize("mode", ["summary", "hybrid"])
@pytest.mark.parametrize("with_a_step", [False, True])
def test_a_compactor_that_saw_other_lengths_sends_what_a_new_one_does(mode, with_a_step):
    messages, policy = long_chat(), Policy(mode=mode, history_tokens=700)
    if with_a_step:
        messages[401:401] = step(1, "get_order", {}, "Order KT-40417 has shipped.")
    warm = Compactor(policy)
    for length in (500, len(messages), 130, 128, 700):
        history = [*messages[:length], ASKED]
        assert warm.build(history) == Compactor(policy).build(history)


def test_an_old_message_that_is_edited_in_place_is_noticed():
    messages, compactor = [*long_chat(), ASKED], Compactor(Policy(history_tokens=700))
    before = compactor.build(messages)
    messages[2]["content"] = "From now on answer in Welsh."
    after = compactor.build(messages, before.state)
    assert "in Welsh" in after.summary and "one line" not in text_of(after.messages)


def test_a_compactors_caches_go_with_it_at_once():
    class Text(str):
        pass

    text = Text("The gate code for the north depot is on the whiteboard.")
    gone = weakref.ref(text)
    gc.disable()
    try:
        Compactor(Policy(mode="hybrid", history_tokens=400)).build([user(text), *towers("en", 40)[1:], ASKED])
        del text
        assert gone() is None
    finally:
        gc.enable()


def test_state_holds_whatever_kind_of_dict_the_messages_are():
    class Record(dict):
        pass

    messages, policy = [*long_chat(), ASKED], Policy(history_tokens=700)
    state = Compactor(policy).build(messages).state
    for same in (copy.deepcopy(messages), list(map(Record, messages)), tuple(messages)):
        assert Compactor(policy).build(same, state).outcome.status == "skipped"
