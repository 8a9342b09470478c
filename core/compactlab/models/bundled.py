"""Data files that ship inside litellm, found without paying for its import."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from compactlab.errors import CompactlabError


@cache
def litellm_folder() -> Path:
    spec = find_spec("litellm")
    if spec is None or spec.origin is None:
        raise CompactlabError("litellm is not installed. compactlab reads its tokenizers and price table.")
    return Path(spec.origin).parent
