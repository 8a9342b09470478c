"""An import as a background job: several files in, one transaction, and a report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from tempfile import TemporaryFile

from compactlab.errors import InputError
from compactlab.formats import AmbiguousColumnsError, Batch, Columns
from compactlab.formats.grouping.temporary_storage import temporary_room
from compactlab.store import open_store
from compactlab.store.conversations import Added
from compactlab.ui import jobs

JOB = ("import", "conversations")
_READING_SHARE = 0.7


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes = field(repr=False)
    columns: Columns | None = None


@dataclass
class Report:
    questions: list[tuple[Upload, AmbiguousColumnsError]]
    """Files that wait for the user to choose."""
    added: Added = field(default_factory=lambda: Added([], []))
    formats: set[str] = field(default_factory=set)
    refused: list[str] = field(default_factory=list)
    """Why whole files gave nothing."""
    problems: list[str] = field(default_factory=list)
    """Bad records in the files that loaded."""
    opened: bool = False

    def skip_question(self) -> None:
        del self.questions[:1]


def last_report() -> Report | None:
    job = jobs.find(*JOB)
    return job.live if job else None


def start_import(uploads: Sequence[Upload]) -> jobs.Job:
    if jobs.running(JOB[0]):
        raise InputError("Another import is running. Try again when it has finished.")
    earlier = last_report()
    waiting = earlier.questions if earlier else []
    report = Report([question for question in waiting if all(question[0].data != new.data for new in uploads)])
    unread = list(uploads)
    return jobs.start(*JOB, lambda job: _import(job, unread, report), text="Reading…")


def _import(job: jobs.Job, unread: list[Upload], report: Report) -> None:
    job.live, files = report, len(unread)
    with Batch() as batch:
        for number in range(files):

            def progress(share: float, number: int = number, name: str = unread[0].name) -> None:
                job.report((number + share) / files * _READING_SHARE, f"Reading {name}…")

            _read_next(batch, unread, progress, report)
        total = len(batch)
        job.report(_READING_SHARE, "Saving…")
        report.added = open_store().conversations.add(
            batch, lambda done: job.report(_READING_SHARE + (1 - _READING_SHARE) * done / total)
        )
    report.formats, report.problems = set(batch.formats), list(map(str, batch.problems))


def _read_next(batch: Batch, unread: list[Upload], progress: Callable[[float], None], report: Report) -> None:
    """The upload leaves the list and memory, for a private file that has no name on disk."""
    name, columns = unread[0].name, unread[0].columns
    with temporary_room(), TemporaryFile() as file:
        file.write(unread.pop(0).data)
        file.flush()
        try:
            batch.read(file, name, columns=columns, progress=progress)
        except AmbiguousColumnsError as question:
            file.seek(0)
            report.questions.append((Upload(name, file.read(), columns), question.with_traceback(None)))
        except InputError as error:
            report.refused.append(str(error))
