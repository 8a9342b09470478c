import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from compactlab import Compactor, InputError, Policy
from compactlab.caching import TextCache
from support.histories import numbered, text_of, user


def test_a_policy_survives_its_file(tmp_path):
    policy = Policy(
        mode="hybrid",
        summary_prompt="请总结。",
        summarizer={"model": "m", "api_base": "http://127.0.0.1:1/v1", "api_key_env": "MY_KEY"},
        required_fields=[{"name": "订单", "pattern": r"QH\d+"}],
    )
    policy.save(tmp_path / "policy.json")
    assert Policy.load(tmp_path / "policy.json") == policy


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_policy_saved_by_notepad_loads(encoding):
    assert Policy.loads('{\r\n"keep_recent": 2}'.encode(encoding)).keep_recent == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"keep_recnt": 3}', "keep_recnt: unknown key. Did you mean keep_recent?"),
        ('{"history_tokens": -1}', "history_tokens: Input should be greater"),
        ('{"history_tokens": true}', "history_tokens: true and false are not"),
        ('{"mode": "rolling"}', "mode: Input should be"),
        ('{"version": 2, "later": 1}', "version: this policy has version 2"),
        ('{"keep_recent": 1, "keep_recent": 2}', "keep_recent: this key is given twice"),
        ('{"required_fields": [{"name": "a", "pattern": "("}]}', "required_fields.0.pattern: not a regular"),
        ('{"target_models": [""]}', "target_models.0"),
        ('{"mode": ', "not valid JSON"),
        ('{"model_limits": {"\\ud83d": {}}}', "model_limits"),
        ("[]", "JSON object"),
    ],
)
def test_an_error_names_the_key(text, message):
    with pytest.raises(InputError) as error:
        Policy.loads(text)
    assert str(error.value).startswith(message) or message in str(error.value)


@pytest.mark.parametrize(
    "field", [{"api_key": "sk-hush"}, {"api_key_env": "sk-hush"}, {"api_base": "https://me:sk-hush@example.com"}]
)
def test_a_policy_takes_no_secret_and_echoes_none(field):
    with pytest.raises(InputError) as error:
        Policy.loads(json.dumps({"summarizer": {"model": "m", **field}}))
    assert "sk-hush" not in str(error.value)
    assert str(error.value).startswith(f"summarizer.{next(iter(field))}")


def test_the_engine_loads_neither_streamlit_nor_litellm():
    script = (
        "import sys; from compactlab import Compactor, Policy, load;"
        "Compactor(Policy(mode='hybrid')).compact([{'role': r, 'content': 'Hi'} for r in ['user', 'assistant'] * 4]);"
        "print(sorted({'streamlit', 'litellm', 'sqlite_utils', 'pandas'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_threads_share_a_compactor_without_mixing():
    compactor = Compactor(Policy(mode="hybrid", history_tokens=900))

    def seen(number):
        return text_of(
            compactor.build([user(f"My account is TENANT-{number}X."), *numbered(100)[1:], user("?")]).messages
        )

    with ThreadPoolExecutor(8) as pool:
        texts = list(pool.map(seen, range(24)))
    assert all(
        f"TENANT-{n}X" in text and text.count("TENANT-") == text.count(f"TENANT-{n}X") for n, text in enumerate(texts)
    )


def test_the_text_cache_is_bounded():
    cache = TextCache(len, max_bytes=20_000)
    assert [cache["x" * size] for size in range(2000)] == list(range(2000))
    assert sum(map(len, cache)) < 15_000
