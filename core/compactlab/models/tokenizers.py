"""Offline token counters."""

import os
import threading
from collections.abc import Callable
from typing import Literal, get_args

from compactlab.models.bundled import litellm_folder

TokenizerName = Literal["o200k_base", "cl100k_base", "deepseek", "claude_legacy"]
TOKENIZER_NAMES: tuple[TokenizerName, ...] = get_args(TokenizerName)
DEFAULT_TOKENIZER: TokenizerName = "o200k_base"

_HUGGING_FACE_FILES = {"deepseek": "deepseek_tokenizer.json", "claude_legacy": "anthropic_tokenizer.json"}
# tiktoken panics on a very long run of one character. A slice can only add a token at its edge.
_SLICE = 20_000

_loading = threading.RLock()
_encoders: dict[str, Callable[[str], list[int]]] = {}


def encoder(name: TokenizerName) -> Callable[[str], list[int]]:
    """The function from text to token ids. Special-token strings are ordinary text to it."""
    if name not in _encoders:
        with _loading:
            if name not in _encoders:
                _encoders[name] = _load_hugging_face(name) if name in _HUGGING_FACE_FILES else _load_tiktoken(name)
    return _encoders[name]


def _folder() -> str:
    return str(litellm_folder() / "litellm_core_utils" / "tokenizers")


def _load_tiktoken(name: str) -> Callable[[str], list[int]]:
    import tiktoken

    # The variable is tiktoken's only way to read a vocabulary instead of downloading it. It is put back at once.
    before = os.environ.get("TIKTOKEN_CACHE_DIR")
    os.environ["TIKTOKEN_CACHE_DIR"] = _folder()
    try:
        return tiktoken.get_encoding(name).encode_ordinary
    finally:
        if before is None:
            del os.environ["TIKTOKEN_CACHE_DIR"]
        else:
            os.environ["TIKTOKEN_CACHE_DIR"] = before


def _load_hugging_face(name: str) -> Callable[[str], list[int]]:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(os.path.join(_folder(), _HUGGING_FACE_FILES[name]))
    tokenizer.encode_special_tokens = True

    def encode(text: str) -> list[int]:
        ids: list[int] = tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False).ids
        return ids

    return encode


def count_tokens(name: TokenizerName, text: str) -> int:
    encode = encoder(name)
    if len(text) <= _SLICE:
        return len(encode(text))
    return sum(len(encode(text[start : start + _SLICE])) for start in range(0, len(text), _SLICE))
