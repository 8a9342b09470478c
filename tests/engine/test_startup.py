"""A fresh process loads only what its first call needs."""

import subprocess
import sys

SCRIPT = """
import sys
from compactlab import Compactor, Policy

said = ["My order is KT-40417.", "Noted.", "It cost $84.20.", "Refunded.", "Which order?"]
messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(said)]
assert "KT-40417" in Compactor(Policy(keep_recent=1)).compact(messages).summary
print(*sys.modules)
"""


def test_an_english_summary_loads_no_library_that_it_does_not_use():
    loaded = set(subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).split())
    assert loaded.isdisjoint({"asyncio", "litellm", "numpy", "regex", "rjieba", "tokenizers"})
