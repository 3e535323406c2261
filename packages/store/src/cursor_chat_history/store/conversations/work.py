"""Where each message of a conversation worked, and which of that work was committed."""

from collections.abc import Collection
from typing import NamedTuple

from cursor_chat_history.store.conversations.turns import IS_PROMPT
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.message_ids import LAST_NUMBER, NUMBER_BITS, message_id, message_range
from cursor_chat_history.store.database.reading import Reading, read


class MessageFacts(NamedTuple):
    number: int
    is_prompt: bool
    undone: bool
    saw_private: bool


class PlaceUsed(NamedTuple):
    """A file or a folder that a message edited, read, named or ran in."""

    message_number: int | None
    """An edit that only a hook told of goes with the last message before it, if there is one."""
    kind: str
    """`edit`, `folder` or a kind of touch."""
    location: str
    repository_key: int | None
    path: str | None
    has_lines: bool
    """It is an edit whose added lines a commit could be seen to hold."""


class Work(NamedTuple):
    messages: list[MessageFacts]
    """In the conversation's order."""
    places: list[PlaceUsed]
    workspace: str | None
    repository_key: int | None
    """The workspace's."""
    inherited_count: int
    """How many opening messages it copied, if it is a fork."""
    visited: list[str]
    """All that it went to or had attached, whether or not it is known which message did."""


class LinkedFile(NamedTuple):
    """A file of a commit that a conversation is linked to."""

    commit_hash: str
    path: str
    writers: list[int]
    """The messages whose lines it holds. 0 stands for the edits that only a hook told of."""
    evidence: list[int]
    """The messages that the link rests on."""


class _Conversation(NamedTuple):
    workspace_root: str | None
    repository_key: int | None
    inherited_count: int


def work_of(store: Database, conversation_key: int) -> Work:
    first, last = message_range(conversation_key)
    with read(store) as reading:
        messages = reading.rows(
            MessageFacts,
            f"""SELECT id & {LAST_NUMBER} AS number, {IS_PROMPT} AS is_prompt, undone, saw_private
            FROM messages
            WHERE position BETWEEN :first AND :last
            ORDER BY position""",
            first=first,
            last=last,
        )
        query = "SELECT workspace_root, repository_key, inherited_count FROM conversations WHERE key = :key"
        conversation = reading.only(_Conversation, query, key=conversation_key)
        visited = reading.column(
            str,
            """SELECT location FROM visits WHERE conversation_key = :key
            UNION
            SELECT location FROM conversation_files CROSS JOIN files ON files.key = file_key
            WHERE conversation_key = :key AND kind IN ('attached', 'folder')""",
            key=conversation_key,
        )
        return Work(messages, _places_used(reading, conversation_key), *conversation, visited)


def _places_used(reading: Reading, conversation_key: int) -> list[PlaceUsed]:
    first, last = message_range(conversation_key)
    return reading.rows(
        PlaceUsed,
        f"""SELECT message_id & {LAST_NUMBER} AS message_number, kind,
            location, repository_key, path, has_lines
        FROM (
            SELECT
                coalesce(message_id, (
                    SELECT id FROM messages
                    WHERE position BETWEEN :first AND :last AND messages.time <= edits.time
                    ORDER BY position DESC LIMIT 1)) AS message_id,
                'edit' AS kind, file_key, message_id NOT NULL AND added != '' AS has_lines
            FROM edits WHERE conversation_key = :key
            UNION ALL
            SELECT message_id, kind, file_key, 0 FROM touches WHERE message_id BETWEEN :first AND :last
            UNION ALL
            SELECT message_id, 'folder', file_key, 0
            FROM message_folders WHERE message_id BETWEEN :first AND :last)
        CROSS JOIN files ON files.key = file_key""",
        key=conversation_key,
        first=first,
        last=last,
    )


def message_text(store: Database, conversation_key: int, number: int) -> str:
    with read(store) as reading:
        query = "SELECT text FROM messages WHERE id = :id"
        return reading.value(str, query, id=message_id(conversation_key, number)) or ""


def linked_files(store: Database, conversation_key: int) -> list[LinkedFile]:
    with read(store) as reading:
        return reading.rows(
            LinkedFile,
            """SELECT commit_hash, link_files.path,
                (SELECT json_group_array(message_number) FROM link_lines
                    WHERE link_lines.link_key = links.key AND link_lines.path = link_files.path) AS writers,
                message_numbers AS evidence
            FROM links
            CROSS JOIN commits ON commits.key = commit_key
            CROSS JOIN link_files ON link_files.link_key = links.key
            WHERE conversation_key = :key""",
            key=conversation_key,
        )


def forks_of(store: Database, conversation_key: int) -> dict[str, int]:
    """Give the id and the key of each other conversation that has one of this one's prompts."""
    first, last = message_range(conversation_key)
    with read(store) as reading:
        return reading.mapping(
            str,
            int,
            f"""SELECT DISTINCT conversation_id, key
            FROM messages AS own
            CROSS JOIN messages AS other ON other.digest = own.digest AND other.role IN ('user', 'notice')
            CROSS JOIN conversations ON key = other.id >> {NUMBER_BITS}
            WHERE own.id BETWEEN :first AND :last AND own.role IN ('user', 'notice') AND key != :key
            -- With no clock, any two chats share a "go on". Only the opening tells of a fork then.
            AND (NOT own.time_inferred OR own.position = :first)""",
            first=first,
            last=last,
            key=conversation_key,
        )


def messages_shared_with(store: Database, conversation_key: int, other_keys: Collection[int]) -> set[int]:
    """Give the numbers of the messages that one of these other conversations has too."""
    first, last = message_range(conversation_key)
    shared: set[int] = set()
    with read(store) as reading:
        for other in other_keys:
            shared.update(
                reading.column(
                    int,
                    f"""SELECT id & {LAST_NUMBER} FROM messages
                    WHERE id BETWEEN :first AND :last
                    AND text IN (SELECT text FROM messages WHERE id BETWEEN :start AND :end)""",
                    first=first,
                    last=last,
                    start=message_id(other, 1),
                    end=message_id(other, LAST_NUMBER),
                )
            )
    return shared
