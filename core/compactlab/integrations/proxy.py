"""A LiteLLM proxy hook that applies one policy to /chat/completions, /v1/messages and /v1/responses.

In the proxy's config, `callbacks: compactlab.integrations.proxy.hook` reads the file named by COMPACTLAB_POLICY.
"""

import asyncio
import logging
import os
from typing import Any

from fastapi import HTTPException
from litellm.exceptions import ModifyResponseException
from litellm.integrations.custom_logger import CustomLogger

from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Outcome
from compactlab.engine.policy import Policy
from compactlab.errors import ContextOverflowError, InputError
from compactlab.integrations.command import answer
from compactlab.integrations.proxy_queue import Place, is_long
from compactlab.integrations.proxy_router import RouterClient, deployments, policy_for
from compactlab.integrations.proxy_routes import HISTORY_FIELDS, NativeRequest, read_request
from compactlab.integrations.proxy_states import LOST, STATE_BYTES, LocalStates, States, state_keys

_log = logging.getLogger(__name__)
_CALLER = ("", "_hash", "_alias", "_user_id", "_team_id", "_team_alias", "_org_id", "_end_user_id")


class CompactionHook(CustomLogger):
    def __init__(self, policy: Policy, state_bytes: int = STATE_BYTES) -> None:
        """`state_bytes` bounds the states that a worker holds in memory when the proxy has no Redis."""
        super().__init__()
        self.policy = policy
        self._settings = policy.dumps()
        self._compactor = Compactor(policy)
        self._states = LocalStates(state_bytes)
        self._queue = asyncio.Lock()

    async def async_pre_call_hook(
        self, user_api_key_dict: Any, cache: Any, data: dict[str, Any], call_type: str
    ) -> dict[str, Any]:
        if call_type not in HISTORY_FIELDS or not data.get(HISTORY_FIELDS[call_type]) or not data.get("model"):
            return data
        try:
            outcome = await self._apply(user_api_key_dict, data, call_type)
        except ContextOverflowError as error:
            raise HTTPException(400, str(error)) from None
        except InputError as error:
            # The provider may well accept what compactlab cannot read, so the request goes on as it came.
            outcome = Outcome("failed", str(error))
        if outcome.status == "failed":
            _log.warning("compactlab left a request uncompacted: %s", outcome.reason)
        _metadata(data)["compactlab"] = {key: getattr(outcome, key) for key in ("status", "reason", "left_out")}
        return data

    async def async_post_call_response_headers_hook(
        self, data: dict[str, Any], *arguments: Any, **options: Any
    ) -> dict[str, str] | None:
        outcome = _metadata(data).get("compactlab")
        if not (isinstance(outcome, dict) and outcome.keys() >= {"status", "left_out"}):
            return None
        return {"x-compactlab-status": outcome["status"], "x-compactlab-left-out": str(outcome["left_out"])}

    async def _apply(self, caller: Any, data: dict[str, Any], call_type: str) -> Outcome:
        # The server imports this module while it is still being set up.
        from litellm.proxy import proxy_server

        request = await asyncio.to_thread(read_request, call_type, data)
        if request is None:
            return Outcome("skipped", "The provider holds this history, or has compacted it itself.")
        owner = (self._settings, caller.api_key, caller.team_id, caller.user_id, caller.end_user_id, data.get("user"))
        keys = await asyncio.to_thread(state_keys, owner, request.history) if self.policy.mode != "full" else []
        states = States(keys, proxy_server.redis_usage_cache or self._states)
        state = await states.find() or (LOST if request.had_commands and self.policy.summarizes else None)
        long = await asyncio.to_thread(is_long, request.history, state, self.policy)
        place = Place(self._queue if long else None)
        compactor = self._compactor_for(caller, data, proxy_server.llm_router, place)
        make = compactor.abuild if request.focus is None else compactor.acompact
        # A deferred tool takes no room until the model has searched for it.
        tools = [tool for tool in data.get("tools") or () if isinstance(tool, dict) and not tool.get("defer_loading")]
        async with place:
            context = await make(request.history, state, tools=tools, focus=request.focus or "")
        await states.keep(context.state)
        if request.focus is None:
            data |= await asyncio.to_thread(request.changes, context, compactor.policy)
        elif data.get("stream") and isinstance(request, NativeRequest):
            # On these routes litellm cannot stream a mock response, but it streams this as an ordinary reply.
            raise ModifyResponseException(answer(self.policy, context), data["model"], data)
        else:
            # litellm gives this text as the reply, and calls no provider.
            data["mock_response"] = answer(self.policy, context)
            data[HISTORY_FIELDS[call_type]] = [{"role": "user", "content": "/compact"}]
            data["cache"] = {"no-cache": True, "no-store": True}
        return context.outcome

    def _compactor_for(self, caller: Any, data: dict[str, Any], router: Any, place: Place) -> Compactor:
        group, metadata = data["model"], _metadata(data)
        client = RouterClient(
            router=router,
            place=place,
            current=group if self.policy.summarizer == "current" else None,
            team=caller.team_id,
            metadata={key: metadata[key] for suffix in _CALLER if (key := f"user_api_key{suffix}") in metadata},
        )
        policy = policy_for(self.policy, group, deployments(router, group, caller.team_id))
        return self._compactor.variant(policy, client)


def _metadata(data: dict[str, Any]) -> dict[str, Any]:
    """The proxy's own notes on a request. On some routes `metadata` is the provider's field, and is sent to it."""
    field = "litellm_metadata" if "litellm_metadata" in data else "metadata"
    notes = data.get(field)
    return notes if isinstance(notes, dict) else {}


def __getattr__(name: str) -> CompactionHook:
    """`hook` is made when the proxy asks for it, so that a bad policy stops the proxy at its start."""
    if name != "hook":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if not (path := os.environ.get("COMPACTLAB_POLICY")):
        raise InputError("Set COMPACTLAB_POLICY to the path of the policy JSON.")
    megabytes = os.environ.get("COMPACTLAB_STATE_MB", str(STATE_BYTES // 1_000_000)).strip()
    if not megabytes.isdecimal() or not int(megabytes):
        raise InputError(f"COMPACTLAB_STATE_MB must be a whole number of megabytes, at least 1, not {megabytes!r}.")
    return CompactionHook(Policy.load(path), int(megabytes) * 1_000_000)
