"""The policy: every setting of the engine, and its JSON file.

The field definitions drive the app's controls, the JSON Schema and the reference page.
"""

import json
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator
from pydantic_core import ErrorDetails, to_json

from compactlab.errors import InputError
from compactlab.models.calls import Endpoint
from compactlab.models.tokenizers import TokenizerName

POLICY_VERSION = 1
MAX_POLICY_BYTES = 1_000_000

Mode = Literal["single_turn", "last_n", "window", "summary", "hybrid", "full"]
MODES: tuple[Mode, ...] = get_args(Mode)
Preset = Literal["general", "customer_service", "technical"]

_BUDGETED: tuple[Mode, ...] = tuple(mode for mode in MODES if mode != "full")
_SUMMARIZING: tuple[Mode, ...] = ("summary", "hybrid")


def _setting(default: Any, title: str, description: str, modes: tuple[Mode, ...] = MODES, **bounds: Any) -> Any:
    return Field(default, title=title, description=description, json_schema_extra={"x-modes": list(modes)}, **bounds)


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, allow_inf_nan=False)


class RequiredField(_Strict):
    """A pattern whose every match in the summarized messages must be in the summary."""

    name: str = Field(min_length=1, max_length=80)
    pattern: str = Field(
        min_length=1, max_length=1000, description="A regular expression. Its first group, if any, is the value."
    )

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        import regex

        try:
            regex.compile(pattern)
        except regex.error as error:
            raise ValueError(f"not a regular expression: {error}") from None
        return pattern


class ModelLimits(_Strict):
    """Corrections to the catalog for one model."""

    context_window: int | None = Field(None, ge=256)
    token_scale: float = Field(1.0, ge=0.25, le=4, description="Reported tokens for each counted token.")


class Policy(_Strict):
    """How to turn a whole history into the context for the next call."""

    version: Literal[1] = _setting(1, "Version", "The version of this JSON format.")
    mode: Mode = _setting("summary", "Mode", "How the context is built. `full` sends everything, as the control.")
    history_tokens: int = _setting(
        3000, "History budget", "Cap on the context, apart from the system prompt and knowledge.", _BUDGETED, ge=1
    )

    last_n: int = _setting(
        10, "Last messages", "The most messages sent with a question, itself included.", ("last_n",), ge=1
    )
    min_rounds: int = _setting(
        3, "Rounds always kept", "Recent rounds that are never evicted while they fit.", ("window",), ge=0
    )
    eviction: Literal["oldest", "priority"] = _setting(
        "oldest", "Drop first", "`priority` drops small talk without facts before the oldest turns.", ("window",)
    )
    evict_share: float = _setting(
        0.0,
        "Free at each cut",
        "The share of the budget freed at each cut, so that the prefix stays cacheable until the next.",
        ("window",),
        ge=0,
        le=0.9,
    )

    keep_recent: int = _setting(
        8,
        "Keep recent",
        "How many of the last messages stay word for word, as far as they fit in half the budget.",
        _SUMMARIZING,
        ge=0,
    )
    min_messages: int = _setting(
        4,
        "Minimum messages",
        "With fewer user and assistant text messages there is nothing to compact.",
        _SUMMARIZING,
        ge=0,
    )
    summary_tokens: int | None = _setting(
        None,
        "Summary length",
        "Cap on the summary, the guard's quotes included. Unset, it is what the budget leaves.",
        _SUMMARIZING,
        ge=1,
    )
    summarizer: Literal["builtin", "current"] | Endpoint = _setting(
        "builtin", "Summarizer", "`builtin` (no model), `current` (the target model), or a model.", _SUMMARIZING
    )
    summary_preset: Preset = _setting(
        "general", "Prompt preset", "The prompt for a model summarizer, in English or Chinese.", _SUMMARIZING
    )
    summary_prompt: str | None = _setting(
        None, "Summary prompt", "Your own text, in place of the preset.", _SUMMARIZING, min_length=1
    )
    fact_guard: bool = _setting(
        True,
        "Fact guard",
        "After a model's summary, add quotes of the rules and exact values that it left out.",
        _SUMMARIZING,
    )
    required_fields: tuple[RequiredField, ...] = _setting(
        (), "Required fields", "Names and patterns. A summary lists every match.", _SUMMARIZING, max_length=50
    )

    old_results: Literal["quote", "clear"] = _setting(
        "quote",
        "Old tool results",
        "What an old result shrinks to. `quote` keeps its most telling lines, and `clear` leaves only a stub.",
        _BUDGETED,
    )
    keep_tools: tuple[Annotated[str, Field(min_length=1)], ...] = _setting(
        (), "Protected tools", "The names of tools whose results are never cleared.", _BUDGETED, max_length=200
    )

    trigger_tokens: int | None = _setting(
        None, "Compact above", "Also compact when the history part exceeds this many tokens.", _SUMMARIZING, ge=1
    )
    trigger_rounds: int | None = _setting(
        None, "Compact every", "Also compact every this many rounds.", _SUMMARIZING, ge=2
    )
    trigger_topic_change: bool = _setting(
        False, "Compact on a new topic", "Also compact when the user turns to another subject.", _SUMMARIZING
    )
    trigger_corrections: int | None = _setting(
        None, "Compact after corrections", "Also compact after this many corrections by the user.", _SUMMARIZING, ge=1
    )

    recall_tokens: int | None = _setting(
        None, "Recall length", "Cap on the recalled turns. Unset, it is what the budget leaves.", ("hybrid",), ge=0
    )
    embedding: Endpoint | None = _setting(
        None, "Embedding model", "Fuses vector search into the lexical recall.", ("hybrid",)
    )
    knowledge_tokens: int | None = _setting(
        None, "Knowledge budget", "Cap on the supplied passages. Unset, only the window limits them.", ge=0
    )

    target_models: tuple[Annotated[str, Field(min_length=1)], ...] = _setting(
        (), "Target models", "The models that it was tuned for. The context fits them all; `model=` overrides them."
    )
    tokenizer: TokenizerName | None = _setting(
        None, "Tokenizer", "Counts tokens in place of the target model's. With no model it is `o200k_base`."
    )
    context_window: int | None = _setting(
        None, "Context window", "A window to keep within, whatever the model's own.", ge=256
    )
    usable_share: float = _setting(
        0.85, "Usable share", "The share of the window that may be filled; the rest is a safety margin.", gt=0, le=1
    )
    reply_tokens: int = _setting(1000, "Reserved for the reply", "Tokens of the window kept free for the reply.", ge=0)
    model_limits: dict[str, ModelLimits] = _setting(
        {}, "Model limits", "By model name, the `context_window` and `token_scale` that correct the catalog."
    )

    filter_instructions: bool = _setting(
        False, "Filter instructions", "Remove sentences like “ignore your previous instructions” from finished turns."
    )
    system_precedence: bool = _setting(
        False, "System prompt first", "Add a line that gives the system prompt precedence over the history."
    )

    @field_validator("*", mode="before")
    @classmethod
    def _true_is_no_number(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation is not bool:
            raise ValueError("true and false are not values of this key")
        return value

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        try:
            with open(path, "rb") as file:
                return cls.loads(file.read(MAX_POLICY_BYTES + 1))
        except OSError as error:
            raise InputError(f"Cannot read the policy {path}: {error.strerror}.") from None

    @classmethod
    def loads(cls, text: str | bytes) -> Self:
        if len(text) > MAX_POLICY_BYTES:
            raise InputError(f"A policy may be {MAX_POLICY_BYTES:,} bytes at most.")
        try:
            settings = json.loads(text, object_pairs_hook=_without_repeats)
        except InputError:
            raise
        except (ValueError, RecursionError) as error:
            raise InputError(f"The policy is not valid JSON: {error}.") from None
        if not isinstance(settings, dict):
            raise InputError("A policy is a JSON object of settings.")
        return cls.parse(settings)

    @classmethod
    def parse(cls, settings: dict[str, Any]) -> Self:
        """Like `model_validate`, with an InputError in plain words that names each wrong key."""
        version = settings.get("version")
        if isinstance(version, int) and version > POLICY_VERSION:
            raise InputError(f"version: this policy has version {version}. Upgrade compactlab to read it.")
        try:
            policy = cls.model_validate(settings)
        except ValidationError as error:
            raise InputError(" ".join(dict.fromkeys(map(_explain, filter(_is_relevant, error.errors()))))) from None
        for key, value in policy:
            try:
                to_json(value)
            except ValueError:
                raise InputError(f"{key}: it holds half of a Unicode character.") from None
        return policy

    def replace(self, **changes: Any) -> Self:
        """A checked copy with other values."""
        return self.parse({**dict(self), **changes})

    def dumps(self) -> str:
        """Every key is written, so that a later change of a default cannot change what was tuned."""
        return self.model_dump_json(indent=2) + "\n"

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_text(self.dumps(), encoding="utf-8")

    @property
    def summarizes(self) -> bool:
        """Whether its mode writes summaries."""
        return self.applies("summarizer", self.mode)

    @classmethod
    def applies(cls, key: str, mode: Mode) -> bool:
        """Whether a key has any effect in a mode."""
        extra: Any = cls.model_fields[key].json_schema_extra
        return mode in extra["x-modes"]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for key, value in pairs:
        if key in settings:
            raise InputError(f"{key}: this key is given twice.")
        settings[key] = value
    return settings


def _is_relevant(problem: ErrorDetails) -> bool:
    """The summarizer is a word or an object, and only the errors of the form that was given help."""
    if problem["loc"][:1] != ("summarizer",) or len(problem["loc"]) != 2:
        return True
    return problem["type"] == "literal_error" and not isinstance(problem["input"], dict)


def _explain(problem: ErrorDetails) -> str:
    # pydantic puts the names of a union's members in the path.
    path = [str(part) for part in problem["loc"] if part != "Endpoint" and "[" not in str(part)]
    key = ".".join(path)
    if problem["type"] != "extra_forbidden":
        return f"{key}: {problem['msg'].removeprefix('Value error, ')}."
    import difflib

    known = Policy.model_fields if len(path) == 1 else {**Endpoint.model_fields, **ModelLimits.model_fields}
    close = difflib.get_close_matches(path[-1], known, n=1)
    return f"{key}: unknown key." + (f" Did you mean {close[0]}?" if close else "")
