"""Turning what has changed into the commits whose links could be gained, lost or taken from another."""

from collections.abc import Iterator

from cursor_chat_history.linker.attribution.score import WINDOW_MS
from cursor_chat_history.linker.linking import backlog
from cursor_chat_history.linker.linking.backlog import SCHEDULING, TO_LINK, Backlog
from cursor_chat_history.store import Store
from cursor_chat_history.store.changes import COMMIT, Advance, Change, advance_consumer, note_rule_version
from cursor_chat_history.store.links import HeldCommit, commits_in_span, commits_tied_to
from cursor_chat_history.store.repositories import followed_repositories
from cursor_chat_history.store.times import END_OF_TIME_MS

_CLOCK_SLACK_MS = 120_000


def schedule_commits(store: Store) -> None:
    """Queue each repository's affected commits, in order of time."""
    if backlog.has_old_links(store):
        note_rule_version(store, "linking", backlog.RULES_VERSION, list(_every_commit(store)))
    changed = backlog.read_backlog(store)
    if not changed.position:
        return
    commits = sorted({*changed.commits, *_within_reach(store, changed)})
    queue = [Change(TO_LINK, commit.commit_key, commit.repository_key) for commit in commits]
    advance_consumer(store, Advance(SCHEDULING, changed.position, queue))


def _every_commit(store: Store) -> Iterator[Change]:
    for repository in followed_repositories(store):
        for commit in commits_in_span(store, repository.key, 0, END_OF_TIME_MS):
            yield Change(COMMIT, commit.commit_key, repository.key)


def _within_reach(store: Store, changed: Backlog) -> list[HeldCommit]:
    since = dict(changed.changed_since)
    starts: dict[int, int] = {}
    ends: dict[int, int] = {}
    for conversation in changed.conversations:
        if conversation.has_undated_edits:  # they may be much older than their time says
            since[conversation.key] -= WINDOW_MS
        for repository in conversation.repository_keys:
            starts[repository] = min(starts.get(repository, END_OF_TIME_MS), since[conversation.key])
            ends[repository] = max(ends.get(repository, 0), conversation.updated_at)
    commits = commits_tied_to(store, since)
    for repository, start in starts.items():
        commits += commits_in_span(store, repository, start - _CLOCK_SLACK_MS, ends[repository] + WINDOW_MS)
    return commits
