"""Quoting the old messages that bear on the current question, to go ahead of it."""

from collections.abc import Callable, Collection, Iterator

from compactlab.engine.job import Job
from compactlab.engine.languages import cues_of
from compactlab.engine.languages.words import IDENTIFIER
from compactlab.engine.quoting.links import Links
from compactlab.engine.quoting.reader import is_whole
from compactlab.engine.quoting.selection import Selection
from compactlab.engine.quoting.text import written
from compactlab.engine.quoting.transcript import Quote, Transcript
from compactlab.engine.quoting.worth import in_use, weight_of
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
# The borrowed words together weigh no more than this many.
_BORROWED = 3
_FIELDS = 8
# A text of this many characters is recalled whole if it is among the closest few, with this share of the best score.
_TEXT, _CLOSEST, _CLOSE = 300, 6, 0.3


def recall(job: Job, stop: int, room: int, summary: str) -> Steps[tuple[str, set[int], tuple[str, ...]]]:
    """The text to put ahead of the question within `room`, the positions that it quotes, and any warnings."""
    history, labels, lexicon = job.history, job.labels, job.caches.reader.lexicon
    study = job.study(0, stop)
    if not study.transcript.utterances:
        return "", set(), ()
    transcript, archive = study.transcript, study[Archive]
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
    selection = Selection(transcript, job.meter.text, study[Links])

    def text() -> str:
        return f"{labels.recalled}\n{written(transcript, selection.taken)}\n{labels.question}\n"

    # The question's first word may cost a token more after the heading than on its own.
    room -= 2
    selection.used = job.meter.text(text())
    if (again := _asked_for_again(archive, question, relevance)) is not None:
        selection.take(transcript.quotes_of(again), room)
    if transcript.actions:
        # No question's words will bring back an identifier that the next call needs.
        for held in (summary, *(message.full_text for message in history.between(stop, history.asked.stop))):
            selection.covered.update(job.caches.reader.read(held).terms)
        selection.fill(study[weight_of], room, study[in_use], IDENTIFIER)
    quote_best(selection, archive.ranked(relevance), terms, room, lambda: job.meter.text(text()))
    positions = {transcript.utterances[at].position for at, _ in selection.taken}
    return text() if positions else "", positions, tuple(warnings)


def quote_best(
    selection: Selection, ranked: list[int], terms: Collection[str], room: int, measure: Callable[[], int]
) -> None:
    """Whole messages in their order of rank, and of a long one the passages that hold the terms.

    `measure` gives the real size of the quotes so far.
    """
    transcript, misses = selection.transcript, 0
    for at in ranked:
        limit = min(room, selection.used + max(room * _LARGEST_SHARE, _LEAST_QUOTE))
        if is_whole(transcript.utterances[at].passages) and selection.take(transcript.quotes_of(at), limit):
            continue
        if limit < room or not misses:
            selection.take_each(_matching_passages(transcript, at, terms), limit)
        if limit == room and not misses:
            # The estimates err on the high side, so there is mostly room for one more.
            selection.shrink_to(room, measure)
        misses += limit == room
        if misses > _MOST_MISSES or room - selection.used < _LEAST_QUOTE:
            break
    selection.shrink_to(room, measure)


def _matching_passages(transcript: Transcript, at: int, terms: Collection[str]) -> Iterator[list[Quote]]:
    """Each with what follows it, which often holds the answer: the next sentence, or the rest of its record."""
    quotes = transcript.quotes_of(at)
    matches = {
        quote: sum(weight for term, weight in transcript[quote].terms.items() if term in terms) for quote in quotes
    }
    for quote in sorted(filter(matches.__getitem__, quotes), key=lambda quote: -matches[quote]):
        following = quotes[quote[1] + 1 : quote[1] + _FIELDS]
        record = {quote[1], transcript[quote].parent} - {-1}
        yield [quote, *following[:1], *(each for each in following[1:] if transcript[each].parent in record)]


def _asked_for_again(archive: Archive, question: str, relevance: Scores) -> int | None:
    """The assistant's text that the question is about, such as a letter or a function."""
    cues = cues_of(question)
    if "self" in cues and not cues & {"asks_again", "request", "listener", "seeks"} and question.rstrip().endswith("?"):
        return None
    said = archive.transcript.utterances
    best = (int(at) for at in relevance.argsort()[::-1][:_CLOSEST] if relevance[at] > relevance.max() * _CLOSE)
    return next((at for at in best if said[at].role == "assistant" and said[at].passages.length > _TEXT), None)
