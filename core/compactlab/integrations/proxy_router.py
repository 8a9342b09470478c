"""The proxy's model groups: what they stand for, and summary calls through them."""

import time
from dataclasses import dataclass, field, replace
from typing import Any

from compactlab.engine.policy import ModelLimits, Policy
from compactlab.integrations.proxy_queue import Place
from compactlab.models.calls import Reply, Request
from compactlab.models.client import LiteLLMClient
from compactlab.models.failures import without_detail
from compactlab.models.replies import read_reply
from compactlab.models.thinking import output_limit


def deployments(router: Any, group: str, team: str | None) -> list[dict[str, Any]]:
    return list(router.registry().deployments(group, team_id=team) or ()) if router else []


def _model_of(deployment: dict[str, Any]) -> str:
    return str((deployment.get("model_info") or {}).get("base_model") or deployment["litellm_params"]["model"])


def policy_for(policy: Policy, group: str, served: list[dict[str, Any]]) -> Policy:
    """The policy aimed at every model that may answer for the group, since the router chooses one only later."""
    limits: dict[str, ModelLimits] = {}
    for deployment in served:
        info = deployment.get("model_info") or {}
        name = _model_of(deployment)
        tuned = policy.model_limits.get(name) or policy.model_limits.get(group) or ModelLimits()
        windows = (tuned.context_window, info.get("max_input_tokens"), limits.get(name, tuned).context_window)
        limits[name] = tuned.model_copy(update={"context_window": min(filter(None, windows), default=None)})
    changes = {"target_models": tuple(limits) or (group,), "model_limits": policy.model_limits | limits}
    return policy.model_copy(update=changes)


@dataclass(frozen=True)
class RouterClient(LiteLLMClient):
    """Hooks run before the router, so a call made here has its keys, retries and fallbacks but never meets the hook."""

    router: Any = None
    current: str | None = None
    """The request's model group, if the summarizer is `current`."""
    team: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    """Whose call it is, for the proxy's logs."""
    place: Place = field(default_factory=Place)

    async def acomplete(self, request: Request) -> Reply:
        async with self.place.given_up():
            return await self._routed(request)

    async def _routed(self, request: Request) -> Reply:
        endpoint = request.endpoint
        group = self.current or endpoint.model
        served = deployments(self.router, group, self.team)
        if endpoint.api_base or endpoint.api_key_env or not (served or self.current):
            return await super().acomplete(request)
        # A group's name does not say whether its model thinks, or how much it can write.
        behind = endpoint.model_copy(update={"model": _model_of(served[0])}) if served else endpoint
        started = time.perf_counter()
        try:
            response = await self.router.acompletion(
                model=group,
                messages=request.messages,
                max_tokens=output_limit(replace(request, endpoint=behind)),
                timeout=self.timeout,
                drop_params=True,
                metadata=dict(self.metadata),
                **({"reasoning_effort": endpoint.reasoning_effort} if endpoint.reasoning_effort else {}),
            )
            return read_reply(response, time.perf_counter() - started)
        except Exception as error:
            # The cause goes to the proxy's client, and a provider's own words may quote a key from the config.
            raise without_detail(error, group) from None
