import re

import pytest

from compactlab.ui.chat.markdown import markdown_html


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("1. one\n2. two", "<li>two</li>"),
        ("a | b\n--|--\n1 | 2", "<td>2</td>"),
        ("```\n<b>**x**</b>\n```", "<code>&lt;b&gt;**x**&lt;/b&gt;\n</code>"),
        ("line one\nline two", "<br>"),
        ("$5 or $6", "$5 or $6"),
        ("[docs](https://example.com)", 'href="https://example.com"'),
        ("**注意：**请在**“设置”**里改", "<strong>注意：</strong>请在<strong>“设置”</strong>里改"),
        ("**甲**和乙，**丙**", "<strong>甲</strong>和乙，<strong>丙</strong>"),
    ],
)
def test_a_reply_is_drawn_as_markdown(text, html):
    assert html in markdown_html(text)


@pytest.mark.parametrize(
    "text",
    [
        "![x](http://tracker.invalid/a.png)",
        "![x][y]\n\n[y]: http://tracker.invalid/a.png",
        '<img src="http://tracker.invalid/b.png"><script>document.title=1</script>',
        "[x](javascript:alert(1)) [y](/Models) [z](data:image/png;base64,AAAA)",
        "**<i>注意：**请 \ud83d",
    ],
)
def test_nothing_in_a_reply_is_loaded_or_run(text):
    assert set(re.findall(r"<(\w+)", markdown_html(text))) <= {"div", "p", "strong"}
