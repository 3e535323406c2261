"""Finding Antigravity's transcripts, in `~/.gemini/<product>/brain/<id>/.system_generated/logs/`."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.files import SourceFile, children, existing
from cursor_chat_history.readers.formats.report import Report

_PRODUCTS = ("antigravity-cli", "antigravity", "antigravity-ide")
# The second has long values cut short, but early versions wrote nothing else.
_TRANSCRIPTS = ("transcript_full.jsonl", "transcript.jsonl")


def _places() -> list[Path]:
    return [Path.home() / ".gemini" / product / "brain" for product in _PRODUCTS]


def _files(report: Report) -> Iterator[SourceFile]:
    for place in _places():
        for chat in children(place, report):
            paths = (os.path.join(chat.path, ".system_generated", "logs", name) for name in _TRANSCRIPTS)
            yield from islice(existing(paths, report), 1)


def _jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.antigravity import transcripts

    return transcripts.jobs(files)


READERS = (
    Reader(
        name="antigravity",
        label="Antigravity",
        agent="antigravity",
        version=1,
        places=_places,
        files=_files,
        jobs=_jobs,
    ),
)
