"""What timelines need to know of a checkout. The caller, who can run git, supplies it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol


class GitFacts(Protocol):
    """Paths are relative to `top`. A method raises `HistoryError` if git refuses."""

    top: str
    git_dir: str

    def ignored_folders(self, folders: Iterable[str]) -> set[str]: ...

    def files_named(self, names: Iterable[str]) -> list[Path]:
        """List the files of these names in any folder, unless git ignores them."""

    def operation_under_way(self) -> str | None:
        """Name what git is in the middle of. A file that changes then stops it from going on."""

    def is_in_history(self, commit_hash: str) -> bool: ...

    def uncommitted_files(self) -> set[str]: ...

    def committed_content(self, path: str) -> bytes: ...
