"""Having git work out some commits' diffs on another core, while we weigh those that came before."""

import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from threading import Thread
from typing import IO

from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.diffs import DIFF, Diff, diffs_in


class DiffsAhead:
    def __init__(self, git: Git, hashes: Sequence[str]) -> None:
        self._output: IO[bytes] | None = None
        self._thread = Thread(target=self._write, args=(git, hashes))
        self._thread.start()

    def take(self) -> dict[str, Diff]:
        """It gives none if git had any trouble, which `read_diffs` knows how to get past."""
        self._thread.join()
        if self._output is None:
            return {}
        with self._output as output:
            output.seek(0)
            return dict(diffs_in(output))

    def _write(self, git: Git, hashes: Sequence[str]) -> None:
        with suppress(OSError), ExitStack() as unless_written:
            file = unless_written.enter_context(tempfile.TemporaryFile())
            if git.into_file(file, *DIFF, given=hashes):
                self._output = file
                unless_written.pop_all()
