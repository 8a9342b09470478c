"""Similarity by embeddings. Each text is embedded once."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from compactlab.caching import SharedCache
from compactlab.engine.recall.lexical import Scores
from compactlab.engine.steps import Embed, Steps
from compactlab.models.calls import Endpoint, ModelError

# Within every common embedding model's limits.
_BATCH = 64
_MAX_CHARACTERS = 2000


def similarities(
    cache: SharedCache[Hashable, Any], endpoint: Endpoint, question: str, texts: Sequence[str]
) -> Steps[Scores]:
    """The cosine of each text with the question."""
    asked = [text[:_MAX_CHARACTERS].strip() or "-" for text in (question, *texts)]
    known = {text: vector for text in asked if (vector := cache.peek((endpoint, hash(text)))) is not None}
    missing = [text for text in dict.fromkeys(asked) if text not in known]
    try:
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            rows = np.array((yield Embed(endpoint, batch)), np.float32)
            rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
            for text, row in zip(batch, rows, strict=True):
                known[text] = cache.put((endpoint, hash(text)), row.copy())
        matrix = np.stack([known[text] for text in asked])
    except ValueError:
        raise ModelError("Its reply did not hold one vector of one size for each text.", "bad_reply") from None
    return np.asarray(matrix[1:] @ matrix[0], float)
