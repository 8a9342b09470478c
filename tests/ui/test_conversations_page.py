import io
import json
import zipfile

import pytest
from playwright.sync_api import expect

from compactlab.engine.conversation import Conversation
from compactlab.formats import load
from compactlab.ui.conversations.importing import JOB
from compactlab.ui.shared import jobs
from support.browser import download, navigate, settle, visit
from support.markup import markup
from support.tuning import no_samples

UNCLEAR_CSV = "甲,乙,丙\n发票怎么开？,在订单页申请。,备注一\n几天能到？,三天左右。,备注二\n".encode()
HANDOVER = "Ticket,Sender,Message\n1,Customer,退货\n1,Bot,请稍等\n1,二线,已退款\n2,Customer,你好\n".encode()


def record(text, title="Mine"):
    return json.dumps({"title": title, "messages": [{"role": "user", "content": text}]})


def click(at, label):
    next(button for button in at.button if button.label == label).click().run()
    return imported(at)


def imported(at):
    if job := jobs.find(*JOB):
        assert job.finished.wait(60)
    assert not at.run().exception
    return at


def upload(at, **files):
    for name, data in files.items():
        at.file_uploader[0].upload(name.replace("_", "."), data)
    return imported(at.run())


def words(at):
    return " ".join(element.value for element in [*at.markdown, *at.text, *at.error, *at.caption]).replace("\\", "")


@pytest.fixture
def at(open_page, store):
    no_samples()
    return open_page("Conversations")


def select(at, label, value):
    next(box for box in at.selectbox if box.label.replace("\\", "") == label).set_value(value).run()
    return imported(at)


def stored(store):
    found = map(store.conversations.get, sorted(store.conversations.find()))
    return [[(message["role"], message["content"]) for message in each.messages] for each in found]


def test_nothing_is_saved_before_the_preview_and_its_problems_are_seen(at, store):
    log = "\n".join([record("one"), '{"messages": oops}', record("two")]).encode()
    upload(at, log_jsonl=log, photo_bin=b"\x89PNG\r\n\x1a\n\0\0")
    assert "It holds 2 conversations" in words(at) and "log.jsonl, line 2" in words(at)
    assert "photo" in at.error[0].value and "one" in markup(at) and store.conversations.count() == 0
    click(at, "Save")
    assert "Imported 2 conversations" in words(at) and "log.jsonl, line 2" in words(at)
    assert "check_circle" not in words(at)
    click(upload(at, again_jsonl=log), "Save")
    assert "2 already here" in words(at) and store.conversations.count() == 2


def test_a_skipped_file_leaves_nothing(at, store):
    click(upload(at, log_json=record("one").encode()), "Skip this file")
    assert "log.json" not in words(at) and store.conversations.count() == 0


def test_sides_and_columns_can_be_changed_before_and_after_saving(at, store):
    upload(at, desk_csv=HANDOVER)
    assert "二线" in at.warning[0].value
    click(select(at, "“Bot” is", "left out"), "Save")
    assert stored(store) == [[("user", "退货"), ("assistant", "已退款")], [("user", "你好")]]
    untouched = store.conversations.find("你好")

    click(select(click(at, "Change"), "“二线” is", "user"), "Save")
    assert stored(store) == [[("user", "你好")], [("user", "退货"), ("user", "已退款")]]
    assert store.conversations.find("你好") == untouched and "Imported 2 conversations" in words(at)

    click(select(click(at, "Change"), "Conversation id", ""), "Save")
    assert stored(store) == [[("user", "退货"), ("user", "已退款"), ("user", "你好")]]


def test_a_choice_that_cannot_be_read_is_taken_back(at, store):
    select(upload(at, desk_csv=b"role,content\nuser,Hi\n"), "“user” is", "left out")
    assert "no messages" in at.error[0].value and at.selectbox[0].value == "user"
    click(at, "Save")
    assert stored(store) == [[("user", "Hi")]]


def test_the_order_of_dates_is_chosen_in_the_preview(at, store):
    click(select(upload(at, log_csv=b"time,role,content\n01/02/2026,user,Hi\n"), "01/02 means", "day-first"), "Save")
    assert store.conversations.get(store.conversations.find()[0]).messages[0]["timestamp"].startswith("2026-02-01")


def test_a_search_shows_a_conversation_that_it_found(at, store):
    store.conversations.add(Conversation([{"role": "user", "content": text}], text) for text in ("Lamps", "椅子"))
    at.run().text_input(key="search").set_value("椅子").run()
    shown = markup(at)
    assert '"cl-title">椅子' in shown and "Lamps" not in shown


def test_a_zip_loads(at, store):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr("a.json", record("one"))
        writer.writestr("b.json", record("two"))
    click(upload(at, export_zip=archive.getvalue()), "Save")
    assert store.conversations.count() == 2


def test_one_files_question_leaves_the_other_files_report(at, store):
    upload(at, log_csv=UNCLEAR_CSV, other_json=record("one").encode(), empty_txt=b"")
    click(at, "Save 1 file with nothing to check")
    assert "Check log.csv" in words(at) and store.conversations.count() == 1
    select(at, "Each row is", "An exchange")
    click(select(select(at, "Question", "甲"), "Reply", "乙"), "Save")
    assert stored(store)[1][:2] == [("user", "发票怎么开？"), ("assistant", "在订单页申请。")]
    assert "other.json gave 1 new conversation" in words(at) and "empty.txt" in words(at)
    assert "Check log.csv" not in words(at)


def test_the_list_shows_one_page_and_searches_all(at, store):
    store.conversations.add(Conversation([{"role": "user", "content": f"第{n}单"}], f"Chat {n}") for n in range(500))
    assert len(at.run().container(key="cl-list").button) == 10
    at.text_input(key="search").set_value("第499").run()
    (row,) = at.container(key="cl-list").button
    assert "第499单" in markup(row.click().run())


def test_upload_paste_rename_download_delete_and_restart(app, page, store):
    visit(page, app.start().url + "/Conversations")
    # The address is the app's own, so that a fetch would show here and go nowhere else.
    fetched = []
    page.on("request", lambda request: "planted" in request.url and fetched.append(request.url))
    markup = f"![x]({app.url}/planted.png) <img src='{app.url}/planted.png'> **b** :red[c] $x$"
    content = json.loads(record(markup + "\ud83d", markup)) | {"notes": [markup]}
    file = {"name": "a.json", "mimeType": "application/json", "buffer": json.dumps(content).encode()}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.locator(".cl-text").first).to_contain_text(markup)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Imported 1 conversation")).to_be_visible()
    expect(page.locator(".cl-title")).to_have_text(markup)
    settle(page)
    expect(page.locator(".cl-text").first).to_contain_text(markup)
    expect(page.get_by_test_id("stAlert")).to_contain_text(markup)

    assert load(download(page, "Download").path())[0].messages[0]["content"].startswith(markup)

    page.get_by_role("button", name="Delete").click()
    page.get_by_role("button", name="Keep").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    settle(page)
    assert store.conversations.find("planted")
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.locator(".cl-title")).not_to_have_text(markup)
    assert not store.conversations.find("planted") and not fetched

    page.get_by_role("button", name="Paste").click()
    page.get_by_role("dialog").get_by_role("textbox").fill("用户：鹦鹉能上高铁吗？\n客服：不能。")
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Speakers").click()
    page.get_by_role("dialog").get_by_text("Assistant", exact=True).first.click()
    page.get_by_role("dialog").get_by_role("button", name="Save").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.locator(".cl-assistant")).to_have_count(2)
    expect(page.locator(".cl-text").first).to_have_text("鹦鹉能上高铁吗？")
    page.get_by_role("button", name="Rename").click()
    page.get_by_role("textbox", name="Title").fill("宠物")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".cl-title")).to_have_text("宠物")

    page.get_by_role("button", name="Open in Tune").click()
    expect(page).to_have_title("Tune · compactlab")
    visit(page, app.restart().url)
    navigate(page, "Conversations")
    expect(page.locator(".cl-title")).to_have_text("宠物")
