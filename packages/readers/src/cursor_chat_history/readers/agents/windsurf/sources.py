"""Finding Windsurf's transcripts, which it writes only once our hook is installed."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.files import SourceFile, walk
from cursor_chat_history.readers.formats.report import Report


def _places() -> list[Path]:
    return [Path.home() / ".windsurf" / "transcripts"]


def _files(report: Report) -> Iterator[SourceFile]:
    for place in _places():
        yield from walk(place, (".jsonl",), 0, report)


def _jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.windsurf import transcripts

    return transcripts.jobs(files)


READERS = (
    Reader(
        name="windsurf",
        label="Windsurf",
        agent="windsurf",
        version=2,
        places=_places,
        files=_files,
        jobs=_jobs,
    ),
)
