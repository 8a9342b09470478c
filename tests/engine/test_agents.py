"""Compacting inside one long turn."""

import json
import re
from itertools import pairwise

import pytest

from compactlab import Compactor, ContextOverflowError, Policy
from compactlab.engine.policy import MODES
from support.histories import (
    assistant,
    calling,
    numbered,
    request_by_request,
    result,
    step,
    system,
    talk,
    text_of,
    user,
)
from support.scripted import ScriptedClient

TASK = user("Move the billing jobs to the new queue, and leave the retry limits as they are.")
BUDGETED = [mode for mode in MODES if mode != "full"]
ACCOUNTS = [
    {"id": f"AC-{3000 + n}", "plan": "basic", "state": "frozen" if n in (41, 377) else "active"} for n in range(500)
]
SHOT = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


def source(number, lines=40):
    return "\n".join(f"def job_{number}_{line}(queue):\n    return queue.push({line})" for line in range(lines))


def reads(count, first=100):
    return [
        m for n in range(first, first + count) for m in step(n, "read_file", {"path": f"jobs/j{n}.py"}, source(n, 12))
    ]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "asked", [TASK, user("Mail this: " + "The crew finished the bay. " * 900)], ids=["short", "long"]
)
def test_the_input_goes_whole_however_large(mode, asked):
    fresh = step(1, "list_accounts", {}, ACCOUNTS)
    context = Compactor(Policy(mode=mode)).build([*numbered(20), asked, *fresh], model="gpt-4.1")
    assert context.messages[-3:] == [asked, *fresh]
    assert mode == "single_turn" or "PX-1019" in text_of(context.messages)


def test_only_the_window_cuts_a_fresh_result_and_says_how_much():
    log = "\n".join(f"line {number} of the build log" for number in range(9000))
    context = Compactor(Policy(context_window=8000)).build([TASK, *step(1, "build", {}, log)])
    head, missing, tail = re.fullmatch(
        r"(?s)(.*)\n\[… ([\d,]+) characters of message 3 .*?\]\n(.*)", context.messages[-1]["content"]
    ).groups()
    assert log.startswith(head) and log.endswith(tail) and len(head + tail) + int(missing.replace(",", "")) == len(log)
    assert context.outcome.status == "compacted" and 5000 < context.tokens.total <= 8000 * 0.85 - 1000
    with pytest.raises(ContextOverflowError):
        Compactor(Policy(context_window=8000)).build([user(log), *step(1, "build", {}, "ok")])


@pytest.mark.parametrize("summarizer", ["builtin", {"model": "some/model"}])
@pytest.mark.parametrize("mode", BUDGETED)
def test_a_long_turn_keeps_its_task_and_what_was_done_and_reuses_its_prefix(mode, summarizer):
    sent = step(1, "send_message", {"to": "#billing", "text": "Starting the move."}, "Delivered as M-5521.")
    compactor = Compactor(Policy(mode=mode, summarizer=summarizer), ScriptedClient(reply="Some files were read."))
    contexts = [context for _, context in request_by_request(compactor, [TASK, *sent, *reads(80)])]
    for context in contexts[1:]:
        assert TASK in context.messages and context.tokens.history <= 3000
        assert "send_message" in text_of(context.messages) and "Delivered as M-5521." in text_of(context.messages)
    rewrites = [after.messages[: len(before.messages)] != before.messages for before, after in pairwise(contexts)]
    assert 0 < sum(rewrites) <= len(contexts) / 4


@pytest.mark.parametrize("mode", ["window", "last_n", "summary", "hybrid"])
def test_the_task_and_the_plan_outlast_continue(mode):
    plans = [
        step(n, "write_todos", {"todos": [f"Move {name}" for name in names]}, "Saved.")
        for n, names in enumerate((["alpha"], ["dunning", "payouts"]))
    ]
    messages = [TASK, *plans[0], *plans[1], *reads(200), assistant("I have paused."), user("continue"), *reads(2, 900)]
    seen = text_of(Compactor(Policy(mode=mode, last_n=500)).build(messages).messages)
    assert "leave the retry limits as they are" in seen and "Move dunning" in seen and "Move alpha" not in seen


def test_the_one_failure_among_hundreds_of_calls_is_kept_until_it_is_put_right():
    steps = [step(n, "migrate", {"account": 5000 + n}, "Error: row is locked" if n == 37 else "ok") for n in range(400)]
    messages = [TASK, *(message for each in steps for message in each)]
    summary = Compactor().build(messages).summary
    assert re.search(r"5037\}\nResult #\d+: Error: row is locked", summary)
    assert re.search(r"Calls not shown: migrate ×\d{3}", summary)
    again = [*messages[:201], *step(999, "migrate", {"account": 5037}, "ok"), *messages[201:]]
    assert "row is locked" not in Compactor().build(again).summary


def test_repeats_are_folded():
    polls = [message for n in range(200) for message in step(n, "poll", {"job": "J-7"}, "still running")]
    assert (
        len(re.findall(r"Called poll ×19\d", Compactor(Policy(history_tokens=600)).build([TASK, *polls]).summary)) == 1
    )


def test_an_old_result_shrinks_first_and_its_odd_records_go_last():
    messages = [TASK, *step(1, "list_accounts", {}, ACCOUNTS), *reads(2)]
    context = Compactor().build(messages)
    assert context.messages[:2] == messages[:2] and context.messages[3:] == messages[3:]
    shrunk = context.messages[2]["content"]
    assert re.match(r"\[Message 3: 1,\d{3} of 1,500 parts left out\]", shrunk) and context.fates[2] == "condensed"
    assert all(re.search(rf'"{id_}",[^{{]*"frozen"', shrunk) for id_ in ("AC-3041", "AC-3377"))


def test_shrunk_code_is_whole_lines_and_a_file_read_again_keeps_only_its_newest_copy():
    old, new = source(1, 150), source(2, 150)
    twice = [*step(1, "read_file", {"path": "a.py"}, old), *step(2, "read_file", {"path": "a.py"}, new)]
    sent = Compactor().build([TASK, *twice, *reads(2)]).messages
    assert sent[2]["content"] == "[Message 3: result left out]"
    lines = [line.removesuffix(" …") for line in sent[4]["content"].splitlines()[1:] if line != "…"]
    assert lines and set(lines) <= set(new.splitlines())


def test_plain_clearing_is_a_setting_and_protected_results_stay():
    messages = [TASK, *step(1, "get_policy", {}, source(1, 20)), *step(2, "list_accounts", {}, ACCOUNTS), *reads(2)]
    sent = Compactor(Policy(old_results="clear", keep_tools=["get_policy"])).build(messages).messages
    assert (sent[2], sent[4]["content"]) == (messages[2], "[Message 5: result left out]")
    assert source(1, 20) in Compactor(Policy(keep_tools=["get_policy"])).build([*messages, *reads(90, 200)]).summary


def test_loaded_instructions_and_changed_files_come_first():
    rules = "Run the linter before each commit.\nKeep functions short and never touch the vendor folder."
    early = [
        *step(1, "read_file", {"path": "AGENTS.md"}, rules * 1),
        *step(2, "edit_file", {"path": "jobs/dunning.py", "new": source(3)}, "Saved."),
    ]
    summary = Compactor().build([TASK, *early, *reads(150)]).summary
    assert rules in summary and "jobs/dunning.py" in summary


def test_a_model_summarizes_the_steps_with_the_task_in_view_and_each_step_once():
    client = ScriptedClient(reply="Files were read.")
    compactor = Compactor(Policy(summarizer={"model": "some/model", "context_window": 100_000}), client)
    *_, (history, last) = request_by_request(compactor, [*talk("Hello.", "Hi."), TASK, *reads(120)])
    asked = [request.messages[1]["content"] for request in client.requests]
    assert all(TASK["content"] in text for text in asked if "read_file" in text)
    summarized = [
        m["content"]
        for m, fate in zip(history, last.fates, strict=True)
        if fate == "summarized" and m["role"] == "tool"
    ]
    assert summarized and all(sum(content.splitlines()[0] in text for text in asked) == 1 for content in summarized)


@pytest.mark.parametrize("model", [None, "gpt-4.1", "anthropic/claude-haiku-4-5"])
def test_a_tools_image_reaches_the_model(model):
    messages = [TASK, calling("a"), {"role": "tool", "tool_call_id": "a", "content": [SHOT]}]
    sent = Compactor().build(messages, model=model).messages
    assert SHOT in sent[-1]["content"] and sent[-1]["role"] == ("tool" if model and "claude" in model else "user")


def test_what_is_kept_is_untouched():
    document = {"type": "document", "source": {"type": "url", "url": "https://example.test/a.pdf"}}
    mark = {"cache_control": {"type": "ephemeral"}}
    messages = [
        system([{"type": "text", "text": "Rules.", **mark}]),
        system("It is Monday."),
        user([document, {"type": "text", "text": "Read it.", **mark}], trace_id="t-1"),
        calling("toolu_01" + "x" * 50),
        result("toolu_01" + "x" * 50, "Found.") | mark,
    ]
    stamped = [*messages[:-1], messages[-1] | {"timestamp": "2026-01-01T08:00:00"}]
    assert Compactor().build(stamped, model="anthropic/claude-haiku-4-5").messages == messages


def test_a_system_message_in_mid_history_stays_at_its_place():
    messages = [system("Rules."), *talk("Hello.", "Hi."), system("Offer no wine."), user("A drink?")]
    assert Compactor().build(messages, model="gpt-4.1").messages == messages
    assert Compactor().build(messages).messages == [*messages[:3], user("[System note] Offer no wine.\n\nA drink?")]
    slid = Compactor(Policy(mode="window", history_tokens=200)).build([*messages[:-1], *numbered(61)]).messages
    assert slid[0] == messages[0] and slid[1]["content"].startswith("[System note] Offer no wine.")


def test_a_prefill_is_part_of_the_input():
    messages = [*numbered(60), user("As JSON?"), assistant('{"parcel":')]
    compactor = Compactor(Policy(history_tokens=200, keep_recent=0))
    assert compactor.build(messages).messages[-2:] == messages[-2:]
    assert compactor.build(messages, model="deepseek/deepseek-v4-pro").messages[-1] == messages[-1] | {"prefix": True}


def test_lookup_fetches_back_by_the_number_that_a_stub_shows_and_by_query():
    compactor = Compactor()
    messages = [system("Rules."), TASK, *step(1, "list_accounts", {}, ACCOUNTS), *reads(2)]
    number = int(re.search(r"\[Message (\d+):", text_of(compactor.build(messages).messages))[1])
    pages, arguments = [], {"message": number}
    while arguments:
        page, _, more = compactor.lookup(messages, json.dumps(arguments)).partition(" more characters: ")
        assert compactor.meter().text(page) <= 1500
        pages.append(page.partition(": ")[2].rpartition("\n[")[0] if more else page.partition(": ")[2])
        arguments = more and json.loads(more[:-1])
    assert "".join(pages) == messages[3]["content"]
    assert re.search(
        r'Result #4: .*"AC-3250", "plan": "basic", "state": "active"', compactor.lookup(messages, {"query": "AC-3250"})
    )
    assert compactor.lookup_tool["function"]["parameters"]["properties"].keys() >= {"query", "message"}


@pytest.mark.parametrize(
    "arguments", [{}, "{", {"message": 1}, {"message": 99}, {"message": "x"}, {"query": 5}, {"query": "zebra"}, []]
)
def test_a_bad_lookup_is_answered_in_words(arguments):
    answer = Compactor().lookup([system("Hidden rules."), *numbered(4)], arguments)
    assert answer.endswith(".") and "Hidden" not in answer and "PX-" not in answer


@pytest.mark.parametrize("mode", MODES)
def test_a_result_that_the_user_spoke_over_is_still_unread(mode):
    unread = [*step(1, "list_accounts", {}, ACCOUNTS), user("Only the frozen ones.")]
    context = Compactor(Policy(mode=mode)).build([*numbered(20), TASK, *unread])
    assert context.messages[-3:] == unread and context.messages[0]["role"] == "user"
