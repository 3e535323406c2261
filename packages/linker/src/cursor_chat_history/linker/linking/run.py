"""Linking: queueing the commits that changes affect, deciding each one's links, and saving them.

What the user chose by hand always wins, and follows a commit when it is rewritten.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict
from typing import NamedTuple, TypeAlias

from cursor_chat_history.linker.linking import backlog
from cursor_chat_history.linker.linking.backlog import (
    SCHEDULING,
    TO_LINK,
    TO_LINK_AGAIN,
    Backlog,
    RepositoryCommit,
    commits_in_span,
    commits_tied_to,
    linking_consumer,
)
from cursor_chat_history.linker.linking.cases import CaseBuilder
from cursor_chat_history.linker.linking.decide import (
    Decision,
    NearbyCandidates,
    NewNearby,
    decide,
    rank_nearby,
)
from cursor_chat_history.linker.linking.evidence import WINDOW_MS, Case
from cursor_chat_history.linker.linking.queries import unlinked_around
from cursor_chat_history.linker.listener import SyncListener
from cursor_chat_history.linker.stored_repositories import (
    StoredCommit,
    commits_by_key,
    find_commit,
    followed_repositories,
    predecessors,
)
from cursor_chat_history.store import Store
from cursor_chat_history.store.change_log import (
    COMMIT,
    LINKS,
    Advance,
    Change,
    is_any_subscriber_behind,
    pending_changes,
)
from cursor_chat_history.store.dates import END_OF_TIME_MS, now_ms
from cursor_chat_history.store.read.commits import CommitName, commits_named
from cursor_chat_history.store.read.links import NewLink, links_of_commit
from cursor_chat_history.store.read.repositories import Repository
from cursor_chat_history.store.sqlite import Database
from cursor_chat_history.store.write import links as write_links
from cursor_chat_history.store.write.change_log import log_changes, note_rule_version, save_advance, subscribe
from cursor_chat_history.store.write.links import chosen_by_hand, save_link, save_link_removal
from cursor_chat_history.store.write.transaction import WriteTransaction, write

_BATCH = 100
_BATCHES_AHEAD = 20

_CLOCK_SLACK_MS = 120_000


class _CommitLinks(NamedTuple):
    """What was decided about a commit, as it is handed to the store."""

    links: Sequence[NewLink]
    nearby: Sequence[NewNearby]


_LinksByCommit: TypeAlias = dict[CommitName, _CommitLinks]


def schedule_commits(store: Store) -> None:
    """Queue, in order of time, the commits whose links could be gained, lost or taken from another."""
    if backlog.has_old_links(store):
        note_rule_version(store, "linking", backlog.RULES_VERSION, list(_every_commit(store)))
    changed = backlog.read_backlog(store)
    if not changed.position:
        return
    commits = sorted({*changed.commits, *_affected_commits(store, changed)})
    queue = [Change(TO_LINK, commit.commit_key, commit.repository_key) for commit in commits]
    affected = {commit.repository_key for commit in commits}
    repositories = [repository for repository in followed_repositories(store) if repository.key in affected]
    with write(store) as transaction:
        for repository in repositories:
            # What was queued before a repository was removed names commits that have gone.
            subscribe(transaction, linking_consumer(repository), from_now=True)
        save_advance(transaction, Advance(SCHEDULING, changed.position, queue))


def link_queued(store: Store, repository: Repository, listener: SyncListener) -> Iterator[tuple[int, int]]:
    """Link the commits in the queue. Yields how many are done, and of how many."""
    consumer = linking_consumer(repository)
    decider = _Decider(CaseBuilder(store, repository, listener))
    if not is_any_subscriber_behind(store, [consumer]):  # it is subscribed when it is first given commits
        return
    queue = pending_changes(store, consumer)
    total = len(queue)
    done = 0
    while queue:
        for batch, commits in _with_commits(store, queue, decider):
            if batch[0].kind == TO_LINK_AGAIN:
                decided = decider.decide_again(commits)
                unsettled: list[int] = []
            else:
                decided, unsettled = decider.decide(commits)
            again = [Change(TO_LINK_AGAIN, key, repository.key) for key in unsettled]
            _save_decisions(store, repository.key, decided, Advance(consumer, batch[-1].position, again))
            done += len(batch) - len(unsettled)
            yield done, total
        queue = pending_changes(store, consumer)


def link_at_once(store: Store, repository: Repository, listener: SyncListener) -> None:
    """Schedule what has changed, and link this repository's part of it."""
    schedule_commits(store)
    for _ in link_queued(store, repository, listener):
        pass


def declined_conversations(
    store: Store, repository: Repository, listener: SyncListener, commit_hash: str
) -> dict[str, str]:
    """Tell why each conversation around a commit was not linked to it, by its id."""
    commit = find_commit(store, commit_hash)
    cases = CaseBuilder(store, repository, listener).cases([commit], with_nearby=False)
    if not cases:
        return {}
    reasons = decide(cases[0]).declined
    declined = {}
    for conversation in unlinked_around(store, repository.key, commit, WINDOW_MS):
        if conversation.was_removed:
            reason = "you unlinked it"
        elif conversation.conversation_id in reasons:
            reason = reasons[conversation.conversation_id]
        elif conversation.is_in_repository:
            reason = "it did not work on the commit's files"
        else:
            reason = "it worked in another repository"
        declined[conversation.conversation_id] = reason
    return declined


def _every_commit(store: Store) -> Iterator[Change]:
    for repository in followed_repositories(store):
        for commit in commits_in_span(store, repository.key, 0, END_OF_TIME_MS):
            yield Change(COMMIT, commit.commit_key, repository.key)


def _affected_commits(store: Store, changed: Backlog) -> list[RepositoryCommit]:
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


class _Decider:
    """Decides batches of commits. One that comes round again only for its guesses is not weighed again."""

    def __init__(self, builder: CaseBuilder) -> None:
        self._builder = builder
        self._candidates: dict[int, NearbyCandidates | None] = {}

    def expecting(self, batches: list[list[StoredCommit]]) -> AbstractContextManager[None]:
        return self._builder.expecting(list(map(self._to_weigh, batches)))

    def decide(self, commits: list[StoredCommit]) -> tuple[_LinksByCommit, list[int]]:
        """Decide the commits' links. Also gives the keys of those that must come round again."""
        cases = self._builder.cases(commits, with_nearby=False)
        decisions = list(map(decide, cases))
        unsettled = _to_decide_again(self._builder, cases, decisions)
        for commit in commits:
            self._candidates.pop(commit.key, None)
        self._candidates |= unsettled
        return _links_by_commit(cases, decisions), list(unsettled)

    def decide_again(self, commits: list[StoredCommit]) -> _LinksByCommit:
        cases = self._builder.cases(self._to_weigh(commits), with_nearby=True)
        decided = _links_by_commit(cases, list(map(decide, cases)))
        for commit in commits:
            candidates = self._candidates.pop(commit.key, None)
            if candidates:
                guesses = rank_nearby(commit, self._builder.recent_conversations(commit), candidates)
                decided[CommitName(commit.key, commit.hash)] = _CommitLinks([], guesses)
        return decided

    def _to_weigh(self, commits: list[StoredCommit]) -> list[StoredCommit]:
        return [commit for commit in commits if self._candidates.get(commit.key) is None]


def _with_commits(
    store: Store, queue: list[Change], decider: _Decider
) -> Iterator[tuple[list[Change], list[StoredCommit]]]:
    """Give each batch with its commits, while git works ahead on their diffs."""
    batches = list(_batches(queue))
    for start in range(0, len(batches), _BATCHES_AHEAD):
        stretch = batches[start : start + _BATCHES_AHEAD]
        commits = [_commits_of(store, batch) for batch in stretch]
        with decider.expecting(commits if len(batches) > 1 else []):
            yield from zip(stretch, commits, strict=True)


def _batches(queue: list[Change]) -> Iterator[list[Change]]:
    """Split a queue into batches, each with changes of one kind."""
    batch: list[Change] = []
    for change in queue:
        if len(batch) == _BATCH or (batch and batch[0].kind != change.kind):
            yield batch
            batch = []
        batch.append(change)
    yield batch


def _commits_of(store: Store, batch: list[Change]) -> list[StoredCommit]:
    commits = commits_by_key(store, {change.key for change in batch})
    return sorted(commits, key=lambda commit: commit.committed_at)


def _links_by_commit(cases: list[Case], decisions: list[Decision]) -> _LinksByCommit:
    return {
        CommitName(case.commit.key, case.commit.hash): _CommitLinks(decision.links, decision.nearby)
        for case, decision in zip(cases, decisions, strict=True)
    }


def _to_decide_again(
    builder: CaseBuilder, cases: list[Case], decisions: list[Decision]
) -> dict[int, NearbyCandidates | None]:
    """Pick the commits that must come round again, once the links of those before them are stored.

    A guess may follow up another commit, and a squash may hold the lines of one in the same batch. Each
    key comes with its candidates if only its guesses can change.
    """
    first_edited: dict[str, int] = {}
    unsettled: dict[int, NearbyCandidates | None] = {}
    for case, decision in zip(cases, decisions, strict=True):
        commit = case.commit
        times = (first_edited.get(file.path, commit.authored_at) for file in commit.files)
        may_be_squash = any(time < commit.authored_at - WINDOW_MS for time in times)
        if may_be_squash:
            unsettled[commit.key] = None
        elif decision.candidates and builder.has_recent_conversations(commit):
            unsettled[commit.key] = decision.candidates
        for lines in (lines for link in decision.links for lines in link.written):
            first_edited[lines.path] = min(lines.edited_at, first_edited.get(lines.path, lines.edited_at))
    return unsettled


def _save_decisions(
    store: Database, repository_key: int, decided: Mapping[CommitName, _CommitLinks], advance: Advance
) -> None:
    """Make these the automatic links, and the nearby conversations, that the repository gives each commit."""
    with write(store) as transaction:
        for commit, (links, guesses) in decided.items():
            _inherit_choices(transaction, commit)
            _replace_links(transaction, repository_key, commit.key, links)
            _replace_nearby(transaction, repository_key, commit.key, guesses)
        log_changes(transaction, [Change(LINKS, commit.key, repository_key) for commit in decided])
        save_advance(transaction, advance)


def _inherit_choices(transaction: WriteTransaction, commit: CommitName) -> None:
    """Carry what the user chose by hand over from the commits that this one is a rewrite of."""
    former_hashes = predecessors(transaction, commit.commit_hash)[1:]
    if not former_hashes:
        return
    for old in commits_named(transaction, former_hashes):
        old_links = {link.conversation_key: link for link in links_of_commit(transaction, old.key)}
        for key in chosen_by_hand(transaction, old.key) - chosen_by_hand(transaction, commit.key):
            if key not in old_links:
                save_link_removal(transaction, commit.key, key)
                continue
            made = old_links[key]
            link = NewLink(
                conversation_key=key, evidence="manual", confidence=made.confidence, files=made.files
            )
            save_link(transaction, commit.key, None, link)


def _replace_links(
    transaction: WriteTransaction, repository_key: int, commit_key: int, links: Sequence[NewLink]
) -> None:
    outdated = transaction.column(
        int,
        """SELECT key
        FROM links
        WHERE commit_key = :commit AND repository_key = :repository AND conversation_key NOT IN :kept""",
        commit=commit_key,
        repository=repository_key,
        kept=[link.conversation_key for link in links],
    )
    for key in outdated:
        transaction.delete("links", key=key)
    if not links:
        return
    chosen = chosen_by_hand(transaction, commit_key)
    # Another clone has the commit too, but only the one that was worked in can see whose lines it holds.
    lines_seen_elsewhere = transaction.mapping(
        int,
        int,
        """SELECT conversation_key, matched_lines
        FROM links
        WHERE commit_key = :commit AND repository_key != :repository""",
        commit=commit_key,
        repository=repository_key,
    )
    for link in links:
        if link.matched_lines < lines_seen_elsewhere.get(link.conversation_key, 0):
            continue
        if link.conversation_key not in chosen:
            save_link(transaction, commit_key, repository_key, link)
        link_key = write_links.link_key(transaction, commit_key, link.conversation_key)
        if link_key and link.conversation_key in chosen:  # it stays the user's, and gets its evidence
            transaction.change(
                "links",
                link_key,
                matched_lines=link.matched_lines,
                total_lines=link.total_lines,
                message_numbers=list(link.message_numbers),
            )
        if link_key:
            _put_lines(transaction, link_key, link)


def _put_lines(transaction: WriteTransaction, link_key: int, link: NewLink) -> None:
    transaction.delete("link_lines", link_key=link_key)
    rows = [
        {**lines._asdict(), "link_key": link_key, "checksums": sorted(lines.checksums)}
        for lines in link.written
    ]
    transaction.add_all("link_lines", rows)


def _replace_nearby(
    transaction: WriteTransaction, repository_key: int, commit_key: int, nearby: Sequence[NewNearby]
) -> None:
    if transaction.exists("SELECT 1 FROM nearby WHERE commit_key = :commit", commit=commit_key):
        transaction.delete("nearby", commit_key=commit_key, repository_key=repository_key)
    shared_columns = {"commit_key": commit_key, "repository_key": repository_key, "created_at": now_ms()}
    transaction.add_all(
        "nearby", [asdict(conversation) | shared_columns for conversation in nearby], "REPLACE"
    )
