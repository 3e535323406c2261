"""What a reason is wanted for: some lines, the edit that wrote them, and the commit that took them."""

from collections.abc import Sequence
from typing import NamedTuple

from cursor_chat_history.linker.reasons.turns import message_at
from cursor_chat_history.store import CommitRow
from cursor_chat_history.store.message_ids import LAST_NUMBER, message_id
from cursor_chat_history.store.read.commits import split_message
from cursor_chat_history.store.read.edits import FileAction, edits_where
from cursor_chat_history.store.sqlite import Database, Sql, read

_MESSAGES_SINCE_A_TRY = 30
_MOSTLY_GONE = 0.6


class CommitMessage(NamedTuple):
    """A commit's message, without its signatures."""

    commit_hash: str
    subject: str
    body: str

    @classmethod
    def of(cls, commit: CommitRow) -> "CommitMessage":
        """Take the message of a commit that was described with its body."""
        return cls(commit.commit_hash, commit.message, commit.body or "")


class EarlierTry(NamedTuple):
    """An edit of the same conversation that the user refused, or spoke against and had replaced."""

    message_number: int
    code: str
    """What it wrote. Empty if it was refused, and so wrote nothing."""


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
    earlier_try: EarlierTry | None = None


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
        earlier_try=_earlier_try(store, edit),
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


def _earlier_try(store: Database, edit: FileAction) -> EarlierTry | None:
    """Find what was tried just before the user last spoke, if this edit takes its place."""
    if not edit.message_number:
        return None
    own = message_id(edit.conversation_key, edit.message_number)
    earliest = message_id(edit.conversation_key, max(0, edit.message_number - _MESSAGES_SINCE_A_TRY))
    with read(store) as transaction:
        spoke = transaction.count(
            "SELECT max(id) FROM messages WHERE id BETWEEN :earliest AND :own AND role = 'user'",
            earliest=earliest,
            own=own,
        )
        refused = "SELECT 1 FROM messages WHERE id = :id AND tool_kind = 'edit' AND failed"
        if spoke and transaction.exists(refused, id=spoke - 1):
            return EarlierTry((spoke - 1) & LAST_NUMBER, "")
    condition = Sql(
        "conversation_key = :key AND message_id BETWEEN :earliest AND :spoke AND path = :path",
        key=edit.conversation_key,
        earliest=earliest,
        spoke=spoke,
        path=edit.path,
    )
    for earlier in edits_where(store, condition, newest_first=True, limit=1) if spoke else ():
        written = earlier.lines.added.distinctive
        taken_out = edit.lines.removed.all if edit.kind == "update" else written
        gone = (written & taken_out) - edit.lines.added.all
        if written and len(gone) >= _MOSTLY_GONE * len(written):
            return EarlierTry(earlier.message_number or 0, earlier.added.text)
    return None
