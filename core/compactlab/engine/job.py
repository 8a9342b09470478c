"""One call to the engine: what it was given, and the measurements that every mode needs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from compactlab.engine.budget import plan_budget
from compactlab.engine.caches import Caches
from compactlab.engine.context import Outcome
from compactlab.engine.fresh_results import cut_fresh_results
from compactlab.engine.history import History, read_message
from compactlab.engine.history.turns import with_text
from compactlab.engine.languages import labels_of, main_language
from compactlab.engine.languages.overruling import without_instructions
from compactlab.engine.policy import Policy
from compactlab.engine.providers.adapting import Adapter, Sent
from compactlab.engine.providers.dialects import dialect_for
from compactlab.engine.providers.joining import Traced
from compactlab.engine.quoting.studies import Study
from compactlab.engine.state import Memory, State, read_state, settings_digest
from compactlab.engine.tokens import LONGEST_TOKEN, MESSAGE_OVERHEAD, Meter
from compactlab.models.calls import ChatMessage, Endpoint
from compactlab.text import without_surrogates

_LANGUAGE_SAMPLE = 12
# The share of the window that the past keeps when a fresh result has to be cut anyway.
_PAST_BESIDE_A_CUT_RESULT = 0.25


@dataclass(frozen=True)
class Plan:
    """A mode's choice of what to send beside the input."""

    outcome: Outcome
    memory: Memory
    state: State | None
    skipped: Collection[int] = ()
    """Messages after the cut that are left out too."""
    notices: Sequence[ChatMessage] = ()
    """What goes first, where messages were dropped with no summary."""
    quotes: str = ""
    recalled: Collection[int] = ()
    slides: bool = False
    """Whether what was sent in earlier turns may have differed, with no compaction since."""


@dataclass
class Job:
    policy: Policy
    messages: Sequence[ChatMessage]
    state: State | None
    targets: Sequence[Endpoint]
    caches: Caches
    tools: Sequence[dict[str, Any]] | None = None
    passages: Sequence[str] = ()
    manual: bool = False
    focus: str = ""
    _blocks: dict[tuple[int, bool], list[Sent]] = field(default_factory=dict)
    _sizes: dict[tuple[int, bool], int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        policy = self.policy
        clean = without_instructions if policy.filter_instructions else None
        self.history = history = History(self.messages, clean, not self.manual, self.caches.digests)
        self.meter = meter = Meter.for_models(policy, [target.model for target in self.targets], self.caches.counts)
        # The opening sets the language, so that the fixed words stay the same from turn to turn.
        opening = history.between(0, _LANGUAGE_SAMPLE)
        self.language = main_language(message.text for message in opening if message.role == "user")
        self.labels = labels_of(self.language)
        self.dialect = dialect_for(self.targets)
        self.uses_tools = bool(self.tools) or "tool" in history.has
        self._adapter = Adapter(self.dialect, self.labels, self.uses_tools)
        self.system: list[Traced] = [
            (self._adapter.system_prompt(m), (at,)) for at, m in enumerate(history.system_prompt) if m.text.strip()
        ]
        if policy.system_precedence:
            self.system.append(({"role": "system", "content": self.labels.precedence}, ()))
        self.tool_tokens = meter.tools(self.tools)
        self.fixed_tokens = meter.messages(message for message, _ in self.system) + self.tool_tokens
        self.cut_results: dict[int, str] = {}
        """By position, the fresh results that the model's window cannot hold whole, as they are sent."""
        self.asked_tokens = self.tokens(history.asked.start, history.asked.stop)
        passages = [without_surrogates(passage) for passage in self.passages if passage.strip()]
        self.budget, self.knowledge = plan_budget(
            policy, self.targets, meter, self.fixed_tokens, self.asked_tokens, passages
        )
        self._fit_fresh_results()
        self.input_tokens = self.asked_tokens + self.tokens(history.newest.start, history.newest.stop)
        self.room = self.room_beside(self.input_tokens)

    def room_beside(self, input_tokens: int) -> int:
        """The past's tokens. An input never leaves it less than half the budget, as long as the window holds both."""
        room = max(self.budget.history - input_tokens, self.budget.history // 2)
        return room if self.budget.ceiling is None else max(min(room, self.budget.ceiling - input_tokens), 0)

    def remembered(self, start: int = 0) -> Memory | None:
        return read_state(self.state, self.history, settings_digest(self.policy, self.history, start))

    def stored(self, memory: Memory, start: int = 0) -> State:
        return memory.to_state(self.history, settings_digest(self.policy, self.history, start))

    def block(self, block: range, shortened: dict[int, str], prefix_changed: bool = False) -> list[Sent]:
        """One message or step, as the target will get it."""
        history, key = self.history, (block.start, prefix_changed)
        shorter = bool(shortened) and any(at in shortened for at in block)
        if not shorter and key in self._blocks:
            return self._blocks[key]
        messages = history.between(block.start, block.stop)
        for place, at in enumerate(block if shorter or self.cut_results else ()):
            if at in shortened:
                messages[place] = with_text(messages[place]._replace(attachments=()), shortened[at])
            elif at in self.cut_results:
                messages[place] = with_text(messages[place], self.cut_results[at])
        sent = self._adapter.block(messages, block.start >= history.pending, prefix_changed)
        return sent if shorter else self._blocks.setdefault(key, sent)

    def send_results_whole(self) -> None:
        self._cut({})

    def own(self, message: ChatMessage) -> ChatMessage:
        """One of the engine's own messages, as the target will get it."""
        return self._adapter.block([read_message(message)], False, False)[0][0]

    def tokens(self, start: int, stop: int, memory: Memory | None = None, most: float = float("inf")) -> int:
        """What the messages from `start` to `stop` take. Counting stops once it is past `most`."""
        total, shortened, seen = 0, memory.shortened if memory else {}, memory.seen if memory else 0
        # Sizes with shortened results hold only for this memory.
        sizes = {} if shortened else self._sizes
        for block in self.history.blocks_back(start, stop):
            key = block.start, block.start < seen
            if (size := sizes.get(key)) is None:
                size = 0
                for message, _ in self.block(block, shortened, block.start < seen):
                    if isinstance(text := message.get("content"), str) and len(text) > most * LONGEST_TOKEN > 0:
                        return len(text)
                    size += self.meter.message(message)
                sizes[key] = size
            total += size
            if total > most:
                break
        return total

    def past_tokens(self, memory: Memory, start: int | None = None, most: float = float("inf")) -> int:
        """What the messages from `start`, or else the cut, take apart from the input."""
        history, start = self.history, memory.covered if start is None else start
        steps = self.tokens(max(start, history.asked.stop), history.newest.start, memory, most)
        return steps + (self.tokens(start, history.pending, memory, most - steps) if steps <= most else 0)

    def opening(self, memory: Memory) -> list[ChatMessage | range]:
        """What goes before the messages that follow the cut: the summary, a pinned message and its record."""
        labels, history = self.labels, self.history
        ahead: list[ChatMessage | range] = []
        first = memory.pinned.start if memory.pinned else memory.covered
        if memory.summary and first < len(history) and history.roles[first] == "assistant":
            by_model = (
                "" if memory.summary.startswith((labels.quotes, labels.left_out)) else f"{labels.summary_follows}\n"
            )
            ahead.append({"role": "user", "content": by_model + memory.summary})
        elif memory.summary:
            ahead.append({"role": "user", "content": labels.summary_request})
            ahead.append({"role": "assistant", "content": memory.summary})
        if memory.pinned:
            ahead.append(memory.pinned)
        if memory.record:
            ahead.append({"role": "assistant", "content": memory.record})
            ahead.append({"role": "user", "content": labels.go_on})
        return ahead

    def load(self, memory: Memory, most: float = float("inf")) -> int:
        """All that the past takes. Counting stops once it is past `most`."""
        tokens = 0
        for part in self.opening(memory):
            if not isinstance(part, range):
                tokens += self.meter.message(part)
            elif part != self.history.asked:
                tokens += self.tokens(part.start, part.stop)
        if not tokens and not memory.pinned and not self._opens_with_user(memory.covered):
            tokens = MESSAGE_OVERHEAD + self.meter.text(self.labels.opening)
        return tokens + self.past_tokens(memory, most=most - tokens)

    def study(self, start: int, stop: int) -> Study:
        return self.caches.studies.of(self.history, start, stop, self.caches.reader, self.labels)

    @cached_property
    def text_wrapper_tokens(self) -> int:
        """The most that sending a summary costs beyond its text."""
        longest = max(map(self.meter.text, (self.labels.summary_request, f"{self.labels.summary_follows}\n")))
        return 2 * MESSAGE_OVERHEAD + longest

    def _cut(self, results: dict[int, str]) -> None:
        self.cut_results, self._blocks, self._sizes = results, {}, {}

    def _opens_with_user(self, position: int) -> bool:
        first = next(
            (m for m in map(self.history.__getitem__, range(position, len(self.history))) if not m.is_empty), None
        )
        return first is None or first.role == "user"

    def _fit_fresh_results(self) -> None:
        """Only the model's window can cut what the model has just asked for."""
        newest, ceiling = self.history.newest, self.budget.ceiling
        if ceiling is not None and (excess := self.asked_tokens + self.tokens(newest.start, newest.stop) - ceiling) > 0:
            spare = min(self.budget.history // 2, int(ceiling * _PAST_BESIDE_A_CUT_RESULT))
            excess += min(spare, self.load(Memory(), spare))
            self._cut(cut_fresh_results(self.history, excess, self.meter, self.labels))
            self.asked_tokens = self.tokens(self.history.asked.start, self.history.asked.stop)
