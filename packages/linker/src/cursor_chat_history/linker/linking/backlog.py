"""What linking has yet to look at, as the change log has it, and which commits a conversation could affect.

Scheduling turns changed conversations and commits into a queue of commits, in the same log. Each repository
then works through its own part, so one that git refuses to read holds up no other.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from cursor_chat_history.store import Store
from cursor_chat_history.store.change_log import (
    COMMIT,
    CONVERSATION,
    REASSIGNED,
    Consumer,
    pending_changes,
    rule_version,
)
from cursor_chat_history.store.read.repositories import Repository
from cursor_chat_history.store.sqlite import Database, read

RULES_VERSION = 6
"""Raise it when the rules in `decide.py` or `evidence.py` change. Every commit is then linked again."""

TO_LINK = "commit to link"
TO_LINK_AGAIN = "commit to link again"

SCHEDULING = Consumer("scheduling", [CONVERSATION, REASSIGNED, COMMIT])
"""It is always on, so a migration subscribes it."""

_SELECT_COMMITS = (
    "SELECT member.repository_key, member.committed_at, member.commit_key FROM repository_commits AS member"
)


class ActivitySpan(NamedTuple):
    """When and where a conversation worked."""

    key: int
    created_at: int
    updated_at: int
    has_undated_edits: bool
    repository_keys: list[int]


class RepositoryCommit(NamedTuple):
    """A commit in one repository. These sort by repository, and then by time."""

    repository_key: int
    committed_at: int
    commit_key: int


class Backlog(NamedTuple):
    """The conversations and commits that have changed since scheduling last ran."""

    conversations: list[ActivitySpan]
    changed_since: dict[int, int]
    """For each of those, by key, the time of its earliest change."""
    commits: list[RepositoryCommit]
    position: int
    """Of the last change in the log that it covers. 0 if there is none."""


def linking_consumer(repository: Repository) -> Consumer:
    """Give the consumer that works through one repository's queue of commits."""
    return Consumer(f"linking {repository.key}", [TO_LINK, TO_LINK_AGAIN], repository.key)


def has_old_links(store: Store) -> bool:
    """Tell whether the links were made by earlier rules. The first rules left no version."""
    return max(1, rule_version(store, "linking")) < RULES_VERSION


def read_backlog(store: Store) -> Backlog:
    changes = pending_changes(store, SCHEDULING)
    times: dict[int, list[int | None]] = defaultdict(list)
    commit_keys: dict[int, set[int]] = defaultdict(set)
    for change in changes:
        if change.kind != COMMIT:
            times[change.key].append(change.since)
        elif change.repository_key:
            commit_keys[change.repository_key].add(change.key)
    conversations = activity_spans(store, times)
    changed_since = {}
    for conversation in conversations:
        starts = [conversation.created_at if time is None else time for time in times[conversation.key]]
        changed_since[conversation.key] = min(starts)
    commits = []
    for repository_key, keys in commit_keys.items():
        commits += _repository_commits(store, repository_key, keys)
    return Backlog(conversations, changed_since, commits, changes[-1].position if changes else 0)


def activity_spans(store: Database, conversation_keys: Collection[int]) -> list[ActivitySpan]:
    """Tell when and where each of these conversations worked."""
    with read(store) as transaction:
        return transaction.rows(
            ActivitySpan,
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


def commits_in_span(store: Database, repository_key: int, since: int, until: int) -> list[RepositoryCommit]:
    """List the commits that were committed since the first time, and authored by the second."""
    with read(store) as transaction:
        return transaction.rows(
            RepositoryCommit,
            f"""{_SELECT_COMMITS}
            CROSS JOIN commits ON commits.key = commit_key
            WHERE repository_key = :repository AND member.committed_at >= :since AND authored_at <= :until""",
            repository=repository_key,
            since=since,
            until=until,
        )


def commits_tied_to(store: Database, changed_since: Mapping[int, int]) -> list[RepositoryCommit]:
    """List the commits that these conversations are linked to or claim, since these times."""
    with read(store) as transaction:
        return transaction.rows(
            RepositoryCommit,
            f"""{_SELECT_COMMITS}
            WHERE member.commit_key IN (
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


def _repository_commits(
    store: Database, repository_key: int, commit_keys: Collection[int]
) -> list[RepositoryCommit]:
    with read(store) as transaction:
        query = f"{_SELECT_COMMITS} WHERE +repository_key = :repository AND commit_key IN :keys"
        return transaction.rows(RepositoryCommit, query, repository=repository_key, keys=commit_keys)
