"""Rows of `conversations` as answers, with their file lists."""

from collections.abc import Sequence
from typing import Any

from sqlmodel import col, select

from cursor_chat_history.store.answers.links import ConversationRow
from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.schema.tables import Conversation

_FORMATS = {"cursor-editor": "modern", "cursor-chat-tabs": "legacy"}


def conversations_by_key(transaction: Transaction, keys: Sequence[int]) -> list[Conversation]:
    found = {
        row.key: row for row in transaction.exec(select(Conversation).where(col(Conversation.key).in_(keys)))
    }
    return [found[key] for key in keys]


def shown_path(location: str, path: str | None, workspace: str | None) -> str:
    """Relative to its repository, or else to the workspace if it is inside."""
    return path or (location.removeprefix(f"{workspace}/") if workspace else location)


class FileLists:
    def __init__(self, transaction: Transaction, conversation: Conversation) -> None:
        rows = transaction.rows(
            """SELECT kind, location, path FROM conversation_files CROSS JOIN files ON files.key = file_key
            WHERE conversation_key = ? ORDER BY mentions DESC, file_key""",
            (conversation.key,),
        )
        self._files = [
            (kind, shown_path(location, path, conversation.workspace_root)) for kind, location, path in rows
        ]

    def of(self, *kinds: str) -> list[str]:
        return list(dict.fromkeys(path for wanted in kinds for kind, path in self._files if kind == wanted))


def listed_fields(conversation: Conversation, files: FileLists) -> dict[str, Any]:
    """The fields of `Listed`, for it or one of its extensions."""
    return {
        "conversation_id": conversation.conversation_id,
        "agent": conversation.agent,
        "format": _FORMATS.get(conversation.source or "", "jsonl"),
        "title": conversation.title,
        "project_name": conversation.project_name,
        "created_at": conversation.created_at,
        "updated_at": conversation.updated_at,
        "message_count": conversation.message_count,
        "size": conversation.size,
        "has_code_blocks": conversation.code_block_count + conversation.edit_count > 0,
        "relevant_files": files.of("edited", "attached", "open"),
        "attached_folders": files.of("folder"),
        "first_message": conversation.first_message,
        "ai_generated_summary": conversation.ai_summary,
        "times_inferred": conversation.times_inferred or None,
        "source_missing": conversation.source_missing or None,
    }


def conversation_row(transaction: Transaction, conversation: Conversation) -> ConversationRow:
    files = FileLists(transaction, conversation)
    return ConversationRow(
        conversation_id=conversation.conversation_id,
        agent=conversation.agent,
        workspace_root=conversation.workspace_root,
        project_name=conversation.project_name,
        title=conversation.title or conversation.first_message,
        summary=conversation.summary,
        ai_summary=conversation.ai_summary,
        relevant_files=files.of("attached", "open"),
        attached_folders=files.of("folder"),
        captured_files=files.of("edited"),
        searchable_text=conversation.searchable_text,
        created_at=conversation.created_at,
        updated_at=conversation.updated_at,
        last_hook_event=conversation.last_hook_event,
        source_missing=conversation.source_missing or None,
    )
