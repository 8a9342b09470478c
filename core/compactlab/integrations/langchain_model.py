"""An agent's own chat model, as the engine's target and as the `current` summarizer."""

from dataclasses import dataclass
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from langgraph.constants import TAG_NOSTREAM

from compactlab.engine.policy import Policy
from compactlab.models.calls import Endpoint, Finish, Reply, Request, Usage
from compactlab.models.client import LiteLLMClient
from compactlab.models.failures import without_detail

# Without the tag, the summary would be streamed to the user as if it were the reply.
_QUIET: RunnableConfig = {"tags": [TAG_NOSTREAM]}
_FINISH_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
_FINISHES: dict[str, Finish] = {
    **dict.fromkeys(("length", "max_tokens", "incomplete", "model_context_window_exceeded"), "length"),
    **dict.fromkeys(("content_filter", "refusal", "safety", "recitation"), "refusal"),
}


def endpoint_of(model: BaseChatModel, policy: Policy) -> Endpoint:
    names = (getattr(model, key, None) for key in ("model_name", "model", "model_id"))
    name = next((name for name in names if name and isinstance(name, str)), type(model).__name__)
    # LangChain leaves out the provider that a policy's names begin with.
    name = next((tuned for tuned in (*policy.target_models, *policy.model_limits) if tuned.endswith(f"/{name}")), name)
    limits = policy.model_limits.get(name)
    window = (limits and limits.context_window) or (getattr(model, "profile", None) or {}).get("max_input_tokens")
    return Endpoint(model=name, context_window=window)


@dataclass(frozen=True)
class ChatModelClient(LiteLLMClient):
    chat_model: Any = None

    def complete(self, request: Request) -> Reply:
        try:
            return _reply(self.chat_model.invoke(request.messages, _QUIET))
        except Exception as error:
            raise without_detail(error, request.endpoint.model) from None

    async def acomplete(self, request: Request) -> Reply:
        try:
            return _reply(await self.chat_model.ainvoke(request.messages, _QUIET))
        except Exception as error:
            raise without_detail(error, request.endpoint.model) from None


def _reply(message: AIMessage) -> Reply:
    reasons = (str(message.response_metadata.get(key)).lower() for key in _FINISH_KEYS)
    finish: Finish = next((_FINISHES[reason] for reason in reasons if reason in _FINISHES), "stop")
    used = message.usage_metadata
    usage = Usage(used["input_tokens"], used["output_tokens"]) if used else None
    return Reply(message.text.strip(), "tool_calls" if message.tool_calls else finish, usage)
