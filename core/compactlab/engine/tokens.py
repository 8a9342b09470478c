"""The one token count that the budget, the triggers and the screen all use."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from compactlab.caching import TextCache
from compactlab.engine.history.messages import REASONING_PARTS, text_within
from compactlab.engine.policy import Policy
from compactlab.models.calls import ChatMessage
from compactlab.models.catalog import model_info
from compactlab.models.tokenizers import DEFAULT_TOKENIZER, TokenizerName, count_tokens

# OpenAI's chat framing: three tokens around each message and one for its role.
MESSAGE_OVERHEAD = 4
CALL_OVERHEAD = 4
# About what a photo costs on the large providers.
ATTACHMENT_TOKENS = 1000
# No token is this long, so a text's length can show that it is too long without a count.
LONGEST_TOKEN = 200
_CACHE_BYTES = 24_000_000


class Counts(dict[TokenizerName, TextCache[int]]):
    """`counts[tokenizer][text]` is the number of tokens in the text."""

    def __missing__(self, name: TokenizerName) -> TextCache[int]:
        return self.setdefault(name, TextCache(partial(count_tokens, name), _CACHE_BYTES))


class Meter:
    """Counts for one or more models at once, by taking the largest count."""

    def __init__(
        self, scales: dict[TokenizerName, float] | None = None, exact: bool = False, counts: Counts | None = None
    ) -> None:
        counts = Counts() if counts is None else counts
        scales = scales or {DEFAULT_TOKENIZER: 1.0}
        self.exact = exact
        self.tokenizer = ", ".join(name if scale == 1 else f"{name} × {scale:.2f}" for name, scale in scales.items())
        counters = [(counts[name], scale) for name, scale in scales.items()]
        self.text: Callable[[str], int] = lambda text: math.ceil(max(count[text] * by for count, by in counters))
        if list(scales.values()) == [1.0]:
            self.text = counters[0][0].__getitem__

    @classmethod
    def for_models(cls, policy: Policy, models: Sequence[str], counts: Counts | None = None) -> "Meter":
        infos = [model_info(model) for model in models]
        scales: dict[TokenizerName, float] = {}
        for info in infos:
            limits = policy.model_limits.get(info.name)
            name = policy.tokenizer or info.tokenizer
            # A correction was measured against the model's usual tokenizer, and holds for no other.
            scale = limits.token_scale if limits and name == info.tokenizer else 1.0
            scales[name] = max(scale, scales.get(name, 0))
        exact = all(info.exact and scales == {info.tokenizer: 1.0} for info in infos)
        return cls(scales or {policy.tokenizer or DEFAULT_TOKENIZER: 1.0}, exact and bool(infos), counts)

    def message(self, message: ChatMessage) -> int:
        """The tokens of one well-formed OpenAI chat dict. Signatures and encrypted items are not text."""
        content = message.get("content") or ""
        tokens = MESSAGE_OVERHEAD + (self.text(content) if isinstance(content, str) else sum(map(self._part, content)))
        if len(message) > 2 or "content" not in message:
            if message.get("name"):
                tokens += self.text(str(message["name"])) + 2
            for call in message.get("tool_calls") or ():
                tokens += CALL_OVERHEAD + self.text(call["function"]["name"]) + self.text(call["function"]["arguments"])
            thoughts = (block.get("thinking") or "" for block in message.get("thinking_blocks") or ())
            tokens += self.text(message.get("reasoning_content") or "".join(thoughts))
        return tokens

    def messages(self, messages: Iterable[ChatMessage]) -> int:
        tokens, count = 0, self.text
        for message in messages:
            content = message.get("content")
            if len(message) == 2 and isinstance(content, str):
                tokens += MESSAGE_OVERHEAD + count(content)
            else:
                tokens += self.message(message)
        return tokens

    def tools(self, tools: Sequence[dict[str, Any]] | None) -> int:
        return self.text(json.dumps(tools, ensure_ascii=False)) if tools else 0

    def head(self, text: str, tokens: int) -> str:
        """As much of the text's start as fits."""
        text = text[: max(tokens, 0) * LONGEST_TOKEN]
        while (cost := self.text(text)) > max(tokens, 0):
            text = text[: min(len(text) - 1, len(text) * tokens // cost)]
        return text

    def _part(self, part: dict[str, Any]) -> int:
        if part.get("type") in REASONING_PARTS:
            return self.text(str(part.get("thinking") or ""))
        return self.text(text) if (text := text_within(part)) else ATTACHMENT_TOKENS
