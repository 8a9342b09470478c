"""The real litellm proxy on loopback, configured with the snippet that the Export page shows."""

import sys
from contextlib import contextmanager
from pathlib import Path

import yaml
from openai import OpenAI

from compactlab.snippets import SNIPPETS
from support.browser import App
from support.standins import MODELS

PROVIDER_KEY = "provider-key-in-the-config"
# Virtual keys need Postgres. This gives each bearer token an identity of its own, as they would.
_AUTH = """\
from fastapi import Request
from litellm.proxy._types import UserAPIKeyAuth


async def check(request: Request, api_key: str):
    return UserAPIKeyAuth(api_key=api_key)
"""


def deployment(group, server, provider, **model_info):
    parameters = {"model": MODELS[provider], "api_base": server.url(provider), "api_key": PROVIDER_KEY}
    return {"model_name": group, "litellm_params": parameters, "model_info": model_info}


@contextmanager
def running_proxy(folder, policy, deployments, aliases=None, **general_settings):
    """Gives a function from an API key to an OpenAI client."""
    config = yaml.safe_load(SNIPPETS["LiteLLM proxy"].text) | {
        "model_list": deployments,
        "router_settings": {"num_retries": 0, "disable_cooldowns": True, "model_group_alias": aliases or {}},
        "general_settings": {"master_key": "sk-" + "0a1b2c3d" * 5, "custom_auth": "auth.check", **general_settings},
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    (folder / "auth.py").write_text(_AUTH)
    policy.save(folder / "policy.json")
    litellm = str(Path(sys.executable).with_name("litellm"))
    proxy = App(folder, (litellm, "--config", "config.yaml", "--host", "127.0.0.1", "--port"))
    try:
        proxy.start(seconds=300, LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION")
        yield lambda key="sk-tenant": OpenAI(base_url=f"{proxy.url}/v1", api_key=key, max_retries=0)
    finally:
        proxy.kill()
