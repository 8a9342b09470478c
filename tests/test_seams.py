"""A mode and a language can be added by the steps in docs/architecture.md, and no others."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import compactlab

MODE = """
from compactlab.engine.modes.dropping import keeping


def plan(job):
    return keeping(job, job.history.turn_before(job.history.pending))
"""
LANGUAGE = """
from compactlab.engine.languages.language import Language

DUTCH = Language(code="nl", recognizes=lambda text: " het " in text, cues={"rule": "voortaan"})
"""


@pytest.fixture
def engine(tmp_path):
    return shutil.copytree(Path(compactlab.__file__).parent, tmp_path / "compactlab") / "engine"


def edit(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new, 1), "utf-8")


def sent(engine, texts, **settings):
    script = f"""
from compactlab import Compactor, Policy
messages = [{{"role": ("user", "assistant")[at % 2], "content": text}} for at, text in enumerate({texts!r})]
print(*(message["content"] for message in Compactor(Policy(**{settings!r})).build(messages).messages), sep="|")
"""
    environment = os.environ | {"PYTHONPATH": str(engine.parents[1]), "PYTHONUTF8": "1"}
    return subprocess.check_output([sys.executable, "-c", script], env=environment, encoding="utf-8").strip()


def test_a_new_mode(engine):
    (engine / "modes/last_round.py").write_text(MODE)
    edit(engine / "policy.py", "Mode = Literal[", 'Mode = Literal["last_round", ')
    assert sent(engine, list("abcde"), mode="last_round") == "c|d|e"


def test_a_new_language(engine):
    towers = [text for n in range(30) for text in (f"Hoe hoog is toren {n}00?", f"Toren {n}00 is {n}17 meter hoog.")]
    rule = "Zeg het voortaan in een zin"
    texts = [*towers[:20], rule, "Goed, dat zal ik vanaf nu zo doen in al mijn antwoorden.", *towers[20:], "En nu?"]
    assert rule not in sent(engine, texts, history_tokens=260)
    (engine / "languages/dutch.py").write_text(LANGUAGE)
    registry = engine / "languages/__init__.py"
    edit(registry, "LANGUAGES: list[Language] = [", "from .dutch import DUTCH\nLANGUAGES: list[Language] = [DUTCH, ")
    assert rule in sent(engine, texts, history_tokens=260)
