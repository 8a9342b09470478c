"""The check of real providers, proved against the stand-ins."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.main_path import ORDER, TOWN, check_main_path
from support.standins import BINDING_CLAUDE, Say, StandIns


def shop_assistant(call):
    """Knows only what it is sent."""
    order = ORDER if ORDER in call.text else "unknown"
    if "tools" not in call.body:
        return f"The customer's order is {order}. They asked how to care for each part of the bicycle."
    return f"It is in {TOWN}." if TOWN in call.text else Say(calls=(("track_order", {"order": order}),))


def test_every_provider_passes(server, provider):
    server.reply, server.thinking = shop_assistant, 200
    check_main_path(server.endpoint(provider, BINDING_CLAUDE if provider == "anthropic" else None))
    assert len(server.calls) == 3 and not server.refusals


def test_a_model_that_ignores_the_tool_fails(server):
    server.reply = f"The customer's order is {ORDER}."
    with pytest.raises(AssertionError, match="did not track"):
        check_main_path(server.endpoint())


def test_the_command_checks_each_provider_that_has_a_key_and_prints_no_key():
    with StandIns(shop_assistant, key="planted-right-key") as server:
        keys = {"DEEPSEEK_API_KEY": "planted-right-key", "OPENAI_API_KEY": "planted-wrong-key"}
        urls = {"DEEPSEEK_API_BASE": server.url("deepseek"), "OPENAI_BASE_URL": server.url()}
        command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", Path(__file__).parents[1] / "live"]
        env = {**os.environ, **keys, **urls, "COMPACTLAB_LIVE": "1"}
        printed = subprocess.run(command, env=env, capture_output=True, text=True).stdout
    assert "1 failed, 1 passed" in printed and "did not accept the key" in printed and "planted" not in printed
