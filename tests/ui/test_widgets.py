import pytest
from streamlit.testing.v1 import AppTest

from compactlab.display.messages import Mark, message_html
from compactlab.engine.conversation import Conversation
from compactlab.palette import base_layout
from compactlab.text import dollars, file_name, shorten
from support.markup import markup


def html_of(message, **options):
    return message_html(message, number=1, anchor="m-1", **options)


def test_no_field_of_a_message_becomes_markup():
    tag = '"><img src=x>'
    call = {"id": "1", "function": {"name": tag, "arguments": tag}}
    message = {
        "role": "assistant",
        "content": tag * 500,
        "name": tag,
        "model": tag,
        "timestamp": tag,
        "tool_calls": [call],
    }
    assert "<img" not in html_of(message, mark=Mark(tag, "lost")) + html_of({"role": tag, "content": "x"})


def test_tool_calls_and_images_are_readable():
    call = {"id": "1", "function": {"name": "weather", "arguments": '{"city": "\\u676d\\u5dde", "days": 2}'}}
    assert "weather(city=&quot;杭州&quot;, days=2)" in html_of({"role": "assistant", "tool_calls": [call]})
    shown = html_of(
        {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AA"}}]}
    )
    assert "[image]" in shown and "base64" not in shown


def test_a_huge_message_is_cut_and_says_so():
    shown = html_of({"role": "user", "content": "\0\ud800" + "x" * 5_000_000})
    assert len(shown.encode()) < 60_000 and "4,950,002 more" in shown


def test_a_long_transcript_opens_on_the_page_of_its_cut():
    def script():
        from compactlab.engine.tokens import Meter
        from compactlab.ui.shared.transcript import Mark, transcript

        messages = [{"role": "user", "content": f"line {index}."} for index in range(20_000)]
        transcript(
            messages,
            key="t",
            meter=Meter(),
            cut=19_992,
            mark=lambda index: Mark("kept", "kept") if index >= 19_992 else None,
        )

    shown = markup(AppTest.from_function(script, default_timeout=30).run())
    before, after = shown.split('class="cl-cut"')
    assert (before.count("cl-message"), after.count("cl-message"), after.count(">kept<")) == (25, 8, 8)
    assert 'id="t-19993"' in after and "≈ " in after


def test_the_picker_searches_a_large_store_and_tabs_keep_their_own_choice(store):
    def script():
        import streamlit as st

        from compactlab.ui.shared.chosen_conversation import conversation_of, conversation_picker

        st.text(conversation_of(conversation_picker()).messages[0]["content"])

    ids = store.conversations.add(
        Conversation([{"role": "user", "content": f"第{n}单"}], "Same") for n in range(300)
    ).ids
    one, other = (AppTest.from_function(script, default_timeout=30).run() for _ in range(2))
    assert len(set(one.selectbox[0].options)) == 50
    one.text_input[0].set_value("第299单").run().selectbox[0].set_value(ids[299]).run()
    new = AppTest.from_function(script, default_timeout=30)
    assert [tab.run().text[0].value for tab in (one, other, new)] == ["第299单", "第0单", "第299单"]
    store.conversations.delete(ids[299])
    assert one.run().text[0].value == "第0单"


@pytest.mark.parametrize(
    ("amount", "words"),
    [
        (None, "unknown"),
        (0, "$0.00"),
        (1e-6, "under $0.0001"),
        (0.0125, "$0.0125"),
        (0.5, "$0.50"),
        (1200, "$1,200.00"),
    ],
)
def test_dollars(amount, words):
    assert dollars(amount) == words


def test_titles_make_short_labels_and_safe_file_names():
    assert shorten("a\n b" + "c" * 100, 5) == "a bc…"
    assert (file_name("../客服: a\ud800", ".json"), file_name("?", ".json")) == ("客服-a.json", "compactlab.json")


def test_a_change_to_the_base_layout_keeps_the_rest():
    from plotly.graph_objects import Layout

    layout = Layout(base_layout(xaxis={"title": "Tokens"}, height=200))
    assert (layout.xaxis.title.text, layout.xaxis.automargin, layout.height) == ("Tokens", True, 200)
