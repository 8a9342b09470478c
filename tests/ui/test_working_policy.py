import pytest

from compactlab.engine.policy import ModelLimits, Policy
from compactlab.errors import InputError
from compactlab.models.calls import Endpoint, Usage
from compactlab.models.catalog import Prices
from compactlab.ui.shared.model_registry import model_limits, record_usage, resolve
from compactlab.ui.shared.working_policy import change_policy, replace_policy, reset_policy, working_policy

LOCAL = "openai/my-qwen"


def test_the_summarizer_follows_the_models_until_it_is_chosen(store):
    assert change_policy(keep_recent=2) == Policy(keep_recent=2)
    store.models.add(Endpoint(model="gpt-4o"))
    assert working_policy() == Policy(keep_recent=2, summarizer="current", target_models=("gpt-4o",))
    change_policy(summarizer="builtin", target_models=())
    store.models.add(Endpoint(model=LOCAL))
    assert working_policy() == Policy(keep_recent=2)
    reset_policy()
    assert working_policy().summarizer == "current"


def test_a_bad_value_changes_nothing():
    change_policy(keep_recent=2)
    with pytest.raises(InputError, match="keep_recent"):
        change_policy(keep_recent=-1, mode="window")
    assert working_policy() == Policy(keep_recent=2)


def test_a_loaded_policy_comes_back_whole(store):
    store.models.add(Endpoint(model="gpt-4o"))
    policy = Policy(target_models=("other",), model_limits={"other": ModelLimits(context_window=4096)})
    replace_policy(policy)
    assert working_policy() == policy


def test_a_window_from_the_models_page_does_not_outlive_its_edit(store):
    store.models.add(Endpoint(model=LOCAL, context_window=4096))
    change_policy(keep_recent=2)
    assert working_policy().model_limits == {LOCAL: ModelLimits(context_window=4096)}
    store.models.update(Endpoint(model=LOCAL))
    assert working_policy().model_limits == {}


def test_overrides_come_first_then_the_catalog_then_unknown(store):
    assert (resolve("gpt-4o").context_window, resolve("gpt-4o").prices.input) == (128_000, 2.5)
    assert (resolve(LOCAL).context_window, resolve(LOCAL).cost(Usage(10, 10))) == (None, None)
    store.models.add(Endpoint(model="gpt-4o", context_window=8192), prices=Prices(0, 0))
    assert (resolve("gpt-4o").context_window, resolve("gpt-4o").cost(Usage(10, 10))) == (8192, 0)


def test_a_chat_template_does_not_skew_the_scale(store):
    store.models.add(Endpoint(model=LOCAL))
    for counted, reported in [(12, 212), (150, 380)]:
        record_usage(LOCAL, counted, Usage(reported, 1))
    assert model_limits([LOCAL]) == {}
    record_usage(LOCAL, 1000, Usage(1400, 1))
    assert model_limits([LOCAL]) == {LOCAL: ModelLimits(token_scale=1.2)}


def test_exact_tokenizers_and_absurd_reports_are_not_corrected(store):
    store.models.add(Endpoint(model="gpt-4o"))
    store.models.add(Endpoint(model=LOCAL))
    record_usage("gpt-4o", 1000, Usage(1300, 1))
    for usage in (None, Usage(0, 0), Usage(100, 1), Usage(90_000, 1)):
        record_usage(LOCAL, 1000, usage)
    assert model_limits(["gpt-4o", LOCAL]) == {}
