"""A LiteLLM proxy hook that applies one policy to every chat completion.

In the proxy's config, `callbacks: compactlab.integrations.proxy.hook` reads the file named by COMPACTLAB_POLICY.
"""

import asyncio
import logging
import os
from typing import Any

from fastapi import HTTPException
from litellm.integrations.custom_logger import CustomLogger

from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Context
from compactlab.engine.policy import Policy
from compactlab.errors import ContextOverflowError, InputError
from compactlab.integrations.command import answer, read_commands
from compactlab.integrations.proxy_router import RouterClient, deployments, policy_for
from compactlab.integrations.proxy_states import States, state_keys

_log = logging.getLogger(__name__)
_CALLER = ("", "_hash", "_alias", "_user_id", "_team_id", "_team_alias", "_org_id", "_end_user_id")


class CompactionHook(CustomLogger):
    def __init__(self, policy: Policy) -> None:
        super().__init__()
        self.policy = policy
        self._settings = policy.dumps()

    async def async_pre_call_hook(
        self, user_api_key_dict: Any, cache: Any, data: dict[str, Any], call_type: str
    ) -> dict[str, Any]:
        if call_type not in ("completion", "acompletion") or not data.get("messages") or not data.get("model"):
            return data
        try:
            context = await self._apply(user_api_key_dict, cache, data)
            status, reason = context.outcome.status, context.outcome.reason
        except ContextOverflowError as error:
            raise HTTPException(400, str(error)) from None
        except InputError as error:
            # The provider may well accept what compactlab cannot read, so the request goes on as it came.
            status, reason = "failed", str(error)
        if status == "failed":
            _log.warning("compactlab left a request uncompacted: %s", reason)
        data.setdefault("metadata", {})["compactlab"] = {"status": status, "reason": reason}
        return data

    async def async_post_call_response_headers_hook(
        self, data: dict[str, Any], *arguments: Any, **options: Any
    ) -> dict[str, str] | None:
        outcome = (data.get("metadata") or {}).get("compactlab")
        return {"x-compactlab-status": outcome["status"]} if isinstance(outcome, dict) and "status" in outcome else None

    async def _apply(self, caller: Any, cache: Any, data: dict[str, Any]) -> Context:
        # The server imports this module while it is still being set up.
        from litellm.proxy import proxy_server

        router, group, metadata = proxy_server.llm_router, data["model"], data.get("metadata") or {}
        history, focus = await asyncio.to_thread(read_commands, data["messages"])
        owner = (self._settings, caller.api_key, caller.team_id, caller.user_id, caller.end_user_id, data.get("user"))
        keys = await asyncio.to_thread(state_keys, owner, history) if self.policy.summarizes else []
        states = States(keys, proxy_server.redis_usage_cache, cache)
        client = RouterClient(
            router=router,
            current=group if self.policy.summarizer == "current" else None,
            team=caller.team_id,
            metadata={key: metadata[key] for suffix in _CALLER if (key := f"user_api_key{suffix}") in metadata},
        )
        compactor = Compactor(policy_for(self.policy, group, deployments(router, group, caller.team_id)), client)
        make = compactor.abuild if focus is None else compactor.acompact
        context = await make(history, await states.find(), tools=data.get("tools"), focus=focus or "")
        await states.keep(context.state)
        if focus is None:
            data["messages"] = context.messages
        else:
            # litellm gives this text as the reply, streamed or not, and calls no provider.
            data["mock_response"] = answer(self.policy, context)
            data["messages"] = [{"role": "user", "content": "/compact"}]
            data["cache"] = {"no-cache": True, "no-store": True}
        return context


def __getattr__(name: str) -> CompactionHook:
    """`hook` is made when the proxy asks for it, so that a bad policy stops the proxy at its start."""
    if name != "hook":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if not (path := os.environ.get("COMPACTLAB_POLICY")):
        raise InputError("Set COMPACTLAB_POLICY to the path of the policy JSON.")
    return CompactionHook(Policy.load(path))
