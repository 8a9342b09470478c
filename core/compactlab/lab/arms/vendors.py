"""OpenAI's and Anthropic's own compaction."""

import json
from typing import Any

from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Context
from compactlab.engine.conversation import Conversation
from compactlab.engine.policy import Policy
from compactlab.errors import InputError
from compactlab.lab.arms.outside import Compacted, OutsideArm
from compactlab.lab.paid.conversation_client import ConversationClient
from compactlab.lab.paid.estimate import Rehearsal
from compactlab.lab.paid.model import Model, provider_of
from compactlab.lab.paid.vendor_calls import VendorRequest
from compactlab.models.calls import ChatMessage, Endpoint, ModelError, Request
from compactlab.models.catalog import model_info, table_entry

_SUMMARY_TOKENS = 4096
# It opens the readable form of a compacted history, and is never sent.
_GAP: ChatMessage = {"role": "user", "content": "…"}


def compacts_itself(endpoint: Endpoint) -> bool:
    """Whether the model is OpenAI's, or is a Claude that litellm lists as able to compact."""
    entry = table_entry(endpoint.model)
    provider = entry.get("litellm_provider")
    return provider == "openai" or (provider == "anthropic" and bool(entry.get("supports_anthropic_compaction")))


class VendorCompaction(OutsideArm):
    """The vendor compacts all that comes before the user's latest message.

    Args:
        model: An OpenAI model, or a Claude model that can compact.
    """

    def __init__(self, model: str | Endpoint | Model) -> None:
        self.model = Model.of(model)
        self._endpoint = endpoint = self.model.endpoint
        if not compacts_itself(endpoint):
            raise InputError(f"{endpoint.model} has no compaction of its own. OpenAI's and the newer Claude models do.")
        self.opaque = table_entry(endpoint.model)["litellm_provider"] == "openai"
        self._vendor = "OpenAI" if self.opaque else "Anthropic"
        self.readers = "Only OpenAI's models" if self.opaque else "Only Claude models that can compact"

    @property
    def name(self) -> str:
        return f"{self._vendor}'s compaction, by {self._endpoint.model.rpartition('/')[2]}"

    @property
    def endpoints(self) -> list[Endpoint]:
        return [self._endpoint]

    def can_be_read_by(self, model: Endpoint) -> bool:
        vendors = (table_entry(each.model).get("litellm_provider") for each in (model, self._endpoint))
        return compacts_itself(model) and len(set(vendors)) == 1 and provider_of(model) == provider_of(self._endpoint)

    def compact(self, messages: list[ChatMessage], conversation: Conversation, client: ConversationClient) -> Compacted:
        roles = [message["role"] for message in messages]
        lead = next((at for at, role in enumerate(roles) if role not in ("system", "developer")), len(roles))
        answered = roles[-1] == "assistant" and not messages[-1].get("tool_calls")
        cut = len(roles) if answered else max((at for at, role in enumerate(roles) if role == "user"), default=0)
        if cut <= lead:
            return Compacted(messages)
        items = self._ask(messages[:cut], conversation, client)
        if self.opaque:
            return Compacted([*messages[:lead], *messages[cut:]] or [_GAP], {"items": items})
        summary = {"role": "assistant", "content": "\n\n".join(block["content"] for block in items)}
        sent = [*messages[:lead], _GAP, summary, *messages[cut:]]
        return Compacted(sent, {"items": items})

    def request(self, context: Context, model: Endpoint, max_tokens: int) -> Request:
        messages = context.messages
        if context.state is None:
            return Request(model, messages, max_tokens)
        items = context.state["items"]
        if self.opaque:
            return VendorRequest(model, messages, max_tokens, operation="openai_answer", compacted=items)
        at = [message["role"] for message in messages].index("assistant")
        block = {"role": "assistant", "content": None, "provider_specific_fields": {"compaction_blocks": items}}
        return Request(model, [*messages[: at - 1], block, *messages[at + 1 :]], max_tokens)

    def _ask(self, past: list[ChatMessage], conversation: Conversation, client: ConversationClient) -> list[Any]:
        past = Compactor(Policy(mode="full")).compact(past, model=self._endpoint, tools=conversation.tools).messages
        if self.opaque:
            # This call takes no output limit, so the cap must allow for the model's own.
            most = model_info(self._endpoint.model).max_output_tokens
            request = VendorRequest(self._endpoint, past, most, operation="openai_compact")
        else:
            tools = conversation.tools or None
            request = VendorRequest(self._endpoint, past, _SUMMARY_TOKENS, tools, operation="anthropic_compact")
        text = client.complete(request).text
        if not text:
            raise ModelError(f"{self._vendor} returned no compaction.", "bad_reply")
        filler = isinstance(client.caller, Rehearsal) and not text.startswith("[")
        return [{"type": "compaction", "content": text}] if filler else list(json.loads(text))
