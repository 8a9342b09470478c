"""Seeded conversations of any length, for timing.

The engine reads a repeated clause only once, so each clause gets one word that is drawn at random. About as many
clauses then repeat as in real chats. The vocabulary is still only that of the samples.
"""

import json
import random
import re
from functools import cache
from itertools import cycle, pairwise
from pathlib import Path

import rjieba

SAMPLES = Path(__file__).parent.parent / "sample_sessions"
_FILES = {"en": ("planning_en", "support_en"), "zh": ("support_zh",)}
_SENTENCE = re.compile(r"(?<=[.!?]) |(?<=[。！？])")
_CLAUSE = re.compile(r"[^，]+")
_PLAIN_WORD = re.compile(r"[a-z]{3,}|[\u4e00-\u9fff]{2,}")
_DIGIT = re.compile(r"\d")
# Shorter clauses are stock phrases, such as "Thank you".
_FEWEST_WORDS = 2


@cache
def _pieces(text):
    """Its words and signs, and which of them may be swapped."""
    pieces = rjieba.cut(text)
    return pieces, [at for at, piece in enumerate(pieces) if _PLAIN_WORD.fullmatch(piece)]


def conversation(language, length, seed=0):
    """Sentences of the samples, shuffled and with new digits and words. It has `length` messages, a user's first."""
    rng = random.Random(seed)
    sentences, words = {"user": [], "assistant": []}, []
    for name in _FILES[language]:
        for message in json.loads((SAMPLES / f"{name}.json").read_text(encoding="utf-8"))["messages"]:
            sentences.get(message["role"], []).extend(filter(None, _SENTENCE.split(message["content"])))
            words += filter(_PLAIN_WORD.fullmatch, rjieba.cut(message["content"]))

    def varied(clause):
        pieces, plain = _pieces(clause[0])
        if len(plain) < _FEWEST_WORDS:
            return clause[0]
        at = rng.choice(plain)
        return "".join([*pieces[:at], rng.choice(words), *pieces[at + 1 :]])

    seen, messages = set(), []
    while len(messages) < length:
        role = "assistant" if len(messages) % 2 else "user"
        chosen = rng.sample(sentences[role], rng.choice((1, 2, 2, 3)))
        text = (" " if language == "en" else "").join(_CLAUSE.sub(varied, sentence) for sentence in chosen)
        text = _DIGIT.sub(lambda _: str(rng.randrange(1, 10)), text)
        if text not in seen:
            seen.add(text)
            messages.append({"role": role, "content": text})
    return messages


def from_log(file, length):
    """The texts of a log's messages as one conversation. Where they run out, they come again with a mark."""
    lines = Path(file).read_text(encoding="utf-8").splitlines()
    texts = [message["content"] for line in lines for message in json.loads(line)["messages"]]
    marked = (texts[at % len(texts)] + "!" * (at // len(texts)) for at in range(length))
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(marked)]


def agent_run(steps):
    """The coding sample's steps, over and over with new ids and digits, after its task."""
    rng, messages = random.Random(0), json.loads((SAMPLES / "coding_en.json").read_text(encoding="utf-8"))["messages"]
    run = [next(message for message in messages if message["role"] == "user")]
    pairs = [pair for pair in pairwise(messages) if len(pair[0].get("tool_calls") or ()) == 1]
    for number, (asking, result) in zip(range(steps), cycle(pairs)):
        text = _DIGIT.sub(lambda _: str(rng.randrange(1, 10)), result["content"])
        run.append(asking | {"tool_calls": [asking["tool_calls"][0] | {"id": f"call_{number}"}]})
        run.append(result | {"tool_call_id": f"call_{number}", "content": text})
    return run
