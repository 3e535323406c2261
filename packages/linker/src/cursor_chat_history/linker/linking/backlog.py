"""What linking has yet to look at, as the change log has it.

Scheduling turns changed conversations and commits into a queue of commits, in the same log. Each repository
then works through its own part, so one that git refuses to read holds up no other.
"""

from collections import defaultdict
from typing import NamedTuple

from cursor_chat_history.store import Store
from cursor_chat_history.store.changes import (
    COMMIT,
    CONVERSATION,
    PLACEMENT,
    Consumer,
    pending_changes,
    rule_version,
)
from cursor_chat_history.store.links import HeldCommit, Reach, held_commits, reach_of
from cursor_chat_history.store.repositories import Repository

RULES_VERSION = 3
"""Raise it when the rules in `attribution` change. Every commit is then linked again."""

TO_LINK = "commit to link"
TO_LINK_AGAIN = "commit to link again"

SCHEDULING = Consumer("scheduling", [CONVERSATION, PLACEMENT, COMMIT])


class Backlog(NamedTuple):
    conversations: list[Reach]
    changed_since: dict[int, int]
    """For each of those, by key, the time of its earliest change."""
    commits: list[HeldCommit]
    position: int
    """Of the last change in the log that it covers. 0 if there is none."""


def linking_of(repository: Repository) -> Consumer:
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
    conversations = reach_of(store, times)
    return Backlog(
        conversations,
        {
            conversation.key: min(
                conversation.created_at if time is None else time for time in times[conversation.key]
            )
            for conversation in conversations
        },
        [
            commit
            for repository, keys in commit_keys.items()
            for commit in held_commits(store, repository, keys)
        ],
        changes[-1].position if changes else 0,
    )
