"""Having git work out commits' diffs on another core, while we weigh those that came before.

One process does many batches: each new one would unpack the same old versions of the files again.
"""

from collections.abc import Collection, Generator, Sequence
from contextlib import suppress

from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.diffs import DIFF, Diff, diffs_in

_BYTES_AHEAD = 2**20
"""The most that Linux lets a pipe hold. Other systems choose for themselves."""


class DiffsAhead:
    """Take the diffs in the order of `hashes`, and then close it."""

    def __init__(self, git: Git, hashes: Sequence[str]) -> None:
        self._places = {commit: place for place, commit in enumerate(hashes)}
        self._reached = -1
        self._diffs = _whole_diffs(git, hashes)

    def take(self, hashes: Collection[str]) -> dict[str, Diff]:
        """Give all up to the last of these. Any that git had trouble with are left for `read_diffs`."""
        last = max((self._places.get(commit, -1) for commit in hashes), default=-1)
        taken = {}
        while self._reached < last and (found := next(self._diffs, None)):
            commit, diff = found
            self._reached = self._places.get(commit, self._reached)
            taken[commit] = diff
        return taken

    def close(self) -> None:
        self._diffs.close()


def _whole_diffs(git: Git, hashes: Sequence[str]) -> Generator[tuple[str, Diff], None, None]:
    """Each is given only once it is known to be whole: by the next one, or by git's success."""
    held = None
    with suppress(GitError, OSError):
        with git.stream(*DIFF, given=hashes, pipe_bytes=_BYTES_AHEAD) as output:
            for found in diffs_in(output):
                if held:
                    yield held
                held = found
        if held:
            yield held
