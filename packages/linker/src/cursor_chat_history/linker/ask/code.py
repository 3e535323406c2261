"""The code for a prompt. A subject's lines come from the disk or from git, and are not redacted."""

import os
from collections.abc import Sequence
from contextlib import suppress

from cursor_chat_history.linker.git.blame import read_lines
from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.store import NotFoundError
from cursor_chat_history.store.checksums import line_without_layout, without_layout
from cursor_chat_history.store.redaction.redact import stored_lines

_LARGEST_FILE = 2 * 2**20


class SafeCode:
    """Redacts lines of one checkout's files. It reads each file once, so make one for each command."""

    def __init__(self, top: str) -> None:
        self._top = top
        self._files: dict[str, dict[str, str]] = {}

    def shown(self, subject: Subject, lines: Sequence[str]) -> list[str]:
        """Give some of a subject's lines as the store would keep them.

        Only its surroundings show that a line is part of a key or of a private passage. So one is left out
        unless it is in the file as that is now, or in the stored edit.
        """
        if subject.path not in self._files:
            self._files[subject.path] = self._redacted_file(subject.path)
        in_file = self._files[subject.path]
        edit = f"{subject.added}\n{subject.removed}"
        in_edit = dict(zip(without_layout(edit), edit.split("\n"), strict=True))
        found = (in_file.get(line) or in_edit.get(line_without_layout(line)) for line in lines)
        return [line for line in found if line and line.strip()]

    def _redacted_file(self, path: str) -> dict[str, str]:
        """Map each line of a file to what redaction leaves of it."""
        location = os.path.join(self._top, path)
        lines: list[str] = []
        with suppress(NotFoundError):
            if os.path.isfile(location) and os.path.getsize(location) <= _LARGEST_FILE:
                lines = read_lines(location)
        return dict(zip(lines, stored_lines(location, lines).text.split("\n"), strict=False))
