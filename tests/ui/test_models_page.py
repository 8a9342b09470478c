from contextlib import suppress
from pathlib import Path

import pytest
from playwright.sync_api import expect

from compactlab.errors import InputError
from compactlab.lab import Caller
from compactlab.models import keys
from compactlab.models.calls import Endpoint, ModelError, Request
from compactlab.models.catalog import Prices
from compactlab.ui.models.dialogs import TEST_JOB
from compactlab.ui.models.saving import ModelForm, save_model
from compactlab.ui.shared import clients, jobs
from compactlab.ui.shared.clients import live_client
from compactlab.ui.shared.model_registry import my_models, resolve
from compactlab.ui.shared.working_policy import working_policy
from support.browser import settle, visit
from support.standins import Fail, Hang, StandIns

KEY = "planted-0123456789-secret"


@pytest.fixture(autouse=True)
def no_typed_keys(monkeypatch):
    monkeypatch.setattr(keys, "_typed", {})


def html(at):
    return "".join(element.proto.body for element in at.main.get("html"))


def test_providers_are_found_in_the_environment_and_in_dotenv(open_page, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    Path(".env").write_text(f"ANTHROPIC_API_KEY={KEY}\n")
    at = open_page("Models")
    assert [text.value.split("`")[-1] for text in at.markdown] == [" is in .env.", " is in the environment."]
    next(button for button in at.button if button.label.startswith("Add deepseek")).click().run()
    assert working_policy().summarizer == "current" and working_policy().target_models[0].startswith("deepseek/")
    assert "key in the environment" in html(at) and KEY not in html(at)


def test_a_model_without_a_key_or_a_price_says_so(open_page, store):
    store.models.add(Endpoint(model="anthropic/claude-not-listed"))
    shown = html(open_page("Models"))
    assert "needs ANTHROPIC_API_KEY" in shown and shown.count("<dd>unknown</dd>") == 3 and "$0" not in shown


def test_the_vendors_price_at_another_url_is_marked_as_assumed_until_one_is_given(open_page):
    save_model(ModelForm("gpt-4o"))
    assert "assumed" not in html(open_page("Models"))
    save_model(ModelForm("gpt-4o", url="localhost:4000"), resolve("gpt-4o").saved)
    assert "$2.50, assumed" in html(open_page("Models"))
    assert any("vendor" in caption.value for caption in open_page("Compare").caption)
    save_model(ModelForm("gpt-4o", url="localhost:4000", input_price=0, output_price=0), resolve("gpt-4o").saved)
    assert "assumed" not in html(open_page("Models"))


def test_the_form_offers_no_model_that_is_added_already(open_page):
    at = open_page("Models")
    for _ in range(2):
        next(button for button in at.button if button.label == "Add model").click().run()
    assert len(my_models()) == 2 and not at.error


def test_litellm_is_imported_ahead_only_once_there_is_a_model(open_page, store, monkeypatch):
    asked = []
    monkeypatch.setattr(clients, "_import_litellm_soon", lambda: asked.append(True))
    open_page("Chat")
    store.models.add(Endpoint(model="openai/local"))
    open_page("Tune")
    assert not asked
    open_page("Chat")
    assert asked


def test_a_failed_test_gives_its_cause(open_page, store):
    with StandIns(Fail(500, "Out of memory")) as server:
        store.models.add(server.endpoint(model="openai/local"))
        at = open_page("Models").button(key="test-openai/local").click().run()
        assert jobs.find(TEST_JOB, "openai/local").finished.wait(60)
    assert "Out of memory" in at.run().error[0].value


def test_a_silent_test_can_be_cancelled_and_its_end_leaves_the_edit_dialog_open(open_page, store):
    with StandIns(Hang()) as server:
        store.models.add(server.endpoint(model="openai/local"))
        at = open_page("Models").button(key="test-openai/local").click().run()
        at.button(key="edit-button-openai/local").click().run()
        job = jobs.find(TEST_JOB, "openai/local")
        job.stop.set()
        assert job.finished.wait(30) and job.status == "cancelled"
    next(button for button in at.run().button if button.label == "Remove model").click().run()
    assert my_models()
    next(button for button in at.button if button.label == "Remove").click().run()
    assert not my_models()


def test_a_typed_key_goes_to_its_own_provider_or_server_only():
    save_model(ModelForm("openai/alias", url="localhost:4000", key=KEY, key_variable="OPENAI_API_KEY"))
    save_model(ModelForm("deepseek/deepseek-v4-pro", key="another-secret"))
    assert keys.find_key(resolve("openai/alias").endpoint.api_key_env) == KEY
    assert (keys.find_key("OPENAI_API_KEY"), keys.find_key("DEEPSEEK_API_KEY")) == (None, "another-secret")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": " "}, "name"),
        ({"key_variable": "my-own-secret"}, "not the key"),
        ({"label": "sk-" + "a" * 40}, "looks like a key"),
        ({"url": "http://me:my-own-secret@localhost:1"}, "password"),
        ({"input_price": 1.0}, "both"),
    ],
)
def test_a_wrong_form_is_refused_without_quoting_a_secret(fields, cause):
    with pytest.raises(InputError, match=cause) as raised:
        save_model(ModelForm(**{"name": "openai/local"} | fields))
    assert "my-own-secret" not in str(raised.value) and not my_models()


def test_one_edited_price_takes_the_other_from_the_catalog():
    save_model(ModelForm("gpt-4o", input_price=1.0))
    assert resolve("gpt-4o").prices == Prices(1.0, 10.0)


def test_calls_correct_the_estimate_and_a_cached_one_does_not_count_twice(store):
    with StandIns() as server:
        store.models.add(server.endpoint(model="openai/local"))
        request = Request(resolve("openai/local").endpoint, [{"role": "user", "content": " address" * 1000}])
        replies = [Caller(live_client(), store.replies).complete(request) for _ in range(2)]
    assert len(server.calls) == 1
    assert store.models.all()[0].reported == replies[0].usage.input_tokens
    assert resolve("openai/local").token_scale == pytest.approx(2, abs=0.02)


@pytest.mark.parametrize("rounds", [16, 60])
def test_nothing_is_learnt_from_a_prompt_that_the_server_shortened(store, rounds):
    with StandIns() as server, suppress(ModelError):
        endpoint = Endpoint(model="openai/local", api_base=f"{server.url('ollama')}/v1")
        store.models.add(endpoint)
        live_client().complete(Request(endpoint, [{"role": "user", "content": "the cat sat " * 100}] * rounds))
    assert server.calls[0].truncated and store.models.all()[0].counted == 0


def test_an_empty_url_is_refused_and_the_effort_is_saved(open_page):
    at, form = open_page("Models"), "Local server or gateway-0"
    at.text_input(f"{form}-name").set_value("qwen3:8b")
    at.text_input(f"{form}-url-Ollama").set_value(" ")
    assert "Give the server" in at.button(f"{form}-add").click().run().error[0].value and not my_models()
    at.text_input(f"{form}-url-Ollama").set_value("gpu.example:8000")
    at.selectbox(f"{form}-effort").set_value("Low")
    assert "<dd>Low</dd>" in html(at.button(f"{form}-add").click().run())
    assert resolve("openai/qwen3:8b").endpoint.reasoning_effort == "low"


def test_add_test_edit_and_restart_and_the_key_is_written_nowhere(app, page):
    with StandIns("你好", key=KEY, delay=1) as server:
        visit(page, app.start().url + "/Models")
        page.get_by_role("tab", name="Local server or gateway").click()
        form = page.get_by_role("tabpanel", name="Local server or gateway")
        for label, text in {"URL": server.url(), "Model name or alias": "客服模型", "API key": KEY}.items():
            form.get_by_label(label, exact=True).fill(text)
        form.get_by_label("API key", exact=True).press("Tab")
        form.get_by_role("button", name="Add model").click()
        expect(page.locator(".cl-title")).to_have_text("客服模型 key in memory")
        expect(page.locator(".cl-facts dd").nth(1)).to_have_text("unknown")
        page.get_by_role("button", name="Test").click()
        expect(page.get_by_text("It answered “你好”")).to_be_visible()
        assert [(call.model, call.key) for call in server.calls] == [("客服模型", KEY)]

    settle(page)
    page.get_by_role("button", name="Edit").click()
    for label, text in {"Context window": "8192", "Input price": "0.035", "Output price": "0"}.items():
        page.get_by_role("dialog").get_by_label(label, exact=True).fill(text)
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".cl-facts dd").first).to_have_text("8,192")

    visit(page, app.restart().url + "/Models")
    expect(page.locator(".cl-facts dd")).to_have_text(["8,192", "$0.035", "$0.00", "o200k_base, estimate"])
    expect(page.locator(".cl-title")).to_contain_text("needs SERVER_")
    assert not [file for file in [app.log, *app.home.iterdir()] if KEY.encode() in file.read_bytes()]
