"""An import as a background job: several files in, one transaction, and a report."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from compactlab.engine.conversation import Conversation
from compactlab.errors import InputError
from compactlab.formats import AmbiguousColumnsError, Columns, read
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
    return jobs.start(*JOB, lambda job: _import(job, uploads, report), text="Reading…")


def _import(job: jobs.Job, uploads: Sequence[Upload], report: Report) -> None:
    job.live = report
    found: list[Conversation] = []
    for number, upload in enumerate(uploads):

        def progress(share: float, number: int = number, name: str = upload.name) -> None:
            job.report((number + share) / len(uploads) * _READING_SHARE, f"Reading {name}…")

        try:
            imported = read(upload.data, upload.name, columns=upload.columns, progress=progress)
        except AmbiguousColumnsError as question:
            report.questions.append((upload, question.with_traceback(None)))
        except InputError as error:
            report.refused.append(str(error))
        else:
            found += imported.conversations
            report.formats.update(imported.formats)
            report.problems += map(str, imported.problems)
    report.added = open_store().conversations.add(
        found, lambda done: job.report(_READING_SHARE + (1 - _READING_SHARE) * done / len(found), "Saving…")
    )
