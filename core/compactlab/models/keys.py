"""API keys: typed in the app and held in memory, or read from the environment or the working folder's .env."""

import os
import re
from io import StringIO
from pathlib import Path
from typing import Literal

from dotenv import dotenv_values

from compactlab.text import encoding_of

KeySource = Literal["typed", "environment", ".env"]

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)S?(_|$)")
_KEY_SHAPE = re.compile(r"(?<![A-Za-z0-9])(?:sk-|xai-|gsk_|AIza)[A-Za-z0-9_*-]{20,}")
# Local servers take placeholders such as "none", and hiding those would garble ordinary text.
_SHORTEST_SECRET = 8

_typed: dict[str, str] = {}
_seen: set[str] = set()


def remember_key(variable: str, key: str) -> None:
    """Use this key until the process ends, ahead of any other. An empty key forgets the typed one."""
    _typed[variable] = key.strip()
    _seen.add(key.strip())


def find_key(variable: str) -> str | None:
    return _look_up(variable)[0]


def key_source(variable: str) -> KeySource | None:
    return _look_up(variable)[1]


def redact(text: str) -> str:
    """The text without any key that is known here or that has a provider's usual shape."""
    named = (*os.environ.items(), *dotenv().items())
    secrets = _seen | {value.strip() for name, value in named if _SECRET_NAME.search(name)}
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[key]")
    return _KEY_SHAPE.sub("[key]", text)


def dotenv() -> dict[str, str]:
    """The working folder's .env, read afresh so that an edit needs no restart."""
    try:
        data = Path(".env").read_bytes()
    except OSError:
        return {}
    values = dotenv_values(stream=StringIO(data.decode(encoding_of(data), "replace")), interpolate=False)
    return {name: value for name, value in values.items() if value}


def _look_up(variable: str) -> tuple[str | None, KeySource | None]:
    source: KeySource
    if key := _typed.get(variable):
        source = "typed"
    elif key := os.environ.get(variable, "").strip():
        source = "environment"
    elif key := dotenv().get(variable, "").strip():
        source = ".env"
    else:
        return None, None
    _seen.add(key)
    return key, source
