import pytest

from compactlab.models.calls import Endpoint
from compactlab.ui.working import change_policy, working_policy
from support.standins import EMBEDDING_MODEL, Fail, Say, StandIns
from support.tuning import exact_request, finish, press, rerun, slide, words

SUMMARY = "The customer ordered a chair, moved house twice and is returning a rug."


@pytest.fixture
def server(store):
    with StandIns(SUMMARY) as server:
        store.models.add(server.endpoint("openai"))
        yield server


def summary(at):
    return exact_request(at)["messages"][2]["content"]


def summarize(at):
    return finish(press(at, "Summarize"))


def test_until_the_button_is_pressed_the_summary_is_a_labelled_preview(server, open_page):
    at = slide(slide(open_page("Tune"), "keep_recent", 4), "history_tokens", 1500)
    assert working_policy().summarizer == "current"
    assert "This is the built-in summary, not a model's" in words(at)
    assert "≈ \\$0" in at.button(key="tune-summarize").label
    assert server.calls == []


def test_a_summary_is_stored_goes_out_of_date_and_is_current_again(server, open_page):
    assert summary(summarize(open_page("Tune"))).startswith(SUMMARY)
    at = slide(open_page("Tune"), "keep_recent", 2)
    assert "Out of date" in words(at)
    assert "Changed: keep recent." in words(at)
    assert "Model summary" in words(slide(at, "keep_recent", 8))
    assert "Model summary" in words(slide(at, "min_messages", 6))
    assert not [button for button in at.button if button.key == "tune-summarize"]
    assert len(server.calls) == 1


def test_the_guards_switch_shows_what_it_saves_without_a_call(server, open_page):
    at = summarize(open_page("Tune"))
    assert "✓ 2750 Maple Hollow Lane" in words(at)
    at.toggle(key="policy-fact_guard").set_value(False)
    assert "✕ 2750 Maple Hollow Lane" in words(rerun(at))
    assert "Out of date" not in words(at)
    assert summary(at) == SUMMARY
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("step", "cause"),
    [(Fail(401), "key"), (Say(""), "was empty"), (Say("I'm sorry, I can't help with that."), "was a refusal")],
)
def test_a_failure_shows_its_cause_keeps_the_history_and_can_be_retried(server, open_page, step, cause):
    server.queue(step)
    at = summarize(open_page("Tune"))
    assert cause in at.error[0].value
    assert len(exact_request(at)["messages"]) == 61
    assert summary(summarize(at)).startswith(SUMMARY)
    assert not at.error


def test_a_summary_in_parts_resumes_where_it_failed(server, open_page):
    change_policy(summarizer=server.endpoint("openai", context_window=2048))
    server.queue("The first part.", Fail(401))
    at = summarize(summarize(open_page("Tune")))
    assert "Model summary" in words(at)
    assert sum("never got a confirmation email" in call.text for call in server.calls) == 1


def test_a_target_that_is_not_set_up_is_not_called(open_page):
    change_policy(summarizer="current", target_models=["deepseek/deepseek-chat"])
    at = open_page("Tune")
    assert "Preview" in words(at)
    assert not [button for button in at.button if button.key == "tune-summarize"]


def test_only_the_button_embeds(server, open_page):
    embedding = Endpoint(model=EMBEDDING_MODEL, api_base=server.url())
    change_policy(mode="hybrid", summarizer="builtin", embedding=embedding)
    at = slide(open_page("Tune"), "history_tokens", 1500)
    assert "Recall used words alone" in words(at)
    assert server.calls == []
    at = finish(press(at, "Embed"), "tune-embedding")
    paid = len(server.calls)
    assert paid
    assert "words alone" not in words(slide(at, "history_tokens", 1600))
    assert len(server.calls) == paid
