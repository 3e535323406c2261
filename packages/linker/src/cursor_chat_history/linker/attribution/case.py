"""Everything that is known about one commit, as plain values for the rules to weigh."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cursor_chat_history.store.commits import StoredCommit
from cursor_chat_history.store.links import Claim, FileAction, RecentConversation
from cursor_chat_history.store.text import Lines


class EarlierChange(NamedTuple):
    """What an ancestor of the commit did to the same file."""

    authored_at: int
    lines: Lines | None


@dataclass(frozen=True)
class FileCase:
    path: str
    deleted: bool
    lines: Lines | None
    """None when the diff cannot be had: a binary or huge file, or one that the clone lacks."""
    actions: Sequence[FileAction]
    """What conversations did to the file, under any of its names."""
    earlier: Sequence[EarlierChange] = ()


@dataclass(frozen=True)
class Case:
    commit: StoredCommit
    files: Sequence[FileCase]
    claims: Sequence[Claim] = ()
    former_hashes: Sequence[str] = ()
    """The commits that it was amended, rebased, squashed or picked from."""
    recent: Sequence[RecentConversation] = ()
    """The conversations that were going on shortly before."""
    is_by_user: bool | None = None
    """Whether its author is the person whose git this is. None if git has not been told who that is."""
    parents_missing: bool = False
    """It is where a shallow clone ends, so which files it changed is unknown."""
