"""Tool calls with their results. What is guessed here only decides which of them get room."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal

from compactlab.engine.quoting.outcomes import names_a_file
from compactlab.engine.quoting.reader import Passages

Purpose = Literal["plan", "instructions", "edit", "read", "command", "other"]

_WORDS_OF_A_NAME = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_PLANS = frozenset({"plan", "todo", "todos", "checklist", "tracker"})
_EDITS = frozenset({"write", "edit", "patch", "replace", "insert", "create", "append"})
_READS = frozenset(
    {"read", "get", "list", "search", "find", "view", "open", "show", "fetch", "query", "look", "lookup", "think"}
    | {"grep", "glob", "rg", "ls", "cat", "head", "tail", "nl", "pwd", "tree", "wc", "calculate"}
)
# The verb of a shell or an editor: its first word, past any `cd somewhere &&` or `bash -c`.
_COMMAND = re.compile(
    r'"(?:command|cmd|action)":\s*\[?\s*(?:"\w*sh",\s*"-\w*c",\s*)?"?(?:cd \S+ && )?(sed -n|\w+)( [\w./-]+)?'
)
_INSTRUCTION_FILE = re.compile(r"(?:AGENTS|CLAUDE|GEMINI|SKILL|CONTRIBUTING)\.md|\.cursorrules|instructions\.md")
_LONGEST_WITHOUT_A_PLAN = len("{}")
_LABEL = re.compile(r"[A-Z][^:\d]{1,20}")
_ENVELOPE = 8
_DIGITS = re.compile(r"\d+")


@dataclass(slots=True)
class Action:
    tool: str
    arguments: int
    """Their hash."""
    at: int
    """The call's place in the transcript. Its result, if it has one, comes next."""
    call: Passages
    result: Passages | None = None
    purpose: Purpose = "other"
    latest: "Action | None" = None
    """The last later call that did the same thing, or put its failure right."""
    retry: "Action | None" = None
    """After a call that failed, the next like it that did not, such as the same tests with other options."""
    repeats: int = 1
    """How many times the very same call has had this outcome."""
    likeness: int = 0
    """How many later calls differ from it only in their numbers."""
    usual_arguments: Collection[int] = ()
    """The call's passages that most calls of this tool have too, such as a working folder."""
    envelope: Collection[int] = ()
    """The result's passages that only frame it, as in most results of this tool: "Wall time: 0.2 s"."""

    @property
    def failed(self) -> bool:
        return self.result is not None and self.result.failed

    @property
    def target(self) -> str:
        return " ".join([self.call.items[at].text for at in self.call.keys])

    @property
    def outcome(self) -> str:
        return " ".join([self.result.items[at].text for at in self.result.keys]) if self.result else ""


def settle(actions: list[Action]) -> None:
    """Works out what each was for, and which were done again, and which of its parts say nothing new."""
    for action, usual in zip(actions, _usual(actions, _later_arguments), strict=True):
        action.usual_arguments = usual
    for action, usual in zip(actions, _usual(actions, _opening_labels), strict=True):
        action.envelope = usual
    newest: dict[tuple[str, int], Action] = {}
    next_success: dict[tuple[str, ...], Action] = {}
    shapes: Counter[tuple[str, str]] = Counter()
    for action in reversed(actions):
        target, outcome = action.target, action.outcome
        action.purpose = _purpose(action.tool, target)
        # Each new plan takes the place of the one before, whatever it says.
        same = (
            action.tool,
            0 if action.purpose == "plan" and len(target) > _LONGEST_WITHOUT_A_PLAN else action.arguments,
        )
        if (later := newest.setdefault(same, action)) is not action:
            action.latest = later
            later.repeats += later.arguments == action.arguments and later.outcome == outcome
        if action.purpose == "edit":
            edited = newest.setdefault((target, 0), action) if not action.failed else newest.get((target, 0))
            # An edit that failed was put right by a later one of the same file.
            action.latest = action.latest or (edited if action.failed else None)
        if action.purpose in ("command", "other"):
            kind = (action.tool, *(command.groups() if (command := _COMMAND.search(target)) else ()))
            if action.failed:
                action.retry = next_success.get(kind)
            elif action.result:
                next_success[kind] = action
        shape = action.tool, _DIGITS.sub("0", f"{target} {outcome}")
        action.likeness = shapes[shape]
        shapes[shape] += 1


def _usual(actions: list[Action], parts_of: Callable[[Action], dict[int, str]]) -> list[list[int]]:
    """For each action, the places of those parts that most actions of its tool have."""
    parts, calls = list(map(parts_of, actions)), Counter(action.tool for action in actions)
    counts = Counter(
        (action.tool, part) for action, own in zip(actions, parts, strict=True) for part in set(own.values())
    )
    return [
        [place for place, part in own.items() if counts[action.tool, part] > max(calls[action.tool] / 2, 2)]
        for action, own in zip(actions, parts, strict=True)
    ]


def _later_arguments(action: Action) -> dict[int, str]:
    """The first argument, a file and an identifier always stay, to say what was acted on."""
    fields = ((place, action.call.items[place]) for place in action.call.keys[1:])
    return {
        place: item.text.strip("{},") for place, item in fields if not (names_a_file(item.text) or item.has_identifier)
    }


def _opening_labels(action: Action) -> dict[int, str]:
    """Only a shell or an editor frames its output. Another tool's labelled lines are the data itself."""
    frames = _COMMAND.search(action.target)
    opening = enumerate(action.result.items[:_ENVELOPE] if action.result and frames else ())
    return {place: label[0] for place, item in opening if (label := _LABEL.match(item.text))}


def _purpose(tool: str, target: str) -> Purpose:
    name = [word.lower() for word in _WORDS_OF_A_NAME.findall(tool)]
    command = _COMMAND.search(target)
    # An editor also views files, so a verb among the arguments counts for more than the tool's name.
    verbs = set(command[1].replace("sed -n", "cat").split("_") if command else ())
    verbs = verbs if verbs & _READS else verbs | set(name)
    if _PLANS.intersection(name):
        return "plan"
    if verbs & _EDITS:
        return "edit"
    if "skill" in name or (verbs & _READS and _INSTRUCTION_FILE.search(target)):
        return "instructions"
    return "read" if verbs & _READS else "command" if command else "other"
