"""The proxy's snippet runs in test_proxy.py, and LangChain's in test_langchain.py."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from compactlab import Compactor, Policy, load
from compactlab.models.client import load_litellm
from compactlab.snippets import SNIPPETS
from compactlab.ui.shared.paths import app_folder
from support.standins import MODELS, StandIns

POLICY = Policy(history_tokens=1200)


@pytest.fixture
def messages():
    POLICY.save("policy.json")
    conversation = next(iter(load(app_folder() / "sample_sessions" / "support_en.json")))
    Path("conversations.jsonl").write_text(json.dumps({"messages": conversation.messages}) + "\n")
    return conversation.to_openai()


def shell(name):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        SNIPPETS[name].text, shell=True, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )


def test_library(messages, monkeypatch):
    history, names = [*messages, {"role": "user", "content": "Where does it ship to?"}], {}
    load_litellm()
    with StandIns("To the new address.") as server:
        monkeypatch.setenv("DEEPSEEK_API_BASE", server.url("deepseek"))
        monkeypatch.setenv("DEEPSEEK_API_KEY", "stand-in")
        exec(SNIPPETS["Library"].text, names)
        text, state = names["reply"](history, None, MODELS["deepseek"])
    expected = Compactor(POLICY).build(history, model=MODELS["deepseek"])
    assert text == "To the new address." and state and state == expected.state
    assert server.calls[0].body["messages"] == expected.messages


def test_command_line(messages):
    assert shell("Command line").returncode == 0
    assert json.loads(Path("contexts.jsonl").read_bytes())["messages"] == Compactor(POLICY).compact(messages).messages


def test_ci_check(messages):
    Policy(mode="full").save("policy.json")
    passed = shell("CI check")
    assert passed.returncode == 0, passed.stderr
    Policy(mode="single_turn").save("policy.json")
    assert shell("CI check").returncode == 1


@pytest.mark.parametrize("name", ["Library", "Command line", "LiteLLM proxy", "LangChain"])
def test_the_manual_shows_the_same_text(name):
    assert SNIPPETS[name].text in (Path(__file__).parents[2] / "docs" / "shipping.md").read_text(encoding="utf-8")
