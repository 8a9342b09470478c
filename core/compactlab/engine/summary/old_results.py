"""The first way that old steps give way: their results shrink, and the calls stay as they are."""

from dataclasses import replace

from compactlab.engine.job import Job
from compactlab.engine.quoting.reader import symbols_of, total_of
from compactlab.engine.quoting.selection import Selection
from compactlab.engine.quoting.text import excerpt
from compactlab.engine.quoting.transcript import Transcript
from compactlab.engine.quoting.worth import held_whole, in_use, weight_of
from compactlab.engine.state import Memory
from compactlab.engine.summary.sizing import Sizing

# A result of fewer tokens is no longer than its stub would be.
_WORTH_SHRINKING = 60
# The share of the freed room that the results' own lines may take. The rest lets this be done several times over.
_QUOTED_SHARE = 0.25
# Of a small budget that share would hold no identifier. So it is this many tokens, within a share of all that is free.
_LEAST_QUOTED, _MOST_OF_THE_FREE = 120, 0.6
# A plan or loaded instructions stay whole up to this share of the budget.
_HELD_SHARE = 0.25


def with_shorter_results(job: Job, memory: Memory, sizing: Sizing, room: int) -> Memory | None:
    """Shrinks the results before the recent messages that were not shrunk before. None if that does not free enough."""
    history = job.history
    start = memory.rests_on
    positions = [at for at in range(start, min(sizing.recent, history.past_stop)) if history.roles[at] == "tool"]
    large = {at: _stub(job, at) for at in positions if _is_large(job, at)}
    most = sizing.tolerable
    cleared = replace(memory, shortened=memory.shortened | large, seen=len(history))
    if not large or job.load(cleared, most) > most:
        return None
    transcript = job.study(memory.summarized_from, history.newest.start).transcript
    for action in held_whole(transcript, job.policy.keep_tools):
        at = transcript.utterances[action.at + 1].position if action.result else -1
        protected = action.tool in job.policy.keep_tools
        if at in large and (protected or job.meter.text(history[at].text) <= job.budget.history * _HELD_SHARE):
            del large[at]
    cleared = replace(cleared, shortened=memory.shortened | large)
    if not large or (load := job.load(cleared, most)) > most:
        return None
    if job.policy.old_results == "clear":
        return cleared
    free = int(max((most - load) * _QUOTED_SHARE, min(_LEAST_QUOTED, (room - load) * _MOST_OF_THE_FREE)))
    quoted = replace(cleared, shortened=memory.shortened | _quoted(job, transcript, memory, large, free))
    return quoted if job.load(quoted, room) <= room else cleared


def _is_large(job: Job, position: int) -> bool:
    result = job.history[position]
    return (
        bool(result.attachments)
        or len(result.text) > 20 * _WORTH_SHRINKING
        or job.meter.text(result.text) > _WORTH_SHRINKING
    )


def _stub(job: Job, position: int) -> str:
    return job.labels.cleared.format(number=job.history.number(position))


def _quoted(job: Job, transcript: Transcript, memory: Memory, stubs: dict[int, str], room: int) -> dict[int, str]:
    said, cut, shortened = transcript.utterances, memory.covered, memory.shortened
    results = {
        at: utterance.position
        for at, utterance in enumerate(said)
        if utterance.role == "result" and utterance.position in stubs
    }
    selection = Selection(transcript, job.meter.text)
    for utterance in said:
        if utterance.position >= cut and utterance.position not in stubs and utterance.position not in shortened:
            selection.covered.update(symbols_of(utterance.passages.terms))
    for text in (memory.summary, memory.record, *shortened.values()):
        selection.covered.update(symbols_of(job.caches.reader.read(text, "result").terms))
    # First how each went, then errors and odd records, and then whatever else tells most.
    verdicts = sorted(results, key=lambda at: (not said[at].passages.failed, -at))
    live = [at for at in verdicts if not ((action := said[at].action) and action.latest and action.purpose == "read")]
    selection.take_each(([(at, key) for key in said[at].passages.keys] for at in live), room)
    selection.take_each(
        ([(at, len(said[at].passages.items) - n - 1)] for at in live for n in range(said[at].attached)), room
    )
    weights = weight_of(transcript)
    selection.fill({at: weights[at] for at in results}, room, in_use(transcript))
    texts = dict(stubs)
    for at, position in results.items():
        if places := sorted(place for owner, place in selection.taken if owner == at):
            total = total_of(said[at].passages)
            label = job.labels.shortened.format(
                number=job.history.number(position), missing=total - len(places), total=total
            )
            texts[position] = f"{label}\n{excerpt(transcript, at, places)}"
    return texts
