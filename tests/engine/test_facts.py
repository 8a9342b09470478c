"""Finding values, following their changes, and matching them."""

import pytest

from compactlab import Compactor, Policy
from compactlab.engine.audit import audit, find_facts
from compactlab.engine.matching import Haystack
from support.histories import assistant, calling, result, small_talk, system, talk, user


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("The ticket is INC-20931, thanks.", "identifier", "INC-20931"),
        ("Order #88412 is late.", "identifier", "#88412"),
        ("订单号是A20260301007。", "identifier", "A20260301007"),
        ("It comes to $1,204.50 in all.", "amount", "$1,204.50"),
        ("That is forty two dollars.", "amount", "forty two dollars"),
        ("一共1299.5元。", "amount", "1299.5元"),
        ("We meet on Friday, June 5th.", "date", "Friday, June 5th"),
        ("It is due 2026-09-30.", "date", "2026-09-30"),
        ("下周三发货。", "date", "下周三"),
        ("Come at 7:45 pm.", "time", "7:45 pm"),
        ("下午三点半上门。", "time", "下午三点半"),
        ("Send it to 77 Larch Avenue, Apt 9, Boise, ID 83702.", "address", "77 Larch Avenue, Apt 9, Boise, ID 83702"),
        ("i live at 5 mill road these days", "address", "5 mill road"),
        ("寄到成都市武侯区青竹街12号2栋3单元801室。", "address", "成都市武侯区青竹街12号2栋3单元801室"),
        ("改成北京市朝阳区和平里西街5号吧", "address", "北京市朝阳区和平里西街5号"),
        ("Call +44 20 7946 0958 later.", "phone", "+44 20 7946 0958"),
        ("手机13800138000。", "phone", "13800138000"),
        ("Write to a.b+c@example.org.", "email", "a.b+c@example.org"),
        ("The bug is in src/app/main.py somewhere.", "path", "src/app/main.py"),
        ("See https://example.com/a?b=1.", "path", "https://example.com/a?b=1"),
        ("Ask for Priya Raman at the desk.", "name", "Priya Raman"),
        ("I am allergic to shellfish.", "rule", "I am allergic to shellfish."),
        ("我对花生过敏。", "rule", "我对花生过敏。"),
    ],
)
def test_values_are_found(text, kind, value):
    assert (kind, value) in [(fact.kind, fact.text) for _, fact in find_facts([user(text)])]


@pytest.mark.parametrize(
    ("texts", "names"),
    [
        (["Autocorrect strikes again."], []),
        (["What is the cat called?", "Mochi."], ["Mochi"]),
        (["昨天买的东西都到了。"], []),
        (["等了一个礼拜。"], []),
        (["别寄公司了。"], []),
    ],
)
def test_an_ordinary_word_is_not_listed_as_a_name(texts, names):
    assert [fact.text for _, fact in find_facts(talk(*texts)) if fact.kind == "name"] == names


def outdated(messages):
    return {fact.text: fact.replaced_by for _, fact in find_facts(messages) if fact.replaced_by}


A, B, C = "12 Birch Lane", "900 Mill Road", "4 Quay Street"
ZA, ZB = "南京市玄武区梧桐路18号", "苏州市姑苏区平江路7号"


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([f"My address is {A}.", "OK.", f"Change it to {B}.", "OK.", f"Sorry, use {C} instead."], {A: C, B: C}),
        ([f"Ship it to {A}.", "OK.", "I need to change my address.", "What is the new one?", f"{B}."], {A: B}),
        (["Where is it?", f"KT-1001 goes to {A}.", f"I've moved. Please send it to {B} instead."], {A: B}),
        (["Where is the shop?", f"The shop is at {A}.", f"I've moved. Please send it to {B} instead."], {}),
        (["到哪了？", f"订单QD-88213将送到{ZA}。", f"我搬家了，请改送到{ZB}。"], {ZA: ZB}),
        ([f"Change the address from {A} to {B}."], {A: B}),
        ([f"收货地址是{ZA}。", "好的。", f"地址改成{ZB}。"], {ZA: ZB}),
        ([f"寄到{ZA}", "好的。", "我搬家了，想换个地址", "请提供新地址。", ZB], {ZA: ZB}),
        ([f"把{ZA}改成{ZB}"], {ZA: ZB}),
        (["My phone is 555-010-2233.", "OK.", "My new number is 555-010-9988."], {"555-010-2233": "555-010-9988"}),
        (["The party is on May 5.", "OK.", "Hi.", "Hi.", "Move the party to May 12."], {"May 5": "May 12"}),
        (["The budget is $400.", "OK.", "Hi.", "Hi.", "The budget is now $650."], {"$400": "$650"}),
        (["A table at 6 pm.", "For 6 pm?", "No, make it 8 pm."], {"6 pm": "8 pm"}),
        (["会议定在3月5日。", "好的。", "会议改到3月9日。"], {"3月5日": "3月9日"}),
        (["My order is KT-1001.", "OK.", "Sorry, typo: the order is KT-1010."], {"KT-1001": "KT-1010"}),
        # None of these is a change.
        ([f"Ship it to {A}.", "OK.", f"The courier delivered it to {B} by mistake."], {}),
        ([f"Ship it to {A}.", "OK.", f"Do not send anything to {B}."], {}),
        ([f"Ship it to {A}.", "OK.", f"My sister just moved to {B}."], {}),
        ([f"Ship it to {A}.", "OK.", f"If I move to {B}, would it cost more?"], {}),
        ([f"Ship it to {A}.", "OK.", f"Change it to {B}.", "Unfortunately the address is locked."], {}),
        ([f"收货地址是{ZA}。", "好的。", f"我朋友刚搬到{ZB}。"], {}),
        ([f"收货地址是{ZA}。", f"可以到{ZB}更换。"], {}),
        (["My phone is 555-010-2233.", "OK.", "I got a missed call from 555-010-9988."], {}),
        ([f"Ship it to {A}.", "OK.", f"My billing address is {B}."], {}),
        ([f"Ship it to {A}.", f"Our store is at {B}.", "Thanks."], {}),
        ([f"Ship it to {A}.", "OK.", f"Also send a second one to {B}."], {}),
        ([f"Ship KT-1001 to {A}.", "OK.", f"Ship KT-2002 to {B}."], {}),
        ([f"Ship it to {A}.", "OK.", f"Change it to {B}.", "Sorry, I cannot change the address now."], {}),
        ([f"Ship it to {A}.", "OK.", f"Do not change it to {B}."], {}),
        ([f"Ship it to {A}, Salem.", f"I've updated it to {A}."], {}),
        (["Find a hotel.", f"There is one at {A}.", "Another one instead.", f"There is one at {B}."], {}),
        (["Actually, I need a room from May 5 to May 8."], {}),
    ],
)
def test_changes(texts, expected):
    assert outdated(talk(*texts)) == expected


def test_a_tool_that_fails_changes_nothing():
    failed = [calling("a", name="update_order"), result("a", {"success": False}), assistant("Hm.")]
    assert outdated([*talk(f"Ship it to {A}.", "OK.", f"Change it to {B}."), *failed]) == {}


def test_the_audit_links_each_fact_to_its_message():
    messages = [system("Hi."), *talk(f"Ship KT-1001 to {A}.", "OK.", f"Change it to {B}.", "OK."), *small_talk(5)]
    messages += [user("It cost $30."), assistant("Noted.")]
    context = Compactor(Policy(mode="last_n", last_n=2)).build(messages)
    found = {item.fact.text: (item.status, item.index) for item in audit(find_facts(messages), context)}
    assert found == {"KT-1001": ("lost", 1), A: ("outdated", 1), B: ("lost", 3), "$30": ("kept", 15)}


@pytest.mark.parametrize(
    ("text", "value", "held"),
    [
        ("It costs 120.", "12", False),
        ("It costs 12.5 now", "12", False),
        ("It costs 3.12", "12", False),
        ("It costs 12.", "12", True),
        ("It costs $1,200.00", "$1200", True),
        ("It costs $12.50", "12.5", True),
        ("价格是１２０元", "120 元", True),
        ("ORDER kt-1001", "KT-1001", True),
        ("on March 7th at 7 PM", "march 7", True),
        ("at 7 PM", "7pm", True),
        ("the annual report", "Ann", False),
        ("找Ann聊聊", "Ann", True),
        ("**KT-1001**", "KT-1001", True),
        ("anything", "", False),
    ],
)
def test_matching(text, value, held):
    assert (value in Haystack(text)) is held


def test_a_text_that_is_searched_often_gives_the_same_answers():
    text = " ".join(f"Order AB-{number}, 共 {number}.50 元。" for number in range(0, 2000, 7))
    values = [form.format(number) for number in range(2000) for form in ("ab-{}", "{}.5元", "{}")]
    often = Haystack(text)
    assert [value in often for value in values] == [value in Haystack(text) for value in values]
