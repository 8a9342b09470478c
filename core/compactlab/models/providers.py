"""The common providers with their keys and current models, and URLs for local servers and gateways."""

import re
from dataclasses import dataclass
from functools import cache
from urllib.parse import urlsplit

from compactlab.errors import InputError
from compactlab.models.catalog import model_info, price_table
from compactlab.models.keys import find_key


@dataclass(frozen=True)
class Provider:
    name: str
    prefix: str
    """What litellm puts before the slash in a model's name."""
    key_variable: str
    chat_names: str
    """A pattern for the names of its general chat models."""
    other_key_variable: str | None = None

    @property
    def variable_in_use(self) -> str | None:
        return next((name for name in (self.key_variable, self.other_key_variable) if name and find_key(name)), None)

    @property
    def has_key(self) -> bool:
        return self.variable_in_use is not None

    @property
    def models(self) -> tuple[str, ...]:
        """A few current chat models as litellm names, cheapest first."""
        return _current_models(self.prefix, self.chat_names)


PROVIDERS = (
    Provider("OpenAI", "openai", "OPENAI_API_KEY", r"gpt-[\d.]+(-[a-z]+)?"),
    Provider("Anthropic", "anthropic", "ANTHROPIC_API_KEY", r"claude-[a-z]+(-\d\d?)+"),
    Provider("Gemini", "gemini", "GEMINI_API_KEY", r"gemini-[\d.]+(-[a-z]+)+", "GOOGLE_API_KEY"),
    Provider("DeepSeek", "deepseek", "DEEPSEEK_API_KEY", r"deepseek-(v[\d.]+-)?[a-z]+"),
    Provider("DashScope (Qwen)", "dashscope", "DASHSCOPE_API_KEY", r"qwen[\d.]+-[a-z]+"),
    Provider("OpenRouter", "openrouter", "OPENROUTER_API_KEY", r".+"),
    Provider("Moonshot (Kimi)", "moonshot", "MOONSHOT_API_KEY", r"kimi-k[\d.]+(-[a-z]+)?"),
    Provider("Z.ai (GLM)", "zai", "ZAI_API_KEY", r"glm-[\d.]+(-[a-z]+)?"),
    Provider("xAI", "xai", "XAI_API_KEY", r"grok-[\d.]+"),
    Provider("Mistral", "mistral", "MISTRAL_API_KEY", r"mistral-[a-z]+-latest"),
    Provider("Groq", "groq", "GROQ_API_KEY", r".+"),
)
LOCAL_SERVERS = {
    "Ollama": "http://localhost:11434/v1",
    "llama.cpp": "http://localhost:8080/v1",
    "vLLM": "http://localhost:8000/v1",
    "LiteLLM gateway": "http://localhost:4000/v1",
}

_SPECIALISED = re.compile(r"preview|audio|tts|image|vision|search|code|guard|cyber")
_LISTED = 6
_OWN_PATHS = ("anthropic/", "azure/", "ollama/", "ollama_chat/")


def server_url(typed: str, model: str = "") -> str:
    """A server's base URL from a loosely `typed` one. Raises InputError, which never repeats what was typed.

    A bare address gets the path /v1, unless the `model` is named for a protocol that has paths of its own.
    """
    url = typed.strip().rstrip("/").removesuffix("/chat/completions")
    if "@" in url.split("://")[-1].partition("/")[0] or "?" in url:
        raise InputError("The URL may not hold a password or a query. Put the key in the API key field.")
    try:
        parts = urlsplit(url if "://" in url else f"{'http' if _looks_local(url) else 'https'}://{url}")
        valid = (
            parts.scheme in ("http", "https") and re.fullmatch(r"[\w.:-]*\w", parts.hostname or "") and parts.port != 0
        )
    except ValueError:
        valid = False
    if not valid or re.search(r"\s|^https?:?(/[^/]|$)", url, re.IGNORECASE):
        raise InputError("The URL is not valid. It should look like http://localhost:8000/v1.")
    usual_path = "" if model.startswith(_OWN_PATHS) else "/v1"
    return parts._replace(path=parts.path or usual_path, fragment="").geturl()


def _looks_local(address: str) -> bool:
    """A port, a bare host name or an IP address. A public name without a scheme gets TLS."""
    host = address.partition("/")[0]
    return ":" in host or "." not in host or host.replace(".", "").isdigit()


@cache
def _current_models(prefix: str, chat_names: str) -> tuple[str, ...]:
    prices = {}
    for key, entry in price_table().items():
        if entry.get("litellm_provider") != prefix or entry.get("mode") != "chat":
            continue
        name = key.removeprefix(f"{prefix}/")
        retiring = entry.keys() & {"deprecation_date", "successor_model", "alias_of"}
        if retiring or not re.fullmatch(chat_names, name) or _SPECIALISED.search(name):
            continue
        if price := model_info(f"{prefix}/{name}").prices:
            prices[name] = price.input + price.output
    newest_of_line: dict[str, str] = {}
    for name in sorted(prices, key=_version, reverse=True):
        newest_of_line.setdefault(re.sub(r"[\d.-]", "", name), name)
    # The cheapest line stays even when it is older, since summaries seldom need more.
    newest = list(newest_of_line.values())
    chosen = dict.fromkeys([*sorted(newest, key=prices.__getitem__)[:1], *newest])
    return tuple(f"{prefix}/{name}" for name in sorted(list(chosen)[:_LISTED], key=prices.__getitem__))


def _version(name: str) -> float:
    found = re.search(r"\d+([.-]\d+)?", name)
    return float(found[0].replace("-", ".")) if found else 0.0
