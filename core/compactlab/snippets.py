"""How to run an exported policy.json. The Export page shows these texts, and the tests execute them."""

from typing import NamedTuple


class Snippet(NamedTuple):
    language: str
    text: str


_LIBRARY = """\
from compactlab import Compactor, Policy
from litellm import completion

# Make one Compactor, and share it between all your conversations.
compactor = Compactor(Policy.load("policy.json"))


def reply(history, state, model):
    # Pass the whole conversation, and the state that the last call returned.
    context = compactor.build(history, state=state, model=model)
    answer = completion(model=model, messages=context.messages)
    # Store the new state with the conversation.
    return answer.choices[0].message.content, context.state
"""

_COMMAND_LINE = """\
compactlab compact conversations.jsonl --policy policy.json > contexts.jsonl
"""

_CI_CHECK = """\
compactlab check policy.json conversations.jsonl --min-kept 0.9
"""

_PROXY = """\
# Add this to the proxy's config.yaml. Keep policy.json in its working folder.
litellm_settings:
  callbacks: compactlab.integrations.proxy.hook

environment_variables:
  COMPACTLAB_POLICY: policy.json
"""

_LANGCHAIN = """\
from compactlab import Policy
from compactlab.integrations.langchain import CompactionMiddleware
from langchain.agents import create_agent


def make_agent(model, tools, checkpointer):
    # Add lookup=True to let the agent fetch back what was left out.
    compaction = CompactionMiddleware(Policy.load("policy.json"))
    return create_agent(model, tools, middleware=[compaction], checkpointer=checkpointer)
"""

SNIPPETS: dict[str, Snippet] = {
    "Library": Snippet("python", _LIBRARY),
    "Command line": Snippet("bash", _COMMAND_LINE),
    "CI check": Snippet("bash", _CI_CHECK),
    "LiteLLM proxy": Snippet("yaml", _PROXY),
    "LangChain": Snippet("python", _LANGCHAIN),
}
