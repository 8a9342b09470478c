"""From a Request to litellm's arguments."""

import json
import re
from typing import Any

from compactlab.models import ollama
from compactlab.models.calls import Request
from compactlab.models.routing import route
from compactlab.models.thinking import may_think, output_limit
from compactlab.text import without_surrogates

_OLD_LIMIT, _NEW_LIMIT = "max_tokens", "max_completion_tokens"
_ABOUT_THE_LIMIT = re.compile(r"max_(completion_|new_)?tokens|in the completion", re.IGNORECASE)


class ChatArguments:
    """The `values` of one call. An alias can hide what a server takes, so its refusal may `amend` them."""

    def __init__(self, request: Request) -> None:
        endpoint, self._answer_room = request.endpoint, request.max_tokens
        # The round trip is also a deep copy: litellm edits messages in place.
        content = {"messages": request.messages} | ({"tools": request.tools} if request.tools else {})
        self.values: dict[str, Any] = json.loads(
            without_surrogates(json.dumps(content, ensure_ascii=False, default=str))
        )
        self.values |= route(endpoint)
        # Azure's reasoning models refuse the old name, and a deployment's name does not say what it is.
        self._limit = _NEW_LIMIT if endpoint.model.startswith("azure/") else _OLD_LIMIT
        self.values[self._limit] = output_limit(request)
        if endpoint.reasoning_effort and may_think(endpoint.model):
            self.values["reasoning_effort"] = endpoint.reasoning_effort
            if self.values["model"].startswith(("openai/", "azure/", "openrouter/")):
                # litellm would drop the setting for a name that it does not know.
                self.values["allowed_openai_params"] = ["reasoning_effort"]
        if ollama.is_ollama(endpoint):
            self.values |= ollama.window_arguments(endpoint)

    def amend(self, refusal: str) -> bool:
        """Changes the output limit if that is what the server's `refusal` is about, and says whether it did."""
        limit = self.values[self._limit]
        if limit is None or self._answer_room is None:
            return False
        if self._limit == _OLD_LIMIT and re.search(f"use .?{_NEW_LIMIT}", refusal, re.IGNORECASE):
            self._limit, self.values[_NEW_LIMIT] = _NEW_LIMIT, self.values.pop(_OLD_LIMIT)
            return True
        if limit > self._answer_room and _ABOUT_THE_LIMIT.search(refusal):
            self.values[self._limit] = self._answer_room
            return True
        return False
