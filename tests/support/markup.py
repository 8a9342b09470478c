"""The HTML of a page under AppTest, with that of the elements which the browser updates in place."""

import json


def markup(at):
    parts = [element.proto.body for element in at.get("html") if "<style>" not in element.proto.body]
    for element in at.get("bidi_component"):
        data = json.loads(element.proto.bytes)
        parts += [data.get("heading", ""), data.get("around", ""), *data.get("parts", ())]
    return " ".join(parts)
