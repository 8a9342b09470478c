"""Seeded conversations of any length, for timing. No two messages are alike, so no cache is flattered."""

import json
import random
import re
from pathlib import Path

SAMPLES = Path(__file__).parent.parent / "sample_sessions"
_FILES = {"en": ("planning_en", "support_en"), "zh": ("support_zh",)}
_SENTENCE = re.compile(r"(?<=[.!?]) |(?<=[。！？])")
_DIGIT = re.compile(r"\d")


def conversation(language, length, seed=0):
    """Sentences of the samples, shuffled and with new digits. It has `length` messages and ends on an assistant's."""
    rng = random.Random(seed)
    sentences = {"user": [], "assistant": []}
    for name in _FILES[language]:
        for message in json.loads((SAMPLES / f"{name}.json").read_text(encoding="utf-8"))["messages"]:
            sentences.get(message["role"], []).extend(filter(None, _SENTENCE.split(message["content"])))
    seen, messages = set(), []
    while len(messages) < length:
        role = "assistant" if len(messages) % 2 else "user"
        text = (" " if language == "en" else "").join(rng.sample(sentences[role], rng.choice((1, 2, 2, 3))))
        text = _DIGIT.sub(lambda _: str(rng.randrange(1, 10)), text)
        if text not in seen:
            seen.add(text)
            messages.append({"role": role, "content": text})
    return messages
