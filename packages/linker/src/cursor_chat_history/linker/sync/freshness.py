"""Whether a sync has anything to do, and how far each source has been read.

This runs before every question, so it only lists files and reads a few rows, and loads no writer.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import takewhile
from typing import NamedTuple
from zlib import crc32

from cursor_chat_history.linker.git.checkouts import Checkout, refs_stamp
from cursor_chat_history.linker.linking.backlog import SCHEDULING, has_old_links, linking_consumer
from cursor_chat_history.linker.listener import SyncListener
from cursor_chat_history.linker.observations.backlog import has_finished_turns
from cursor_chat_history.linker.repositories.workspaces import vanished_workspaces
from cursor_chat_history.linker.results import SourceContents
from cursor_chat_history.linker.stored_repositories import followed_repositories, unassigned_files
from cursor_chat_history.readers import Reader, Report, SourceFile
from cursor_chat_history.store import Store
from cursor_chat_history.store.change_log import is_any_subscriber_behind
from cursor_chat_history.store.dates import now, now_ms
from cursor_chat_history.store.hook_inbox import waiting_notes
from cursor_chat_history.store.read.exclusions import is_excluded, pending_exclusions
from cursor_chat_history.store.sqlite import Database, read

_FULL_SCAN_AFTER_MS = 10 * 60_000

_RETRY_AFTER = timedelta(seconds=5)


class LastRead(NamedTuple):
    """The state of a source when it was last read, so that the next sync does only new work."""

    name: str
    stamp: str
    """Stands for the state that all the source's files were in."""
    read_at: datetime
    problems: list[str]
    skipped: dict[str, int]
    incremental_since: int | None
    """Since this time, in epoch milliseconds, only what came after the source's bookmark was looked at."""


class _EntryCounts(NamedTuple):
    conversation_id: str
    message_count: int
    skipped: dict[str, int]


@dataclass(frozen=True)
class SourceSnapshot:
    """A source's files as they are now."""

    reader: Reader
    files: Sequence[SourceFile]
    report: Report

    @classmethod
    def of(cls, reader: Reader) -> "SourceSnapshot":
        report = Report()
        return cls(reader, sorted(reader.files(report)), report)

    @property
    def stamp(self) -> str:
        """Sum up the files' state in a short text. It is made of sums, since there may be thousands."""
        names = "\n".join([*(file.path for file in self.files), *self.report.problems])
        sizes = sum(file.size for file in self.files)
        times = sum(file.modified_ns for file in self.files)
        return f"{self.reader.version} {crc32(names.encode(errors='replace'))} {sizes} {times}"

    def is_by_same_reader(self, last: LastRead | None) -> bool:
        """Tell whether this version of the reader made the last read."""
        return last is not None and last.stamp.startswith(f"{self.reader.version} ")

    def is_read(self, last: LastRead | None) -> bool:
        """Tell whether the last read still holds. One that had problems is soon due again."""
        if last is None:
            return not (self.files or self.report.problems)
        is_due_again = bool(last.problems) and now() - last.read_at > _RETRY_AFTER
        return last.stamp == self.stamp and not is_due_again


def is_behind(
    store: Store, readers: Sequence[Reader], listener: SyncListener, current: Checkout | None
) -> bool:
    """Tell whether there is anything that a question should have synced first."""
    return (
        bool(waiting_notes())
        or _has_work_left(store, listener)
        or _has_new_commits(store, current)
        or _has_new_history(store, readers)
    )


def is_full_scan_due(last: LastRead) -> bool:
    """Tell whether a source has had only incremental scans for too long.

    Those miss a change to an old conversation, such as a new title.
    """
    return last.incremental_since is not None and abs(now_ms() - last.incremental_since) > _FULL_SCAN_AFTER_MS


def last_reads(store: Database) -> dict[str, LastRead]:
    """Give the last read of each source, by its name."""
    with read(store) as transaction:
        rows = transaction.rows(
            LastRead,
            """SELECT name, stamp, read_at, problems, skipped, glancing_since AS incremental_since
            FROM sources""",
        )
    return {row.name: row for row in rows}


def bookmark_of(store: Database, source: str) -> str | None:
    """Give what the source's reader left to tell, next time, which conversations may have changed."""
    with read(store) as transaction:
        return transaction.value(str, "SELECT bookmark FROM sources WHERE name = :source", source=source)


def source_problems(store: Store, readers: Sequence[Reader]) -> list[str]:
    """List what could not be read when each source was last read."""
    last = last_reads(store)
    already_read = [reader for reader in readers if reader.name in last]
    return [f"{reader.label}: {problem}" for reader in already_read for problem in last[reader.name].problems]


def source_contents(store: Database, source: str) -> SourceContents:
    """Count what has been read from a source, and what was skipped."""
    with read(store) as transaction:
        entries = transaction.rows(
            _EntryCounts,
            """SELECT conversation_id, message_count, skipped
            FROM source_entries
            WHERE source = :source
            ORDER BY read_at DESC, message_count DESC""",
            source=source,
        )
    last = last_reads(store).get(source)
    skipped = Counter(last.skipped if last else {})
    skipped_in: dict[str, str] = {}
    for entry in entries:
        skipped.update(entry.skipped)
        for reason in entry.skipped:
            skipped_in.setdefault(reason, entry.conversation_id)
    latest_empty = takewhile(lambda entry: not entry.message_count, entries)
    return SourceContents(
        conversations=sum(1 for entry in entries if entry.message_count),
        messages=sum(entry.message_count for entry in entries),
        silent=sum(1 for entry in entries if entry.skipped and not entry.message_count),
        silent_lately=sum(1 for entry in latest_empty if entry.skipped),
        skipped=skipped,
        skipped_in=skipped_in,
    )


def _has_work_left(store: Store, listener: SyncListener) -> bool:
    consumers = [SCHEDULING, *map(linking_consumer, followed_repositories(store)), *listener.consumers]
    return (
        is_any_subscriber_behind(store, consumers)
        or has_finished_turns(store)
        or bool(unassigned_files(store, limit=1))
        or bool(vanished_workspaces(store))
        or has_unfinished_removals(store)
        or has_old_links(store)
    )


def _has_new_commits(store: Store, current: Checkout | None) -> bool:
    stamps = {repository.git_dir: repository.refs_stamp for repository in followed_repositories(store)}
    if current and current.git_dir not in stamps and not is_excluded(store, current.top, current.main_top):
        return True
    return any(refs_stamp(git_dir) != stamp for git_dir, stamp in stamps.items())


def _has_new_history(store: Store, readers: Sequence[Reader]) -> bool:
    last = last_reads(store)
    return not all(SourceSnapshot.of(reader).is_read(last.get(reader.name)) for reader in readers)


def has_unfinished_removals(store: Database) -> bool:
    """Tell whether a clean-up or an exclusion is pending."""
    with read(store) as transaction:
        return transaction.exists("SELECT 1 FROM leftovers") or bool(pending_exclusions(store, transaction))
