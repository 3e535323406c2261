"""A file and its lines as a caller who can see the disk and the repository describes them to the store."""

from collections.abc import Sequence
from typing import NamedTuple


class FileName(NamedTuple):
    location: str
    """Absolute, as best it can be told."""
    given: str
    git_dir: str | None = None
    path: str | None = None
    """Relative to the top of its repository."""
    exists: bool = False


class BlamedLine(NamedTuple):
    number: int
    text: str
    commit_hash: str | None
    """None for a line that is not committed yet."""
    path: str | None
    """The file's name in that commit."""


class LineRange(NamedTuple):
    start: int
    end: int
    blamed: Sequence[BlamedLine]
    """May hold neighbours of the range as well."""
