"""Working through a repository's queue of commits, and recording what is decided."""

from collections.abc import Iterator

from cursor_chat_history.linker.attribution.decision import Decision, decide
from cursor_chat_history.linker.copies import Copies
from cursor_chat_history.linker.linking.backlog import TO_FOLLOW_UP, linking_of
from cursor_chat_history.linker.linking.cases import CaseBuilder
from cursor_chat_history.linker.linking.scheduling import schedule_commits
from cursor_chat_history.store import Store
from cursor_chat_history.store.changes import Advance, Change, pending_changes
from cursor_chat_history.store.commits import CommitName, commits_by_key
from cursor_chat_history.store.links import replace_links
from cursor_chat_history.store.repositories import Repository

_BATCH = 100


def link_queued(store: Store, repository: Repository, copies: Copies) -> Iterator[tuple[int, int]]:
    """Link the commits in the queue. Yields how many are done, and of how many."""
    consumer = linking_of(repository)
    builder = CaseBuilder(store, repository, copies)
    queue = pending_changes(store, consumer)
    total = len(queue)
    done = 0
    while queue:
        for batch in _batches(queue):
            commits = commits_by_key(store, {change.key for change in batch})
            is_second_pass = batch[0].kind == TO_FOLLOW_UP
            if is_second_pass:
                commits = [commit for commit in commits if builder.recent_conversations(commit)]
            cases = builder.cases(commits, with_follow_ups=is_second_pass)
            decided = {CommitName(case.commit.key, case.commit.hash): decide(case) for case in cases}
            # A follow-up leans on other commits' links, so commits with weak ones come round again.
            weak = [] if is_second_pass else [name.key for name in decided if _is_weak(decided[name])]
            again = [Change(TO_FOLLOW_UP, key, repository.key) for key in weak]
            links = {name: decision.links for name, decision in decided.items()}
            replace_links(store, repository.key, links, Advance(consumer, batch[-1].position, again))
            done += len(batch) - len(weak)
            yield done, total
        queue = pending_changes(store, consumer)


def link_at_once(store: Store, repository: Repository, copies: Copies) -> None:
    """Schedule what has changed, and link this repository's part of it."""
    schedule_commits(store)
    for _ in link_queued(store, repository, copies):
        pass


def _batches(queue: list[Change]) -> Iterator[list[Change]]:
    """Each has changes of one kind."""
    batch: list[Change] = []
    for change in queue:
        if len(batch) == _BATCH or (batch and batch[0].kind != change.kind):
            yield batch
            batch = []
        batch.append(change)
    yield batch


def _is_weak(decision: Decision) -> bool:
    return all(link.evidence == "files" for link in decision.links)
