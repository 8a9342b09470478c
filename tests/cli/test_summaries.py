import json
from pathlib import Path

import pytest

from compactlab import Policy
from compactlab.store import open_store
from support.commands import run
from support.logs import write_log
from support.standins import StandIns
from support.summarizers import WRITERS, learner, support_chat


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "log.jsonl", [support_chat(number) for number in range(8)])


@pytest.fixture
def server():
    def reply(call):
        system, text = (message["content"] for message in call.body["messages"])
        return WRITERS["lying"](text) if "Be bold" in system else learner(system, text)

    with StandIns(reply=reply) as server:
        server.name = f"openai/gpt-5.4-mini@{server.url()}"
        Policy(history_tokens=400, keep_recent=4, summarizer=server.endpoint()).save("policy.json")
        yield server


def test_prompts_come_from_presets_files_and_saved_versions(log, server):
    Path("bold.txt").write_text("Be bold. 大胆一些，不要遗漏任何订单。", "utf-16")
    for text in ("Keep every identifier.", "Be brief."):
        open_store().prompts.save("Mine", text)
    prompts = ["general", "bold.txt", "Mine@1", "Mine"]
    command = ["summaries", log, "--summarizer", server.name, *(f"--prompt={name}" for name in prompts), "--repeats=0"]
    assert "32 calls" in run(*command, "--dry-run").stdout and not server.calls
    scores = json.loads(run(*command, "--json").stdout)["scores"]
    assert [(s["policy"], s["own_kept"], s["false_statements"]) for s in scores] == list(
        zip(prompts, [0, 1, 1, 0], [0, 8, 0, 0], strict=True)
    )
    printed = run(*command, "--html", "report.html").stdout
    assert len(server.calls) == 32 and "Not in the conversation: $950" in printed and "── builtin" in printed
    assert any("大胆一些" in call.text for call in server.calls)


@pytest.mark.parametrize(
    ("option", "value", "why"),
    [
        ("--prompt", "general", "needs a model"),
        ("--function", "compact", "a module and a name"),
        ("--function", "no_such_module:compact", "No module named"),
        ("--vendor", "deepseek/deepseek-v4-pro", "no compaction of its own"),
    ],
)
def test_a_bad_option_is_named(log, option, value, why):
    result = run("summaries", log, option, value)
    assert result.exit_code == 2 and why in result.stderr


@pytest.mark.parametrize("command", ["summaries", "eval"])
def test_a_function_in_the_current_folder_is_scored(log, command, monkeypatch):
    monkeypatch.syspath_prepend("elsewhere")  # So that the command's change to the path is undone.
    Path("team_bot.py").write_text("def compact(messages):\n    return messages[-2:]\n")
    result = run(command, log, "--function", "team_bot:compact")
    assert result.exit_code == 0 and "0% (0/" in next(x for x in result.stdout.splitlines() if "team_bot" in x)


def test_check_and_eval_show_a_false_summary_and_check_fails_on_it(log, server):
    Policy.load("policy.json").replace(summary_prompt="Be bold.").save("bold.json")
    assert run("check", "policy.json", log, "--max-false", 0).exit_code == 0
    failed = run("check", "bold.json", log, "--max-false", 0)
    assert failed.exit_code == 1 and "A refund of $950 was paid." in failed.stdout
    assert "Present, but the summary is false" in run("eval", log, "--policy", "bold.json").stdout


def test_improve_changes_only_the_prompt_in_the_file_and_pays_once(log, server):
    before = Policy.load("policy.json")
    first = run("improve", log, "--policy", "policy.json", "--out", "better.json", "--html", "report.html")
    assert first.exit_code == 0 and "Better. The new prompt gains +100 points" in first.stdout
    assert Policy.load("better.json") == before.replace(summary_prompt="List every identifier and rule exactly.")
    calls = len(server.calls)
    assert json.loads(run("improve", log, "--policy", "policy.json", "--json").stdout)["better"]
    assert len(server.calls) == calls
