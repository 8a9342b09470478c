import json

import pytest

from compactlab import Policy, load
from compactlab.models.calls import Endpoint
from compactlab.snippets import SNIPPETS
from compactlab.ui.shared.model_registry import with_limits
from compactlab.ui.shared.paths import app_folder
from compactlab.ui.shared.working_policy import change_policy, working_policy
from support.tuning import exact_request, in_production, no_samples, press, rerun, words

URL = "http://127.0.0.1:9/v1"


def upload(at, content):
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    at.file_uploader[0].upload("theirs.json", data)
    return rerun(at)


def exported(at):
    return Policy.loads(next(code.value for code in at.code if code.language == "json"))


def save(at, name):
    at.text_input(key="export-name").set_value(name)
    return press(at, "Save")


def test_the_export_carries_the_registrys_limits_and_builds_what_tune_shows(open_page, store):
    store.models.add(Endpoint(model="openai/local", api_base=URL, context_window=3000))
    store.models.record_usage("openai/local", 1000, 1300)
    change_policy(summarizer="builtin", keep_recent=4)
    shown, policy = exact_request(open_page("Tune")), exported(open_page("Export"))
    assert policy.model_limits["openai/local"].model_dump() == {"context_window": 3000, "token_scale": 1.3}
    sample = next(iter(load(app_folder() / "sample_sessions" / "support_en.json")))
    assert in_production(policy, sample, sample.probes[0].question).messages == shown["messages"]


@pytest.mark.parametrize("limits", [{}, {"openai/local": {"token_scale": 1.1}}])
def test_a_loaded_policy_keeps_its_limits_whatever_was_learned_here(open_page, store, limits):
    store.models.add(Endpoint(model="openai/local", api_base=URL))
    store.models.record_usage("openai/local", 1000, 1300)
    theirs = Policy(target_models=["openai/local"], model_limits=limits)
    upload(open_page("Export"), theirs.dumps().encode())
    assert exported(open_page("Export")) == with_limits(working_policy(), ["openai/local"]) == theirs
    at = open_page("Tune")
    at.session_state["tune-Window and counting"] = True
    press(at.run(), "Use the Models page's limits")
    assert working_policy().model_limits["openai/local"].token_scale == 1.3


def test_only_differences_are_listed_and_every_snippet_is_shown(open_page):
    change_policy(keep_recent=3, last_n=7)
    at = open_page("Export")
    assert "Yours Last messages last_n 10 7 It has no effect in this mode. Keep recent keep_recent 8 3" in words(at)
    assert "history_tokens" not in words(at)
    assert {snippet.text.strip() for snippet in SNIPPETS.values()} <= {code.value.strip() for code in at.code}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_loads_and_can_be_undone(open_page, encoding):
    change_policy(keep_recent=2)
    theirs = Policy(mode="hybrid", history_tokens=3333, summary_prompt="只写事实。")
    at = upload(open_page("Export"), theirs.dumps().encode(encoding))
    assert working_policy() == theirs
    press(at, "Undo")
    assert working_policy() == Policy(keep_recent=2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"keep_recnt": 2}, "Did you mean keep_recent?"),
        ({"version": 2}, "Upgrade"),
        ({"embedding": {"model": "m", "api_base": "here"}}, "embedding.api_base: must start with http"),
        (b"{", "not valid JSON"),
        ({"target_models": ["\ud83d"]}, "not loaded"),
    ],
)
def test_a_bad_file_names_the_cause_and_changes_nothing(open_page, content, cause):
    no_samples()
    assert cause in words(upload(open_page("Export"), content))
    assert working_policy() == Policy()


@pytest.mark.parametrize("key", ["summarizer", "embedding"])
@pytest.mark.parametrize("where", [{"api_base": URL}, {"api_key_env": "TEAM_KEY"}, {"model": f"huggingface/{URL}"}])
def test_a_url_or_key_variable_waits_for_the_users_consent(open_page, key, where):
    no_samples()
    theirs = {"mode": "window", key: {"model": "openai/m", **where}}
    at = upload(open_page("Export"), theirs)
    assert any(next(iter(where.values())) in code.value for code in at.code)
    assert working_policy() == Policy()
    press(at, "Discard")
    assert working_policy() == Policy()
    press(upload(at, theirs), "Accept")
    assert working_policy() == Policy.parse(theirs)


def test_named_policies_are_saved_used_replaced_and_deleted(open_page, store):
    change_policy(keep_recent=2)
    at = save(open_page("Export"), "客服 v1")
    assert "客服 v1 in use" in words(at)
    change_policy(keep_recent=6)
    assert "saved already" in words(save(at, "客服 v1"))
    press(at, "Use")
    assert working_policy().keep_recent == 2
    change_policy(keep_recent=6)
    press(save(at, "客服 v1"), "Replace it")
    assert store.policies.get("客服 v1").keep_recent == 6
    press(at, "Delete")
    assert store.policies.names() == []
