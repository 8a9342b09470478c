"""Cutting the middle out of a fresh tool result that the model's window cannot hold."""

from compactlab.engine.history import History
from compactlab.engine.languages.language import Labels
from compactlab.engine.tokens import Meter


def cut_fresh_results(history: History, excess: int, meter: Meter, labels: Labels) -> dict[int, str]:
    """By position, the input's largest results, shorter by `excess` tokens in all."""
    sizes = {
        at: meter.text(history[at].text) for at in (*history.asked, *history.newest) if history.roles[at] == "tool"
    }
    left = sum(sizes.values()) - excess
    cut: dict[int, str] = {}
    for done, at in enumerate(sorted(sizes, key=sizes.__getitem__)):
        share = max(left // (len(sizes) - done), 0)
        if sizes[at] > share:
            shorter = _head_and_tail(history[at].text, history.number(at), share, meter, labels)
            cut |= {at: shorter} if meter.text(shorter) < sizes[at] else {}
        left -= min(sizes[at], share)
    return cut


def _head_and_tail(text: str, number: int, tokens: int, meter: Meter, labels: Labels) -> str:
    cut, length = text, len(text)
    while (cost := meter.text(cut)) > tokens and length > 0:
        length = max(min(length - 20, length * tokens // cost), 0)
        head, tail = text[: length * 2 // 3], text[len(text) - length // 3 :]
        # Whole lines, where there are lines.
        head = head[: max(head.rfind("\n", len(head) // 2), 0) or None]
        tail = tail[tail.find("\n", 0, len(tail) // 2) + 1 :]
        cut = f"{head}\n{labels.cut.format(missing=len(text) - len(head) - len(tail), number=number)}\n{tail}"
    return cut
