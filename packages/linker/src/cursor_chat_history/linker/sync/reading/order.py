"""Which conversations are read first: those that a question is most likely to be about."""

import re
from collections.abc import Iterable

from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.readers import Job, SourceFile

# Agents name a project's folder of transcripts by its path, each with signs of its own between the words.
_SIGNS = re.compile(r"[\W_]+")


def most_wanted_first(
    jobs: Iterable[Job], files: Iterable[SourceFile], current: Checkout | None
) -> list[Job]:
    """Put the current project's before the others, and the newest first among each."""
    modified_ms = {file.path: file.modified_ns / 1e6 for file in files}
    project = _SIGNS.sub("-", current.main_top).lower() if current else None

    def rank(job: Job) -> tuple[bool, float]:
        is_elsewhere = project is None or project not in _SIGNS.sub("-", job.project or job.location).lower()
        return is_elsewhere, -(job.updated_ms or modified_ms.get(job.location, 0))

    return sorted(jobs, key=rank)
