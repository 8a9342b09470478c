import pytest

from compactlab.errors import InputError
from compactlab.formats import AmbiguousColumnsError, Columns, read
from support.formats import EXCHANGE, conversations, only, said, workbook

LOG = [["工单号", "时间", "角色", "内容"], *([1042, (46082.5, 1), role, text] for role, text in EXCHANGE)]


def test_cells_read_as_excel_shows_them():
    conversation = only(workbook(Log=[["客服记录"], [], *LOG, [1042, (46082.75, 1), "user", 13800138000]]))
    assert (conversation.title, said(conversation)) == ("1042", [*EXCHANGE, ("user", "13800138000")])
    assert conversation.messages[0]["timestamp"] == "2026-03-01T12:00:00"


def test_every_sheet_is_read_and_one_that_is_no_log_is_reported():
    assert len(conversations(workbook(March=LOG, Empty=[], April=LOG))) == 2
    imported = read(workbook(Totals=[["Month", "Tickets"], ["March", 4], ["April", 5]], Log=LOG), "desk.xlsx")
    assert (len(imported.conversations), [problem.file for problem in imported.problems]) == (1, ["desk.xlsx/Totals"])
    assert (
        only(workbook(About=[["Made in March"]], Log=LOG), columns=Columns(ignored_fields=("About",))).title == "1042"
    )


def test_a_sheet_asks_as_a_csv_does():
    data = workbook(Log=[*LOG, [1042, (46082.6, 1), "二线", "已退款"]])
    with pytest.raises(AmbiguousColumnsError, match="二线") as caught:
        read(data)
    assert said(only(data, columns=caught.value.guess))[-1] == ("assistant", "已退款")


def test_a_sheet_too_large_for_memory_is_refused_before_it_is_read():
    with pytest.raises(InputError, match=r"9,000,000 rows and 4 columns.*stray cells"):
        read(workbook(Log={1: LOG[0], 9_000_000: LOG[1]}))
