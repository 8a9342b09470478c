"""Reading and working the Tune page, under AppTest or in a browser."""

import html
import json
import re

from playwright.sync_api import expect

from compactlab import Compactor, Conversation
from compactlab.store import open_store
from compactlab.ui.shared import jobs
from compactlab.ui.shared.samples import SEEDED, sample_files
from support.markup import markup


def words(at):
    """All the text on the page."""
    said = [*at.markdown, *at.caption, *at.error, *at.warning, *at.info, *at.success, *at.text]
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


def no_samples():
    open_store().settings.put(SEEDED, list(sample_files()))


def in_production(policy, conversation, question="", upto=None):
    """The context of a back end that has carried the state through every request before this one."""
    compactor, messages, state = Compactor(policy), conversation.messages[:upto], None
    for at, message in enumerate(messages):
        if message["role"] == "assistant":
            state = compactor.build(messages[:at], state, tools=conversation.tools).state
    return compactor.build(
        messages + [{"role": "user", "content": question}] * bool(question), state, tools=conversation.tools
    )


def run_compact(at):
    at.toggle(key="tune-now").set_value(True)
    return rerun(at)


def choose(messages, **fields):
    store = open_store()
    no_samples()
    store.settings.put("chosen_conversation", store.conversations.add([Conversation(messages, **fields)]).ids[0])


def rounds(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]
