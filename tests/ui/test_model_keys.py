"""A model is its name and its server. Each test looks at what the servers received."""

import pytest

from compactlab.errors import InputError
from compactlab.models import keys
from compactlab.models.calls import Request
from compactlab.models.routing import NO_KEY
from compactlab.ui.models.saving import ModelForm, remove_model, save_model
from compactlab.ui.shared.clients import live_client
from compactlab.ui.shared.model_registry import model_labels, my_models, resolve
from support.standins import StandIns


@pytest.fixture(autouse=True)
def no_typed_keys(monkeypatch):
    monkeypatch.setattr(keys, "_typed", {})


@pytest.fixture
def first():
    with StandIns() as server:
        yield server


@pytest.fixture
def second():
    with StandIns() as server:
        yield server


def call_each(text="Hi"):
    for model in my_models().values():
        live_client().complete(Request(model.endpoint, [{"role": "user", "content": text}]))


def received(server):
    return [(call.model, call.key) for call in server.calls]


@pytest.mark.parametrize("variable", ["", "TEAM_KEY"])
def test_two_models_on_one_server_keep_their_own_keys(first, variable):
    for name in "ab":
        save_model(ModelForm(f"openai/{name}", url=first.url(), key=f"secret-of-{name}", key_variable=variable))
    call_each()
    assert received(first) == [("a", "secret-of-a"), ("b", "secret-of-b")]


def test_two_models_of_one_provider_keep_their_own_keys(first, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", first.url())
    for name, key in {"a": "secret-of-a", "b": "secret-of-b", "c": ""}.items():
        save_model(ModelForm(f"openai/{name}", key=key))
    call_each()
    assert received(first) == [("a", "secret-of-a"), ("b", "secret-of-b"), ("c", "secret-of-a")]


@pytest.mark.parametrize("variable", ["", "TEAM_KEY"])
def test_one_name_at_two_servers_is_two_models(first, second, variable):
    for server, key in ((first, "first-secret"), (second, "second-secret")):
        save_model(ModelForm("openai/bot", url=server.url(), key=key, key_variable=variable))
    with pytest.raises(InputError, match="already"):
        save_model(ModelForm("openai/bot", url=second.url(), key="third-secret"))
    call_each(" address" * 1000)
    assert (received(first), received(second)) == ([("bot", "first-secret")], [("bot", "second-secret")])
    assert [model.saved.reported for model in my_models().values()] == [2001, 2001]
    assert str(second.server_port) in model_labels()["openai/bot (2)"]


@pytest.mark.parametrize("typed", ["", "second-secret"])
@pytest.mark.parametrize("given", [{"key": "first-secret"}, {"key_variable": "TEAM_KEY"}])
def test_a_new_url_does_not_get_the_old_key_nor_the_old_url_the_new(first, second, given, typed, monkeypatch):
    monkeypatch.setenv("TEAM_KEY", "first-secret")
    old = save_model(ModelForm("openai/bot", url=first.url(), **given))
    form = ModelForm("openai/bot", url=second.url(), key=typed, key_variable=old.api_key_env)
    save_model(form, resolve("openai/bot").saved)
    call_each()
    # A stored policy or run may still name the old server.
    live_client().complete(Request(old, [{"role": "user", "content": "Hi"}]))
    assert (received(first), received(second)) == ([("bot", "first-secret")], [("bot", typed or NO_KEY)])


def test_an_edit_that_leaves_the_url_keeps_the_key(first):
    old = save_model(ModelForm("openai/bot", url=first.url(), key="first-secret"))
    save_model(ModelForm("openai/bot", "Mine", first.url(), key_variable=old.api_key_env), resolve("openai/bot").saved)
    call_each()
    assert received(first) == [("bot", "first-secret")]


def test_a_removed_models_key_is_forgotten(first):
    old = save_model(ModelForm("openai/bot", url=first.url(), key="first-secret"))
    remove_model(resolve("openai/bot").saved)
    assert keys.find_key(old.api_key_env) is None
