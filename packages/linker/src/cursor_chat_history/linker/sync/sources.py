"""Reading what changed in the agents' own history."""

import posixpath
import sqlite3
import threading
from concurrent.futures import Executor, Future, ThreadPoolExecutor

from cursor_chat_history.linker.copies import Copies
from cursor_chat_history.linker.git.checkouts import Checkouts
from cursor_chat_history.linker.privacy.echoes import Echoes
from cursor_chat_history.linker.progress import Progress, SyncResult
from cursor_chat_history.linker.repositories.old_paths import settle_paths
from cursor_chat_history.linker.sync.survey import Survey
from cursor_chat_history.readers import Job, Outcome, UnreadableSourceError
from cursor_chat_history.store import Store, Transcript
from cursor_chat_history.store.conversations import Origin, prepare, record_prepared
from cursor_chat_history.store.disk import log_fault
from cursor_chat_history.store.sources import LastRead, SourceEntry, finish_source, source_entries
from cursor_chat_history.store.times import now

_MESSAGES_A_BATCH = 4000


class SourceReading:
    """Runs one source's jobs. One batch is indexed, which needs no Python, while the next is being read."""

    def __init__(
        self, store: Store, survey: Survey, checkouts: Checkouts, copies: Copies, result: SyncResult
    ) -> None:
        self._store = store
        self._survey = survey
        self._reader = survey.reader
        self._report = survey.report
        self._checkouts = checkouts
        self._copies = copies
        self._result = result
        self._known = {entry.conversation_id: entry for entry in source_entries(store, self._reader.name)}
        self._transcripts: list[Transcript] = []
        self._entries: list[SourceEntry] = []
        self._batch_size = 0
        self._writing: Future[int] | None = None

    def run(self, progress: Progress) -> None:
        stamp = self._survey.stamp
        seen: set[str] = set()
        with ThreadPoolExecutor(1) as writer:
            try:
                for job in self._reader.jobs(self._survey.files, self._report):
                    if job.conversation_id not in seen and self._has_changed(job):
                        self._read(job)
                        if self._batch_size >= _MESSAGES_A_BATCH:
                            self._write_batch(writer)
                        progress(f"Reading {self._reader.label}", len(seen) + 1, None)
                    seen.add(job.conversation_id)
            except (OSError, UnreadableSourceError) as error:
                self._report.problem(getattr(error, "filename", None) or self._reader.label, error)
            finally:
                self._write_batch(writer)
                self._wait_for_writer()
        problems = [" ".join(problem.split()) for problem in self._report.problems]
        vanished = (
            set() if problems else self._known.keys() - seen
        )  # what could not be read may still be there
        finish_source(
            self._store, LastRead(self._reader.name, stamp, now(), problems, self._report.skipped), vanished
        )
        self._result.records_skipped += self._report.skipped.total()

    def _fingerprint(self, job: Job) -> str:
        return f"{self._reader.version} {job.fingerprint}"

    def _has_changed(self, job: Job) -> bool:
        known = self._known.get(job.conversation_id)
        return known is None or known.fingerprint != self._fingerprint(job)

    def _resume_point(self, job: Job) -> str | None:
        """An improved reader begins again."""
        known = self._known.get(job.conversation_id)
        if known and known.fingerprint.startswith(f"{self._reader.version} "):
            return known.resume_point
        return None

    def _read(self, job: Job) -> None:
        outcome = self._outcome_of(job)
        if outcome is None:
            return
        if outcome.transcript:
            outcome.transcript.drops_undone = not self._reader.marks_undone
            _note_projects(outcome.transcript, self._checkouts)
            self._transcripts.append(outcome.transcript)
            self._batch_size += len(outcome.transcript.messages)
        entry = SourceEntry(
            job.conversation_id,
            self._fingerprint(job),
            outcome.resume_point,
            outcome.message_count,
            outcome.skipped,
        )
        self._entries.append(entry)
        self._batch_size += 1
        self._result.records_skipped += outcome.skipped.total()

    def _outcome_of(self, job: Job) -> Outcome | None:
        try:
            return job.run(self._resume_point(job), top_of=self._checkouts.top_of)
        except (OSError, sqlite3.Error, UnreadableSourceError) as error:
            self._report.problem(job.location, error)
        except Exception as error:  # a shape that the reader never met must not cost the other conversations
            log_fault(f"reading {job.location}", error)
            self._report.problem(job.location, f"the reader failed with {type(error).__name__}")
        return None

    def _write_batch(self, writer: Executor) -> None:
        transcripts = self._transcripts
        origin = Origin(self._reader.name, self._reader.richness, self._entries)
        self._transcripts = []
        self._entries = []
        self._batch_size = 0
        if not origin.entries:
            return
        settle_paths(self._store, transcripts, self._checkouts)
        echoes = Echoes(self._store, self._copies)
        prepared = [prepare(self._store, transcript, echoes.without_forgotten) for transcript in transcripts]
        self._wait_for_writer()
        indexing = threading.Event()
        self._writing = writer.submit(record_prepared, self._store, prepared, origin, indexing.set)
        self._writing.add_done_callback(lambda _: indexing.set())
        indexing.wait()  # until then both threads would want the interpreter, and slow each other

    def _wait_for_writer(self) -> None:
        if self._writing:
            self._result.conversations_changed += self._writing.result()
            self._writing = None


def _note_projects(transcript: Transcript, checkouts: Checkouts) -> None:
    """An exclusion names a project's main folder, however a chat reached it: by a link, or in a worktree."""
    located = checkouts.locate(transcript.workspace) if transcript.workspace else None
    if located:
        transcript.project_root = located.checkout.main_top
    paths = {edit.path for message in transcript.messages for edit in message.edits}
    paths |= {touch.path for message in transcript.messages for touch in message.touches}
    places = {*transcript.other_projects, *map(posixpath.dirname, paths)}
    real_places = filter(None, map(checkouts.in_main_checkout, places))
    transcript.other_projects = list({*transcript.other_projects, *real_places})
