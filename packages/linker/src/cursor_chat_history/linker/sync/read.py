"""Reading what changed in one of the agents' own histories, and noting how far it has been read."""

import re
import sqlite3
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing

from cursor_chat_history.linker.git.checkouts import Checkout, Checkouts
from cursor_chat_history.linker.listener import SyncListener
from cursor_chat_history.linker.repositories.files import settle_paths
from cursor_chat_history.linker.results import Progress, SyncResult
from cursor_chat_history.linker.sync.freshness import LastRead, SourceSnapshot
from cursor_chat_history.linker.sync.own_output import OwnOutput
from cursor_chat_history.linker.sync.prepare import Preparer, Task, TaskResult, carry_out_all
from cursor_chat_history.readers import Job, SourceFile, UnreadableSourceError
from cursor_chat_history.readers.formats.sqlite_files import keeping_databases_open
from cursor_chat_history.store import Store, Transcript
from cursor_chat_history.store.dates import now, now_ms, to_ms
from cursor_chat_history.store.paths import log_fault
from cursor_chat_history.store.sqlite import Database, Sql, read
from cursor_chat_history.store.write.conversations import Provenance, record_prepared
from cursor_chat_history.store.write.forget import remove_excluded_turns
from cursor_chat_history.store.write.prepare import PreparedTranscript
from cursor_chat_history.store.write.sources import SourceEntry, read_again
from cursor_chat_history.store.write.transaction import WriteTransaction, write

_MESSAGES_A_BATCH = 6000
_MESSAGES_A_LATE_BATCH = 1000

# Agents name a project's folder of transcripts by its path, each with its own separators between the words.
_SEPARATORS = re.compile(r"[\W_]+")


class SourceScan:
    """One scan of a source: it lists the conversations, runs their jobs, and stores those in batches.

    With a bookmark the scan is incremental, and without one it is full.
    """

    def __init__(
        self,
        store: Store,
        snapshot: SourceSnapshot,
        bookmark: str | None,
        checkouts: Checkouts,
        listener: SyncListener,
        result: SyncResult,
    ) -> None:
        self._store = store
        self._reader = snapshot.reader
        self._report = snapshot.report
        self._stamp = snapshot.stamp
        self._files = snapshot.files
        self._listing = snapshot.reader.listing(snapshot.files, bookmark, snapshot.report)
        self._checkouts = checkouts
        self._preparer = Preparer(checkouts)
        self._listener = listener
        self._result = result
        self._prepared: list[PreparedTranscript] = []
        self._entries: list[SourceEntry] = []
        self._batch_size = 0

    def jobs(self, current: Checkout | None) -> list[Job]:
        """Give a job for each conversation, in the order in which they are best read."""
        first_of_each = {job.conversation_id: job for job in reversed(self._listing.jobs)}
        return _most_wanted_first(reversed(first_of_each.values()), self._files, current)

    def read(self, jobs: Sequence[Job], progress: Progress) -> None:
        """Run those of these jobs whose conversations have changed."""
        tasks = self._tasks(jobs)
        try:
            with closing(carry_out_all(self._carry_out, tasks)) as results, keeping_databases_open():
                for done, (task, found) in enumerate(zip(tasks, results, strict=True), start=1):
                    self._take(task, found)
                    if self._has_full_batch(tasks_left=len(tasks) - done):
                        self._write_batch()
                    progress(f"Reading {self._reader.label}", done, len(tasks))
        finally:
            self._write_batch()

    def finish(self, last: LastRead | None) -> None:
        """Note that the source has been read, and after a full scan which conversations it has lost."""
        problems = [" ".join(problem.split()) for problem in self._report.problems]
        skipped = dict(self._report.skipped)
        incremental_since = None
        vanished = set()
        if last and not self._listing.is_full_scan:
            skipped = last.skipped
            incremental_since = last.incremental_since or now_ms()
        elif not problems:  # what could not be read may still be there
            vanished = {entry.conversation_id for entry in _source_entries(self._store, self._reader.name)}
            vanished -= {job.conversation_id for job in self._listing.jobs}

        this_read = LastRead(self._reader.name, self._stamp, now(), problems, skipped, incremental_since)
        _save_last_read(self._store, this_read, None if problems else self._listing.bookmark, vanished)
        self._result.records_skipped += self._report.skipped.total()

    def _fingerprint(self, job: Job) -> str:
        return f"{self._reader.version} {job.fingerprint}"

    def _tasks(self, jobs: Sequence[Job]) -> list[Task]:
        entries = _source_entries(self._store, self._reader.name, [job.conversation_id for job in jobs])
        known = {entry.conversation_id: entry for entry in entries}
        tasks = []
        for job in jobs:
            entry = known.get(job.conversation_id)
            if entry is None:
                tasks.append(Task(job, None, redacts_all=True))
            elif not entry.fingerprint.startswith(f"{self._reader.version} "):
                tasks.append(Task(job, None))  # an improved reader begins again
            elif entry.fingerprint != self._fingerprint(job):
                tasks.append(Task(job, entry.resume_point))
        return tasks

    def _carry_out(self, task: Task) -> TaskResult | None:
        try:
            return self._preparer.carry_out(task)
        except (OSError, sqlite3.Error, UnreadableSourceError) as error:
            self._report.problem(task.job.location, error)
        except Exception as error:  # a shape that the reader never met must not cost the other conversations
            log_fault(f"reading {task.job.location}", error)
            self._report.problem(task.job.location, f"the reader failed with {type(error).__name__}")
        return None

    def _take(self, task: Task, found: TaskResult | None) -> None:
        if found is None:
            return
        if found.prepared:
            transcript = found.prepared.transcript
            transcript.drops_undone = not self._reader.marks_undone
            self._meet_checkouts(transcript)
            self._prepared.append(found.prepared)
            self._batch_size += len(transcript.messages)

        job = task.job
        entry = SourceEntry(
            job.conversation_id,
            self._fingerprint(job),
            found.resume_point,
            found.message_count,
            found.skipped,
        )
        self._entries.append(entry)
        self._batch_size += 1
        self._result.records_skipped += sum(found.skipped.values())

    def _meet_checkouts(self, transcript: Transcript) -> None:
        """Look up the checkouts that a worker may have met, so that one that has moved is recognised."""
        for folder in filter(None, [transcript.workspace, *transcript.other_projects]):
            self._checkouts.in_main_checkout(folder)

    def _has_full_batch(self, tasks_left: int) -> bool:
        """Tell whether to write now. The last batches are smaller, so little is left when workers end."""
        is_near_end = tasks_left < len(self._entries)
        return self._batch_size >= (_MESSAGES_A_LATE_BATCH if is_near_end else _MESSAGES_A_BATCH)

    def _write_batch(self) -> None:
        batch = self._prepared
        origin = Provenance(self._reader.name, self._reader.richness, self._entries)
        self._prepared = []
        self._entries = []
        self._batch_size = 0
        if not origin.entries:
            return

        settle_paths(self._store, batch, self._checkouts)
        remove_excluded_turns(self._store, batch)
        own_output = OwnOutput(self._store, self._listener)
        for prepared in batch if own_output.forgotten else ():
            prepared.filter_outputs(own_output.without_forgotten)
        self._result.conversations_changed += record_prepared(self._store, batch, origin)


def _most_wanted_first(
    jobs: Iterable[Job], files: Iterable[SourceFile], current: Checkout | None
) -> list[Job]:
    """Put first the conversations that a question is most likely to be about.

    The current project's come before the others, and the newest first among each.
    """
    modified_ms = {file.path: file.modified_ns / 1e6 for file in files}
    project = _SEPARATORS.sub("-", current.main_top).lower() if current else None

    def rank(job: Job) -> tuple[bool, float]:
        is_elsewhere = (
            project is None or project not in _SEPARATORS.sub("-", job.project or job.location).lower()
        )
        return is_elsewhere, -(job.updated_ms or modified_ms.get(job.location, 0))

    return sorted(jobs, key=rank)


def _source_entries(
    store: Database, source: str, conversation_ids: Collection[str] | None = None
) -> list[SourceEntry]:
    """List what a source had when it was last read, of these conversations or of all."""
    is_chosen = Sql("1") if conversation_ids is None else Sql("conversation_id IN :ids", ids=conversation_ids)
    with read(store) as transaction:
        return transaction.rows(
            SourceEntry,
            """SELECT conversation_id, fingerprint, resume_point, message_count, skipped
            FROM source_entries
            WHERE source = :source AND :is_chosen""",
            source=source,
            is_chosen=is_chosen,
        )


def _save_last_read(store: Database, last: LastRead, bookmark: str | None, vanished: Collection[str]) -> None:
    """Note that a source has been read. Our copies of the `vanished` conversations stay, and are marked."""
    with write(store) as transaction:
        if vanished:
            _note_vanished(transaction, last.name, vanished)
        row = {
            "name": last.name,
            "stamp": last.stamp,
            "read_at": to_ms(last.read_at),
            "problems": last.problems,
            "skipped": last.skipped,
            "bookmark": bookmark,
            "glancing_since": last.incremental_since,
        }
        transaction.add_all("sources", [row], "REPLACE")


def _note_vanished(transaction: WriteTransaction, source: str, conversation_ids: Collection[str]) -> None:
    is_gone = Sql("source = :source AND conversation_id IN :ids", source=source, ids=list(conversation_ids))
    transaction.run("DELETE FROM source_entries WHERE :is_gone", is_gone=is_gone)
    transaction.run("UPDATE conversations SET source_missing = 1 WHERE :is_gone", is_gone=is_gone)
    read_again(transaction, conversation_ids)  # another source may hold them
