import os
from pathlib import Path

import pytest

from compactlab.models.calls import Endpoint, ModelError
from compactlab.models.keys import find_key, key_source, redact, remember_key
from compactlab.models.routing import NO_KEY, route

URL = "http://127.0.0.1/v1"


def test_a_typed_key_beats_the_environment_which_beats_the_file(monkeypatch):
    def found():
        return find_key("A_API_KEY"), key_source("A_API_KEY")

    assert found() == (None, None)
    Path(".env").write_text("A_API_KEY=from-file")
    assert found() == ("from-file", ".env")
    assert "A_API_KEY" not in os.environ
    monkeypatch.setenv("A_API_KEY", "from-shell\n")
    remember_key("A_API_KEY", " typed ")
    assert found() == ("typed", "typed")
    assert os.environ["A_API_KEY"] == "from-shell\n"
    remember_key("A_API_KEY", "")
    assert found() == ("from-shell", "environment")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_dotenv_is_read_as_editors_save_it(encoding):
    text = 'A_API_KEY = "abc123"\r\n# 这是通义千问的密钥\r\nexport B_API_KEY=def456 # mine\r\n'
    Path(".env").write_bytes(text.encode(encoding))
    assert (find_key("A_API_KEY"), find_key("B_API_KEY")) == ("abc123", "def456")


def test_a_virtual_environment_named_dotenv_holds_no_keys():
    Path(".env").mkdir()
    assert find_key("A_API_KEY") is None


def test_redact_hides_known_replaced_and_key_shaped_values_only(monkeypatch):
    monkeypatch.setenv("A_API_KEY", "from-the-shell")
    monkeypatch.setenv("LOCAL_API_KEY", "none")
    Path(".env").write_text("B_TOKEN=from-the-file")
    remember_key("C", "typed-before")
    remember_key("C", "typed-after")
    text = f"from-the-shell from-the-file typed-before typed-after 密钥sk-{'a1' * 16}"
    assert redact(text) == "[key] [key] [key] [key] 密钥[key]"
    assert redact("none of the task-specific-instructions-here") == "none of the task-specific-instructions-here"


@pytest.mark.parametrize(
    ("model", "variable"),
    [
        ("anthropic/claude-haiku-4-5", "ANTHROPIC_API_KEY"),
        ("gpt-5.4-mini", "OPENAI_API_KEY"),
        ("gemini/gemini-3.5-flash", "GOOGLE_API_KEY"),
        ("cerebras/some-model", "CEREBRAS_API_KEY"),
    ],
)
def test_a_provider_gets_its_own_key_and_another_url_does_not(model, variable):
    remember_key(variable, "secret")
    assert route(Endpoint(model=model)) == {"model": model, "api_key": "secret"}
    assert route(Endpoint(model=model, api_base=URL))["api_key"] == NO_KEY


@pytest.mark.parametrize("name", ["alias", "Qwen/Qwen3-8B", "bedrock/claude", "vertex_ai/gemini"])
def test_a_url_is_never_called_with_the_machines_cloud_credentials(name):
    assert route(Endpoint(model=name, api_base=URL))["model"] == f"openai/{name}"


def test_a_url_in_dotenv_goes_only_with_the_key_beside_it(monkeypatch):
    endpoint = Endpoint(model="openai/gpt-5.4-mini")
    Path(".env").write_text(f"OPENAI_API_KEY=gateway\nOPENAI_BASE_URL={URL}")
    assert route(endpoint) == {"model": endpoint.model, "api_key": "gateway", "api_base": URL}
    monkeypatch.setenv("OPENAI_API_KEY", "real")
    assert route(endpoint) == {"model": endpoint.model, "api_key": "real"}


def test_a_missing_or_garbled_key_is_named_before_any_call():
    with pytest.raises(ModelError, match="Set DEEPSEEK_API_KEY"):
        route(Endpoint(model="deepseek/deepseek-flash"))
    remember_key("MINE", "abc\ndef")
    with pytest.raises(ModelError, match="MINE holds a line break"):
        route(Endpoint(model="alias", api_base=URL, api_key_env="MINE"))
