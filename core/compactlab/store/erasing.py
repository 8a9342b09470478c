"""Removing a deleted conversation's text from the stored runs and replies. Scores and costs stay."""

from collections.abc import Callable, Collection
from typing import Any

from sqlite_utils import Database

from compactlab.store.packing import pack, unpack

Saved = dict[str, Any]

_GONE = "(deleted)"


def erase(db: Database, digests: Collection[str], ids: Collection[int] = ()) -> None:
    """`digests` are those that the conversations have had. Run it in a transaction."""
    digests = set(digests)
    for run in [run for (run,) in db.execute("SELECT id FROM runs")]:
        kind, spec, packed = db.execute("SELECT kind, spec, result FROM runs WHERE id = ?", [run]).fetchone()
        if not (saved := unpack(packed)):
            continue
        # A chat's digest changes as it grows, and runs from before 0.3.0 know it only by its place in their spec.
        asked, ran = unpack(spec).get("conversations", ()), _digests(saved)
        own = digests | {d for id, d in zip(asked, ran, strict=False) if id in ids and len(asked) == len(ran)}
        if kind in ERASERS:
            ERASERS[kind](saved, own)
            if (erased := pack(saved)) != packed:
                db.execute("UPDATE runs SET result = ? WHERE id = ?", [erased, run])
        elif not set(asked).isdisjoint(ids) or any(digest.encode() in packed for digest in own):
            db.execute("DELETE FROM runs WHERE id = ?", [run])
    # Replies from before 0.3.0 name no conversation, so any of them could be about these.
    db.execute(
        "DELETE FROM replies WHERE request NOT IN "
        "(SELECT request FROM reply_origins WHERE digest NOT IN (SELECT value FROM json_each(?)))",
        [pack(list(digests)).decode()],
    )


def _digests(saved: Saved) -> list[str]:
    return saved.get("digests") or list(dict.fromkeys(trace["digest"] for trace in saved.get("traces", ())))


def _mark_deleted(saved: Saved, digests: set[str]) -> set[int]:
    """Erases the titles, and gives the places of these conversations in the run."""
    places = {place for place, digest in enumerate(saved["digests"]) if digest in digests}
    for place in places:
        saved["titles"][place] = f"Deleted conversation {place + 1}"
        saved["deleted"] = sorted({*saved.get("deleted", ()), place})
    return places


def _from_summary(summary: Saved) -> None:
    summary |= {"text": _GONE, "added": ""}
    for statement in summary["statements"]:
        statement |= {"text": _GONE, "evidence": _GONE, "invented": [_GONE] * len(statement["invented"])}


def _from_summaries(saved: Saved, digests: set[str]) -> None:
    places = _mark_deleted(saved, digests)
    for trial in (trial for trial in saved["trials"] if trial["conversation"] in places):
        _from_summary(trial["summary"])
        trial |= {"reason": trial["reason"] and "Its conversation was deleted."}
        trial["outdated"] = [_GONE] * len(trial["outdated"])
        for fact in trial["facts"]:
            fact["text"] = _GONE


def _from_grid(grid: Saved, digests: set[str]) -> None:
    if not (places := _mark_deleted(grid, digests)):
        return
    for written in grid.get("summaries", ()):
        if written["conversation"] in places:
            _from_summary(written["summary"])
    for question in [*grid["questions"], *(question for question, _ in grid["set_aside"])]:
        if question["conversation"] in places:
            question["probe"] |= {"question": _GONE, "answers": [_GONE], "outdated": []}
    for answer in grid["answers"]:
        if grid["questions"][answer["question"]]["conversation"] in places:
            answer |= {"text": "Its conversation was deleted.", "request": None}
    used = {answer["request"] for answer in grid["answers"]}
    requests: list[list[int]] = [request if number in used else [] for number, request in enumerate(grid["requests"])]
    moved = {old: new for new, old in enumerate(sorted({place for request in requests for place in request}))}
    grid["messages"] = [grid["messages"][old] for old in moved]
    grid["requests"] = [[moved[old] for old in request] for request in requests]


def _from_replay(replay: Saved, digests: set[str]) -> None:
    numbers = {digest: number for number, digest in enumerate(_digests(replay), 1)}
    for trace in replay["traces"]:
        if trace["digest"] in digests:
            trace |= {"title": f"Deleted conversation {numbers[trace['digest']]}", "facts": []}


ERASERS: dict[str, Callable[[Saved, set[str]], None]] = {
    "grid": _from_grid,
    "replay": _from_replay,
    "summaries": _from_summaries,
    "improvement": lambda saved, digests: None,  # It holds prompts and figures, and no conversation's text.
    "search": lambda saved, digests: None,  # It holds figures and no text.
}
"""By kind of run. A run of any other kind is deleted whole with a conversation that it used."""
