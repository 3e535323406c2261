"""A sync, step by step. Each step stores its own progress, so it can be stopped anywhere and run again."""

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from cursor_chat_history.linker.embeddings.index import update_embedding_subscription
from cursor_chat_history.linker.git.checkouts import Checkout, Checkouts
from cursor_chat_history.linker.git.commands import GitError
from cursor_chat_history.linker.linking.backlog import read_backlog
from cursor_chat_history.linker.linking.evidence import WINDOW_MS
from cursor_chat_history.linker.linking.queries import unknown_claimed_hashes
from cursor_chat_history.linker.linking.run import link_queued, schedule_commits
from cursor_chat_history.linker.listener import SyncListener
from cursor_chat_history.linker.observations.backlog import unobserved_keys
from cursor_chat_history.linker.observations.run import observe
from cursor_chat_history.linker.observations.screening import screen_changed_titles
from cursor_chat_history.linker.repositories.commits import record_named_commits, record_new_commits
from cursor_chat_history.linker.repositories.files import assign_new_files
from cursor_chat_history.linker.repositories.identity import check_known_locations, follow
from cursor_chat_history.linker.repositories.lost_checkouts import adopt_lost_checkouts
from cursor_chat_history.linker.results import Progress, SyncResult
from cursor_chat_history.linker.scratch_folders import remove_scratch_folders
from cursor_chat_history.linker.stored_repositories import followed_repositories
from cursor_chat_history.linker.sync.forget import finish_removals
from cursor_chat_history.linker.sync.freshness import (
    LastRead,
    SourceSnapshot,
    bookmark_of,
    is_full_scan_due,
    last_reads,
    source_problems,
)
from cursor_chat_history.linker.sync.read import SourceScan
from cursor_chat_history.readers import Reader
from cursor_chat_history.store import ReplacedStoreError, Store
from cursor_chat_history.store.dates import now_ms
from cursor_chat_history.store.hook_inbox import agent_of, waiting_notes
from cursor_chat_history.store.paths import remember_folders
from cursor_chat_history.store.sqlite import Database, read
from cursor_chat_history.store.write.change_log import trim_log
from cursor_chat_history.store.write.forget import apply_exclusion_list
from cursor_chat_history.store.write.links import resume_choices, suspended_hashes

# A sync makes millions of short-lived objects, and few cycles for the collector to find.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000

# In conversations.
_LONG_SCAN = 2500
_READ_EARLY = 100


@dataclass(kw_only=True)
class Sync:
    """One run of a sync. Its caller holds the sync lock."""

    store: Store
    readers: Sequence[Reader]
    listener: SyncListener
    progress: Progress
    current: Checkout | None = None
    """The checkout that the user is in. It is followed even if no conversation worked there."""
    is_thorough: bool = False
    """Sources that gave trouble are read again at once, and every scan is a full one."""
    observes: bool = True
    """Otherwise turns are summed up only if an editor's hook has left a note."""
    writes_timelines: bool = True
    is_awaited: bool = False
    """A question is waiting. Recall's answers and a full scan are left to a later sync."""
    result: SyncResult = field(default_factory=SyncResult)

    def run(self) -> SyncResult:
        """Take every step. If the store is replaced meanwhile, begin again on the new file."""
        usual = gc.get_threshold()
        gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
        try:
            with suppress(ReplacedStoreError):
                return self._run_on_this_file()
            return self._run_on_this_file()  # the file that replaced it
        finally:
            gc.set_threshold(*usual)  # a server goes on, and would pause for long at each collection

    def _run_on_this_file(self) -> SyncResult:
        with self.store.pinned_to_file():
            apply_exclusion_list(self.store)
            remove_scratch_folders(self.store.path, "importing")  # an import holds the lock that we have
            remember_folders(*(name for reader in self.readers for name in reader.folder_variables))
            self._take_steps()
            while waiting_notes():
                self._take_steps()
        return self.result

    def _take_steps(self) -> None:
        check_known_locations(self.store, self.current)
        checkouts = Checkouts()
        self._apply_notes(checkouts)
        self._read_sources(checkouts)
        self._assign_and_link(checkouts)

        if self.observes:
            self.result.observations_saved += observe(self.store, self.listener, self.progress)
        screen_changed_titles(self.store)
        if self.observes and self.writes_timelines:
            self.listener.write_timelines(self.store, unobserved_keys(self.store))
        if not self.is_awaited:
            from cursor_chat_history.linker.recall.prepare import prepare_recall

            prepare_recall(self.store, self.progress)
        apply_exclusion_list(self.store)
        finish_removals(self.store, self.listener)
        update_embedding_subscription(self.store)
        trim_log(self.store)

    def _apply_notes(self, checkouts: Checkouts) -> None:
        notes = waiting_notes()
        if not notes:
            return
        from cursor_chat_history.linker.sync.hook_notes import apply_notes

        # A commit must leave the tree clean, so it never causes timelines to be written.
        if any(agent_of(note) != "git" for note in notes):
            self.observes = True
        apply_notes(self.store, notes, checkouts)
        self.result.events_applied += len(notes)

    def _read_sources(self, checkouts: Checkouts) -> None:
        read_before = last_reads(self.store)
        snapshots = [SourceSnapshot.of(reader) for reader in self.readers]
        unread = [
            snapshot for snapshot in snapshots if snapshot.files and snapshot.reader.name not in read_before
        ]
        begun = {snapshot.reader.name: self._scan(snapshot, None, checkouts) for snapshot in unread}
        self._answer_early(list(begun.values()), checkouts)
        self._read_each(snapshots, begun, checkouts)
        self.result.problems = source_problems(self.store, self.readers)

    def _read_each(
        self, snapshots: list[SourceSnapshot], begun: dict[str, SourceScan], checkouts: Checkouts
    ) -> None:
        for snapshot in snapshots:
            name = snapshot.reader.name
            last = last_reads(self.store).get(name)  # each time: a reader can leave work for the next
            needs_full_scan = self._needs_full_scan(last)
            if snapshot.is_read(last) and not needs_full_scan:
                continue
            is_incremental = snapshot.is_by_same_reader(last) and not (needs_full_scan or self.is_thorough)
            bookmark = bookmark_of(self.store, name) if is_incremental else None
            scan = begun.pop(name, None) or self._scan(snapshot, bookmark, checkouts)
            scan.read(scan.jobs(self.current), self.progress)
            scan.finish(last)

    def _scan(self, snapshot: SourceSnapshot, bookmark: str | None, checkouts: Checkouts) -> SourceScan:
        return SourceScan(self.store, snapshot, bookmark, checkouts, self.listener, self.result)

    def _needs_full_scan(self, last: LastRead | None) -> bool:
        if last is None or self.is_awaited:
            return False
        return bool(last.problems or last.incremental_since) if self.is_thorough else is_full_scan_due(last)

    def _answer_early(self, scans: list[SourceScan], checkouts: Checkouts) -> None:
        """Before a long first scan, take each source's most wanted conversations all the way to links."""
        listed = [scan.jobs(self.current) for scan in scans]
        if sum(map(len, listed)) <= _LONG_SCAN:
            return
        in_richer_source: set[str] = set()
        for scan, jobs in zip(scans, listed, strict=True):
            own = [job for job in jobs if job.conversation_id not in in_richer_source]
            scan.read(own[:_READ_EARLY], self.progress)
            in_richer_source.update(job.conversation_id for job in jobs)
        self._assign_and_link(checkouts)

    def _assign_and_link(self, checkouts: Checkouts) -> None:
        if self.current:
            follow(self.store, self.current)
        assign_new_files(self.store, checkouts)
        self._record_commits()
        resume_choices(self.store)
        self._link()

    def _record_commits(self) -> None:
        since = min(first_activity(self.store) or now_ms(), now_ms()) - WINDOW_MS
        for repository in followed_repositories(self.store):
            done = 0
            with self._noting_failure():
                for done, total in record_new_commits(self.store, repository, since):
                    self.progress(f"Reading the commits of {os.path.basename(repository.top)}", done, total)
                if repository.recorded_since is None:
                    # A commit may have been rewritten while it was excluded. Choices follow by way of it.
                    done += record_named_commits(self.store, repository, suspended_hashes(self.store))
            self.result.commits_recorded += done
        backlog = read_backlog(self.store)
        for repository in followed_repositories(self.store):
            # An agent's commit may have been rewritten since. Its successor is recognised by way of it.
            claimed = unknown_claimed_hashes(self.store, repository.key, backlog.changed_since)
            with self._noting_failure():
                self.result.commits_recorded += record_named_commits(self.store, repository, claimed)
        times = [conversation.created_at for conversation in backlog.conversations]
        times += [commit.committed_at for commit in backlog.commits]
        if times:
            adopt_lost_checkouts(self.store, min(times))

    def _link(self) -> None:
        schedule_commits(self.store)
        for repository in followed_repositories(self.store):
            with self._noting_failure():
                for done, total in link_queued(self.store, repository, self.listener):
                    self.progress(f"Linking {os.path.basename(repository.top)}", done, total)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        """Report a git error as a problem and go on, so that one repository does not stop the rest."""
        try:
            yield
        except GitError as error:
            if str(error) not in self.result.problems:
                self.result.problems.append(str(error))


def first_activity(store: Database) -> int | None:
    """Tell when the oldest conversation began, a teammate's shared one included."""
    with read(store) as transaction:
        return transaction.value(
            int,
            """SELECT min(time) FROM (
                SELECT min(created_at) AS time FROM conversations
                UNION ALL SELECT min(time) FROM shared_parts)""",
        )
