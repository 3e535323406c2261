"""Whether a sync has anything to do. This only lists files and reads a few rows, and loads no writer."""

from collections.abc import Sequence

from cursor_chat_history.linker.copies import Copies
from cursor_chat_history.linker.git.checkouts import Checkout, refs_stamp
from cursor_chat_history.linker.linking.backlog import SCHEDULING, has_old_links, linking_of
from cursor_chat_history.linker.observations.backlog import has_finished_turns
from cursor_chat_history.linker.sync.survey import Survey
from cursor_chat_history.readers import Reader
from cursor_chat_history.store import Store
from cursor_chat_history.store.changes import has_pending_changes
from cursor_chat_history.store.exclusions import has_unfinished_removals, is_excluded
from cursor_chat_history.store.inbox import waiting_notes
from cursor_chat_history.store.observations import PUBLISHING
from cursor_chat_history.store.repositories import followed_repositories, unplaced_files
from cursor_chat_history.store.sources import LastRead, last_reads
from cursor_chat_history.store.times import now_ms

_LONGEST_GLANCING_MS = 10 * 60_000


def is_behind(store: Store, readers: Sequence[Reader], copies: Copies, current: Checkout | None) -> bool:
    return (
        bool(waiting_notes())
        or _has_work_left(store, copies)
        or _has_new_commits(store, current)
        or _has_new_history(store, readers)
    )


def source_problems(store: Store, readers: Sequence[Reader]) -> list[str]:
    """List what could not be read when each source was last read."""
    last = last_reads(store)
    read = [reader for reader in readers if reader.name in last]
    return [f"{reader.label}: {problem}" for reader in read for problem in last[reader.name].problems]


def is_due_whole_look(last: LastRead) -> bool:
    """A glance at what is new in a source misses a change to an old conversation, such as a new title."""
    return last.glancing_since is not None and abs(now_ms() - last.glancing_since) > _LONGEST_GLANCING_MS


def _has_work_left(store: Store, copies: Copies) -> bool:
    consumers = [SCHEDULING, *map(linking_of, followed_repositories(store))]
    if copies.has_timelines:
        consumers.append(PUBLISHING)
    return (
        has_pending_changes(store, *consumers)
        or has_finished_turns(store)
        or bool(unplaced_files(store, limit=1))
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
    return not all(Survey.of(reader).is_read(last.get(reader.name)) for reader in readers)
