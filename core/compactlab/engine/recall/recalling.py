"""Quoting the old messages that bear on the current question, to go ahead of it."""

from collections.abc import Callable, Collection
from typing import cast

from compactlab.engine.job import Job
from compactlab.engine.languages import cues_of
from compactlab.engine.quoting.selection import Selection
from compactlab.engine.quoting.text import written
from compactlab.engine.recall.lexical import Scores
from compactlab.engine.recall.ranking import Archive
from compactlab.engine.recall.vectors import similarities
from compactlab.engine.steps import Steps
from compactlab.models.calls import ModelError

# Only a text that is asked for again takes more than this share of the room. Any other gives its best passages.
_LARGEST_SHARE = 0.4
_LEAST_QUOTE = 12
# Looking on for a message small enough to fit stops after this many that did not.
_MOST_MISSES = 30
# A question with fewer content words, such as "and the second one?", leans on the turn before it.
_SELF_CONTAINED = 2
_BORROWED_TERM = 0.3
_BORROWED = 3
_TEXT = 300


def recall(job: Job, stop: int, room: int, summary: str) -> Steps[tuple[str, set[int], tuple[str, ...]]]:
    """The text to put ahead of the question within `room`, the positions that it quotes, and any warnings."""
    history, labels, lexicon = job.history, job.labels, job.caches.reader.lexicon
    transcript = job.transcript(0, stop)
    if not transcript.utterances:
        return "", set(), ()
    key = "archive", id(transcript)
    archive = cast("Archive", job.caches.derived.get(key, lambda: Archive(transcript, lexicon)))
    asking = [history[at] for at in history.asked if history.roles[at] == "user"]
    question, warnings = asking[-1].text[-4000:], []
    terms = dict.fromkeys(lexicon.terms(question), 1.0)
    before = []
    if len(terms) < _SELF_CONTAINED or cues_of(question) & {"consent", "leans"}:
        before = history.between(history.turn_before(history.pending), history.asked.stop - 1)
    said = (message.text[:2000] for message in before if message.role != "tool")
    borrowed = [term for text in said for term in lexicon.terms(text)]
    terms = dict.fromkeys(borrowed, _BORROWED_TERM * min(_BORROWED / max(len(borrowed), 1), 1)) | terms
    cosines = None
    if job.policy.embedding:
        texts = [
            transcript.without_secrets(" ".join(item.text for item in one.passages.items[:60]), one.passages.secrets)
            for one in transcript.utterances
        ]
        try:
            cosines = yield from similarities(job.caches.vectors, job.policy.embedding, question, texts)
        except ModelError as error:
            warnings.append(f"The embedding model failed, so recall used words alone. {error}")
    relevance = archive.relevance(question, terms, asking[-1].day, cosines)
    selection = Selection(archive.links, transcript, job.meter.text)

    def text() -> str:
        return f"{labels.recalled}\n{written(transcript, selection.taken)}\n{labels.question}\n"

    # The question's first word may cost a token more after the heading than on its own.
    room -= 2
    selection.used = job.meter.text(text())
    if (again := _asked_for_again(archive, question, relevance)) is not None:
        selection.take(transcript.quotes_of(again), room)
    quote_best(selection, archive.ranked(relevance), terms, room, lambda: job.meter.text(text()))
    positions = {transcript.utterances[at].position for at, _ in selection.taken}
    return text() if positions else "", positions, tuple(warnings)


def quote_best(
    selection: Selection, ranked: list[int], terms: Collection[str], room: int, measure: Callable[[], int]
) -> None:
    """Whole messages in their order of rank, and of a long one the passages that hold the terms."""
    transcript, misses = selection.transcript, 0
    for at in ranked:
        limit = min(room, selection.used + max(room * _LARGEST_SHARE, _LEAST_QUOTE))
        quotes = transcript.quotes_of(at)
        if transcript.utterances[at].passages.is_whole and selection.take(quotes, limit):
            continue
        if limit < room or misses < 3:
            matches = {
                quote: sum(w for term, w in transcript[quote].terms.items() if term in terms) for quote in quotes
            }
            best = sorted(filter(matches.__getitem__, quotes), key=lambda quote: -matches[quote])
            # What follows a match often holds the answer.
            selection.take_each(([q, *quotes[q[1] + 1 : q[1] + 2]] for q in best), limit)
        if limit >= room:
            selection.shrink_to(room, measure) if not misses % 10 else None
            misses += 1
        if misses > _MOST_MISSES or room - selection.used < _LEAST_QUOTE:
            break
    selection.shrink_to(room, measure)


def _asked_for_again(archive: Archive, question: str, relevance: Scores) -> int | None:
    """The assistant's text that the question is about, such as a letter or a function, in its latest version."""
    said, best = archive.transcript.utterances, int(relevance.argmax())
    if not relevance[best]:
        return None
    written_texts = [
        at for at in relevance.argsort()[::-1][:6] if said[at].role == "assistant" and said[at].passages.length > _TEXT
    ]
    about_self = (
        "self" in (cues := cues_of(question))
        and "asks_again" not in cues
        and question.rstrip().endswith(("?", "？"))
        and "listener" not in cues
    )
    close = [int(at) for at in written_texts if relevance[at] >= relevance[best] * 0.3]
    return None if about_self or not close else close[0]
