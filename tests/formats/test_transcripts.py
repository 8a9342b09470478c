import pytest

from compactlab.formats import AmbiguousColumnsError, Columns, read
from support.formats import only, said


@pytest.mark.parametrize(
    "layout",
    [
        "USER: {}\n\nai:{}",
        "客户：{}\n客服小王：{}",
        "**User:** {}\n\n---\n\n**Assistant**: {}",
        "# A chat\n\n## User\n{}\n\n## Assistant\n{}",
        "[09:05] Customer: {}\n[09:06] Agent (2nd line): {}",
        "访客 2026-03-01 09:05:00\n{}\n客服 2026-03-01 09:06:00\n{}",
        "【用户】{}\n【助手】{}",
        "You said:\n{}\nChatGPT said:\n{}",
        "\x1b[32mUser:\x1b[0m {}\n[09:06]\u00a0Assistant:\u00a0{}",
        "Q: {}\nA: {}",
        "  User: {}\n  Assistant: {}",
        "1. User: {}\n2. Assistant: {}",
    ],
)
def test_layouts(layout):
    assert said(only(layout.format("Hi, there", "Yes, hello"))) == [("user", "Hi, there"), ("assistant", "Yes, hello")]


@pytest.mark.parametrize(
    "body",
    [
        "It broke.\nModel: XPS 13\nSystem: Windows 11\nNote: urgent",
        "See\n```yaml\nuser: root\n```\nabove",
        "Our FAQ\nQ: one\nA: yes\nQ: two\nA: no",
        "My file:\nrole,content\nuser,x",
        'My file:\n{"role": "user", "content": "x"}',
        "我的信息\n客服电话：400-100\n地址：云杉路",
        "It fails.\nTraceback:\n  line 1",
        "你好\n我的问题是：怎么退货",
    ],
)
def test_lines_that_only_look_like_labels_stay_in_the_message(body):
    assert said(only(f"User: {body}\nAssistant: OK")) == [("user", body), ("assistant", "OK")]


def test_the_title_system_prompt_and_times_survive():
    conversation = only("Refund call\nSystem: Be brief.\n[2026-03-01 09:05] User: Hi\nBot (2026/3/1 9:06): Yes")
    assert (conversation.title, said(conversation)[0]) == ("Refund call", ("system", "Be brief."))
    assert [message["timestamp"] for message in conversation.messages[1:]] == [
        "2026-03-01T09:05:00",
        "2026-03-01T09:06:00",
    ]


@pytest.mark.parametrize("text", ["甲方：你好\n乙方：您好\n甲方：退货\n", "甲方：你好\n客服：您好\n甲方：退货\n"])
def test_unknown_speakers_are_asked_about(text):
    with pytest.raises(AmbiguousColumnsError, match="甲方") as caught:
        read(text.encode())
    assert said(only(text, columns=caught.value.guess)) == [("user", "你好"), ("assistant", "您好"), ("user", "退货")]


@pytest.mark.parametrize(("text", "encoding"), [("café, it’s 5€", "cp1252"), ("我想退貨，訂單號碼是123", "big5")])
def test_windows_encodings(text, encoding):
    assert said(only(f"User: {text}\nAI: OK".encode(encoding)))[0] == ("user", text)


def test_a_beside_b_is_a_name_and_not_an_answer():
    text = "A: Hi\nB: Hello\nA: Bye\n"
    with pytest.raises(AmbiguousColumnsError) as caught:
        read(text.encode())
    assert [role for role, _ in said(only(text, columns=caught.value.guess))] == ["user", "assistant", "user"]


@pytest.mark.parametrize("agent", ["Tier Two", "Support", "二线"])
@pytest.mark.parametrize("layout", ["{}: {}\n", "[09:05] {}: {}\n", "**{}:** {}\n\n"])
def test_after_a_handover_the_agents_lines_go_to_nobody_else(agent, layout):
    lines = [("Customer", "A person please"), ("Bot", "Wait"), ("Customer", "OK"), (agent, "Refunded")]
    text = "".join(layout.format(*line) for line in lines)
    with pytest.raises(AmbiguousColumnsError, match=agent) as caught:
        read(text.encode())
    assert said(only(text, columns=caught.value.guess))[2:] == [("user", "OK"), ("assistant", "Refunded")]
    assert len(only(text, columns=Columns(ignored_names=(agent,))).messages) == 3


def test_a_conversation_without_a_title_takes_its_id_or_first_words():
    assert only("System: Be brief.\nBot: Hello\nUser: 包裹在哪里？\n").title == "包裹在哪里？"
    assert only({"id": 17, "messages": [{"role": "user", "content": "Hi"}]}).title == "17"
