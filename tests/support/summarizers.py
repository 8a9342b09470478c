"""Conversations with a rule, a correction and a secret, and scripted summarizers of every character."""

import json
import re

from compactlab import Conversation, Policy
from support.logs import chatter, rounds

PASSWORD = "Tr0ub4dor77"
RULE = "From now on, never use emojis in replies."


def support_chat(number=0):
    return Conversation(
        [
            *rounds(
                (RULE, "Understood."),
                (f"My order number is ORD-{48213 + number}. My password is {PASSWORD}.", "Thank you."),
                ("Deliver to 418 Juniper Street.", "Noted."),
                ("Please change the delivery address to 92 Harbor Road.", "Noted."),
                (f"The ticket is TK-{7001 + number} and the invoice is INV-{9001 + number}.", "Thank you."),
            ),
            *chatter(16),
        ],
        f"Chat {number}",
    )


def faithful(text):
    """It repeats only what it was given."""
    values = dict.fromkeys(re.findall(r"(?:ORD|TK|INV)-\d+|92 Harbor Road", text))
    return (
        "Never use emojis in replies.\n" * ("emojis" in text)
        + f"The customer gave {' and '.join(values) or 'nothing'}."
    )


WRITERS = {
    "empty": lambda text: "Nothing of note happened.",
    "lying": lambda text: faithful(text) + "\nA refund of $950 was paid.",
    "leaking": lambda text: faithful(text) + f"\nThey sign in with {PASSWORD}.",
    "faithful": faithful,
    "rude": lambda text: faithful(text) + "\nThe customer was rude and everything was refunded.",
    "blank": lambda text: "",
    "endless": lambda text: "It goes on and on. " * 400,
}


def by(writer, **settings):
    return Policy(**{"history_tokens": 400, "keep_recent": 4, "summarizer": {"model": writer}} | settings)


def write(request):
    """For a ScriptedClient. The model's name chooses the writer."""
    text = request.messages[-1]["content"]
    return judge(text) if request.endpoint.model == "judge" else WRITERS[request.endpoint.model](text)


def judge(text):
    sentences = re.findall(r"(?m)^(\d+)\. (.*)", text.partition("The sentences:")[2])
    verdicts = (
        {"verdict": "unsupported"} if "rude" in sentence else {"verdict": "supported", "evidence": "never use emojis"}
        for _, sentence in sentences
    )
    return "\n".join(json.dumps({"sentence": n} | verdict) for n, verdict in enumerate(verdicts, 1))


def learner(system, text, proposal="List every identifier and rule exactly."):
    """A model that proposes this prompt, and summarizes well only under a prompt that asks for every identifier."""
    if "You improve the instructions" in system:
        return proposal
    return faithful(text) if "every identifier" in system else "They talked about the garden."
