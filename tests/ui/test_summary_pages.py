import re

import pytest
from playwright.sync_api import expect

from compactlab.ui.shared import jobs
from compactlab.ui.shared.working_policy import change_policy, working_policy
from support.browser import settle, visit
from support.standins import StandIns
from support.summarizers import PASSWORD, WRITERS, learner, support_chat
from support.tuning import press, words

MARKUP = "<img src=http://example.invalid/a.png>"


@pytest.fixture
def server(store):
    def reply(call):
        system, text = (message["content"] for message in call.body["messages"])
        return f"{WRITERS['lying'](text)} {MARKUP} {PASSWORD}" if "handover" in system else learner(system, text)

    store.settings.put("samples_seeded", True)
    store.conversations.add(support_chat(number) for number in range(8))
    with StandIns(reply=reply) as server:
        store.models.add(server.endpoint(), "Writer")
        change_policy(history_tokens=400, keep_recent=4)
        yield server


@pytest.fixture
def tab(store, open_page):
    def tab(name):
        store.settings.put("compare_tab", name)
        return open_page("Compare")

    return tab


def finish(at, kind):
    for job in jobs.running(kind):
        assert job.finished.wait(120)
    assert not at.run().exception and not at.error
    return at


def test_summaries_are_paid_for_only_on_the_button_and_a_prompt_goes_to_tune(server, tab):
    at = finish(tab("Summaries"), "summaries-estimate")
    assert "calls, about" in words(at) and not server.calls
    finish(press(at, "Compare summaries"), "summaries")
    html = "".join(element.proto.body for element in at.get("html"))
    assert "<mark>A refund of $950 was paid." in html and "1 secret leaked" in html
    assert MARKUP not in html and PASSWORD not in html
    before = working_policy()
    next(box for box in at.selectbox if box.label == "Prompt to use").select("Technical")
    press(at, "Use it on Tune")
    assert working_policy() == before.replace(summary_preset="technical")


def test_a_prompt_gets_versions_and_a_diff(store, tab):
    at = tab("Prompts")
    for text in ("Keep the order.", "Keep the address."):
        at.text_area[0].set_value(text)
        at.text_input[0].set_value("客服")
        press(at, "Save")
    assert [(prompt.label, prompt.text) for prompt in store.prompts.all()] == [
        ("客服 v2", "Keep the address."),
        ("客服 v1", "Keep the order."),
    ]
    assert any("<del>order</del><ins>address</ins>" in element.proto.body for element in at.get("html"))
    press(at, "Save")
    assert len(store.prompts.all()) == 2
    press(at, "Use it on Tune")
    assert working_policy().summary_prompt == "Keep the address."


def test_an_improvement_shows_its_gain_and_can_be_saved(server, store, tab):
    at = finish(tab("Improve my prompt"), "improvement-estimate")
    assert not server.calls
    finish(press(at, "Improve my prompt"), "improvement")
    assert "Better. The new prompt gains +100 points" in words(at)
    press(at, "Save")
    assert store.prompts.all()[0].text == "List every identifier and rule exactly."


def test_the_grid_warns_of_a_false_summary_and_shows_it(server, tab):
    change_policy(summary_preset="customer_service")
    at = finish(press(finish(tab("Grid"), "grid-estimate"), "Run the grid"), "grid")
    assert "had a false statement" in at.warning[0].value and "Not in the conversation: $950" in words(at)


def test_a_click_straight_after_typing_saves_the_typed_prompt_and_markup_stays_text(app, page, store):
    store.settings.put("compare_tab", "Prompts")
    visit(page, app.start().url + "/Compare")
    text = page.get_by_label("Text", exact=True)
    expect(text).to_have_value(re.compile("^Summarize|^请|总结"), timeout=20_000)
    page.get_by_role("textbox", name="Name").fill("Mine")
    text.fill(f"Keep it. {MARKUP}")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".sm-diff")).to_contain_text("example")
    expect(page.get_by_role("button", name="Delete")).to_be_visible()
    settle(page)
    assert [(prompt.label, prompt.text) for prompt in store.prompts.all()] == [("Mine v1", f"Keep it. {MARKUP}")]
