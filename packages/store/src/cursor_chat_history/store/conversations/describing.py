"""A conversation as answers show it, with its lists of files."""

from typing import NamedTuple, TypeVar

from cursor_chat_history.store.answers.conversations import ConversationSummary
from cursor_chat_history.store.answers.links import ConversationRow
from cursor_chat_history.store.conversations.finding import IMPORTED, StoredConversation
from cursor_chat_history.store.database.reading import Reading

WORKED_KINDS = ("edited", "read", "open", "attached", "shell")
"""The kinds of `conversation_files` row that name a file which the conversation itself worked with."""

Summary = TypeVar("Summary", bound=ConversationSummary)


class _ListedFile(NamedTuple):
    kind: str
    location: str
    path: str | None


class FileLists:
    """A conversation's files, with those that it mentions most coming first."""

    def __init__(self, reading: Reading, conversation: StoredConversation) -> None:
        self._workspace = conversation.workspace_root
        self._files = reading.rows(
            _ListedFile,
            """SELECT kind, location, path
            FROM conversation_files
            CROSS JOIN files ON files.key = file_key
            WHERE conversation_key = :key
            ORDER BY mentions DESC, file_key""",
            key=conversation.key,
        )

    def of(self, *kinds: str) -> list[str]:
        chosen = (file for kind in kinds for file in self._files if file.kind == kind)
        return list(dict.fromkeys(shown_path(file.location, file.path, self._workspace) for file in chosen))


def shown_path(location: str, path: str | None, workspace: str | None) -> str:
    """Name a file from the top of its repository, or else from the workspace if it is inside."""
    if path:
        return path
    return location.removeprefix(f"{workspace}/") if workspace else location


def summary_of(
    shape: type[Summary], conversation: StoredConversation, files: FileLists, **more: object
) -> Summary:
    """Make a summary, or one of its extensions with the `more` fields that it adds."""
    fields = {
        "conversation_id": conversation.conversation_id,
        "agent": conversation.agent,
        "format": conversation.format,
        "title": conversation.title,
        "project_name": conversation.project_name,
        "created_at": conversation.created_at,
        "updated_at": conversation.updated_at,
        "message_count": conversation.message_count,
        "size": conversation.size,
        "has_code_blocks": conversation.has_code,
        "relevant_files": files.of("edited", "attached", "open"),
        "attached_folders": files.of("folder"),
        "first_message": conversation.first_message,
        "ai_generated_summary": conversation.ai_summary,
        "times_inferred": conversation.times_inferred or None,
        "source_missing": conversation.source_missing or None,
        "imported": conversation.source == IMPORTED or None,
    }
    return shape.model_validate(fields | more)


def conversation_row(reading: Reading, conversation: StoredConversation) -> ConversationRow:
    files = FileLists(reading, conversation)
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
        imported=conversation.source == IMPORTED or None,
    )
