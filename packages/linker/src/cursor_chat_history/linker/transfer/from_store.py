"""Reading a conversation from another store, for an import.

It is read as it is kept there, so that nothing is lost on its way into ours.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.store import (
    Message,
    Role,
    Tokens,
    ToolKind,
    Transcript,
)
from cursor_chat_history.store.dates import from_ms, to_ms
from cursor_chat_history.store.message_ids import message_range
from cursor_chat_history.store.paths import after_moves
from cursor_chat_history.store.sqlite import Database, ReadTransaction, columns_of, read
from cursor_chat_history.store.write import prepare
from cursor_chat_history.store.write.messages import hooked_edits, stored_content
from cursor_chat_history.store.write.prepare import (
    MessageContent,
    PreparedTranscript,
    StoredClaim,
    StoredEdit,
)


@dataclass
class CopiedConversation:
    """A conversation from another machine, ready to be merged into the store."""

    prepared: PreparedTranscript
    hooked_edits: Sequence[tuple[int, StoredEdit]] = ()
    """The edits that only a hook reported, each with its time."""
    hooked_claims: Sequence[StoredClaim] = ()
    summaries: Mapping[str, object] = field(default_factory=dict)
    """All that is known of a conversation with no messages, such as the TypeScript program kept."""


class _ConversationColumns(NamedTuple):
    key: int
    agent: str
    format: str
    workspace_root: str | None
    title: str | None
    ai_summary: str | None
    first_message: str | None
    summary: str | None
    searchable_text: str | None
    extra_terms: str | None
    branch: str | None
    model: str | None
    created_at: datetime
    updated_at: datetime
    forked_at: int | None


class _MessageColumns(NamedTuple):
    id: int
    digest: int
    role: Role
    time: datetime
    time_inferred: bool
    tool: str | None
    tool_kind: ToolKind | None
    subagent: str | None
    undone: bool
    input: int | None
    output: int
    cached: int


def copy_conversation(
    store: Database, conversation_id: str, moved_folders: Mapping[str, str]
) -> CopiedConversation:
    """Read a conversation from another store. `moved_folders` says where its folders are on this machine."""
    with read(store) as transaction:
        columns = columns_of(_ConversationColumns, "conversations")
        query = f"SELECT {columns} FROM conversations WHERE conversation_id = :id"
        row = transaction.only(_ConversationColumns, query, id=conversation_id)
        messages = _read_messages(transaction, row.key)
        contents = [
            _moved_content(stored_content(transaction, message.id), moved_folders) for message in messages
        ]
        transcript = _transcript_without_messages(transaction, conversation_id, row)
        transcript.moved_folders = moved_folders
        transcript.messages = list(map(_as_message, messages, contents))
        prepared = PreparedTranscript.of_stored(
            transcript,
            contents,
            times=[to_ms(message.time) for message in messages],
            digests=[message.digest for message in messages],
        )
        prepared.is_undated = transaction.exists(
            "SELECT 1 FROM edits WHERE conversation_key = :key AND undated", key=row.key
        )
        copied = CopiedConversation(
            prepared,
            _hooked_edits(transaction, row.key, moved_folders),
            _moved_claims(_hooked_claims(transaction, row.key), moved_folders),
        )
    if not messages:
        kept = ("first_message", "summary", "searchable_text", "extra_terms")
        copied.summaries = {name: getattr(row, name) for name in kept}
    return copied


def _transcript_without_messages(
    transaction: ReadTransaction, conversation_id: str, row: _ConversationColumns
) -> Transcript:
    def files(*kinds: str) -> list[str]:
        return transaction.column(
            str,
            """SELECT location FROM conversation_files CROSS JOIN files ON files.key = file_key
            WHERE conversation_key = :key AND kind IN :kinds""",
            key=row.key,
            kinds=kinds,
        )

    visited = transaction.column(
        str, "SELECT location FROM visits WHERE conversation_key = :key", key=row.key
    )
    return Transcript(
        conversation_id,
        row.agent,
        [],
        workspace=row.workspace_root,
        other_projects=[*visited, *files("edited", "read", "open", "shell")],
        title=row.title,
        ai_summary=row.ai_summary,
        branch=row.branch,
        model=row.model,
        created_at=from_ms(row.forked_at) if row.forked_at else row.created_at,
        updated_at=row.updated_at,
        format=row.format,
        relevant_files=files("attached"),
        attached_folders=files("folder"),
    )


def _read_messages(transaction: ReadTransaction, key: int) -> list[_MessageColumns]:
    first, last = message_range(key)
    return transaction.rows(
        _MessageColumns,
        """SELECT id, digest, role, time, time_inferred, tool, tool_kind, subagent, undone,
            input, token_counts.output, cached
        FROM messages
        LEFT JOIN token_counts ON message_id = id
        WHERE position BETWEEN :first AND :last
        ORDER BY position""",
        first=first,
        last=last,
    )


def _as_message(row: _MessageColumns, content: MessageContent) -> Message:
    return Message(
        row.role,
        content.text,
        None if row.time_inferred else row.time,
        tool=row.tool,
        tool_kind=row.tool_kind,
        subagent=row.subagent,
        undone=row.undone,
        saw_private=content.saw_private,
        tokens=None if row.input is None else Tokens(row.input, row.output, row.cached),
    )


def _hooked_edits(
    transaction: ReadTransaction, key: int, moved: Mapping[str, str]
) -> list[tuple[int, StoredEdit]]:
    return [
        (time, edit._replace(location=after_moves(edit.location, moved)))
        for time, edit in hooked_edits(transaction, key)
    ]


def _hooked_claims(transaction: ReadTransaction, key: int) -> list[StoredClaim]:
    return transaction.rows(
        StoredClaim,
        """SELECT location AS folder, started_at, ended_at, hash, subject
        FROM commit_claims
        LEFT JOIN files ON files.key = folder_key
        WHERE conversation_key = :key AND message_id IS NULL""",
        key=key,
    )


def _moved_content(content: MessageContent, moved: Mapping[str, str]) -> MessageContent:
    """Give a message's content with this machine's paths."""
    return replace(prepare.with_moved_folders(content, moved), claims=_moved_claims(content.claims, moved))


def _moved_claims(claims: Sequence[StoredClaim], moved: Mapping[str, str]) -> list[StoredClaim]:
    return [claim._replace(folder=claim.folder and after_moves(claim.folder, moved)) for claim in claims]
