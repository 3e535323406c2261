"""What sync asks of a reader, from the cheapest question to the dearest.

`files` runs before every question, so it only lists and stats. `jobs` runs when one of those files has
changed. A job runs when its fingerprint has changed.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cursor_chat_history.readers.formats.files import SourceFile
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report
from cursor_chat_history.store import Transcript


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a job found. The counts are of the whole conversation, even if only its end was read."""

    transcript: Transcript | None
    """None for a draft with no messages."""
    message_count: int
    skipped: Counter[str]
    resume_point: str | None = None
    """To give to the conversation's next job. It holds none of the conversation's words or paths."""


@dataclass(frozen=True, slots=True)
class Job:
    """Reading one conversation, its subagents included. It can be pickled, and run in another process."""

    conversation_id: str
    fingerprint: str
    location: str
    load: Callable[[Report], Transcript | None]
    """Reads the whole conversation."""

    def run(
        self, resume_point: str | None = None, *, top_of: Callable[[str], str | None] = lambda path: None
    ) -> Outcome:
        """Read what has come since the point if that can be done, and otherwise everything.

        `top_of` gives the top folder of the checkout that holds a path.
        """
        from cursor_chat_history.readers.transcripts.completion import complete

        report = Report()
        transcript = self.load(report)
        if transcript is None:
            return Outcome(None, 0, report.skipped)
        complete(transcript, top_of)
        transcript.has_gaps = any(reason != UNKNOWN_TYPE for reason in report.skipped)
        return Outcome(transcript, len(transcript.messages), report.skipped)


@dataclass(frozen=True, slots=True)
class Reader:
    name: str
    label: str
    version: int
    """Raise it when the reader improves, and everything it can still find is read again."""
    places: Callable[[], Sequence[Path]]
    """Where it looks, whether or not anything is there."""
    files: Callable[[Report], Iterable[SourceFile]]
    jobs: Callable[[Sequence[SourceFile], Report], Iterable[Job]]
    """Each conversation comes once."""
    agent: str
    richness: int = 0
    """Of two sources that hold one conversation, the richer is kept."""
    marks_undone: bool = False
    """A rewind leaves its messages in the source, and the reader marks them. Other agents delete them."""
