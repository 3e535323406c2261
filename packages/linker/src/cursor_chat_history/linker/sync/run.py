"""A sync, step by step. Each step stores its own progress, so it can be stopped anywhere and run again."""

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from cursor_chat_history.linker.attribution.score import WINDOW_MS
from cursor_chat_history.linker.copies import Copies
from cursor_chat_history.linker.git.checkouts import Checkout, Checkouts
from cursor_chat_history.linker.git.commands import GitError
from cursor_chat_history.linker.linking.backlog import SCHEDULING, linking_of, read_backlog
from cursor_chat_history.linker.linking.relinking import link_queued
from cursor_chat_history.linker.linking.scheduling import schedule_commits
from cursor_chat_history.linker.observations.backlog import OBSERVING, unobserved_keys
from cursor_chat_history.linker.observations.observing import observe
from cursor_chat_history.linker.privacy.leftovers import finish_removals
from cursor_chat_history.linker.progress import Progress, SyncResult
from cursor_chat_history.linker.recall.preparing import prepare_recall, recall_consumers
from cursor_chat_history.linker.repositories.commits import catch_up, record_named
from cursor_chat_history.linker.repositories.identity import check_known_places, follow
from cursor_chat_history.linker.repositories.lost_checkouts import adopt_lost_checkouts
from cursor_chat_history.linker.repositories.placing import place_new_files
from cursor_chat_history.linker.sync.freshness import source_problems
from cursor_chat_history.linker.sync.notes import apply_notes
from cursor_chat_history.linker.sync.sources import SourceReading
from cursor_chat_history.linker.sync.survey import Survey
from cursor_chat_history.readers import Reader
from cursor_chat_history.store import ReplacedStoreError, Store
from cursor_chat_history.store.changes import trim_log
from cursor_chat_history.store.conversations import first_activity
from cursor_chat_history.store.disk import remember_folders
from cursor_chat_history.store.forgetting import carry_out_listed
from cursor_chat_history.store.inbox import host_of, waiting_notes
from cursor_chat_history.store.links import unknown_claimed_hashes
from cursor_chat_history.store.meanings import EMBEDDING, meaning_settings
from cursor_chat_history.store.observations import PUBLISHING
from cursor_chat_history.store.repositories import followed_repositories
from cursor_chat_history.store.sources import last_reads
from cursor_chat_history.store.times import now_ms

# A sync makes millions of short-lived objects, and few cycles for the collector to find.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


@dataclass(kw_only=True)
class Sync:
    """One run. Its caller holds the sync lock."""

    store: Store
    readers: Sequence[Reader]
    copies: Copies
    progress: Progress
    current: Checkout | None = None
    """The checkout that the user is in. It is followed even if no conversation worked there."""
    retries: bool = False
    """Sources that gave trouble are read again at once."""
    observes: bool = True
    """Otherwise turns are summed up only if an editor's hook has left a note."""
    writes_timelines: bool = True
    prepares_recall: bool = True
    """A question need not wait for that. The hook at the end of the turn sees to it."""
    result: SyncResult = field(default_factory=SyncResult)

    def run(self) -> SyncResult:
        gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
        with suppress(ReplacedStoreError):
            return self._run_on_this_file()
        return self._run_on_this_file()  # the file that took its place

    def _run_on_this_file(self) -> SyncResult:
        with self.store.staying_with_file():
            carry_out_listed(self.store)
            remember_folders(*(name for reader in self.readers for name in reader.folder_variables))
            self._take_steps()
            while waiting_notes():
                self._take_steps()
        return self.result

    def _take_steps(self) -> None:
        check_known_places(self.store, self.current)
        checkouts = Checkouts()
        self._apply_notes(checkouts)
        self._read_sources(checkouts)
        if self.current:
            follow(self.store, self.current)
        place_new_files(self.store, checkouts)
        self._record_commits()
        self._link()
        if self.observes:
            self.result.observations_saved += observe(self.store, self.copies, self.progress)
        if self.observes and self.writes_timelines:
            self.copies.write_timelines(self.store, unobserved_keys(self.store))
        if self.prepares_recall:
            prepare_recall(self.store, self.progress)
        carry_out_listed(self.store)
        finish_removals(self.store, self.copies)
        linking = map(linking_of, followed_repositories(self.store))
        optional = [*recall_consumers(self.store), *([EMBEDDING] if meaning_settings(self.store) else [])]
        trim_log(self.store, [SCHEDULING, *linking, OBSERVING, PUBLISHING, *optional])

    def _apply_notes(self, checkouts: Checkouts) -> None:
        notes = waiting_notes()
        # A commit must leave the tree clean, so it never causes timelines to be written.
        if any(host_of(note) != "git" for note in notes):
            self.observes = True
        apply_notes(self.store, notes, checkouts)
        self.result.events_applied += len(notes)

    def _read_sources(self, checkouts: Checkouts) -> None:
        for reader in self.readers:
            last = last_reads(self.store).get(reader.name)  # each time: a reader can leave work for the next
            survey = Survey.of(reader)
            if not survey.is_read(last) or (self.retries and last and last.problems):
                SourceReading(self.store, survey, checkouts, self.copies, self.result).run(self.progress)
        self.result.problems = source_problems(self.store, self.readers)

    def _record_commits(self) -> None:
        since = min(first_activity(self.store) or now_ms(), now_ms()) - WINDOW_MS
        for repository in followed_repositories(self.store):
            done = 0
            with self._noting_failure():
                for done, total in catch_up(self.store, repository, since):
                    self.progress(f"Reading the commits of {os.path.basename(repository.top)}", done, total)
            self.result.commits_recorded += done
        backlog = read_backlog(self.store)
        for repository in followed_repositories(self.store):
            # An agent's commit may have been rewritten since. Its successor is recognised by way of it.
            claimed = unknown_claimed_hashes(self.store, repository.key, backlog.changed_since)
            with self._noting_failure():
                self.result.commits_recorded += record_named(self.store, repository, claimed)
        times = [conversation.created_at for conversation in backlog.conversations]
        times += [commit.committed_at for commit in backlog.commits]
        if times:
            adopt_lost_checkouts(self.store, min(times))

    def _link(self) -> None:
        schedule_commits(self.store)
        for repository in followed_repositories(self.store):
            with self._noting_failure():
                for done, total in link_queued(self.store, repository, self.copies):
                    self.progress(f"Linking {os.path.basename(repository.top)}", done, total)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        """One repository that git refuses to read must not stop the rest."""
        try:
            yield
        except GitError as error:
            if str(error) not in self.result.problems:
                self.result.problems.append(str(error))
