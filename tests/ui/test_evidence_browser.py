import re

import pytest
from playwright.sync_api import expect

from compactlab import Conversation, Policy, Probe
from compactlab.lab import SearchResult
from compactlab.models.catalog import Prices
from compactlab.ui.shared.working_policy import change_policy, working_policy
from support.browser import download, navigate, settle, visit
from support.logs import order_chat
from support.standins import Hang, Say, StandIns
from support.tuning import no_samples

MARKUP = "![x](http://example.invalid/a.png) <img src=http://example.invalid/b.png>"


def click_on(page, element):
    """Plotly listens on a layer above its points."""
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
    page.wait_for_timeout(300)
    page.mouse.down()
    page.mouse.up()


def test_three_clicks_lead_from_the_samples_to_a_recommended_policy(app, page, store):
    visit(page, app.start().url)
    navigate(page, "Optimize")
    page.get_by_role("button", name="Find the best policy").click()
    expect(page.locator(".ev-verdict")).to_contain_text("Recommended", timeout=300_000)
    page.get_by_role("button", name="Use it on Tune").click()
    expect(page).to_have_title("Tune · compactlab")
    result = SearchResult.from_json(store.runs.result(store.runs.all("search")[0].id))
    assert working_policy() == result.recommended != Policy()

    navigate(page, "Optimize")
    click_on(page, page.locator(".scatterlayer .point").first)
    expect(page.locator(".ev-verdict")).to_contain_text("Chosen on the chart")
    page.get_by_role("button", name="Use it on Tune").click()
    expect(page).to_have_title("Tune · compactlab")
    assert working_policy() != result.recommended


def test_the_heat_map_leads_to_answers_and_the_request_with_markup_kept_as_text(app, page, store):
    probes = (Probe(f"{MARKUP} What is my order number?", ("ORD-48213",), (MARKUP,), 0),)
    no_samples()
    store.conversations.add([Conversation(order_chat().messages, MARKUP, probes=probes)])
    with StandIns(reply=lambda call: MARKUP[:34] + (" ORD-48213" if "ORD-48213" in call.text else "")) as server:
        store.models.add(server.endpoint(), MARKUP)
        change_policy(summarizer="builtin", history_tokens=300)
        visit(page, app.start().url + "/Compare")
        page.get_by_role("button", name=re.compile("Ask$")).click()
        expect(page.locator(".ev-answer")).to_have_count(2)
        page.get_by_role("tab", name="Grid").click()
        page.locator(".st-key-grid-models input").click()
        page.get_by_role("option").last.click()
        page.keyboard.press("Escape")
        expect(page.get_by_text(re.compile(r"\d+ calls, about"))).to_be_visible()
        page.get_by_role("button", name="Run the grid").click()
        expect(page.get_by_text("The misses of Tune's policy")).to_be_visible()
    click_on(page, page.locator(".scatterlayer .textpoint").nth(1))
    expect(page.get_by_text("The misses of Plain window")).to_be_visible()
    expect(page.locator(".ev-answer").nth(1)).to_contain_text("Dropped by compaction")
    page.get_by_text("The exact request").click()
    expect(page.locator(".cl-message").last).to_contain_text(f"{MARKUP} What is my order number?")
    assert "Dropped by compaction" in download(page, "CSV").path().read_text("utf-8-sig")


@pytest.mark.parametrize("tab", ["Ask", "Grid"])
def test_beside_a_model_that_hangs_answers_appear_and_a_cancel_keeps_them(app, page, store, tab):
    no_samples()
    store.settings.put("compare_tab", tab)
    store.conversations.add([order_chat(0, 10)])
    with StandIns(reply=lambda call: Hang() if call.model == "slow" else Say("It is ORD-48213", "length")) as server:
        for name in ("slow", "quick"):
            store.models.add(server.endpoint(model=f"openai/{name}"), name.title(), Prices(1, 2))
        change_policy(summarizer="builtin", history_tokens=200)
        visit(page, app.start().url + "/Compare")
        if tab == "Grid":
            for name in ("Slow", "Quick"):
                page.locator(".st-key-grid-models input").click()
                page.get_by_role("option", name=name).click()
                page.keyboard.press("Escape")
                settle(page)
        expect(page.get_by_text(re.compile(r"\d+ calls, about"))).to_be_visible()
        page.get_by_role("button", name=re.compile("(Ask|Run the grid)$")).click()
        expect(page.get_by_text("It is ORD-48213").first).to_be_visible()
        expect(page.get_by_text(re.compile("cut off", re.IGNORECASE)).first).to_be_visible()
        expect(page.get_by_text(re.compile(r"Waiting for Slow: [2-9] s, attempt 1 of 3"))).to_be_visible()
        sent = len(server.calls)
        page.get_by_role("button", name="Cancel").click()
        total = page.get_by_text(re.compile(r"In total: \d+ calls.* \d+ requests got no reply"))
        expect(total).to_be_visible()
        expect(page.locator(".ev-answer", has_text="It is ORD-48213").first).to_be_visible()
        answered, unanswered = re.search(r"(\d+) calls.* (\d+) requests", total.inner_text()).groups()
        assert int(answered) + int(unanswered) == len(server.calls) == sent


def test_edits_in_the_probe_table_are_saved(app, page, store):
    no_samples()
    store.settings.put("compare_tab", "Probes")
    (id,) = store.conversations.add([order_chat()]).ids
    visit(page, app.start().url + "/Compare")
    page.get_by_test_id("glide-cell-1-1").wait_for(state="attached")
    page.locator(".dvn-scroller").click(position={"x": 150, "y": 50})
    for row, question in enumerate(["First?", "Second?"], 1):
        settle(page)
        # Enter opens the cell, and then saves it and moves down.
        page.keyboard.press("Enter")
        page.locator("textarea.gdg-input").fill(question)
        page.keyboard.press("Enter")
        expect(page.get_by_test_id(f"glide-cell-1-{row - 1}")).to_have_text(question)
        settle(page)
    navigate(page, "Optimize")
    assert [probe.question for probe in store.conversations.get(id).probes] == ["First?", "Second?"]
