import pytest

from compactlab import Conversation, InputError, Policy
from compactlab.lab import Caller, ImprovementResult, Rehearsal, improve_prompt
from compactlab.models.calls import ModelError
from compactlab.store import open_store
from support.logs import rounds
from support.scripted import ScriptedClient
from support.summarizers import PASSWORD, RULE, by, learner, support_chat

CHATS = [support_chat(number) for number in range(8)]
POLICY = by("writer", summary_prompt="Summarize.")


def model(**options):
    return ScriptedClient(reply=lambda request: learner(*(m["content"] for m in request.messages), **options))


def proposals(client):
    return [str(r.messages) for r in client.requests if "You improve" in r.messages[0]["content"]]


def test_a_better_prompt_is_confirmed_on_conversations_that_the_search_did_not_see(capsys):
    client = model()
    result = improve_prompt(CHATS, POLICY, caller=Caller(client))
    assert result.improved == POLICY.replace(summary_prompt="List every identifier and rule exactly.")
    assert (result.gain.mean, result.gain.conversations) == (1, 4) and result.gain.interval[0] > 0
    assert "-Summarize.\n+List every" in result.diff()
    assert ImprovementResult.from_json(result.to_json()).headline() == result.headline()
    (asked,) = proposals(client)
    assert "Missed (identifier)" in asked and "ORD-" not in asked and PASSWORD not in asked
    assert not capsys.readouterr().out
    improve_prompt(CHATS, POLICY, caller=(rehearsal := Rehearsal()))
    assert rehearsal.estimate.calls >= result.calls == len(client.requests)


def test_no_better_is_a_result():
    result = improve_prompt(CHATS, POLICY, tries=2, caller=Caller(model(proposal="Be brief.")))
    assert result.headline() == "No better. Of 2 proposals, none beat your prompt."
    assert result.improved is None and not result.unfinished


@pytest.mark.parametrize("value", ["ord-48220", "92 Harbor Road", PASSWORD, RULE, "quetzalcoatl"])
def test_a_proposal_with_a_customers_value_is_thrown_away(value):
    opening = rounds(("From now on, always call me quetzalcoatl.", "OK."))
    chats = [Conversation([*opening, *chat.messages]) for chat in CHATS]
    result = improve_prompt(chats, POLICY, tries=1, caller=Caller(model(proposal=f"List every identifier: {value}")))
    assert result.refused == 1 and result.winner is None and value not in str(result.to_json())


def test_a_stopped_search_resumes_without_paying_twice():
    whole, first, second, cache = model(), model(), model(), open_store().replies
    expected = improve_prompt(CHATS, POLICY, caller=Caller(whole))
    caller, answer = Caller(first, cache, concurrency=1), first.reply
    first.reply = lambda request: (len(first.requests) == 6 and caller.stop.set()) or answer(request)
    stopped = improve_prompt(CHATS, POLICY, caller=caller)
    assert stopped.unfinished and not stopped.better and stopped.headline().startswith("Not finished")
    resumed = improve_prompt(CHATS, POLICY, caller=Caller(second, cache))
    assert resumed.gain == expected.gain and len(second.requests) <= len(whole.requests) - 5


def test_a_proposer_that_fails_is_not_taken_for_no_better():
    client = ScriptedClient(reply=lambda r: ModelError("No key.", "auth") if r.endpoint.model == "p" else "A chat.")
    assert improve_prompt(CHATS, POLICY, proposer="p", caller=Caller(client)).headline() == "Not finished. No key."


def test_it_needs_a_model_and_enough_conversations():
    with pytest.raises(InputError, match="needs a model"):
        improve_prompt(CHATS, Policy())
    with pytest.raises(InputError, match="at least 4 conversations"):
        improve_prompt(CHATS[:3] * 2, POLICY)
