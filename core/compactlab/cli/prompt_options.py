"""What `summaries` and `improve` share: finding a prompt by its name or its file."""

from pathlib import Path
from typing import get_args

from compactlab.engine.policy import MAX_POLICY_BYTES, Policy, Preset
from compactlab.errors import InputError
from compactlab.text import encoding_of

PROMPT_HELP = (
    "A preset (general, customer_service or technical), a text file, or a prompt saved in the app. "
    "NAME@2 is version 2 of a saved prompt."
)


def with_prompt(policy: Policy, name: str) -> Policy:
    if name in get_args(Preset):
        return policy.replace(summary_preset=name, summary_prompt=None)
    text = _read(Path(name)) if Path(name).is_file() else _saved(name)
    if not text.strip():
        raise InputError(f"The prompt {name} is empty.")
    return policy.replace(summary_prompt=text.strip())


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_POLICY_BYTES:
            raise InputError(f"{path} is too long for a prompt. It may have {MAX_POLICY_BYTES:,} bytes at most.")
        return path.read_text(encoding_of(path.read_bytes()))
    except OSError as error:
        raise InputError(f"Cannot read the prompt {path}: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"The prompt {path} is not a text file.") from None


def _saved(name: str) -> str:
    from compactlab.store import data_folder, open_store

    saved = open_store().prompts.all() if data_folder().exists() else []
    found = next((prompt for prompt in saved if name in (prompt.name, f"{prompt.name}@{prompt.version}")), None)
    if found is None:
        raise InputError(f"There is no prompt {name}. {PROMPT_HELP.replace('A preset', 'Give a preset')}")
    return found.text
