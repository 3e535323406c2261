"""A sync, step by step. Each step stores its own progress, so it can be stopped anywhere and run again."""

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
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
from cursor_chat_history.linker.sync.freshness import is_due_whole_look, source_problems
from cursor_chat_history.linker.sync.notes import apply_notes
from cursor_chat_history.linker.sync.reading.sources import SourceReading
from cursor_chat_history.linker.sync.reading.workers import has_spare_core, workers_standing_by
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
from cursor_chat_history.store.sources import LastRead, bookmark_of, last_reads
from cursor_chat_history.store.times import now_ms
from cursor_chat_history.store.upkeep import remove_scratch_folders

# A sync makes millions of short-lived objects, and few cycles for the collector to find.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000

_LARGE_SOURCES_BYTES = 50 * 2**20

# In conversations.
_LONG_READING = 2500
_READ_EARLY = 100


@dataclass(kw_only=True)
class Sync:
    """One run. Its caller holds the sync lock."""

    store: Store
    readers: Sequence[Reader]
    copies: Copies
    progress: Progress
    current: Checkout | None = None
    """The checkout that the user is in. It is followed even if no conversation worked there."""
    is_thorough: bool = False
    """Sources that gave trouble are read again at once, and every conversation is looked at."""
    observes: bool = True
    """Otherwise turns are summed up only if an editor's hook has left a note."""
    writes_timelines: bool = True
    is_awaited: bool = False
    """A question is waiting. Recall's answers and a look at every chat are left to a later sync."""
    result: SyncResult = field(default_factory=SyncResult)

    def run(self) -> SyncResult:
        gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
        with suppress(ReplacedStoreError):
            return self._run_on_this_file()
        return self._run_on_this_file()  # the file that took its place

    def _run_on_this_file(self) -> SyncResult:
        with self.store.staying_with_file():
            carry_out_listed(self.store)
            remove_scratch_folders(self.store.path, "importing")  # an import holds the lock that we have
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
        self._place_and_link(checkouts)

        if self.observes:
            self.result.observations_saved += observe(self.store, self.copies, self.progress)
        if self.observes and self.writes_timelines:
            self.copies.write_timelines(self.store, unobserved_keys(self.store))
        if not self.is_awaited:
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
        read_before = last_reads(self.store)
        surveys = [Survey.of(reader) for reader in self.readers]
        unread = [survey for survey in surveys if survey.files and survey.reader.name not in read_before]
        is_long = sum(file.size for survey in unread for file in survey.files) > _LARGE_SOURCES_BYTES
        with workers_standing_by() if is_long and has_spare_core() else nullcontext():
            begun = {survey.reader.name: self._reading(survey, None, checkouts) for survey in unread}
            self._answer_early(list(begun.values()), checkouts)
            self._read_each(surveys, begun, checkouts)
        self.result.problems = source_problems(self.store, self.readers)

    def _read_each(
        self, surveys: list[Survey], begun: dict[str, SourceReading], checkouts: Checkouts
    ) -> None:
        for survey in surveys:
            name = survey.reader.name
            last = last_reads(self.store).get(name)  # each time: a reader can leave work for the next
            takes_whole_look = self._takes_whole_look(last)
            if survey.is_read(last) and not takes_whole_look:
                continue
            may_glance = survey.is_by_same_reader(last) and not (takes_whole_look or self.is_thorough)
            bookmark = bookmark_of(self.store, name) if may_glance else None
            reading = begun.pop(name, None) or self._reading(survey, bookmark, checkouts)
            reading.read(reading.jobs(self.current), self.progress)
            reading.finish(last)

    def _reading(self, survey: Survey, bookmark: str | None, checkouts: Checkouts) -> SourceReading:
        return SourceReading(self.store, survey, bookmark, checkouts, self.copies, self.result)

    def _takes_whole_look(self, last: LastRead | None) -> bool:
        if last is None or self.is_awaited:
            return False
        return bool(last.problems or last.glancing_since) if self.is_thorough else is_due_whole_look(last)

    def _answer_early(self, readings: list[SourceReading], checkouts: Checkouts) -> None:
        """Before a long first reading, take each source's most wanted conversations all the way to links."""
        listed = [reading.jobs(self.current) for reading in readings]
        if sum(map(len, listed)) <= _LONG_READING:
            return
        in_richer_source: set[str] = set()
        for reading, jobs in zip(readings, listed, strict=True):
            own = [job for job in jobs if job.conversation_id not in in_richer_source]
            reading.read(own[:_READ_EARLY], self.progress)
            in_richer_source.update(job.conversation_id for job in jobs)
        self._place_and_link(checkouts)

    def _place_and_link(self, checkouts: Checkouts) -> None:
        if self.current:
            follow(self.store, self.current)
        place_new_files(self.store, checkouts)
        self._record_commits()
        self._link()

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
