"""The main path against one model: it summarizes a chat, calls a tool with what the summary kept, and answers."""

import json

from compactlab import Compactor, Policy
from compactlab.models.calls import Request
from compactlab.models.client import LiteLLMClient

ORDER, TOWN = "QT-58204", "Tavira"
TRACK = {
    "type": "function",
    "function": {
        "name": "track_order",
        "description": "Says where an order is now.",
        "parameters": {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]},
    },
}
_PARTS = "frame saddle chain bell basket pump lock light mirror stand pedal tyre brake gear grip spoke"


def _history():
    call = {
        "id": "call_1",
        "type": "function",
        "function": {"name": "track_order", "arguments": json.dumps({"order": ORDER})},
    }
    messages = [
        {"role": "system", "content": "You help a bicycle shop's customers. Use track_order to see where an order is."},
        {"role": "user", "content": f"I ordered a bicycle. My order number is {ORDER}. Has it left yet?"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_1", "content": "Not dispatched yet."},
        {"role": "assistant", "content": "It has not left the workshop yet."},
    ]
    for part in _PARTS.split():
        advice = (
            f"Wipe the {part} with a dry cloth after a wet ride, and look it over once a month. If the {part} is "
            "loose, bent or noisy, bring the bicycle in before you ride it again, and we will check it while you wait."
        )
        messages += [
            {"role": "user", "content": f"How do I care for the {part}?"},
            {"role": "assistant", "content": advice},
        ]
    return [*messages, {"role": "user", "content": "Please track my order again, and tell me which town it is in."}]


def check_main_path(endpoint):
    client, messages = LiteLLMClient(), _history()
    compactor = Compactor(Policy(mode="summary", history_tokens=800, keep_recent=2, summarizer="current"), client)

    context = compactor.build(messages, model=endpoint)
    assert context.outcome.status == "compacted", f"No summary was written: {context.outcome.reason}"
    assert ORDER in context.summary, f"The summary lost the order number: {context.summary}"

    asking = client.complete(Request(endpoint, context.messages, 300, tools=[TRACK]))
    assert ORDER in str(asking.tool_calls), f"The model did not track the order. It said: {asking.text}"
    results = [
        {"role": "tool", "tool_call_id": call["id"], "content": f"It is in {TOWN}."} for call in asking.tool_calls
    ]

    context = compactor.build([*messages, asking.tool_step, *results], context.state, model=endpoint)
    *_, answer = client.stream(Request(endpoint, context.messages, 300, tools=[TRACK]))
    assert (answer.finish, TOWN in answer.text) == ("stop", True), f"The model answered: {answer.text}"
    assert answer.usage, "The provider reported no usage."
