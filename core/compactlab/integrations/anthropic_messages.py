"""The body of a request to Anthropic's Messages API."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from compactlab.integrations.native import Kept, Outgoing
from compactlab.integrations.views import REASONING_BLOCKS, Block, as_text, blocks_of, call_view, view, with_text
from compactlab.models.calls import ChatMessage


class Piece(NamedTuple):
    """Some blocks of a message. Each tool result is a message of its own to the engine."""

    message: dict[str, Any]
    blocks: list[Block]


def held_elsewhere(body: dict[str, Any]) -> bool:
    blocks = (block for message in body["messages"] for block in blocks_of(message.get("content")))
    return bool(body.get("compaction")) or any(block.get("type") == "compaction" for block in blocks)


def read(body: dict[str, Any]) -> Iterator[tuple[ChatMessage, Piece]]:
    if system := blocks_of(body.get("system")):
        yield view("system", system), Piece({}, system)
    for message in body["messages"]:
        blocks = blocks_of(message.get("content"))
        results, uses, rest = _of(blocks, "tool_result"), _of(blocks, "tool_use"), _but(blocks, "tool_result")
        # What a coding tool adds after the results is not the user speaking, and starts no turn.
        added = rest if results and all(map(_is_added, rest)) else []
        for result in results:
            after = added if result is results[-1] else []
            shown = view("tool", [*blocks_of(result.get("content")), *after], tool_call_id=result.get("tool_use_id"))
            yield shown, Piece(message, [result, *after])
        if not results or len(rest) > len(added):
            calls = [call_view(use.get("id"), use.get("name"), use.get("input")) for use in uses]
            yield view(message.get("role", ""), _but(rest, "tool_use"), calls), Piece(message, rest)


def write(body: dict[str, Any], context: Iterable[Outgoing[Piece]]) -> dict[str, Any]:
    """The fields of the body that change."""
    prompt, *rest = context
    pieces = [kept.original for kept in prompt.kept if kept.original.message]
    for outgoing in rest:
        kept = [Piece(each.original.message, _blocks(each)) for each in outgoing.kept]
        if outgoing.text:
            joins = kept and kept[0].message["role"] == outgoing.role
            pieces.append(Piece(kept[0].message if joins else {"role": outgoing.role}, blocks_of(outgoing.text)))
        pieces += kept
    system = {"system": [*blocks_of(body.get("system")), *blocks_of(prompt.text)]} if prompt.text else {}
    return {"messages": _messages(pieces), **system}


def _messages(pieces: list[Piece]) -> list[dict[str, Any]]:
    whole: list[Piece] = []
    called = {block.get("id") for piece in pieces for block in piece.blocks}
    for message, blocks in pieces:
        if not whole or whole[-1].message is not message:
            whole.append(Piece(message, []))
        for block in blocks:
            # A server tool's result can come a message after its call, and is refused once the call is gone.
            orphan = message["role"] == "assistant" and "tool_use_id" in block and block["tool_use_id"] not in called
            whole[-1].blocks.append({"type": "text", "text": as_text(block)} if orphan else block)
    return [
        message if blocks == blocks_of(message.get("content")) else {**message, "content": blocks}
        for message, blocks in whole
    ]


def _blocks(kept: Kept[Piece]) -> list[Block]:
    blocks = kept.original.blocks if kept.reasoning else _but(kept.original.blocks, *REASONING_BLOCKS)
    if kept.text is None:
        return blocks
    if blocks[0].get("type") != "tool_result":
        return blocks_of(with_text(blocks, kept.text, kept.attachments))
    result, *added = blocks
    content = with_text([*blocks_of(result.get("content")), *added], kept.text, kept.attachments)
    return [{**result, "content": content}]


def _is_added(block: Block) -> bool:
    text = str(block.get("text") or "").strip()
    return not text or (text.startswith("<system-reminder>") and text.endswith("</system-reminder>"))


def _of(blocks: list[Block], kind: str) -> list[Block]:
    return [block for block in blocks if block.get("type") == kind]


def _but(blocks: list[Block], *kinds: str) -> list[Block]:
    return [block for block in blocks if block.get("type") not in kinds]
