"""The transcripts that a Compactor has made, and all that it has worked out from them."""

from bisect import bisect_left
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import TypeVar, cast

from compactlab.caching import Recent, SharedCache
from compactlab.engine.history import History, Message
from compactlab.engine.languages.language import Labels
from compactlab.engine.quoting.reader import Reader
from compactlab.engine.quoting.transcript import Transcript, Utterance, read_transcript

T = TypeVar("T")

_CACHE_BYTES = 48_000_000


class Study:
    """A transcript, with what is worked out from it whatever the budget. Cached apart, they would evict each other."""

    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self._found: dict[Hashable, object] = {}

    def __getitem__(self, work_out: Callable[[Transcript], T]) -> T:
        """`study[Links]` is `Links(transcript)`, made once."""
        if work_out not in self._found:
            self._found[work_out] = work_out(self.transcript)
        return cast(T, self._found[work_out])

    @cached_property
    def nbytes(self) -> int:
        """The texts and their search index, and the passages and links of as many as are ever read closely."""
        said = self.transcript.utterances
        return sum([300 + one.passages.nbytes for one in said]) + 4000 * min(len(said), 1000)


class Studies:
    def __init__(self) -> None:
        self._studies: SharedCache[Hashable, Study] = SharedCache(_CACHE_BYTES, lambda study: study.nbytes)
        self._covering: Recent[Hashable, Hashable] = Recent(2_000_000, lambda beginning, key: 300)
        """By a beginning of a history, the key of the last study that went at least as far."""

    def of(self, history: History, start: int, stop: int, reader: Reader, labels: Labels) -> Study:
        # The digest leaves out the ids that pair each call with its result.
        pairing = hash(tuple(map(_ids, history.between(start, stop)))) if "tool" in history.has else 0
        setting = start, history.lead, labels.quotes
        key = setting, history.digest(stop), pairing
        if study := self._studies.peek(key):
            return study
        beginnings = [(length, (setting, digest)) for length, digest in history.milestones(stop) if length > start]
        known = ((length, self._studies.peek(self._covering.find(each))) for length, each in reversed(beginnings))
        read = next((_shareable(study.transcript, length) for length, study in known if study), [])
        for _, each in beginnings:
            self._covering.put(each, key)
        return self._studies.put(key, Study(read_transcript(history, start, stop, reader, labels, read=read)))


def _shareable(transcript: Transcript, stop: int) -> list[Utterance]:
    """Its utterances before a position, and before any tool step, since what a step means depends on later ones."""
    said = transcript.utterances
    stop = min([stop, *(said[action.at].position for action in transcript.actions[:1])])
    return said[: bisect_left(said, stop, key=lambda one: one.position)]


def _ids(message: Message) -> tuple[str, ...]:
    return str(message.raw.get("tool_call_id")), *(call.id for call in message.calls)
