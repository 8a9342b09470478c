import io
import json
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from compactlab.engine.conversation import Conversation
from compactlab.formats import load
from compactlab.ui import jobs
from compactlab.ui.conversations.importing import JOB
from support.browser import navigate, settle, visit
from support.markup import markup

UNCLEAR_CSV = "甲,乙,丙\n发票怎么开？,在订单页申请。,备注一\n几天能到？,三天左右。,备注二\n".encode()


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
    store.settings.put("samples_seeded", True)
    return open_page("Conversations")


def test_good_records_load_and_bad_ones_are_listed(at, store):
    log = "\n".join([record("one"), '{"messages": oops}', record("two")]).encode()
    upload(at, log_jsonl=log, photo_bin=b"\x89PNG\r\n\x1a\n\0\0")
    assert "Imported 2 conversations" in words(at) and "log.jsonl, line 2" in words(at)
    assert "photo" in at.error[0].value
    upload(at, again_jsonl=log)
    assert "2 already here" in words(at) and store.conversations.count() == 2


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
    upload(at, export_zip=archive.getvalue())
    assert store.conversations.count() == 2


def test_unclear_columns_are_asked_for_while_other_files_load(at, store):
    upload(at, log_csv=UNCLEAR_CSV, other_json=record("one").encode())
    assert "log.csv needs your help" in words(at) and store.conversations.count() == 1
    at.segmented_control[0].set_value("An exchange").run()
    at.selectbox[0].set_value("甲")
    at.selectbox[1].set_value("乙").run()
    click(at, "Import with these choices")
    (id,) = store.conversations.find("发票")
    assert store.conversations.get(id).messages[1] == {"role": "assistant", "content": "在订单页申请。"}
    assert "needs your help" not in words(at)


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
    expect(page.locator(".cl-title")).to_have_text(markup)
    settle(page)
    expect(page.locator(".cl-text").first).to_contain_text(markup)
    expect(page.get_by_test_id("stAlert")).to_contain_text(markup)

    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert load(Path(download.value.path()))[0].messages[0]["content"].startswith(markup)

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
    page.get_by_role("button", name="Import", exact=True).click()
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
