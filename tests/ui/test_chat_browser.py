import json
import re
import threading

import pytest
from playwright.sync_api import expect

from compactlab.ui.shared.working_policy import change_policy
from support.browser import navigate, settle, visit
from support.standins import MODELS, Hang, StandIns
from support.tuning import no_samples

HOSTILE = (
    '![x](http://tracker.invalid/a.png) <img src="http://tracker.invalid/b.png"> <script>document.title=1</script>'
)


def recall(call):
    """Knows only what it is sent."""
    if not call.body.get("stream"):
        return "The customer placed an order."
    return f"{call.provider} sees " + (" ".join(sorted(set(re.findall(r"ZX-\d+", call.text)))) or "no order") + "."


@pytest.fixture
def server(store):
    no_samples()
    with StandIns(recall) as server:
        for provider in ("openai", "anthropic"):
            store.models.add(server.endpoint(provider))
        yield server
    assert not server.refusals


def messages(page):
    return page.locator(".st-key-cl-chat-log .cl-transcript .cl-message")


def send(page, text, then=None):
    box = page.get_by_test_id("stChatInputTextArea")
    box.fill(text)
    box.press("Enter")
    if then is not None:
        expect(messages(page)).to_have_count(then)
        expect(page.get_by_role("button", name="Cancel")).to_have_count(0)
        settle(page)


def test_upload_record_compact_switch_ask_and_restart(app, page, server, tmp_path):
    log = [{"role": "user", "content": "我的订单号是 ZX-48213。"}, {"role": "assistant", "content": "好的，已记下。"}]
    (tmp_path / "log.json").write_text(json.dumps({"title": "售后", "messages": log}))
    change_policy(keep_recent=2)
    visit(page, app.start().url + "/Conversations")
    page.locator("input[type=file]").set_input_files(tmp_path / "log.json")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Imported 1 conversation")).to_be_visible()
    navigate(page, "Chat")
    page.get_by_role("button", name="Continue a conversation").click()
    page.get_by_role("dialog").get_by_role("button", name="售后").click()
    expect(messages(page)).to_have_count(2)
    server.queue("明天发货。", "不客气。")
    send(page, "什么时候发货？", then=4)
    send(page, "谢谢。", then=6)
    send(page, "/compact 订单号")
    expect(page.get_by_text("4 messages summarized", exact=True)).to_be_visible()
    settle(page)
    page.locator(".st-key-chat-model").get_by_role("combobox").click()
    page.get_by_role("option", name=MODELS["anthropic"]).click()
    settle(page)
    send(page, "我的订单号是多少？", then=8)
    assert "The customer placed an order." in server.calls[-1].text and len(server.calls[-1].body["messages"]) == 5

    visit(page, app.restart().url + "/Chat")
    expect(messages(page).last).to_contain_text("anthropic sees ZX-48213.")
    expect(messages(page).last).to_contain_text(MODELS["anthropic"])
    expect(messages(page).nth(3)).to_contain_text(MODELS["openai"])
    expect(page.get_by_text("4 messages summarized", exact=True)).to_be_visible()
    page.get_by_role("tab", name="Requests").click()
    expect(page.get_by_text("The summary is sent in place of this.")).to_be_visible()
    navigate(page, "Conversations")
    expect(page.get_by_text("售后", exact=True).first).to_be_visible()


def test_a_long_chat_opens_at_its_end_and_returns_there_on_sending(app, page, server, store):
    store.conversations.start_chat(
        "Long", [{"role": ("user", "assistant")[n % 2], "content": f"Line {n}"} for n in range(102)]
    )
    visit(page, app.start().url + "/Chat")
    expect(messages(page).last).to_be_in_viewport()
    messages(page).first.scroll_into_view_if_needed()
    expect(messages(page).last).not_to_be_in_viewport()
    send(page, "And now?")
    expect(messages(page).last).to_contain_text("sees no order")
    expect(messages(page)).to_have_count(100)
    expect(messages(page).last).to_be_in_viewport()


def test_two_tabs_never_see_each_others_messages_or_summaries(app, page, server, store):
    change_policy(keep_recent=2, summarizer="builtin")
    app.start()
    tabs = {"ZX-11111": page, "ZX-22222": page.context.new_page()}
    for order, tab in tabs.items():
        visit(tab, app.url + "/Chat?chat=0")
        send(tab, f"My order is {order}.", then=2)
    for text, then in (("Thank you.", 4), ("/compact", None), ("Which order is mine?", 6)):
        for tab in tabs.values():
            send(tab, text, then)
            if then is None:
                expect(tab.get_by_text("2 messages summarized")).to_be_visible()
    for order, tab in tabs.items():
        visit(tab, tab.url)
        expect(messages(tab).last).to_contain_text(f"sees {order}.")
        assert set(re.findall(r"ZX-\d+", tab.get_by_test_id("stMain").text_content())) == {order}
    assert all(len(set(re.findall(r"ZX-\d+", call.text))) == 1 for call in server.calls)


def test_a_turn_outlives_a_page_change_and_a_kill_and_hostile_text_stays_text(app, page, server, store):
    reached, release = threading.Event(), threading.Event()
    server.queue(lambda call: release.wait(120) and HOSTILE, lambda call: reached.set() or Hang())
    server.reply = HOSTILE
    store.models.update(server.endpoint("openai"), label=HOSTILE)
    visit(page, app.start().url + "/Chat")
    send(page, HOSTILE)
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    navigate(page, "Conversations")
    release.set()
    navigate(page, "Chat")
    expect(messages(page)).to_have_count(2)
    settle(page)
    send(page, "Are you there?")
    expect(messages(page)).to_have_count(3)
    assert reached.wait(60)

    visit(page, app.restart().url + "/Chat")
    expect(page.get_by_text("The reply was interrupted. Your message is saved.")).to_be_visible()
    page.get_by_role("button", name="Retry").click()
    expect(messages(page)).to_have_count(4)
    settle(page)
    send(page, f"/compact {HOSTILE}")
    expect(page.get_by_text("2 messages summarized")).to_be_visible()
    page.get_by_role("tab", name="Requests").click()
    expect(page.get_by_text("As sent")).to_be_visible()
    expect(messages(page).last).to_contain_text(HOSTILE)
    expect(page).to_have_title("Chat · compactlab")


def test_a_draft_survives_another_page_and_the_last_message_can_be_edited(app, page, server):
    server.queue("**注意：**请看\n\n```python\nprint('<b>')\n```", "Edited.")
    visit(page, app.start().url + "/Chat")
    box = page.get_by_test_id("stChatInputTextArea")
    box.fill("写到一半")
    navigate(page, "Models")
    navigate(page, "Chat")
    expect(box).to_have_value("写到一半")
    box.press("Enter")
    expect(messages(page).locator("pre code")).to_have_text("print('<b>')")
    expect(messages(page).locator("strong")).to_have_text("注意：")
    navigate(page, "Models")
    navigate(page, "Chat")
    expect(box).to_have_value("")
    page.get_by_role("button", name="Edit last message").click()
    page.get_by_role("dialog").get_by_label("Message").fill("写完了")
    page.get_by_role("button", name="Save and send").click()
    expect(messages(page)).to_contain_text(["写完了", "Edited."])
    assert [call.text for call in server.calls] == ["写到一半", "写完了"]
