"""Which rows a folder's timeline has: those that it had, merged with ours whose work the checkout has."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from cursor_chat_history.claudemd.block import Row, as_written
from cursor_chat_history.claudemd.queries import Activity, modified_paths, neighbours_of, observation_edits
from cursor_chat_history.store import Store
from cursor_chat_history.store.read.edits import FileAction, every_edit_of
from cursor_chat_history.store.read.links import conversation_links

_MOST_ROWS = 10

_ONLY_FILES = re.compile(
    r"(?:Updated |(?:Added|Deleted) (?=\S*\.\w|\d|.* more$))"
    r"(?:[\d,]+ files?|\S+(?:, \S+)*(?: and \S+(?: more)?)?)"
)
"""A title that only lists or counts files."""


class EditFates(Protocol):
    """What became of edits, seen from a checkout. It may remember what it has read."""

    def arrival(self, edit: FileAction) -> Literal["committed", "uncommitted"] | None:
        """Tell how an edit came into the checkout, whether or not it is still there. None if it never did."""

    def in_history(self, hashes: Collection[str]) -> set[str]: ...


class GitFacts(Protocol):
    """What timelines need to know of a checkout. The caller, who can run git, supplies it.

    Paths are relative to `top`. A method raises `HistoryError` if git refuses.
    """

    top: str
    git_dir: str

    def ignored_paths(self, paths: Iterable[str]) -> set[str]: ...

    def files_named(self, names: Iterable[str]) -> list[Path]:
        """List the files of these names in any folder, unless git ignores them."""

    def operation_under_way(self) -> str | None:
        """Name what git is in the middle of. A file that changes then stops it from going on."""

    def fates(self) -> EditFates: ...

    def uncommitted_files(self) -> set[str]: ...

    def committed_content(self, path: str) -> bytes: ...


@dataclass(frozen=True)
class Period:
    """The times from which turns have rows, in epoch milliseconds."""

    edits_since: int
    reading_since: int


class _EditPresence(NamedTuple):
    """Whether a checkout has one edit's lines."""

    is_here: bool
    weight: int
    """How many lines it rests on. With none, the edit could be anybody's."""


class Presence:
    """Tells whether a checkout has a turn's work: in a commit of its history, or in its files now.

    It remembers what it has worked out, so make one for each round of writing.
    """

    def __init__(self, store: Store, repository_key: int, git: GitFacts) -> None:
        self._store = store
        self._repository_key = repository_key
        self._git = git
        self._verdicts: dict[int, _EditPresence] = {}
        self._unjudged: dict[str, Iterator[tuple[int, _EditPresence]]] = {}

    def has(self, activity: Activity) -> bool:
        """Tell whether the checkout has the work of an observation's turn."""
        by_lines = self._by_lines(activity.key)
        if by_lines is not None:
            return by_lines
        # It ran commands, or changed only a bracket. The rest of its conversation tells where that was.
        for neighbour in neighbours_of(self._store, activity):
            by_lines = self._by_lines(neighbour)
            if by_lines is not None:
                return by_lines
        paths = modified_paths(self._store, activity.key)
        links = conversation_links(self._store, activity.conversation_key)
        commits = [link.commit_hash for link in links if set(link.files).intersection(paths)]
        if commits:
            return bool(self._fates.in_history(commits))
        return any(path in self._uncommitted for path in paths)

    def _by_lines(self, observation_key: int) -> bool | None:
        edits = observation_edits(self._store, observation_key)
        verdicts = [self._verdict(path, edit_key) for edit_key, path in edits.items()]
        total = sum(verdict.weight for verdict in verdicts)
        here = sum(verdict.weight for verdict in verdicts if verdict.is_here)
        return here * 2 >= total if total else None

    def _verdict(self, path: str, edit_key: int) -> _EditPresence:
        if path not in self._unjudged:
            self._unjudged[path] = self._judge_edits(path)
        while edit_key not in self._verdicts:
            key, verdict = next(self._unjudged[path], (edit_key, _EditPresence(False, 0)))
            self._verdicts[key] = verdict
        return self._verdicts[edit_key]

    def _judge_edits(self, path: str) -> Iterator[tuple[int, _EditPresence]]:
        """Judge a file's edits from the newest back. Lines that a later one replaced here were here too."""
        replaced: set[str] = set()
        overwriters: set[int] = set()
        is_all_uncommitted = True
        for edit in every_edit_of(self._store, self._repository_key, path):
            written = edit.lines.added.distinctive
            arrival = self._fates.arrival(edit)
            is_all_uncommitted = is_all_uncommitted and arrival != "committed"
            was_overwritten = edit.conversation_key in overwriters or bool(overwriters and is_all_uncommitted)
            is_here = bool(arrival) or was_overwritten or len(written & replaced) * 2 >= len(written)
            if is_here and written:
                replaced |= edit.lines.removed.all
                if edit.kind == "create":  # it does not say what it replaced
                    overwriters.add(edit.conversation_key)
            yield edit.edit_key or 0, _EditPresence(is_here, len(written))

    @cached_property
    def _fates(self) -> EditFates:
        return self._git.fates()

    @cached_property
    def _uncommitted(self) -> set[str]:
        return self._git.uncommitted_files()


def merged(
    rows: Sequence[Row],
    activity: Sequence[Activity],
    period: Period,
    presence: Presence,
    committed_rows: Callable[[], Sequence[Row]],
) -> list[Row]:
    """Merge a file's rows with those of the folder's observations."""
    kept = _without_departed(rows, activity, presence, committed_rows)
    telling = [item for item in activity if not _ONLY_FILES.fullmatch(item.title)]
    # Names of files tell little, so they are for a short chat in a folder with no other row.
    tiers = (telling, [item for item in activity if item.is_only_edit])
    of_edits = next(filter(None, ([*_rows_of_edits(tier, period, presence)] for tier in tiers)), [])
    ours = [*of_edits, *_rows_of_reading(activity, period)]
    written = {row.digest: row for row in kept}
    ours = [written.get(row.digest) or as_written(row) for row in ours]
    return newest([*ours, *kept])


def newest(rows: Sequence[Row]) -> list[Row]:
    """Choose the rows that fit. Those about reading only fill what edits leave.

    Within a minute, the order stays.
    """
    distinct = list({row.digest: row for row in rows}.values())
    by_time = sorted(distinct, key=lambda row: row.local_time, reverse=True)
    chosen = sorted(by_time, key=lambda row: row.is_about_reading)[:_MOST_ROWS]
    return [row for row in by_time if row in chosen]


def without_withdrawn(rows: Sequence[Row], activity: Sequence[Activity], digests: set[str]) -> list[Row]:
    """Leave out our own rows that were forgotten, undone or another project's.

    `activity` is the folder's, and `digests` are of the rows that were withdrawn from any folder.
    """
    if not rows:
        return []
    current = {_row_of(item).digest for item in activity if _may_be_shown(item)}
    withdrawn = (digests | {_row_of(item).digest for item in activity}) - current
    return [row for row in rows if row.digest not in withdrawn]


def _row_of(item: Activity) -> Row:
    return Row(item.local_time, item.type, item.title)


def _may_be_shown(item: Activity) -> bool:
    return item.is_of_this_project and not item.undone


def _without_departed(
    rows: Sequence[Row],
    activity: Sequence[Activity],
    presence: Presence,
    committed_rows: Callable[[], Sequence[Row]],
) -> list[Row]:
    """Leave out uncommitted rows whose work the checkout no longer has.

    A file that git does not track keeps its rows when their work is discarded, or left on a branch.
    """
    own = {_row_of(item).digest: item for item in reversed(activity) if item.modified_here} if rows else {}
    departed = {row.digest for row in rows if row.digest in own and not presence.has(own[row.digest])}
    if departed:
        departed -= {row.digest for row in committed_rows()}
    return [row for row in rows if row.digest not in departed]


def _rows_of_edits(activity: Sequence[Activity], period: Period, presence: Presence) -> Iterator[Row]:
    # The turn that made a change and the turn that committed it can have one title.
    listed: set[tuple[int, str]] = set()
    for item in activity:
        if len(listed) == _MOST_ROWS or item.time < period.edits_since:
            return
        story = (item.conversation_key, item.title)
        if item.modified_here and _may_be_shown(item) and story not in listed and presence.has(item):
            listed.add(story)
            yield _row_of(item)


def _rows_of_reading(activity: Sequence[Activity], period: Period) -> list[Row]:
    recent = (item for item in activity if item.time >= period.reading_since and item.in_this_checkout)
    rows = map(_row_of, filter(_may_be_shown, recent))
    return [row for row in rows if row.is_about_reading][:_MOST_ROWS]
