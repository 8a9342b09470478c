"""What stands for an agent's steps once they are cut."""

import json

from compactlab import Compactor, Policy
from support.histories import assistant, step, user

TASK = user("Speed up the export.")


def framed(number, code, output):
    header = f"Chunk ID: c{number}f7a1\nWall time: 0.{number} seconds\nTokens read: 90"
    return f"{header}\nProcess exited with code {code}\nOutput:\n{output}"


def shell(number, command, output, code=0):
    return step(number, "shell", {"cmd": command, "workdir": "/srv/checkout"}, framed(number, code, output))


def listings(count):
    return [
        m for n in range(count) for m in shell(n + 50, f"ls part{n}", "\n".join(f"file_{n}_{k}.py" for k in range(20)))
    ]


def record(steps, tokens=900):
    messages = [TASK, *steps, assistant("Still at it."), user("Go on.")]
    return Compactor(Policy(keep_recent=1, summary_tokens=tokens)).compact(messages).summary


def test_what_every_call_and_result_repeats_is_left_out():
    text = record(listings(8))
    assert "ls part7" in text and "Chunk ID" not in text and "/srv/checkout" not in text


def test_the_labelled_lines_of_another_tool_are_its_data():
    lines = "Order: KT-4041{0}\nCourier: Hermes\nParcel: PX-9912{0}\nNote: " + "left with a neighbour, " * 8
    text = record([m for n in range(5) for m in step(n, "get_order", {"n": n, "account": "AC-66120"}, lines.format(n))])
    assert "PX-99123" in text and "AC-66120" in text


def test_a_failure_is_found_in_a_results_header():
    output = "\n".join(f"step {n} of the migration" for n in range(30))
    text = record([*shell(1, "make migrate", output, code=2), *listings(30)], tokens=200)
    assert "make migrate" in text and "exited with code 2" in text


def test_a_failed_command_brings_the_like_one_that_later_passed():
    steps = [
        *shell(1, "go test ./export -run Slow", "FAIL export", 1),
        *shell(2, "go test ./...", "ok export"),
        *listings(30),
    ]
    texts = [text for tokens in range(120, 500, 40) if "FAIL export" in (text := record(steps, tokens))]
    assert texts and all("go test ./..." in text for text in texts)


def test_a_failed_call_brings_the_next_of_its_tool_that_went_through():
    steps = step(1, "pay", {"card": "C-1"}, "Error: no such card") + step(2, "pay", {"card": "C-2"}, "Receipt R-9.")
    texts = [text for tokens in range(50, 150, 6) if "no such card" in (text := record(steps, tokens))]
    assert texts and all("Receipt R-9." in text for text in texts)


def test_a_long_command_behind_a_shells_name_is_shown():
    command = "gh pr create --title 'Speed up the export' --body '" + "Streams the rows. " * 10 + "'"
    steps = [m for n in range(3) for m in step(n, "shell", {"command": ["bash", "-lc", f"ls dir{n}"]}, "a.py")]
    steps += step(9, "shell", {"command": ["bash", "-lc", command]}, json.dumps({"exit_code": 0}))
    assert "gh pr create" in record(steps, tokens=230)


def test_an_editor_that_only_views_does_not_crowd_out_its_edits():
    def editor(number, command):
        return step(number, "str_replace_editor", {"command": command, "path": f"/app/m{number}.py"}, "x = 1")

    assert "/app/m0.py" in record([*editor(0, "create"), *(m for n in range(1, 40) for m in editor(n, "view"))], 200)


def test_the_task_is_quoted_even_if_recent_messages_have_all_its_words():
    messages = [TASK, *listings(40), assistant("The export has more speed now."), user("Go on.")]
    assert TASK["content"] in Compactor(Policy(history_tokens=800, keep_recent=2)).build(messages).summary
