"""What the browser keeps, and what it must not keep, when a slider redraws only the results."""

import pytest
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from compactlab import Policy
from compactlab.ui.shared.working_policy import change_policy, working_policy
from support.browser import download, navigate, settle, visit
from support.standins import Hang, StandIns
from support.tuning import choose, nudge, rounds


def bars(page):
    return page.locator(".st-key-cl-budget .cl-chart").evaluate("chart => chart.data[0].hovertext")


def test_a_move_updates_the_chart_in_place_and_keeps_the_readers_place(app, page):
    choose(rounds(*(f"Line {number} is about order AB-{number:05}." for number in range(1, 401))))
    visit(page, app.start().url)
    page.locator(".st-key-cl-requests .js-line").first.wait_for(state="attached")
    page.get_by_text("Run /compact here").click()
    expect(page.get_by_text("This is the end of the conversation")).to_be_visible()
    before = page.locator(".st-key-before-cards")
    before.scroll_into_view_if_needed()
    expect(before.locator(".cl-cut")).to_be_in_viewport()
    page.locator(".st-key-cl-budget .cl-chart .bars").wait_for()
    page.locator(".st-key-cl-budget .cl-chart").evaluate("chart => chart.dataset.first = 'yes'")
    earlier = bars(page)

    before.get_by_role("spinbutton", name="Go to message").fill("120")
    page.keyboard.press("Enter")
    expect(page.locator("#before-120")).to_be_in_viewport()
    nudge(page, "History budget", "ArrowLeft", "2,750")
    settle(page)
    assert bars(page) != earlier
    expect(page.locator(".st-key-cl-budget .cl-chart")).to_have_attribute("data-first", "yes")
    expect(page.locator("#before-120")).to_be_in_viewport()

    for button, message in (("Later", 137), ("Earlier", 136), ("First page", 1), ("Last page", 400)):
        before.get_by_role("button", name=button).click()
        expect(page.locator(f"#before-{message}")).to_be_attached()
    before.get_by_role("button", name="First page").click()
    expect(before.get_by_role("button", name="Earlier")).to_be_disabled()
    nudge(page, "Keep recent", "ArrowLeft", "7")
    expect(before.locator(".cl-cut")).to_be_in_viewport()

    navigate(page, "Export")
    navigate(page, "Tune")
    page.locator(".st-key-cl-budget .cl-chart .bars").wait_for()


def test_a_move_leaves_nothing_stale_outside_the_results(app, page, store):
    visit(page, app.start().url)
    page.get_by_role("button", name="Reset").click()
    expect(page.get_by_role("button", name="Undo reset")).to_be_visible()
    nudge(page, "Keep recent", "ArrowLeft", "7")
    expect(page.get_by_role("button", name="Undo reset")).to_be_hidden()

    page.get_by_text("Required fields").click()
    page.get_by_role("button", name="Add the field").click()
    expect(page.get_by_test_id("stAlertContentError")).to_be_visible()
    nudge(page, "Keep recent", "ArrowLeft", "6")
    expect(page.get_by_test_id("stAlertContentError")).to_be_hidden()

    page.get_by_role("radio", name="Summary prompt").click()
    expect(page.get_by_text("A prompt needs a model")).to_be_visible()
    change_policy(mode="window")  # As another tab would.
    nudge(page, "History budget", "ArrowLeft", "2,750")
    expect(page.get_by_role("slider", name="Keep recent")).to_be_hidden()
    expect(page.get_by_role("radio", name="Transcripts")).to_be_checked()
    assert (working_policy().keep_recent, working_policy().history_tokens) == (6, 2750)

    settle(page)
    change_policy(history_tokens=2250)
    page.get_by_role("radio", name="Facts").click()
    expect(page.get_by_role("slider", name="History budget")).to_have_attribute("aria-valuetext", "2,250")
    page.get_by_role("radio", name="Transcripts").click()

    store.conversations.delete(store.conversations.find(limit=1)[0])
    nudge(page, "History budget", "ArrowLeft", "2,000")
    expect(page.locator("#before-1")).not_to_contain_text("Larkspur")


def test_a_move_while_plotly_is_loading_leaves_a_chart(app, page):
    held = []
    page.route("**/plotly.min.js", lambda route: held.append(route))
    visit(page, app.start().url)
    expect(page.locator(".cl-sketch i").first).to_be_visible()
    earlier = page.locator(".cl-figure").first.inner_text()
    nudge(page, "History budget", "ArrowLeft", "1,100")
    expect(page.locator(".cl-figure").first).not_to_have_text(earlier)
    held[0].continue_()
    expect(page.locator(".cl-sketch")).to_have_count(0)
    settle(page)
    assert page.locator(".st-key-cl-budget .cl-chart .bars").count() == 1


def test_a_note_at_a_slider_comes_and_goes_with_the_results(app, page):
    change_policy(history_tokens=1200, keep_recent=40)
    visit(page, app.start().url)
    note = page.get_by_test_id("stSidebar").get_by_text("had room for only")
    expect(note).to_have_count(1)
    nudge(page, "Keep recent", "Home", "0")
    expect(note).to_have_count(0)
    nudge(page, "Keep recent", "End", "100")
    expect(note).to_have_count(1)


@pytest.mark.parametrize("held_ms", [0, 90])
def test_a_click_straight_after_typing_sends_the_typed_prompt(app, page, store, held_ms):
    with StandIns("The customer ordered a chair.") as server:
        store.models.add(server.endpoint("openai"))
        visit(page, app.start().url)
        page.get_by_role("radio", name="Summary prompt").click()
        settle(page)
        page.get_by_role("textbox", name="Summary prompt").fill("Write it as a limerick.")
        page.get_by_role("button", name="Summarize ·").click(delay=held_ms)
        expect(page.locator(".st-key-cl-status")).to_contain_text("Model summary")
        assert server.calls and all("Write it as a limerick." in call.text for call in server.calls)


def test_widgets_that_start_from_their_defaults_change_nothing(app, page):
    """Streamlit sends a value from the session's state once, and an interrupted run can lose it. Here all are lost."""
    change_policy(summary_prompt="Write it as a limerick.", keep_recent=5, target_models=["gpt-5.4"], mode="hybrid")
    change_policy(summarizer="current", summary_tokens=300)
    before = working_policy()

    def without_its_value(sent):
        message = ForwardMsg.FromString(sent)
        element = message.delta.new_element
        if (kind := element.WhichOneof("type")) and getattr(widget := getattr(element, kind), "set_value", False):
            widget.set_value = False
        return message.SerializeToString()

    def relay(browser):
        browser.connect_to_server().on_message(lambda sent: browser.send(without_its_value(sent)))

    page.route_web_socket("**/stream", relay)
    visit(page, app.start().url)
    page.get_by_role("radio", name="Summary prompt").click()
    for _ in range(2):
        settle(page)
        page.get_by_text("Type exact values").click()
    settle(page)
    assert working_policy() == before
    expect(page.get_by_role("textbox", name="summary prompt")).to_have_value("Write it as a limerick.")
    expect(page.get_by_text("This is the next question")).to_be_visible()


def test_clearing_the_prompt_box_returns_to_the_preset(app, page):
    change_policy(summary_prompt="Write it as a limerick.")
    visit(page, app.start().url)
    page.get_by_role("radio", name="Summary prompt").click()
    page.get_by_role("textbox", name="Your own summary prompt").fill("")
    page.keyboard.press("Tab")
    expect(page.get_by_role("textbox", name="Summary prompt", exact=True)).not_to_be_empty()
    assert working_policy().summary_prompt is None


def test_cancel_ends_a_summary_that_hangs_and_sends_nothing_more(app, page, store):
    with StandIns("The customer ordered a chair.") as server:
        server.queue(Hang())
        store.models.add(server.endpoint("openai"))
        visit(page, app.start().url)
        page.get_by_role("button", name="Summarize ·").click()
        expect(page.locator(".st-key-cl-status")).to_contain_text("aiting")
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_role("button", name="Summarize ·")).to_be_enabled()
        assert len(server.calls) == 1
        expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)


def test_export_downloads_what_another_tab_has_set_since(app, page):
    visit(page, app.start().url + "/Export")
    change_policy(keep_recent=3)  # As another tab would.
    assert Policy.load(download(page, "Download policy.json").path()).keep_recent == 3
