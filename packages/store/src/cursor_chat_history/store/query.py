"""What to search for, and among which conversations. Even `--help` loads this, so it imports no library."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

SearchType: TypeAlias = Literal["all", "project", "files", "code"]
Operator: TypeAlias = Literal["AND", "OR"]
Breakdown: TypeAlias = Literal["files", "languages", "temporal", "size"]


@dataclass(frozen=True, kw_only=True)
class Filter:
    """Narrows the history. Lists, searches, figures and exports all take one."""

    project: str | None = None
    """A name or an absolute path."""
    agent: str | None = None
    """The agent's name, or the first word of it."""
    branch: str | None = None
    """A branch: the conversation ran on it, or is linked to a commit that was first seen there."""
    since: datetime | None = None
    until: datetime | None = None
    keywords: Sequence[str] = ()
    """Words of which any may match; so too for `files`."""
    files: Sequence[str] = ()
    file_pattern: str | None = None
    min_length: int = 0
    min_quality: float = 0
    has_code: bool = False
    include_empty: bool = False


@dataclass(frozen=True)
class Search:
    """What to search for. A conversation should meet each of the query, the keywords and the pattern."""

    query: str = ""
    """Words, all of which should be in the conversation, and "quoted phrases"."""
    keywords: Sequence[str] = ()
    operator: Operator = "OR"
    like_pattern: str = ""
    """A pattern with SQL's `%` and `_`, to be found anywhere in a message."""
    type: SearchType = "all"
    include_code: bool = True
    near: str | None = None
    """A project's folder. Its conversations come first among equals."""


@dataclass(frozen=True)
class Scope:
    """The project that an answer is kept to, so that its agent is not handed another's words."""

    folder: str
    """The top of a checkout, or a plain folder."""
    git_dir: str | None = None
