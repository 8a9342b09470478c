"""The built-in reader: the passage of a context that best matches a question. It is a search, not a model."""

import re
from collections.abc import Sequence

import numpy as np

from compactlab.engine.languages.words import Lexicon
from compactlab.engine.recall.lexical import Index
from compactlab.lab.presence import text_of
from compactlab.models.calls import ChatMessage

_LONGEST = 400
_PIECE = re.compile(rf"\S.{{0,{_LONGEST}}}(?:$|[.;。；,，](?!\w)|[。；，])|\S.{{0,{_LONGEST}}}", re.MULTILINE)
# Of two passages that match about equally, the later is more likely to be in force.
_RECENCY = 0.25


def best_passage(messages: Sequence[ChatMessage], question: str) -> str:
    """`messages` end with the question. The result is "" where nothing matches."""
    texts = [text_of(message) for message in messages if message["role"] != "system"]
    texts[-1] = texts[-1].removesuffix(question)
    passages = [piece for text in texts for piece in _PIECE.findall(text)]
    if not passages:
        return ""
    terms = Lexicon().terms
    index = Index([list(terms(passage)) for passage in passages])
    scores = sum(map(index.scores, terms(question)), np.zeros(len(passages)))
    # A question in the history shares the words and holds no answer.
    asks = np.array([passage.rstrip().endswith(("?", "？")) for passage in passages])
    scores = scores * np.linspace(1, 1 + _RECENCY, len(passages)) * np.where(asks, 0.6, 1)
    return str(passages[int(scores.argmax())]) if scores.max() > 0 else ""
