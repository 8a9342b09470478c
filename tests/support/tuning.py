"""Reading and working the Tune page, under AppTest or in a browser."""

import html
import json
import re

from playwright.sync_api import expect

from compactlab.engine.conversation import Conversation
from compactlab.store import open_store
from compactlab.ui import jobs
from support.markup import markup


def words(at):
    """All the text on the page."""
    said = [*at.markdown, *at.caption, *at.error, *at.warning, *at.info, *at.success]
    text = html.unescape(re.sub(r"<[^>]+>", " ", markup(at))) + " ".join(e.value for e in said).replace("\\", "")
    return " ".join(text.split())


def rerun(at, tab=None):
    if tab:
        at.session_state["tune-tab"] = tab
    assert not at.run().exception
    return at


def slide(at, key, value):
    at.select_slider(key=f"policy-{key}").set_value(value)
    return rerun(rerun(at))  # After a move AppTest holds only the fragment that was redrawn.


def nudge(page, label, key, becomes):
    slider = page.get_by_role("slider", name=label)
    slider.press(key)
    expect(slider).to_have_attribute("aria-valuetext", becomes)


def press(at, label, tab=None):
    next(button for button in at.button if button.label.startswith(label)).click()
    return rerun(at, tab)


def finish(at, kind="tune-summary"):
    for job in jobs.running(kind):
        assert job.finished.wait(60)
    return rerun(at)


def exact_request(at):
    return json.loads(rerun(at, "Exact request").code[0].value)


def choose(messages, **fields):
    store = open_store()
    store.settings.put("samples_seeded", True)
    store.settings.put("chosen_conversation", store.conversations.add([Conversation(messages, **fields)]).ids[0])


def rounds(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]
