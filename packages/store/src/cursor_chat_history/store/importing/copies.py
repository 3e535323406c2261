"""Reading a conversation out of a store as it is kept, so that nothing is lost on its way into another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.store.conversations.recording import contents
from cursor_chat_history.store.conversations.recording.contents import Content, StoredClaim, StoredEdit
from cursor_chat_history.store.conversations.recording.messages import held_content
from cursor_chat_history.store.conversations.recording.preparing import PreparedTranscript
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.message_ids import message_range
from cursor_chat_history.store.database.reading import Reading, columns_of, read
from cursor_chat_history.store.text.folders import after_moves
from cursor_chat_history.store.text.hidden_lines import StoredLines
from cursor_chat_history.store.times.instants import from_ms, to_ms
from cursor_chat_history.store.transcript import Message, Role, Tokens, ToolKind, Transcript


@dataclass
class CopiedConversation:
    prepared: PreparedTranscript
    hooked_edits: Sequence[tuple[int, StoredEdit]] = ()
    """Those that only a hook told of, each with its time."""
    hooked_claims: Sequence[StoredClaim] = ()
    summaries: Mapping[str, object] = field(default_factory=dict)
    """All that is known of a conversation with no messages, such as the TypeScript program kept."""


class _Conversation(NamedTuple):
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


class _Message(NamedTuple):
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


class _HookedEdit(NamedTuple):
    time: int
    location: str
    action: str
    added: str
    added_checksums: tuple[str, ...]
    removed: str
    removed_checksums: tuple[str, ...]


def copied_conversation(
    store: Database, conversation_id: str, moved_folders: Mapping[str, str]
) -> CopiedConversation:
    """`moved_folders` says where each of that machine's folders is on this one."""
    with read(store) as reading:
        query = f"SELECT {columns_of(_Conversation, 'conversations')} FROM conversations"
        row = reading.only(_Conversation, f"{query} WHERE conversation_id = :id", id=conversation_id)
        messages = _messages(reading, row.key)
        held = [_moved(held_content(reading, message.id), moved_folders) for message in messages]
        transcript = _transcript(reading, conversation_id, row)
        transcript.moved_folders = moved_folders
        transcript.messages = list(map(_as_message, messages, held))
        prepared = PreparedTranscript.of_stored(
            transcript,
            held,
            times=[to_ms(message.time) for message in messages],
            digests=[message.digest for message in messages],
        )
        prepared.is_undated = reading.exists(
            "SELECT 1 FROM edits WHERE conversation_key = :key AND undated", key=row.key
        )
        copied = CopiedConversation(
            prepared,
            _hooked_edits(reading, row.key, moved_folders),
            _moved_claims(_hooked_claims(reading, row.key), moved_folders),
        )
    if not messages:
        kept = ("first_message", "summary", "searchable_text", "extra_terms")
        copied.summaries = {name: getattr(row, name) for name in kept}
    return copied


def _transcript(reading: Reading, conversation_id: str, row: _Conversation) -> Transcript:
    def files(*kinds: str) -> list[str]:
        return reading.column(
            str,
            """SELECT location FROM conversation_files CROSS JOIN files ON files.key = file_key
            WHERE conversation_key = :key AND kind IN :kinds""",
            key=row.key,
            kinds=kinds,
        )

    visited = reading.column(str, "SELECT location FROM visits WHERE conversation_key = :key", key=row.key)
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


def _messages(reading: Reading, key: int) -> list[_Message]:
    first, last = message_range(key)
    return reading.rows(
        _Message,
        """SELECT id, digest, role, time, time_inferred, tool, tool_kind, subagent, undone,
            input, token_counts.output, cached
        FROM messages
        LEFT JOIN token_counts ON message_id = id
        WHERE position BETWEEN :first AND :last
        ORDER BY position""",
        first=first,
        last=last,
    )


def _as_message(row: _Message, content: Content) -> Message:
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


def _hooked_edits(reading: Reading, key: int, moved: Mapping[str, str]) -> list[tuple[int, StoredEdit]]:
    rows = reading.each(
        _HookedEdit,
        """SELECT time, location, action, added, added_checksums, removed, removed_checksums
        FROM edits
        CROSS JOIN files ON files.key = file_key
        WHERE conversation_key = :key AND message_id IS NULL""",
        key=key,
    )
    edits = []
    for row in rows:
        added = StoredLines(row.added, row.added_checksums)
        removed = StoredLines(row.removed, row.removed_checksums)
        edits.append((row.time, StoredEdit(after_moves(row.location, moved), row.action, added, removed)))
    return edits


def _hooked_claims(reading: Reading, key: int) -> list[StoredClaim]:
    return reading.rows(
        StoredClaim,
        """SELECT location AS folder, started_at, ended_at, hash, subject
        FROM commit_claims
        LEFT JOIN files ON files.key = folder_key
        WHERE conversation_key = :key AND message_id IS NULL""",
        key=key,
    )


def _moved(content: Content, moved: Mapping[str, str]) -> Content:
    return replace(contents.moved(content, moved), claims=_moved_claims(content.claims, moved))


def _moved_claims(claims: Sequence[StoredClaim], moved: Mapping[str, str]) -> list[StoredClaim]:
    return [claim._replace(folder=claim.folder and after_moves(claim.folder, moved)) for claim in claims]
