"""Small conversations with facts planted at known places."""

import json

from compactlab import Conversation, Probe
from compactlab.engine.audit import visible_text

CHATTER = ("The weather has been mild and the garden is coming along.", "That sounds pleasant, enjoy the fresh air.")


def rounds(*pairs):
    return [
        {"role": role, "content": text}
        for pair in pairs
        for role, text in zip(("user", "assistant"), pair, strict=True)
    ]


def chatter(count):
    return rounds(*[CHATTER] * count)


def order_chat(number=0, filler=30):
    """The order number is given first and reused last, and the city changes on the way."""
    order = f"ORD-{48213 + number}"
    messages = [
        *rounds((f"My order number is {order}.", "Thank you."), ("Ship it to Lisbon.", "Noted.")),
        *chatter(filler // 2),
        *rounds(("Actually, ship it to Porto instead.", "Done.")),
        *chatter(filler // 2),
        *rounds(("Has it left yet?", f"Yes, order {order} left today.")),
        *chatter(filler // 2),
    ]
    probes = (
        Probe("What is my order number?", (order,), source=0),
        Probe("Which city does it go to?", ("Porto",), ("Lisbon",), source=4 + filler // 2 * 2),
    )
    return Conversation(messages, f"Order {number}", probes=probes)


def echo(request):
    """A reader that repeats its whole context, and so misses only what is not there."""
    return visible_text(request.messages)


def write_log(path, conversations):
    from compactlab.formats import to_record

    path.write_text("\n".join(json.dumps(to_record(conversation)) for conversation in conversations))
    return str(path)
