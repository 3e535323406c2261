"""A sync, step by step. Each step stores its own progress, so it can be stopped anywhere and run again."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from filelock import Timeout

from cursor_chat_history.hooks.capture import inbox
from cursor_chat_history.hooks.git.checkouts import Checkout, Checkouts, refs_stamp
from cursor_chat_history.hooks.git.commands import GitError
from cursor_chat_history.hooks.linking.relinking import Relinker
from cursor_chat_history.hooks.linking.score import WINDOW_MS
from cursor_chat_history.hooks.observations.observing import has_finished_turns, observe
from cursor_chat_history.hooks.sync.commits import catch_up, record_claimed
from cursor_chat_history.hooks.sync.identity import check_known_places
from cursor_chat_history.hooks.sync.lost_checkouts import adopt_lost_checkouts
from cursor_chat_history.hooks.sync.notes import apply_notes
from cursor_chat_history.hooks.sync.placing import follow, place_new_files
from cursor_chat_history.hooks.sync.progress import Copies, Progress, SyncResult, no_progress
from cursor_chat_history.hooks.sync.sources import Survey, read_source
from cursor_chat_history.readers.contract import Reader
from cursor_chat_history.readers.registry import READERS
from cursor_chat_history.store.database import Store, Transaction
from cursor_chat_history.store.errors import ReplacedStoreError, StoreError
from cursor_chat_history.store.queries.link_evidence import first_activity
from cursor_chat_history.store.recording import (
    forgetting,
    leftovers,
    link_backlog,
    repositories,
    sources,
    timeline_backlog,
)
from cursor_chat_history.store.recording.admission import Admission
from cursor_chat_history.store.schema.instants import now, to_ms
from cursor_chat_history.store.schema.tables import Repository


@dataclass
class Sync:
    store: Store
    copies: Copies
    progress: Progress = no_progress
    readers: Sequence[Reader] = READERS
    writes_timelines: bool = True
    """Otherwise observations are saved now, and announced by a later sync."""

    def run(self, current: Checkout | None = None) -> SyncResult:
        """Everything, after waiting for a sync that is already running."""
        with self.exclusively():
            return self.run_locked(current, retry=True)

    def refresh(self, current: Checkout | None = None) -> list[str]:
        """The same at almost no cost when nothing has changed. Returns what could not be read."""
        if (problems := self.standing_problems(current)) is not None:
            return problems
        with self.exclusively():
            return self.run_locked(current).problems

    def standing_problems(self, current: Checkout | None) -> list[str] | None:
        """None if there is work to do. This only lists files and reads a few rows."""
        with self.store.reading() as transaction:
            last = sources.last_reads(transaction)
            stamps = repositories.followed_stamps(transaction)
            is_behind = link_backlog.has_backlog(transaction) or has_finished_turns(transaction)
            is_behind = is_behind or self._has_removals_to_finish(transaction)
            if current and current.git_dir not in stamps:
                is_behind = is_behind or not Admission(transaction).excludes([current.top, current.main_top])
        if (
            is_behind
            or inbox.notes()
            or any(refs_stamp(git_dir) != stamp for git_dir, stamp in stamps.items())
        ):
            return None
        if not all(Survey.of(reader).is_read(last.get(reader.name)) for reader in self.readers):
            return None
        return self._source_problems(last)

    @contextmanager
    def exclusively(self, wait_seconds: float = -1) -> Iterator[None]:
        """Raises `filelock.Timeout` if another sync is still running after `wait_seconds`."""
        lock = self.store.lock("sync")
        try:
            try:
                lock.acquire(blocking=False)
            except Timeout:
                self.progress("Waiting for another sync", 0, None)
                lock.acquire(timeout=wait_seconds)
        except Timeout:
            raise
        except OSError as error:
            raise StoreError(f"Cannot write beside the store {self.store.path}: {error.strerror}.") from error
        try:
            yield
        finally:
            lock.release()

    def run_locked(
        self, current: Checkout | None, *, retry: bool = False, for_hooks: bool = False
    ) -> SyncResult:
        """`retry` reads troubled sources again at once. `for_hooks` is the sync that a hook started."""
        result = SyncResult()
        with suppress(ReplacedStoreError), self.store.staying_with_file():
            self._take_steps(current, result, retry=retry, observes=not for_hooks)
            return result
        with self.store.staying_with_file():  # the file that took its place
            self._take_steps(current, result, retry=retry, observes=not for_hooks)
        return result

    def finish_removals(self) -> None:
        """Take what was forgotten or redacted out of our other files, and out of the store's free pages."""
        with self.store.reading() as transaction:
            conversation_ids = leftovers.leftovers(transaction)
        if conversation_ids:
            self.copies.remove_context_files(conversation_ids)
            forgetting.forget_in_backup(self.store)
            leftovers.clear_free_pages(self.store)
            with self.store.writing() as transaction:
                leftovers.mark_cleared(transaction, conversation_ids)

    def _has_removals_to_finish(self, transaction: Transaction) -> bool:
        return bool(leftovers.leftovers(transaction) or forgetting.not_carried_out(self.store, transaction))

    def _take_steps(
        self, current: Checkout | None, result: SyncResult, *, retry: bool, observes: bool
    ) -> None:
        forgetting.carry_out_listed(self.store)
        while True:
            check_known_places(self.store, current)
            checkouts, notes = Checkouts(), inbox.notes()
            # A commit must leave the tree clean, so it never causes timelines to be written.
            observes = observes or any(inbox.host_of(note) != "git" for note in notes)
            apply_notes(self.store, notes, checkouts)
            result.events_applied += len(notes)
            result.problems = self._read_sources(checkouts, retry, result)
            if current:
                with self.store.writing() as transaction:
                    follow(transaction, current)
            place_new_files(self.store, checkouts)
            self._record_commits(result)
            self.link(result)
            if observes:
                result.observations_saved += observe(self.store, self.progress)
            if observes and self.writes_timelines:
                self._write_timelines()
            forgetting.carry_out_listed(self.store)
            self.finish_removals()
            if not inbox.notes():
                return

    def _write_timelines(self) -> None:
        with self.store.writing() as transaction:
            timeline_backlog.announce(transaction)
            is_owed = bool(timeline_backlog.owed(transaction))
        if is_owed:
            self.copies.write_timelines()

    def link(self, result: SyncResult) -> None:
        with self.store.writing() as transaction:
            link_backlog.queue_affected_commits(transaction, WINDOW_MS)
        for repository in self._followed():
            with _noting_failure(result):
                for done, total in Relinker(self.store, repository).link_queued():
                    self.progress(f"Linking {os.path.basename(repository.top)}", done, total)

    def _read_sources(self, checkouts: Checkouts, retry: bool, result: SyncResult) -> list[str]:
        for reader in self.readers:
            with self.store.reading() as transaction:  # each time: a reader can leave work for the next
                last = sources.last_reads(transaction).get(reader.name)
            survey = Survey.of(reader)
            if not survey.is_read(last) or (retry and last and last.problems):
                read_source(self.store, survey, checkouts, self.progress, result)
        with self.store.reading() as transaction:
            return self._source_problems(sources.last_reads(transaction))

    def _source_problems(self, last: dict[str, sources.LastRead]) -> list[str]:
        read = [reader for reader in self.readers if reader.name in last]
        return [f"{reader.label}: {problem}" for reader in read for problem in last[reader.name].problems]

    def _record_commits(self, result: SyncResult) -> None:
        with self.store.reading() as transaction:
            since = min(first_activity(transaction) or to_ms(now()), to_ms(now())) - WINDOW_MS
        for repository in self._followed():
            done = 0
            with _noting_failure(result):
                for done, total in catch_up(self.store, repository, since):
                    self.progress(f"Reading the commits of {os.path.basename(repository.top)}", done, total)
                done += record_claimed(self.store, repository)
            result.commits_recorded += done
        adopt_lost_checkouts(self.store)

    def _followed(self) -> list[Repository]:
        with self.store.reading() as transaction:
            return repositories.followed_repositories(transaction)


@contextmanager
def _noting_failure(result: SyncResult) -> Iterator[None]:
    """One repository that git refuses to read must not stop the rest."""
    try:
        yield
    except GitError as error:
        result.problems += [] if str(error) in result.problems else [str(error)]
