"""Secrets are masked in every summary, quote and state. Orders, phones and addresses stay."""

import json

import pytest

from compactlab import Compactor, Policy
from support.histories import small_talk, step, talk, user
from support.scripted import ScriptedClient

KEY = "sk-" + "demo4417abcdefgh9902zzzz"


def everything_written(messages, client=None, **settings):
    compactor = Compactor(Policy(mode="hybrid", keep_recent=1, **settings), client)
    history = [*messages, *small_talk(2), user(f"Again: {json.dumps(messages[0]['content'], ensure_ascii=False)[:14]}")]
    context = compactor.compact(history)
    looked_up = [compactor.lookup(history, {"message": number + 1}) for number in range(len(messages))]
    return json.dumps([context.summary, context.state, looked_up], ensure_ascii=False)


@pytest.mark.parametrize(
    ("said", "secret"),
    [
        (["My password is Plover88quay."], "Plover88quay"),
        (["my password is marmalade"], "marmalade"),
        (["the wifi password is correct horse battery staple"], "battery staple"),
        (["The password for the staging box is tr0ub4dor&3, thanks."], "tr0ub4dor&3"),
        (["pw: hunter22"], "hunter22"),
        (["Use Plover88quay as the password."], "Plover88quay"),
        (["Hello.", "What is your password?", "marmalade"], "marmalade"),
        (["Hello.", "Please read me the verification code.", "it's 771204"], "771204"),
        (["My password is Plover88quay.", "I typed Plover88quay and it worked."], "Plover88quay"),
        (["My PIN is 4821."], "4821"),
        (["我的密码是Plover88quay，帮我登录"], "Plover88quay"),
        (["支付密码 883920"], "883920"),
        (["登录密码改成了qwer1234"], "qwer1234"),
        (["验证码是552901"], "552901"),
        (["Mein Passwort lautet Regen77wurm."], "Regen77wurm"),
        (["Мой пароль: Zima2031x"], "Zima2031x"),
        (["パスワードはSakura88yamaです"], "Sakura88yama"),
        (["Charge 4111 1111 1111 1111, expiry 09/31."], "4111 1111 1111 1111"),
        (["card 5555555555554444 cvv 737"], "737"),
        (["use 378282246310005 please"], "378282246310005"),
        (["银行卡号6222020200112233445"], "6222020200112233445"),
        (["身份证是11010519491231002X"], "11010519491231002X"),
        (["My SSN is 078-05-1120."], "078-05-1120"),
        (["Passport number X4471902."], "X4471902"),
        ([f"Here: {KEY}"], KEY),
        (["Connect to postgres://app:Zq8vWm2e@db.test/app"], "Zq8vWm2e"),
        (["Authorization: Bearer abcDEF123456ghiJKL"], "abcDEF123456ghiJKL"),
        (['{"client_secret": "9f8e7d6c5b4a3210"}'], "9f8e7d6c5b4a3210"),
        (
            ["-----BEGIN PRIVATE KEY-----\nMIIBVQIBADANBgkqhkiG9w0\n-----END PRIVATE KEY-----"],
            "MIIBVQIBADANBgkqhkiG9w0",
        ),
    ],
)
def test_a_secret_is_masked(said, secret):
    assert secret not in everything_written(talk(*said, *["OK."] * (len(said) % 2)))


@pytest.mark.parametrize(
    ("said", "value"),
    [
        ("I forgot my password, the order is 48213-B.", "48213-B"),
        ("Reset the password for order 7731902.", "7731902"),
        ("The password reset link went to kit@example.com.", "kit@example.com"),
        ("My password is wrong.", "wrong"),
        ("订单号4111111111111111", "4111111111111111"),
        ("密码忘了，手机13800138000", "13800138000"),
        ("Call +44 20 7946 0958 about 12 Birch Lane.", "+44 20 7946 0958"),
        ("My card ends in 7447.", "7447"),
        ("def login(password: str): token = next(tokens)", "password: str): token = next(tokens)"),
        ("The limit is 4096 tokens, see max_tokens=8192.", "8192"),
    ],
)
def test_what_is_no_secret_stays(said, value):
    assert value in everything_written(talk(said, "OK."))


def test_a_secret_in_a_tool_result_is_masked_in_its_stub_and_record():
    settings = f"HOST=db.test\nDB_PASSWORD=marmalade\nSERVICE_KEY={KEY}\n" + "\n".join(
        f"FLAG_{n}=on" for n in range(60)
    )
    messages = [user("Check the settings."), *step(0, "read_file", {"path": ".env"}, settings)]
    for number in range(1, 40):
        messages += step(number, "run", {"command": f"check {number}"}, "fine " * 30)
        context = Compactor(Policy(history_tokens=700)).build(messages)
        if context.fates[2] != "kept":
            assert not {KEY, "marmalade"} & set(
                json.dumps([context.messages, context.state]).replace("=", " ").replace("\\n", " ").split()
            )
    assert context.fates[2] == "summarized"


def test_a_summarizer_is_not_shown_a_secret_and_the_guard_does_not_put_one_back():
    client = ScriptedClient(reply="The user logged in with the password Heron41dock.")
    said = talk("My password is Plover88quay and my card is 4111111111111111.", "OK.")
    written = everything_written(said, client, summarizer={"model": "some/model"})
    shown = json.dumps(client.requests[0].messages)
    assert not any(secret in written + shown for secret in ("Plover88quay", "4111111111111111", "Heron41dock"))


def test_a_required_field_can_ask_for_a_secret():
    required = [{"name": "Door", "pattern": r"PIN is (\d+)"}]
    assert "4821" in everything_written(talk("The door PIN is 4821.", "OK."), required_fields=required)
