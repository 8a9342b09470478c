import pytest

from compactlab import load
from compactlab.models.calls import Endpoint
from compactlab.ui.shared.paths import app_folder
from compactlab.ui.shared.working_policy import change_policy, working_policy
from support.standins import EMBEDDING_MODEL, Fail, Say, StandIns
from support.tuning import choose, exact_request, finish, press, rerun, run_compact, slide, words

BUTTON = "tune-summary-button"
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
    assert "≈ \\$0" in at.button(key=BUTTON).label
    assert server.calls == []


def test_a_summary_is_stored_goes_out_of_date_and_is_current_again(server, open_page):
    at = open_page("Tune")
    assert summary(summarize(at)).startswith(SUMMARY)
    paid = len(server.calls)
    assert paid > 1 and f"took {paid} calls" in words(at)
    at = slide(open_page("Tune"), "keep_recent", 2)
    assert "Out of date" in words(at)
    assert "Changed: keep recent." in words(at)
    assert "Model summary" in words(slide(at, "keep_recent", 8))
    assert "Model summary" in words(slide(at, "min_messages", 6))
    assert not [button for button in at.button if button.key == BUTTON]
    assert len(server.calls) == paid


@pytest.mark.parametrize("now", [False, True])
def test_the_guards_switch_shows_what_it_saves_without_a_call(server, open_page, now):
    at = summarize(run_compact(open_page("Tune")) if now else open_page("Tune"))
    paid = len(server.calls)
    assert "✓ 2750 Maple Hollow Lane" in words(at)
    at.toggle(key="policy-fact_guard").set_value(False)
    assert "✕ 2750 Maple Hollow Lane" in words(rerun(at))
    assert "while the fact guard was on" in words(at)
    assert summary(at) == SUMMARY
    assert len(server.calls) == paid


def test_both_summaries_inside_an_agents_turn_are_shown_as_written(server, open_page):
    [sample] = load(app_folder() / "sample_sessions" / "tools_en.json")
    last_step = max(
        at for at, m in enumerate(sample.messages) if m["role"] == sample.messages[at - 2]["role"] == "tool"
    )
    choose(sample.messages[: last_step + 1])
    change_policy(keep_recent=0)
    server.queue("The earlier turns booked a trip.", "The steps looked things up.")
    sent = str(exact_request(summarize(run_compact(open_page("Tune")))))
    assert len(server.calls) == 2
    assert sent.index("The earlier turns booked a trip.") < sent.index("The steps looked things up.")


def test_a_learned_token_correction_does_not_outdate_the_summaries_that_taught_it(server, open_page, store):
    store.models.add(server.endpoint(model="openai/local"))
    at = open_page("Tune")
    change_policy(target_models=["openai/local"])
    summarize(rerun(at))
    store.models.record_usage("openai/local", 100_000, 140_000)
    assert "Model summary" in words(rerun(at)) and "correction has changed since" in words(at)


def test_an_old_failure_goes_when_the_settings_change(server, open_page):
    server.queue(Fail(401))
    at = summarize(open_page("Tune"))
    assert at.error
    assert not slide(at, "keep_recent", 2).error and "Failed" not in words(at)


@pytest.mark.parametrize(
    ("step", "cause"),
    [(Fail(401), "key"), (Say(""), "was empty"), (Say("I'm sorry, I can't help with that."), "was a refusal")],
)
def test_a_failure_shows_its_cause_keeps_the_history_and_can_be_retried(server, open_page, step, cause):
    server.queue(step)
    at = summarize(open_page("Tune"))
    assert cause in at.error[0].value
    assert len(exact_request(at)["messages"]) == 62
    assert summary(summarize(at)).startswith(SUMMARY)
    assert not at.error


def test_a_summary_in_parts_resumes_where_it_failed(server, open_page):
    change_policy(summarizer=server.endpoint("openai", context_window=2048))
    server.queue("The first part.", Fail(401))
    at = summarize(summarize(run_compact(open_page("Tune"))))
    assert "Model summary" in words(at)
    assert sum("never got a confirmation email" in call.text for call in server.calls) == 1


def test_a_target_that_is_not_set_up_is_not_called(open_page):
    change_policy(summarizer="current", target_models=["gpt-4o"], history_tokens=1200)
    at = open_page("Tune")
    assert "Preview" in words(at)
    assert not [button for button in at.button if button.key == BUTTON]


def test_only_the_button_embeds(server, open_page):
    embedding = Endpoint(model=EMBEDDING_MODEL, api_base=server.url())
    change_policy(mode="hybrid", summarizer="builtin", embedding=embedding)
    at = slide(open_page("Tune"), "history_tokens", 1500)
    assert "Recall searched by words alone" in words(at)
    assert server.calls == []
    at = finish(press(at, "Embed"), "tune-embedding")
    paid = len(server.calls)
    assert paid
    assert "words alone" not in words(slide(at, "history_tokens", 1600))
    assert len(server.calls) == paid
