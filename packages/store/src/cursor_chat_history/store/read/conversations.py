"""Stored conversations: finding one by its key or a shortened id, and describing it with its files."""

import os
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, TypeVar

from cursor_chat_history.store.errors import AmbiguousError, NotFoundError
from cursor_chat_history.store.results import ConversationRow, ConversationSummary
from cursor_chat_history.store.sqlite import Database, ReadTransaction, columns_of, read, starts_with
from cursor_chat_history.store.words import shortened, storable

IMPORTED = "import"
"""The source of a conversation that came from another machine."""
_SHORT_ID_LENGTH = 8

WORKED_KINDS = ("edited", "read", "open", "attached", "shell")
"""The kinds of `conversation_files` row that name a file which the conversation itself worked with."""

_Summary = TypeVar("_Summary", bound=ConversationSummary)


class StoredConversation(NamedTuple):
    """A conversation's row. Where nobody gave it a title, `title` is that of its main work."""

    key: int
    conversation_id: str
    agent: str
    format: str
    workspace_root: str | None
    project_name: str | None
    branch: str | None
    model: str | None
    title: str | None
    first_message: str | None
    summary: str | None
    ai_summary: str | None
    searchable_text: str | None
    last_hook_event: str | None
    created_at: datetime
    updated_at: datetime
    times_inferred: bool
    source: str | None
    source_missing: bool
    sounds_solved: bool
    sounds_stuck: bool
    message_count: int
    prompt_count: int
    reply_count: int
    tool_call_count: int
    code_block_count: int
    edit_count: int
    file_count: int
    size: int

    @property
    def has_code(self) -> bool:
        return self.code_block_count + self.edit_count > 0


_COLUMNS = columns_of(StoredConversation, "conversations").replace(
    "conversations.title", "coalesce(title, work_title) AS title"
)
_SELECT = f"SELECT {_COLUMNS} FROM conversations"


class _ListedFile(NamedTuple):
    kind: str
    location: str
    path: str | None


class FileLists:
    """A conversation's files, with those that it mentions most coming first."""

    def __init__(self, transaction: ReadTransaction, conversation: StoredConversation) -> None:
        self._workspace = conversation.workspace_root
        self._files = transaction.rows(
            _ListedFile,
            """SELECT kind, location, path
            FROM conversation_files
            CROSS JOIN files ON files.key = file_key
            WHERE conversation_key = :key
            ORDER BY mentions DESC, file_key""",
            key=conversation.key,
        )

    def of(self, *kinds: str) -> list[str]:
        """List the files of these kinds, each once, as answers name them."""
        chosen = (file for kind in kinds for file in self._files if file.kind == kind)
        return list(dict.fromkeys(shown_path(file.location, file.path, self._workspace) for file in chosen))


def conversation_named(transaction: ReadTransaction, name: str) -> StoredConversation:
    """Find a conversation by its id, with or without the agent's prefix, or by the start of either."""
    name = storable(name).strip()
    column = "conversation_id" if ":" in name else "bare_id"
    found = transaction.rows(
        StoredConversation,
        f"{_SELECT} WHERE :name != '' AND :begins_so ORDER BY {column} LIMIT 9",
        name=name,
        begins_so=starts_with(column, name),
    )
    whole = [row for row in found if row.conversation_id == name]
    whole_but_for_prefix = [row for row in found if row.conversation_id.endswith(f":{name}")]
    found = whole or whole_but_for_prefix or found
    if not found:
        _raise_if_only_shared(transaction, name)
        raise NotFoundError(
            f"No conversation has the id {shortened(name, 80)!r}. List or search to find its id."
        )
    if len(found) > 1:
        some = ", ".join(row.conversation_id for row in found[:4])
        raise AmbiguousError(f"The id {name!r} is ambiguous: it fits {some}. Give more of it.")
    return found[0]


def conversation_by_id(transaction: ReadTransaction, conversation_id: str) -> StoredConversation:
    """Read a conversation that is known to be stored, by its whole id."""
    return transaction.only(StoredConversation, f"{_SELECT} WHERE conversation_id = :id", id=conversation_id)


def conversations_by_key(transaction: ReadTransaction, keys: Sequence[int]) -> list[StoredConversation]:
    """Read conversations in the order in which their keys are given."""
    rows = transaction.each(StoredConversation, f"{_SELECT} WHERE key IN :keys", keys=keys)
    found = {row.key: row for row in rows}
    return [found[key] for key in keys if key in found]


def conversation_key(store: Database, name: str) -> int:
    """Give the key of the conversation that an id, perhaps shortened, names."""
    with read(store) as transaction:
        return conversation_named(transaction, name).key


def key_of(transaction: ReadTransaction, conversation_id: str) -> int | None:
    return transaction.value(
        int, "SELECT key FROM conversations WHERE conversation_id = :id", id=conversation_id
    )


def keys_of(store: Database, conversation_ids: Sequence[str]) -> list[int]:
    """Give the keys of those of these conversations that are stored."""
    with read(store) as transaction:
        query = "SELECT key FROM conversations WHERE conversation_id IN :ids"
        return transaction.column(int, query, ids=conversation_ids)


def stored_ids(store: Database) -> list[str]:
    with read(store) as transaction:
        return transaction.column(str, "SELECT conversation_id FROM conversations")


def shared_ids(store: Database, name: str) -> list[str]:
    """List the conversations that are known from shared notes, and whose id begins so."""
    with read(store) as transaction:
        return list(_shared_by(transaction, name))


def short_id(store: Database, conversation_id: str) -> str:
    """Shorten an id to eight characters, or more where ids begin alike, as those made from a clock do."""
    bare = conversation_id.split(":", 1)[-1]
    with read(store) as transaction:
        alike = transaction.column(
            str,
            "SELECT bare_id FROM conversations WHERE :begins_alike AND conversation_id != :id",
            begins_alike=starts_with("bare_id", bare[:_SHORT_ID_LENGTH]),
            id=conversation_id,
        )
    if bare in alike:
        return conversation_id
    shared = max((len(os.path.commonprefix([bare, other])) for other in alike), default=0)  # noqa: RUF071
    return bare[: max(_SHORT_ID_LENGTH, shared + 1)]


def stored_agents(store: Database) -> list[str]:
    with read(store) as transaction:
        return transaction.column(str, "SELECT DISTINCT agent FROM conversations")


def summary_of(
    shape: type[_Summary], conversation: StoredConversation, files: FileLists, **more: object
) -> _Summary:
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


def conversation_row(transaction: ReadTransaction, conversation: StoredConversation) -> ConversationRow:
    """Describe a conversation as it is shown beside a commit or a file."""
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
        imported=conversation.source == IMPORTED or None,
    )


def shown_path(location: str, path: str | None, workspace: str | None) -> str:
    """Name a file from the top of its repository, or else from the workspace if it is inside."""
    if path:
        return path
    return location.removeprefix(f"{workspace}/") if workspace else location


def _raise_if_only_shared(transaction: ReadTransaction, name: str) -> None:
    for conversation_id, shared_by in _shared_by(transaction, name).items():
        raise NotFoundError(
            f"{conversation_id} is not on this machine. {shared_by} shared only the quotes that `why` gives."
        )


def _shared_by(transaction: ReadTransaction, name: str) -> dict[str, str]:
    return transaction.mapping(
        str,
        str,
        """SELECT DISTINCT conversation_id, shared_by
        FROM shared_parts
        CROSS JOIN shared_notes ON shared_notes.key = note_key
        WHERE :name != '' AND instr(':' || conversation_id, ':' || :name)""",
        name=name,
    )
