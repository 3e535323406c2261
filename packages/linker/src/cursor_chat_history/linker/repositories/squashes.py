"""Recognising the squash of a commit about which the user has chosen something.

`git merge --squash` and a host's "squash and merge" keep no author's date, and tell no hook what they were
made of. But a link that was made or removed by hand, and a drop from a push, must follow them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import committed_files
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.diff import Diff, read_diffs
from cursor_chat_history.linker.git.log import descendants_of
from cursor_chat_history.linker.linking.evidence import SURE_LINES, is_import
from cursor_chat_history.store.code_lines import Lines, Side
from cursor_chat_history.store.dates import DAY_MS
from cursor_chat_history.store.sqlite import Database, read

_LONGEST_WAIT_MS = 180 * DAY_MS
_MOST_LATER_COMMITS = 200
_DIFFS_AT_ONCE = 100
_LEAST_SHARE = 0.75
"""Of the lines that its branch has left of a commit. Settling a conflict may change some."""


class _Pair(NamedTuple):
    old_hash: str
    new_hash: str


def find_squashes(store: Database, git: Git, hashes: Collection[str]) -> Iterator[tuple[str, str]]:
    """Give each commit with a choice whose work one of these new commits repeats, and that new commit."""
    for old_hash, later in _after_each_choice(store, hashes).items():
        with suppress(GitError):  # git may have thrown it away
            work = _Work(git, old_hash, descendants_of(git, old_hash))
            others = sorted(later.difference(work.descendants))
            yield from ((old_hash, other) for other, diff in _diffs(git, others) if work.is_in(other, diff))


class _Work:
    """The lines by which a commit's work is known."""

    def __init__(self, git: Git, commit_hash: str, descendants: Sequence[str]) -> None:
        self._git = git
        self._hash = commit_hash
        self.descendants = descendants

    def is_in(self, commit_hash: str, diff: Diff) -> bool:
        """Tell whether a commit has this work: in the same files, or in others if it has left those."""
        in_place = [lines for path, lines in diff.items() if path in self._diff]
        if self._is_among(in_place):
            return len(self._added or self._removed) >= SURE_LINES or self._has_its_branch(commit_hash, diff)
        if len(self._added) < SURE_LINES or not self._is_among(diff.values()):
            return False
        was_moved = _is_most(self._added & self._changed_later, self._added)
        return was_moved or not committed_files(self._git, [(commit_hash, path) for path in self._diff])

    def _has_its_branch(self, commit_hash: str, diff: Diff) -> bool:
        """Tell whether a commit has more of this branch, or little else. A line or two may be chance."""
        earlier = self._git.text(
            "rev-list", f"-n{_MOST_LATER_COMMITS}", self._hash, f"^{commit_hash}"
        ).split()
        branch = _diffs(self._git, [*earlier, *self.descendants[:_MOST_LATER_COMMITS]])
        changed = [lines for _, own in branch for lines in own.values()]
        added = {line for lines in diff.values() for line in lines.added.distinctive if not is_import(line)}
        found = _held(added, [lines.added for lines in changed])
        return len(found) >= SURE_LINES or _is_most(found, added)

    def _is_among(self, changes: Iterable[Lines]) -> bool:
        """Tell whether changes have its lines. What it removed shows little, and counts only by itself."""
        own = self._added or self._removed
        found = _held(own, [lines.added if self._added else lines.removed for lines in changes])
        if not found or len(found) < min(SURE_LINES, len(own)):
            return False
        return _is_most(found, own) or _is_most(found, found | (own - self._changed_later))

    @cached_property
    def _diff(self) -> Diff:
        return read_diffs(self._git, [self._hash])[self._hash]

    @cached_property
    def _added(self) -> set[str]:
        added = (line for lines in self._diff.values() for line in lines.added.distinctive)
        return {line for line in added if not is_import(line)}

    @cached_property
    def _removed(self) -> set[str]:
        return {line for lines in self._diff.values() for line in lines.removed.distinctive}

    @cached_property
    def _changed_later(self) -> set[str]:
        """The lines that the later commits of its branch removed."""
        later = _diffs(self._git, self.descendants[:_MOST_LATER_COMMITS])
        return {line for _, diff in later for lines in diff.values() for line in lines.removed.all}


def _after_each_choice(store: Database, hashes: Collection[str]) -> dict[str, set[str]]:
    """For each commit with a choice, pick those of these commits that came after it and are no merges."""
    with read(store) as transaction:
        pairs = transaction.rows(
            _Pair,
            """SELECT old.commit_hash AS old_hash, new.commit_hash AS new_hash
            FROM commits AS old
            CROSS JOIN commits AS new ON new.commit_hash IN :hashes AND new.key != old.key
            WHERE old.key IN (
                SELECT commit_key FROM link_removals
                UNION SELECT commit_key FROM links WHERE status = 'manual'
                UNION SELECT key FROM withheld CROSS JOIN commits ON commit_hash = name WHERE is_withheld)
            AND new.committed_at BETWEEN old.committed_at AND old.committed_at + :longest
            AND json_array_length(new.parents) = 1""",
            hashes=list(hashes),
            longest=_LONGEST_WAIT_MS,
        )
    later = defaultdict(set)
    for old_hash, new_hash in pairs:
        later[old_hash].add(new_hash)
    return later


def _diffs(git: Git, hashes: Sequence[str]) -> Iterator[tuple[str, Diff]]:
    for start in range(0, len(hashes), _DIFFS_AT_ONCE):
        yield from read_diffs(git, hashes[start : start + _DIFFS_AT_ONCE]).items()


def _held(lines: Collection[str], sides: Iterable[Side]) -> set[str]:
    """Pick the lines that some side has, as they are or broken otherwise."""
    return {line for side in sides for line in (*side.all.intersection(lines), *side.rewrapped_among(lines))}


def _is_most(part: Collection[str], whole: Collection[str]) -> bool:
    return len(part) >= _LEAST_SHARE * len(whole)
