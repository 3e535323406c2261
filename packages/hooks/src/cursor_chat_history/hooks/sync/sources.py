"""Reading what changed in the agents' own history."""

import posixpath
import sqlite3
import threading
from collections.abc import Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from zlib import crc32

from cursor_chat_history.hooks.capture.log import log_fault
from cursor_chat_history.hooks.git.checkouts import Checkouts
from cursor_chat_history.hooks.sync.old_paths import settle_paths
from cursor_chat_history.hooks.sync.progress import Progress, SyncResult
from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.files import SourceFile
from cursor_chat_history.readers.formats.report import Report, UnreadableSourceError
from cursor_chat_history.store.database import Store
from cursor_chat_history.store.recording import sources
from cursor_chat_history.store.recording.conversations import index, write_conversations
from cursor_chat_history.store.recording.sources import EntryRead, LastRead
from cursor_chat_history.store.schema.instants import now
from cursor_chat_history.store.transcript import Transcript

_MESSAGES_A_BATCH = 4000
_RETRY_AFTER = timedelta(seconds=5)


@dataclass(frozen=True)
class Survey:
    """A source's files as they are now."""

    reader: Reader
    files: Sequence[SourceFile]
    report: Report

    @classmethod
    def of(cls, reader: Reader) -> "Survey":
        report = Report()
        return cls(reader, sorted(reader.files(report)), report)

    @property
    def stamp(self) -> str:
        """Sums, since this is worked out before every query and there may be thousands of files."""
        paths, sizes, times = zip(*self.files, strict=True) if self.files else ((), (), ())
        names = crc32("\n".join([*paths, *self.report.problems]).encode(errors="replace"))
        return f"{self.reader.version} {names} {sum(sizes)} {sum(times)}"

    def is_read(self, last: LastRead | None) -> bool:
        if last is None:
            return not (self.files or self.report.problems)
        return last.stamp == self.stamp and not (last.problems and now() - last.time > _RETRY_AFTER)


def read_source(
    store: Store, survey: Survey, checkouts: Checkouts, progress: Progress, result: SyncResult
) -> None:
    reader, stamp, report = survey.reader, survey.stamp, survey.report
    with store.reading() as transaction:
        known = sources.fingerprints(transaction, reader.name)
    seen: set[str] = set()
    with ThreadPoolExecutor(1) as writer:
        batch = _Batch(store, reader, checkouts, result, writer)
        try:
            for entry in reader.jobs(survey.files, report):
                fingerprint = f"{reader.version} {entry.fingerprint}"
                if entry.conversation_id not in seen and known.get(entry.conversation_id) != fingerprint:
                    batch.add(entry, fingerprint, report)
                    progress(f"Reading {reader.label}", len(seen) + 1, None)
                seen.add(entry.conversation_id)
        except (OSError, UnreadableSourceError) as error:
            report.problem(getattr(error, "filename", None) or reader.label, error)
        finally:
            batch.write()
            batch.wait()
    with store.writing() as transaction:
        if not report.problems:  # what could not be read may well still be there
            sources.note_vanished(transaction, reader.name, known.keys() - seen)
        sources.note_read(transaction, reader.name, stamp, report.problems, report.skipped)
    result.records_skipped += report.skipped.total()


class _Batch:
    """A conversation and the note that it was read are written together, so a sync can stop anywhere.

    Indexing is half the work and needs no Python, so one batch is indexed while the next is being read.
    """

    def __init__(
        self, store: Store, reader: Reader, checkouts: Checkouts, result: SyncResult, writer: Executor
    ) -> None:
        self._checkouts = checkouts
        self._store, self._reader, self._result, self._writer = store, reader, result, writer
        self._transcripts: list[Transcript] = []
        self._read: list[EntryRead] = []
        self._size = 0
        self._writing: Future[None] | None = None

    def add(self, entry: Job, fingerprint: str, report: Report) -> None:
        try:
            outcome = entry.run(top_of=self._checkouts.top_of)
            transcript, own = outcome.transcript, Report(outcome.skipped)
            if transcript:
                _note_projects(transcript, self._checkouts)
                transcript.drops_undone = not self._reader.marks_undone
        except (OSError, sqlite3.Error, UnreadableSourceError) as error:
            return report.problem(entry.location, error)
        except Exception as error:  # a shape that the reader never met must not cost the other conversations
            log_fault(f"reading {entry.location}", error)
            return report.problem(entry.location, f"the reader failed with {type(error).__name__}")
        count = len(transcript.messages) if transcript else 0
        self._transcripts += [transcript] if transcript else []
        self._read.append(EntryRead(entry.conversation_id, fingerprint, count, own.skipped))
        self._result.records_skipped += own.skipped.total()
        self._size += count + 1
        return self.write() if self._size >= _MESSAGES_A_BATCH else None

    def write(self) -> None:
        self.wait()
        if self._read:
            indexing = threading.Event()
            self._writing = self._writer.submit(self._write, self._transcripts, self._read, indexing)
            self._writing.add_done_callback(lambda _: indexing.set())
            self._transcripts, self._read, self._size = [], [], 0
            indexing.wait()  # until then both threads would want the interpreter, and slow each other

    def wait(self) -> None:
        if self._writing:
            self._writing.result()

    def _write(self, transcripts: list[Transcript], read: list[EntryRead], indexing: threading.Event) -> None:
        with self._store.writing() as transaction:
            settle_paths(transaction, transcripts, self._checkouts)
            written = write_conversations(transaction, transcripts, self._reader.name, self._reader.richness)
            sources.note_entries(transaction, self._reader.name, read)
            transcripts.clear()
            indexing.set()
            index(transaction, written)
        self._result.conversations_changed += sum(map(bool, written.values()))


def _note_projects(transcript: Transcript, checkouts: Checkouts) -> None:
    if transcript.workspace and (located := checkouts.locate(transcript.workspace)):
        transcript.project_root = located.checkout.main_top
    visited = set(transcript.other_projects)
    paths = {edit.path for message in transcript.messages for edit in message.edits}
    paths |= {touch.path for message in transcript.messages for touch in message.touches}
    # An exclusion names a project's main folder, however a chat reached it: by a link, or in a worktree.
    for place in {*visited, *map(posixpath.dirname, paths)}:
        if real := checkouts.in_main_checkout(place):
            visited.add(real)
    transcript.other_projects = list(visited)
