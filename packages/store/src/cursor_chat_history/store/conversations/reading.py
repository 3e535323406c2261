"""One conversation, in outline or in full."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.store.answers.conversations import (
    ConversationDetails,
    ShownEdit,
    ShownMessage,
    WholeConversation,
)
from cursor_chat_history.store.commits.rewrites import IS_SUPERSEDED
from cursor_chat_history.store.conversations.describing import FileLists, shown_path, summary_of
from cursor_chat_history.store.conversations.finding import StoredConversation, conversation_named
from cursor_chat_history.store.conversations.tokens import tokens_used
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.message_ids import LAST_NUMBER, message_id, message_range, number_of
from cursor_chat_history.store.database.reading import Reading, columns_of, read
from cursor_chat_history.store.transcript import EditAction, Role, ToolKind


class _Message(NamedTuple):
    id: int
    role: Role
    time: datetime
    time_inferred: bool
    subagent: str | None
    tool: str | None
    tool_kind: ToolKind | None
    failed: bool
    undone: bool
    text: str
    output: str | None


class _Edit(NamedTuple):
    message_id: int | None
    location: str
    path: str | None
    action: EditAction
    time: datetime
    added: str
    removed: str


def outline_conversation(store: Database, conversation_id: str) -> ConversationDetails:
    """Describe a conversation without its messages."""
    with read(store) as reading:
        return _details(reading, conversation_named(reading, conversation_id))


def read_conversation(
    store: Database,
    conversation_id: str,
    first: int = 1,
    last: int | None = None,
    *,
    limit: int | None = None,
) -> WholeConversation:
    """Read the messages in the conversation's order, from that numbered `first` to that numbered `last`."""
    with read(store) as reading:
        conversation = conversation_named(reading, conversation_id)
        start, end = message_range(conversation.key)
        if first > 1:
            start = _position_of(reading, conversation.key, first)
        if last:
            end = _position_of(reading, conversation.key, last)
        if limit:
            end = min(end, start + limit - 1)
        edits = _edits_by_message(reading, conversation, start, end)
        messages = reading.each(
            _Message,
            f"""SELECT {columns_of(_Message, "messages")}
            FROM messages
            WHERE position BETWEEN :start AND :end
            ORDER BY position""",
            start=start,
            end=end,
        )
        return WholeConversation(
            messages=[_shown(message, edits.get(message.id)) for message in messages],
            conversation=_details(reading, conversation),
            code_block_count=conversation.code_block_count,
            hooked_edits=edits[None],
        )


def conversation_texts(store: Database, conversation_id: str) -> list[str]:
    """Give the text of each message, with prompts and replies first, and then the title and the summary."""
    with read(store) as reading:
        conversation = conversation_named(reading, conversation_id)
        first, last = message_range(conversation.key)
        said = reading.column(
            str,
            """SELECT text FROM messages WHERE id BETWEEN :first AND :last
            ORDER BY role NOT IN ('user', 'assistant'), id""",
            first=first,
            last=last,
        )
    # The searchable text repeats the title and the first message, so it stands in only when they are absent.
    texts = [*said, conversation.title, conversation.ai_summary] if said else [conversation.searchable_text]
    return [text for text in texts if text]


def standing_commits(reading: Reading, conversation_key: int) -> dict[int, str]:
    """Give the key and hash of each linked commit that no other has replaced, newest first."""
    return reading.mapping(
        int,
        str,
        f"""SELECT commits.key, commit_hash
        FROM links
        JOIN commits ON commits.key = commit_key
        WHERE conversation_key = :key AND NOT {IS_SUPERSEDED}
        ORDER BY authored_at DESC, commit_hash""",
        key=conversation_key,
    )


def _position_of(reading: Reading, conversation_key: int, number: int) -> int:
    id_ = message_id(conversation_key, min(number, LAST_NUMBER))
    return reading.value(int, "SELECT position FROM messages WHERE id = :id", id=id_) or id_


def _shown(message: _Message, edits: list[ShownEdit] | None) -> ShownMessage:
    return ShownMessage(
        number=number_of(message.id),
        role=message.role,
        time=message.time,
        time_inferred=message.time_inferred or None,
        subagent=message.subagent,
        tool=message.tool,
        tool_kind=message.tool_kind,
        failed=message.failed or None,
        undone=message.undone or None,
        text=message.text,
        output=message.output,
        edits=edits,
    )


def _edits_by_message(
    reading: Reading, conversation: StoredConversation, start: int, end: int
) -> dict[int | None, list[ShownEdit]]:
    rows = reading.each(
        _Edit,
        """SELECT message_id, location, path, action, edits.time, added, removed
        FROM edits
        CROSS JOIN files ON files.key = file_key
        LEFT JOIN messages ON messages.id = message_id
        WHERE conversation_key = :key AND coalesce(position BETWEEN :start AND :end, 1)
        ORDER BY edits.key""",
        key=conversation.key,
        start=start,
        end=end,
    )
    edits = defaultdict(list)
    for row in rows:
        edit = ShownEdit(
            path=shown_path(row.location, row.path, conversation.workspace_root),
            action=row.action,
            time=row.time,
            added=row.added.split("\n") if row.added else [],
            removed=row.removed.split("\n") if row.removed else [],
        )
        edits[row.message_id].append(edit)
    return edits


def _details(reading: Reading, conversation: StoredConversation) -> ConversationDetails:
    files = FileLists(reading, conversation)
    return summary_of(
        ConversationDetails,
        conversation,
        files,
        workspace_root=conversation.workspace_root,
        branch=conversation.branch,
        model=conversation.model,
        prompt_count=conversation.prompt_count,
        reply_count=conversation.reply_count,
        tool_call_count=conversation.tool_call_count,
        edit_count=conversation.edit_count,
        captured_files=files.of("edited"),
        read_files=files.of("read"),
        tokens=tokens_used(reading, [conversation.key])[0],
        commits=list(standing_commits(reading, conversation.key).values()),
    )
