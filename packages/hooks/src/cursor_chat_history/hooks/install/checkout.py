"""What installing git hooks needs to know of a repository. The caller, who can run git, supplies it."""

from pathlib import Path
from typing import Protocol


class Checkout(Protocol):
    top: str
    git_dir: str
    """The directory that all of the repository's worktrees share."""

    def hooks_path(self) -> Path:
        """Tell where git runs hooks from. Raises `HistoryError` if git refuses."""

    def tracks(self, path: str) -> bool: ...
