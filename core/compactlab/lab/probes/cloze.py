"""A question made from a sentence by hiding its answer."""

import re

from compactlab.engine.languages.words import has_han

BLANK = "____"
_AROUND = 120
_SENTENCE_END = re.compile(r"[\n。！？]|[.!?]\s")


def cloze(text: str, value: str) -> str | None:
    """None where too little is left to ask about."""
    found = re.search(re.escape(value), text, re.IGNORECASE)
    if found is None:
        return None
    before = _SENTENCE_END.split(text[max(found.start() - _AROUND, 0) : found.start()])[-1]
    after = _SENTENCE_END.split(text[found.end() : found.end() + _AROUND])[0]
    sentence = re.sub(re.escape(value), BLANK, before + BLANK + after, flags=re.IGNORECASE)
    sentence = " ".join(sentence.replace("**", "").split())
    if sum(map(str.isalpha, sentence)) < 2:
        return None
    if has_han(sentence):
        return f"根据我们的对话填空：“{sentence}”"
    return f"Fill in the blank from our conversation: “{sentence}”"
