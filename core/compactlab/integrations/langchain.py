"""LangChain middleware that applies a policy to each model call, in place of SummarizationMiddleware."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, NotRequired, cast

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import ExtendedModelResponse, PrivateStateAttr
from langchain.tools import ToolRuntime
from langchain_core.messages import AIMessage, SystemMessage
from langchain_core.tools import StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.types import Command

from compactlab.engine.compactor import Compactor, Options
from compactlab.engine.context import Context
from compactlab.engine.policy import Policy
from compactlab.engine.state import State
from compactlab.engine.steps import Summarizer
from compactlab.integrations import langchain_messages
from compactlab.integrations.command import answer
from compactlab.integrations.langchain_model import ChatModelClient, endpoint_of
from compactlab.integrations.native import NativeHistory
from compactlab.models.calls import Endpoint
from compactlab.models.catalog import model_info

_log = logging.getLogger(__name__)


class CompactionState(AgentState[Any]):
    compaction: NotRequired[Annotated[State | None, PrivateStateAttr]]
    compaction_lookups: NotRequired[Annotated[dict[str, str], PrivateStateAttr]]
    """By call id, the results of the lookups in the model's latest reply."""


class CompactionMiddleware(AgentMiddleware[CompactionState, Any]):
    """The agent's messages stay whole, with the summary checkpointed beside them. Only the model's view changes.

    Args:
        policy: The settings. The default is `Policy()`.
        model: The litellm name to count for, where the agent's own model has a name that the catalog lacks.
        lookup: Whether to give the agent a tool that fetches back what was left out.
        summarizer: A function that writes the summaries, as `Compactor` takes it.
    """

    state_schema = CompactionState

    def __init__(
        self,
        policy: Policy | None = None,
        *,
        model: str | Endpoint | None = None,
        lookup: bool = False,
        summarizer: Summarizer | None = None,
    ) -> None:
        self.policy, self.model = policy or Policy(), model
        self._compactor = Compactor(self.policy, summarizer=summarizer)
        self.tools = [_lookup_tool(self._compactor.lookup_tool["function"])] if lookup else []

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        call = self._call(request)
        make = call.compactor.compact if call.is_command else call.compactor.build
        context = make(call.history.views, call.state, **call.options)
        return call.finished(context, call.answer(context) if call.is_command else handler(call.compacted(context)))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ExtendedModelResponse[Any]:
        call = await asyncio.to_thread(self._call, request)
        make = call.compactor.acompact if call.is_command else call.compactor.abuild
        context = await make(call.history.views, call.state, **call.options)
        response = call.answer(context) if call.is_command else await handler(call.compacted(context))
        return await asyncio.to_thread(call.finished, context, response)

    def _call(self, request: ModelRequest[Any]) -> "_ModelCall":
        client = ChatModelClient(chat_model=request.model) if self.policy.summarizer == "current" else None
        model = self.model or endpoint_of(request.model, self.policy)
        lookup = self.tools[0].name if self.tools else None
        return _ModelCall(request, self._compactor.variant(self.policy, client), model, lookup)


class _ModelCall:
    def __init__(
        self, request: ModelRequest[Any], compactor: Compactor, model: str | Endpoint, lookup: str | None
    ) -> None:
        self._request, self.compactor, self._lookup = request, compactor, lookup
        self._model = model if isinstance(model, str) else model.model
        system = [request.system_message] if request.system_message else []
        self.history = NativeHistory(langchain_messages.read([*system, *request.messages]))
        self.is_command = self.history.focus is not None
        self.state = cast("State | None", request.state.get("compaction"))
        tools = [tool if isinstance(tool, dict) else convert_to_openai_tool(tool) for tool in request.tools]
        self.options: Options = {"model": model, "tools": tools, "focus": self.history.focus or ""}

    def answer(self, context: Context) -> ModelResponse[Any]:
        return ModelResponse([AIMessage(answer(self.compactor.policy, context))])

    def compacted(self, context: Context) -> ModelRequest[Any]:
        traced = self.history.traced(context, self.compactor.policy, [self._model])
        messages = langchain_messages.write(traced, model_info(self._model).family)
        if messages and isinstance(system := messages[0], SystemMessage):
            return self._request.override(system_message=system, messages=messages[1:])
        return self._request.override(messages=messages)

    def finished(self, context: Context, response: ModelResponse[Any]) -> ExtendedModelResponse[Any]:
        if context.outcome.status == "failed":
            _log.warning("compactlab left a request uncompacted: %s", context.outcome.reason)
        update: dict[str, Any] = {"compaction": context.state}
        if self._lookup:
            # A tool sees neither the system prompt nor what other middleware did to the messages. Only here is the
            # history the very one that the stubs were numbered by.
            calls = (call for reply in response.result if isinstance(reply, AIMessage) for call in reply.tool_calls)
            update["compaction_lookups"] = {
                call["id"]: self.compactor.lookup(self.history.views, call["args"])
                for call in calls
                if call["name"] == self._lookup
            }
        return ExtendedModelResponse(response, Command(update=update))


def _lookup_tool(schema: dict[str, Any]) -> StructuredTool:
    def hand_over(runtime: ToolRuntime, **arguments: Any) -> str:
        results = runtime.state.get("compaction_lookups") or {}
        return str(results.get(runtime.tool_call_id, "This lookup was not run. Call the tool again."))

    return StructuredTool(
        name=schema["name"], description=schema["description"], args_schema=schema["parameters"], func=hand_over
    )
