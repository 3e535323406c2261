"""What a reason is wanted for: some lines, the edit that wrote them, and the commit that took them."""

from collections.abc import Sequence
from typing import NamedTuple

from cursor_chat_history.linker.reasons.turns import message_at
from cursor_chat_history.store import CommitRow
from cursor_chat_history.store.read.commits import split_message
from cursor_chat_history.store.read.edits import FileAction
from cursor_chat_history.store.sqlite import Database, read


class CommitMessage(NamedTuple):
    """A commit's message, without its signatures."""

    commit_hash: str
    subject: str
    body: str

    @classmethod
    def of(cls, commit: CommitRow) -> "CommitMessage":
        """Take the message of a commit that was described with its body."""
        return cls(commit.commit_hash, commit.message, commit.body or "")


class Subject(NamedTuple):
    """All that is needed to find the reasons for some lines. They may lack a conversation, or a commit."""

    path: str
    lines: tuple[str, ...]
    """The very lines that are asked about. For a whole commit, its subject line stands for them."""
    around: tuple[str, ...] = ()
    """The lines near them, with the openings of the blocks that hold them."""
    commit: CommitMessage | None = None
    conversation_key: int | None = None
    message_number: int = 0
    """That of the edit, or of the command that changed the file."""
    added: str = ""
    removed: str = ""
    quotes_commit: bool = True
    """If not, the commit's message only helps to rank the conversation's passages."""


def subject_of_edit(
    store: Database,
    edit: FileAction,
    lines: Sequence[str],
    around: Sequence[str] = (),
    commit: CommitMessage | None = None,
    *,
    quotes_commit: bool = True,
) -> Subject:
    """Make the subject for some lines of an edit. One that only a hook told of goes by its time."""
    number = edit.message_number or message_at(store, edit.conversation_key, edit.time)
    return Subject(
        path=edit.path,
        lines=tuple(lines),
        around=tuple(around),
        commit=commit,
        conversation_key=edit.conversation_key if number else None,
        message_number=number or 0,
        added=edit.added.text,
        removed=edit.removed.text,
        quotes_commit=quotes_commit,
    )


def stored_message(store: Database, commit_hash: str) -> CommitMessage | None:
    """Read a commit's message, if the store has that commit."""
    with read(store) as transaction:
        whole = transaction.value(
            str, "SELECT message FROM commits WHERE commit_hash = :hash", hash=commit_hash
        )
    if whole is None:
        return None
    parts = split_message(whole)
    return CommitMessage(commit_hash, parts.subject, parts.body)
