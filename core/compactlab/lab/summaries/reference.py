"""What a conversation really holds, to check its summaries against."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from sentencex import segment

from compactlab.engine.audit import Fact, find_facts
from compactlab.engine.caches import Caches
from compactlab.engine.context import Context
from compactlab.engine.conversation import Conversation
from compactlab.engine.history import read_message
from compactlab.engine.job import Job
from compactlab.engine.languages import language_of
from compactlab.engine.matching import Haystack
from compactlab.engine.policy import Policy, RequiredField
from compactlab.engine.quoting.secrets import find_secrets, masked
from compactlab.engine.state import BUILTIN, Memory
from compactlab.engine.summary.guard import invented_values
from compactlab.engine.summary.writing import own_text
from compactlab.lab.summaries.summary import Statement, Summary
from compactlab.text import without_surrogates

_BULLET = re.compile(r"^\s*(?:[-*•#>]+|\d+[.)])\s+")


class Reference:
    """Each part is worked out when it is first needed. `fields` are required fields, which count as facts."""

    def __init__(self, conversation: Conversation, fields: tuple[RequiredField, ...] = ()) -> None:
        self.conversation, self._fields = conversation, fields

    @cached_property
    def all_facts(self) -> list[tuple[int, Fact]]:
        """Each with the index of its message."""
        return find_facts(self.conversation.messages, self._fields)

    @cached_property
    def facts(self) -> list[tuple[int, Fact]]:
        """Those that still hold, which are the ones that "Facts kept" counts on every page."""
        return [(index, fact) for index, fact in self.all_facts if not fact.replaced_by]

    @cached_property
    def secrets(self) -> set[str]:
        utterances = self._job.study(0, len(self._job.history)).transcript.utterances
        return {secret for said in utterances for secret in said.passages.secrets}

    @cached_property
    def texts(self) -> list[str]:
        """Of each message."""
        read = map(read_message, self.conversation.messages)
        return [without_surrogates(f"{message.day} {message.full_text}".strip()) for message in read]

    @cached_property
    def said(self) -> Haystack:
        return Haystack("\n".join(self.texts))

    @cached_property
    def language(self) -> str:
        messages = zip(self.conversation.messages, self.texts, strict=True)
        return language_in(text for message, text in messages if message["role"] == "user")

    @cached_property
    def _job(self) -> Job:
        return Job(Policy(), self.conversation.messages, None, [], Caches(), manual=True)

    def masked(self, text: str) -> str:
        return masked(without_surrogates(text), {*self.secrets, *find_secrets(text)}, self._job.labels.mask)

    def written(self, context: Context, by_model: bool) -> tuple[str, str]:
        """What a policy's summarizer wrote itself, and the quotes that the engine added."""
        state = context.state or {}
        parts = [state.get("summary", ""), state.get("record", "")]
        memory = Memory(written_by=state.get("written_by", BUILTIN))
        # Quotes that took the place of a model's text are no work of that model.
        replaced = by_model and memory.written_by == BUILTIN
        own = ["" if replaced else own_text(self._job, memory, f"\n\n{part}").strip() for part in parts]
        added = (part.strip().removeprefix(text) for part, text in zip(parts, own, strict=True))
        return "\n\n".join(own).strip(), "\n\n".join(added).strip()

    def inspect(self, text: str, added: str = "", replies: Iterable[str] = ()) -> Summary:
        """`replies` are the model's as they came, before the engine masked them."""
        raw = "\n".join([text, *replies])
        suspects = {*self.secrets, *(secret for secret in find_secrets(raw) if secret in self.said)}
        # A card number is known both with and without its spaces.
        leaked = {re.sub("[ -]", "", secret) for secret in suspects if masked(raw, [secret], "") != raw}
        text = self.masked(text)
        invented = invented_values(text, self.texts)
        statements = [Statement(s, [value for value in invented if value in s]) for s in _sentences(text)]
        # The end of a sentence may have been seen in the middle of a value, such as an address.
        statements += (Statement(v, [v]) for v in invented if not any(v in s.invented for s in statements))
        return Summary(text, self.masked(added), statements, len(leaked))


def language_in(texts: Iterable[str]) -> str:
    """The code of the language that most of the text is in, or "other"."""
    sizes: Counter[str] = Counter()
    for text in texts:
        language = language_of(text)
        sizes[language.code if language else "other"] += len(text.encode())
    # Code, paths and lists of values are in no language, and may well be most of a summary.
    known = [code for code, size in sizes.most_common() if code != "other" and size >= sizes.total() / 4]
    return known[0] if known else "other"


def _sentences(text: str) -> list[str]:
    """A heading says nothing, and is left out."""
    lines = [_BULLET.sub("", line).strip() for line in text.splitlines() if not re.match(r"#+ \D*$", line)]
    lines = [line for line in lines if not re.fullmatch(r"\D{0,40}[:：]\**", line)]
    sentences = (s.strip() for line in lines if line for s in segment(language_in([line]).replace("other", "en"), line))
    return [sentence for sentence in sentences if any(map(str.isalnum, sentence))]
