"""Working through a repository's queue of commits, and recording what is decided."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import TypeAlias

from cursor_chat_history.linker.attribution.case import Case
from cursor_chat_history.linker.attribution.decision import Decision, decide
from cursor_chat_history.linker.attribution.nearby import Leads, nearby
from cursor_chat_history.linker.attribution.score import WINDOW_MS
from cursor_chat_history.linker.copies import Copies
from cursor_chat_history.linker.linking.backlog import TO_LINK_AGAIN, linking_of
from cursor_chat_history.linker.linking.cases import CaseBuilder
from cursor_chat_history.linker.linking.scheduling import schedule_commits
from cursor_chat_history.store import Store
from cursor_chat_history.store.changes import Advance, Change, pending_changes
from cursor_chat_history.store.commits import CommitName, StoredCommit, commits_by_key
from cursor_chat_history.store.links import Decided, replace_links
from cursor_chat_history.store.repositories import Repository

_BATCH = 100
_BATCHES_AHEAD = 20

_Verdicts: TypeAlias = dict[CommitName, Decided]


def link_queued(store: Store, repository: Repository, copies: Copies) -> Iterator[tuple[int, int]]:
    """Link the commits in the queue. Yields how many are done, and of how many."""
    consumer = linking_of(repository)
    judge = _Judge(CaseBuilder(store, repository, copies))
    queue = pending_changes(store, consumer)
    total = len(queue)
    done = 0
    while queue:
        for batch, commits in _with_commits(store, queue, judge):
            if batch[0].kind == TO_LINK_AGAIN:
                decided = judge.decide_again(commits)
                unsettled: list[int] = []
            else:
                decided, unsettled = judge.decide(commits)
            again = [Change(TO_LINK_AGAIN, key, repository.key) for key in unsettled]
            replace_links(store, repository.key, decided, Advance(consumer, batch[-1].position, again))
            done += len(batch) - len(unsettled)
            yield done, total
        queue = pending_changes(store, consumer)


def link_at_once(store: Store, repository: Repository, copies: Copies) -> None:
    """Schedule what has changed, and link this repository's part of it."""
    schedule_commits(store)
    for _ in link_queued(store, repository, copies):
        pass


def _with_commits(
    store: Store, queue: list[Change], judge: "_Judge"
) -> Iterator[tuple[list[Change], list[StoredCommit]]]:
    batches = list(_batches(queue))
    for start in range(0, len(batches), _BATCHES_AHEAD):
        stretch = batches[start : start + _BATCHES_AHEAD]
        commits = [_commits_of(store, batch) for batch in stretch]
        with judge.expecting(commits if len(batches) > 1 else []):
            yield from zip(stretch, commits, strict=True)


def _commits_of(store: Store, batch: list[Change]) -> list[StoredCommit]:
    commits = commits_by_key(store, {change.key for change in batch})
    return sorted(commits, key=lambda commit: commit.committed_at)


class _Judge:
    """A commit that comes round again only for its guesses is not weighed again."""

    def __init__(self, builder: CaseBuilder) -> None:
        self._builder = builder
        self._leads: dict[int, Leads | None] = {}

    def expecting(self, batches: list[list[StoredCommit]]) -> AbstractContextManager[None]:
        return self._builder.expecting(list(map(self._to_weigh, batches)))

    def decide(self, commits: list[StoredCommit]) -> tuple[_Verdicts, list[int]]:
        """Also gives the keys of the commits that must come round again."""
        cases = self._builder.cases(commits, with_nearby=False)
        decisions = list(map(decide, cases))
        unsettled = _leaning_on_others(self._builder, cases, decisions)
        for commit in commits:
            self._leads.pop(commit.key, None)
        self._leads |= unsettled
        return _verdicts(cases, decisions), list(unsettled)

    def decide_again(self, commits: list[StoredCommit]) -> _Verdicts:
        cases = self._builder.cases(self._to_weigh(commits), with_nearby=True)
        verdicts = _verdicts(cases, list(map(decide, cases)))
        for commit in commits:
            leads = self._leads.pop(commit.key, None)
            if leads:
                guesses = nearby(commit, self._builder.recent_conversations(commit), leads)
                verdicts[CommitName(commit.key, commit.hash)] = Decided([], guesses)
        return verdicts

    def _to_weigh(self, commits: list[StoredCommit]) -> list[StoredCommit]:
        return [commit for commit in commits if self._leads.get(commit.key) is None]


def _verdicts(cases: list[Case], decisions: list[Decision]) -> _Verdicts:
    return {
        CommitName(case.commit.key, case.commit.hash): Decided(decision.links, decision.nearby)
        for case, decision in zip(cases, decisions, strict=True)
    }


def _batches(queue: list[Change]) -> Iterator[list[Change]]:
    """Each has changes of one kind."""
    batch: list[Change] = []
    for change in queue:
        if len(batch) == _BATCH or (batch and batch[0].kind != change.kind):
            yield batch
            batch = []
        batch.append(change)
    yield batch


def _leaning_on_others(
    builder: CaseBuilder, cases: list[Case], decisions: list[Decision]
) -> dict[int, Leads | None]:
    """Pick the commits that must come round again, once the links of those before them are stored.

    A guess may follow up another commit, and a squash may hold the lines of one in the same batch. Each
    key comes with its leads if only its guesses can change.
    """
    first_edited: dict[str, int] = {}
    unsettled: dict[int, Leads | None] = {}
    for case, decision in zip(cases, decisions, strict=True):
        commit = case.commit
        times = (first_edited.get(file.path, commit.authored_at) for file in commit.files)
        may_be_squash = any(time < commit.authored_at - WINDOW_MS for time in times)
        if may_be_squash:
            unsettled[commit.key] = None
        elif decision.leads and builder.has_recent_conversations(commit):
            unsettled[commit.key] = decision.leads
        for lines in (lines for link in decision.links for lines in link.written):
            first_edited[lines.path] = min(lines.edited_at, first_edited.get(lines.path, lines.edited_at))
    return unsettled
