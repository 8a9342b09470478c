"""The body of a request to OpenAI's Responses API."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from compactlab.integrations.native import Kept, Outgoing
from compactlab.integrations.views import Block, as_text, blocks_of, call_view, view, with_text
from compactlab.models.calls import ChatMessage

Item = dict[str, Any]

_UNREADABLE = ("compaction", "compaction_summary", "compaction_trigger", "item_reference")
_BOOKKEEPING = ("type", "id", "call_id", "status", "name")


def held_elsewhere(body: dict[str, Any]) -> bool:
    chained = body.get("previous_response_id") or body.get("conversation")
    return bool(chained) or any(_kind(item) in _UNREADABLE for item in _items(body))


def read(body: dict[str, Any]) -> Iterator[tuple[ChatMessage, list[Item]]]:
    """All the items of one reply are one message, since a reasoning item and what follows it cannot be parted."""
    if body.get("instructions"):
        yield view("system", blocks_of(body["instructions"])), []
    for role, run in groupby(_items(body), _role):
        if role == "assistant":
            reply = list(run)
            blocks = [block for item in reply if not _call_id(item) for block in _content(item)]
            yield view(role, blocks, [_call(item) for item in reply if _call_id(item)]), reply
        elif role == "tool":
            yield from ((view(role, _output(item), tool_call_id=_answers(item)), [item]) for item in run)
        else:
            yield from ((view(role, _content(item)), [item]) for item in run)


def write(body: dict[str, Any], context: Iterable[Outgoing[list[Item]]]) -> dict[str, Any]:
    """The fields of the body that change."""
    items: list[Item] = []
    for at, outgoing in enumerate(context):
        own = [{"role": outgoing.role, "content": outgoing.text}] if outgoing.text else []
        kept = [item for each in outgoing.kept for item in _changed(each)]
        items += own + kept if at else kept + own
    return {"input": items}


def _items(body: dict[str, Any]) -> list[Item]:
    given = body["input"]
    return [{"role": "user", "content": given}] if isinstance(given, str) else given


def _kind(item: Item) -> str:
    return str(item.get("type") or ("message" if "role" in item else "item_reference"))


def _role(item: Item) -> str:
    role = item.get("role") or ("tool" if _answers(item) else "assistant")
    return "system" if role == "developer" else str(role)


def _call_id(item: Item) -> Any:
    """Set for a call that the client answers. A tool that the provider runs has its result in the same item."""
    return item.get("id" if _kind(item) == "mcp_approval_request" else "call_id")


def _answers(item: Item) -> Any:
    if _kind(item) == "mcp_approval_response":
        return item.get("approval_request_id")
    return _kind(item).endswith("_output") and item.get("call_id", item.get("id"))


def _content(item: Item) -> list[Block]:
    return blocks_of(item.get("content")) if _kind(item) == "message" else [item]


def _call(item: Item) -> Block:
    arguments = item.get("arguments") or item.get("input") or _payload(item)
    return call_view(_call_id(item), item.get("name") or _kind(item).removesuffix("_call"), arguments)


def _output(item: Item) -> list[Block]:
    if _kind(item) == "shell_call_output":
        streams = (run.get(name) for run in item["output"] for name in ("stdout", "stderr", "outcome"))
        return blocks_of([text if isinstance(text, str) else as_text(text) for text in streams if text])
    if _kind(item) == "computer_call_output":
        return [{**item["output"], "type": "input_image"}]
    return blocks_of(item["output"] if "output" in item else as_text(_payload(item)))


def _payload(item: Item) -> Item:
    return {key: value for key, value in item.items() if key not in _BOOKKEEPING}


def _changed(kept: Kept[list[Item]]) -> list[Item]:
    items = [item for item in kept.original if kept.reasoning or _kind(item) != "reasoning"]
    if kept.text is None:
        return items
    if _role(first := items[0]) == "tool":
        return [_with_output(first, kept.text, kept.attachments)]
    # One message takes the place of all that were read as one text.
    *dropped, last = [item for item in items if _kind(item) == "message"]
    content = with_text(last.get("content"), kept.text, True, "input_text" if last["role"] == "user" else "output_text")
    rewritten = {"role": last["role"], "content": content}
    return [rewritten if item is last else item for item in items if item is last or item not in dropped]


def _with_output(item: Item, text: str, attachments: bool) -> Item:
    if _kind(item) == "shell_call_output":
        return {**item, "output": [{**run, "stdout": text, "stderr": ""} for run in item["output"][-1:]]}
    if isinstance(item.get("output"), str | list):
        return {**item, "output": with_text(item["output"], text, attachments, "input_text")}
    # The API has no place for text in a screenshot or a list of tools. It goes when its step does.
    return item
