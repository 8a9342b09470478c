"""LangChain middleware that applies a policy to each model call, in place of SummarizationMiddleware."""

import logging
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import ExtendedModelResponse, PrivateStateAttr
from langchain_core.messages import AIMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.types import Command

from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Context
from compactlab.engine.policy import Policy
from compactlab.engine.state import State
from compactlab.integrations.command import answer, read_commands
from compactlab.integrations.langchain_messages import from_openai, to_openai
from compactlab.integrations.langchain_model import ChatModelClient, endpoint_of
from compactlab.models.calls import Endpoint

_log = logging.getLogger(__name__)


class CompactionState(AgentState[Any]):
    compaction: NotRequired[Annotated[State | None, PrivateStateAttr]]


class CompactionMiddleware(AgentMiddleware[CompactionState, Any]):
    """The agent's messages stay whole, with the summary checkpointed beside them. Only the model's view changes."""

    state_schema = CompactionState

    def __init__(self, policy: Policy | None = None, *, model: str | Endpoint | None = None) -> None:
        """`model` is the litellm name to count for, where the agent's own model has a name that the catalog lacks."""
        self.policy, self.model = policy or Policy(), model

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        compactor, asked, arguments = self._prepare(request)
        context = (compactor.compact if asked else compactor.build)(**arguments)
        return _remembering(context, self._answer(context) if asked else handler(_compacted(request, context)))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ExtendedModelResponse[Any]:
        compactor, asked, arguments = self._prepare(request)
        context = await (compactor.acompact if asked else compactor.abuild)(**arguments)
        return _remembering(context, self._answer(context) if asked else await handler(_compacted(request, context)))

    def _prepare(self, request: ModelRequest[Any]) -> tuple[Compactor, bool, dict[str, Any]]:
        system = [request.system_message] if request.system_message else []
        history, focus = read_commands(to_openai([*system, *request.messages]))
        client = ChatModelClient(chat_model=request.model) if self.policy.summarizer == "current" else None
        arguments = {
            "messages": history,
            "state": request.state.get("compaction"),
            "model": self.model or endpoint_of(request.model, self.policy),
            "tools": [tool if isinstance(tool, dict) else convert_to_openai_tool(tool) for tool in request.tools],
            "focus": focus or "",
        }
        return Compactor(self.policy, client), focus is not None, arguments

    def _answer(self, context: Context) -> ModelResponse[Any]:
        return ModelResponse([AIMessage(answer(self.policy, context))])


def _compacted(request: ModelRequest[Any], context: Context) -> ModelRequest[Any]:
    system, messages = from_openai(context.messages, request.system_message, request.messages)
    return request.override(system_message=system, messages=messages)


def _remembering(context: Context, response: ModelResponse[Any]) -> ExtendedModelResponse[Any]:
    if context.outcome.status == "failed":
        _log.warning("compactlab left a request uncompacted: %s", context.outcome.reason)
    return ExtendedModelResponse(response, Command(update={"compaction": context.state}))
