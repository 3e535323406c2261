"""What sync asks of a reader, from the cheapest question to the dearest.

`files` runs before every question, so it only lists and stats. `jobs` runs when one of those files has
changed. A job runs when its fingerprint has changed.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cursor_chat_history.readers.formats.files import UNKNOWN_TYPE, Report, SourceFile, UnreadableSourceError

if TYPE_CHECKING:
    from cursor_chat_history.store import Transcript


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a job found. The counts are of the whole conversation, even if only its end was read."""

    transcript: Transcript | None
    """The conversation, or None for a draft with no messages."""
    message_count: int
    skipped: Counter[str]
    resume_point: str | None = None
    """Where the conversation's next job may start. It holds none of the conversation's words or paths."""


class LoadResult(NamedTuple):
    """What a loader read: a whole conversation, or its end and what must be known of the rest."""

    transcript: Transcript | None
    resume_point: str | None = None
    messages_before: int = 0
    had_subagents: bool = False


class ResumableLoader(ABC):
    """A job's `load` that can also read only the end of a conversation."""

    @abstractmethod
    def read_whole(self, report: Report) -> LoadResult:
        """Read everything, and leave a point at the last prompt if a reading could go on from there."""

    @abstractmethod
    def read_from(self, resume_point: str, report: Report) -> LoadResult | None:
        """Read from the point's prompt on, counting in `report` what was skipped before it too.

        Gives None unless the messages are sure to be those with which a whole reading would end.
        """

    def __call__(self, report: Report) -> Transcript | None:
        return self.read_whole(report).transcript


@dataclass(frozen=True, slots=True)
class Job:
    """Reading one conversation, its subagents included. It can be pickled, and run in another process."""

    conversation_id: str
    fingerprint: str
    location: str
    load: Callable[[Report], Transcript | None]
    """Reads the whole conversation. The job can resume if this is a `ResumableLoader`."""
    updated_ms: float | None = None
    project: str = ""
    """This and `updated_ms` only decide what is read first.

    Without them, that goes by the file at `location`.
    """

    def run(
        self, resume_point: str | None = None, *, top_of: Callable[[str], str | None] = lambda path: None
    ) -> Outcome:
        """Read what has come since the point if that can be done, and otherwise everything.

        Give a point only if the reading that left it is still stored, and was by this reader version.
        `top_of` gives the top folder of the checkout that holds a path.
        """
        # Imported here since this module is loaded before every question.
        from cursor_chat_history.readers.asked import was_asked
        from cursor_chat_history.readers.messages import complete

        loaded, report = self._read(resume_point)
        transcript = loaded.transcript
        if transcript is None:
            return Outcome(None, 0, report.skipped)
        can_resume = complete(transcript, top_of, had_subagents=loaded.had_subagents)
        if was_asked(transcript):
            return Outcome(None, 0, Counter())
        transcript.has_gaps = any(reason != UNKNOWN_TYPE for reason in report.skipped)
        message_count = loaded.messages_before + len(transcript.messages)
        return Outcome(transcript, message_count, report.skipped, loaded.resume_point if can_resume else None)

    def _read(self, resume_point: str | None) -> tuple[LoadResult, Report]:
        report = Report()
        if not isinstance(self.load, ResumableLoader):
            return LoadResult(self.load(report)), report
        if resume_point:
            loaded = self.load.read_from(resume_point, report)
            if loaded is not None:
                return loaded, report
            report = Report()
        return self.load.read_whole(report), report


class Listing(NamedTuple):
    """The jobs that one scan of a source found."""

    jobs: Sequence[Job]
    is_full_scan: bool = True
    """An incremental scan lists only the conversations that are likely to have changed."""
    bookmark: str | None = None
    """Where the next incremental scan may start. It holds no words or paths."""


@dataclass(frozen=True, slots=True)
class Reader:
    """One kind of history that an agent keeps: a row of the table in `sources.py`."""

    name: str
    label: str
    version: int
    """Raise it when the reader improves, and everything it can still find is read again."""
    locations: Callable[[], Sequence[Path]]
    """Where it looks, whether or not anything is there."""
    files: Callable[[Report], Iterable[SourceFile]]
    """Lists the files that hold its conversations."""
    jobs: Callable[[Sequence[SourceFile], Report], Iterable[Job]]
    """Makes one job for each conversation in those files."""
    agent: str
    richness: int = 0
    """Of two sources that hold one conversation, the richer is kept."""
    marks_undone: bool = False
    """A rewind leaves its messages in the source, and the reader marks them. Other agents delete them."""
    folder_variables: Sequence[str] = ()
    """The variables that move the agent's folder. Sync remembers their values, for `folders_named_by`."""
    incremental_scan: Callable[[Sequence[SourceFile], str | None, Report], Listing] | None = None
    """For a source that keeps everything in one file: `jobs`, but only for what came after a bookmark."""

    def listing(self, files: Sequence[SourceFile], bookmark: str | None, report: Report) -> Listing:
        """Scan the source for jobs: incrementally if it can and is given a bookmark, and otherwise in full.

        Give a bookmark only if every job of the listing that left it was carried out.
        """
        if self.incremental_scan:
            return self.incremental_scan(files, bookmark, report)
        jobs = []
        try:
            for job in self.jobs(files, report):
                jobs.append(job)
        except (OSError, UnreadableSourceError) as error:
            report.problem(getattr(error, "filename", None) or self.label, error)
        return Listing(jobs)
