import json
from dataclasses import replace

import pytest

from compactlab.errors import InputError
from compactlab.formats import AmbiguousColumnsError, Columns, read
from support.formats import EXCHANGE, MESSAGES, conversations, encoded, jsonl, only, said

CLEAN = 'session_id,role,content\nA,user,"Hi, there"\nA,assistant,"One\nTwo"\nB,user,Bye\n'
EXPECTED = [[("user", "Hi, there"), ("assistant", "One\nTwo")], [("user", "Bye")]]


def asked(text, name="log.csv"):
    with pytest.raises(AmbiguousColumnsError) as caught:
        read(encoded(text), name)
    return caught.value


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Support export,,\nExported:,2026-03-01,\n\n" + CLEAN + ",,\n,,\n",
        'sep=;\nSession ID ; ROLE ;Message\nA; Customer ;Hi, there\nA;AGENT;"One\nTwo"\n\nB;Customer;Bye',
        '内容\t角色\t会话编号\nHi, there\t客户\tA\n"One\nTwo"\t客服小王\tA\nBye\t访客\tB\n',
        'id,user,role,text,ticket\n1,u7,user,"Hi, there",A\n2,u7,bot,"One\nTwo",\n3,u7,user,Bye,B\n',
        '会话ID,用户问题,客服回复\nA,"Hi, there","One\nTwo"\nB,Bye,\n',
        CLEAN.replace('"Hi, there"', "Hi, there").replace("B,", "session_id,role,content\nB,"),
    ],
)
def test_tables_as_people_save_them(text):
    assert [said(found) for found in conversations(text)] == EXPECTED


def test_newest_first_rows_are_put_in_order():
    text = "time,role,content\n2026/3/1 9:06,bot,c\n2026/3/1 9:05,user,b\n2026/3/1 9:05,user,a\n"
    assert [content for _, content in said(only(text))] == ["a", "b", "c"]


def test_a_cell_may_hold_a_whole_conversation():
    assert said(only(f'id,messages\n1,"{MESSAGES!r}"\n')) == EXCHANGE


@pytest.mark.parametrize("text", ["k,remark,words\nuser,x,Hello you\nbot,y,Hi\n", "user,x,Hello you\nbot,y,Hi\n"])
def test_unclear_columns_are_asked_about_with_a_guess_that_works(text):
    error = asked(text)
    assert (error.needs, len(error.headers), error.preview[0]) == ("columns", 3, ("user", "x", "Hello you"))
    assert said(only(text, "log.csv", columns=error.guess)) == [("user", "Hello you"), ("assistant", "Hi")]
    assert said(only(text, columns=replace(error.guess, content=error.headers[1])))[0] == ("user", "x")


def test_two_likely_content_columns_are_asked_about():
    assert asked("role,text,message\nuser,a,b\n").guess.content == "text"


def test_conversations_are_not_merged_behind_an_unknown_header():
    text = "ref,role,content\nA,user,a\nA,bot,b\nB,user,c\nB,bot,d\n"
    assert len(conversations(text, columns=asked(text).guess)) == 2
    assert len(conversations(text, columns=Columns(conversation=""))) == 1


def test_unknown_speakers_are_asked_about():
    text = "speaker,text\nLeft,a\nRight,b\n"
    error = asked(text)
    assert (error.needs, error.speakers) == ("speakers", ("Left", "Right"))
    assert only(text, columns=error.guess).messages[1] == {"role": "assistant", "content": "b", "name": "Right"}


def test_a_column_that_does_not_exist_is_named():
    with pytest.raises(InputError, match=r"no column 'body'.*session_id, role, content"):
        read(CLEAN.encode(), columns=Columns(content="body"))


def test_bad_rows_are_reported_with_their_lines():
    imported = read((CLEAN + 'B,,x\nB,user,"open\nB,bot,lost\n').encode(), "log.csv")
    assert [said(found) for found in imported.conversations] == EXPECTED
    assert [problem.line for problem in imported.problems] == [6, 7]
    assert "no role" in imported.problems[0].cause and "quote" in imported.problems[1].cause


def dated(*dates):
    return "time,role,content\n" + "".join(f'"{date}",user,hi\n' for date in dates)


@pytest.mark.parametrize(
    ("written", "iso"),
    [
        ("2026/3/1 14:05", "2026-03-01T14:05:00"),
        ("2026年3月1日 星期日 下午2:05", "2026-03-01T14:05:00"),
        ("01.03.2026 14:05", "2026-03-01T14:05:00"),
        ("Mar 1, 2026 2:05 PM", "2026-03-01T14:05:00"),
        ("2026-03-01 14:05:00 GMT+8", "2026-03-01T14:05:00+08:00"),
        ("20260301140500", "2026-03-01T14:05:00"),
        ("46082.5", "2026-03-01T12:00:00"),
        ("1772373900000", "2026-03-01T14:05:00+00:00"),
    ],
)
def test_date_spellings(written, iso):
    assert only(dated(written)).messages[0]["timestamp"] == iso


def test_the_order_of_day_and_month_comes_from_the_file_or_the_user():
    def opening(text, **options):
        return only(text, **options).messages[0]["timestamp"][:10]

    assert opening(dated("01/02/2026", "13/02/2026")) == "2026-02-01"
    assert opening(dated("01/02/2026", "02/13/2026")) == "2026-01-02"
    assert opening(dated("01/02/2026"), columns=Columns(dates="day-first")) == "2026-02-01"
    error = asked(dated("01/02/2026"))
    assert error.needs == "dates" and "'01/02/2026' on line 2" in str(error)


def test_a_bad_date_costs_only_the_timestamp():
    imported = read(dated("soon").encode())
    assert imported.conversations[0].messages == [{"role": "user", "content": "hi"}]
    assert "'soon' is not a date" in str(imported.problems[0])


def test_cells_may_hold_a_request_and_its_response():
    request, response = (json.dumps(value).replace('"', '""') for value in (MESSAGES[:1], MESSAGES[1]))
    assert said(only(f'id,input,output\n1,"{request}","{response}"\n')) == EXCHANGE


def test_a_table_with_no_text_says_so():
    with pytest.raises(InputError, match="no column holds the content"):
        read(b"session_id,role\nA,user\nA,bot\n", "log.csv")


def test_numbered_turns_are_put_in_order_and_stray_times_are_noted():
    numbered = only("chat_id,turn,role,content\nX,10,user,c\nX,1,user,a\nX,2,bot,b\n")
    assert [content for _, content in said(numbered)] == ["a", "b", "c"]
    assert "out of order" in only(dated("2026-03-02", "2026-03-01", "2026-03-03")).notes[0]


@pytest.mark.parametrize("header", ["Time", "When it was"])
@pytest.mark.parametrize("day", ["2026-04-03 ", ""])
def test_a_column_named_message_is_not_the_time(header, day):
    header = header if day else "Time"
    rows = [f"Z,{day}10:0{n}:00,{('Customer', 'Bot')[n % 2]},Line {n}\n" for n in reversed(range(4))]
    conversation = only(f"Conversation ID,{header},Sender,Message\n" + "".join(rows))
    assert [content for _, content in said(conversation)] == [f"Line {n}" for n in range(4)]


def test_rows_without_times_can_be_declared_newest_first():
    conversation = only("role,content\nbot,b\nuser,a\n", columns=Columns(order="newest-first"))
    assert said(conversation) == [("user", "a"), ("assistant", "b")]


def tickets(header, keys):
    return f"{header},Sender,Message\n" + "".join(f"{key},Customer,Line {n}\n" for n, key in enumerate(keys))


def test_a_ticket_reference_tells_conversations_apart():
    assert [found.title for found in conversations(tickets("Ticket Ref", "AABB"))] == ["A", "B"]


@pytest.mark.parametrize(
    "keys",
    [["K1", "K2", "K1", "K2"], ["K1", "K1", "K2"], ["K1"] * 600 + ["K2"]],
    ids=["interleaved", "mostly single", "changes late"],
)
def test_an_unused_column_whose_values_repeat_is_a_question(keys):
    text = tickets("Vorgang", keys)
    error = asked(text)
    assert "'Vorgang' tells conversations apart" in str(error)
    assert len(conversations(text, columns=error.guess)) == 2


@pytest.mark.parametrize("before", [1, 600])
def test_an_agent_who_takes_over_is_asked_about_however_late(before):
    text = "chat_id,sender,message\n" + "1,Customer,Help\n1,Bot,Wait\n" * before + "1,Tier Two,Refunded\n"
    error = asked(text)
    assert (error.needs, error.speakers) == ("speakers", ("Tier Two",))
    assert only(text, columns=error.guess).messages[-1] == {
        "role": "assistant",
        "content": "Refunded",
        "name": "Tier Two",
    }
    assert len(only(text, columns=Columns(ignored_names=("Tier Two",))).messages) == 2 * before


@pytest.mark.parametrize("wrap", [lambda lines: jsonl(*lines), lambda lines: encoded({"messages": lines})])
def test_an_unknown_speaker_in_json_is_asked_about_too(wrap):
    data = wrap([{"sender": name, "text": "Hi"} for name in ("Customer", "Bot", "Tier Two", "Billing")])
    assert asked(data, "log.json").speakers == ("Tier Two", "Billing")


@pytest.mark.parametrize(
    "layout",
    [
        "Left,{}\nRight,{}\nLeft,{}\n",
        "7,Left,{}\n7,Right,{}\n8,Left,{}\n",
        "2026-03-01 09:05,Customer,{}\n2026-03-01 09:06,Tier Two,{}\n2026-03-01 09:07,Customer,{}\n",
    ],
)
def test_a_table_with_no_header_keeps_its_first_row(layout):
    texts = ["Where is my parcel", "It is in the depot", "Send it on please"]
    text, columns = layout.format(*texts), None
    for _ in ("columns", "speakers"):
        with pytest.raises(AmbiguousColumnsError) as caught:
            read(encoded(text), "log.csv", columns=columns)
        columns = caught.value.guess
    found = conversations(text, "log.csv", columns=columns)
    assert [content for each in found for _, content in said(each)] == texts


def test_the_user_can_say_that_there_is_no_header():
    columns = Columns(user="Column 1", assistant="Column 2", header=False)
    assert said(only("Hi,Hello\nBye,Later\n", "log.csv", columns=columns))[0] == ("user", "Hi")


def test_one_id_in_several_spellings_is_one_conversation():
    assert only(tickets("Ticket", ["1042", "１０４２", "1042.0", " 1042"])).title == "1042"


def test_ids_that_a_spreadsheet_rounded_are_refused():
    with pytest.raises(InputError, match=r"1\.23457E\+17 on line 2 was rounded"):
        read(encoded(tickets("Ticket", ["1.23457E+17"] * 2)))


def test_times_are_compared_across_the_end_of_summer_time():
    text = "time,role,content\n2026-10-25T02:10:00+01:00,bot,b\n2026-10-25T02:50:00+02:00,user,a\n"
    assert said(only(text)) == [("user", "a"), ("assistant", "b")]


def test_rows_of_one_minute_follow_the_direction_of_their_file():
    rows = [
        "A,2026-04-03 10:00,bot,b",
        "A,2026-04-03 10:00,user,a",
        "B,2026-04-03 09:01,bot,b",
        "B,2026-04-03 09:00,user,a",
    ]
    for ordered in (rows, rows[::-1]):
        found = conversations("\n".join(["chat_id,time,role,content", *ordered]))
        assert list(map(said, found)) == [[("user", "a"), ("assistant", "b")]] * 2


def test_questions_and_answers_with_no_header_keep_their_first_row():
    text = "How do I pay,By card\nWhere is it,In the depot\nCan I cancel,Until noon\n"
    conversation = only(text, "log.csv", columns=asked(text).guess)
    assert said(conversation)[:2] == [("user", "How do I pay"), ("assistant", "By card")]
