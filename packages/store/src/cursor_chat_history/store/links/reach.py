"""Which commits a conversation could have to do with."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import read


class Reach(NamedTuple):
    """When and where a conversation worked."""

    key: int
    created_at: int
    updated_at: int
    has_undated_edits: bool
    repository_keys: list[int]


class HeldCommit(NamedTuple):
    """A commit in one repository. These sort by repository, and then by time."""

    repository_key: int
    committed_at: int
    commit_key: int


_SELECT_HELD = (
    "SELECT held.repository_key, held.committed_at, held.commit_key FROM repository_commits AS held"
)


def reach_of(store: Database, conversation_keys: Collection[int]) -> list[Reach]:
    with read(store) as reading:
        return reading.rows(
            Reach,
            """SELECT key, created_at, updated_at,
                times_inferred AND EXISTS (
                    SELECT 1 FROM edits INDEXED BY undated_edits
                    WHERE conversation_key = conversations.key AND undated
                ) AS has_undated_edits,
                (SELECT json_group_array(DISTINCT files.repository_key)
                    FROM files
                    WHERE +files.repository_key NOT NULL AND files.key IN (
                        SELECT file_key FROM conversation_files WHERE conversation_key = conversations.key
                        UNION SELECT folder_key FROM commit_claims WHERE conversation_key = conversations.key)
                ) AS repository_keys
            FROM conversations
            WHERE key IN :keys""",
            keys=list(conversation_keys),
        )


def held_commits(store: Database, repository_key: int, commit_keys: Collection[int]) -> list[HeldCommit]:
    with read(store) as reading:
        query = f"{_SELECT_HELD} WHERE +repository_key = :repository AND commit_key IN :keys"
        return reading.rows(HeldCommit, query, repository=repository_key, keys=commit_keys)


def commits_in_span(store: Database, repository_key: int, since: int, until: int) -> list[HeldCommit]:
    """List the commits that were committed since the first time, and authored by the second."""
    with read(store) as reading:
        return reading.rows(
            HeldCommit,
            f"""{_SELECT_HELD}
            CROSS JOIN commits ON commits.key = commit_key
            WHERE repository_key = :repository AND held.committed_at >= :since AND authored_at <= :until""",
            repository=repository_key,
            since=since,
            until=until,
        )


def commits_tied_to(store: Database, changed_since: Mapping[int, int]) -> list[HeldCommit]:
    """List the commits that these conversations are linked to or claim, since these times."""
    with read(store) as reading:
        return reading.rows(
            HeldCommit,
            f"""{_SELECT_HELD}
            WHERE held.commit_key IN (
                SELECT commit_key
                FROM json_each(:changed) AS changed
                CROSS JOIN links ON conversation_key = CAST(changed.key AS INTEGER)
                CROSS JOIN commits ON commits.key = commit_key
                WHERE commits.committed_at >= changed.value
                UNION
                SELECT commits.key
                FROM json_each(:changed) AS changed
                CROSS JOIN commit_claims ON conversation_key = CAST(changed.key AS INTEGER)
                CROSS JOIN commits ON commit_hash BETWEEN hash AND hash || 'g'
                WHERE ended_at >= changed.value)""",
            changed=changed_since,
        )
