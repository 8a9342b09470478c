"""The models that a run can be priced for. They are not called, so they need no key."""

from compactlab.models.providers import PROVIDERS
from compactlab.ui.shared.model_registry import model_labels, resolve
from compactlab.ui.shared.working_policy import working_policy

_EXAMPLES = ("openai", "anthropic", "gemini", "deepseek", "dashscope")


def priceable() -> tuple[dict[str, str], list[str]]:
    """Labels by litellm name, and the names to start with: the user's models, or else one from each provider."""
    examples = [p.models[0] for p in PROVIDERS if p.prefix in _EXAMPLES and resolve(p.models[0]).prices]
    own = {name: name for name in working_policy().target_models} | model_labels()
    return own | {name: name for name in examples if name not in own}, list(own) or examples
