"""Recognising the squash of a commit about which the user has chosen something.

`git merge --squash` and a host's "squash and merge" keep no author's date, and tell no hook what they were
made of. But a link that was made or removed by hand, and a drop from a push, must follow them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.diff import Diff, read_diffs
from cursor_chat_history.linker.git.log import descendants_of
from cursor_chat_history.linker.linking.evidence import SURE_LINES, is_import
from cursor_chat_history.store.sqlite import Database, read

_LEAST_SHARE = 1 / 3
"""Of a commit's lines. The later commits of its branch may have changed the rest."""


class _Pair(NamedTuple):
    old_hash: str
    new_hash: str


def find_squashes(store: Database, git: Git, hashes: Collection[str]) -> Iterator[tuple[str, str]]:
    """Give each commit with a choice whose work one of these new commits repeats, and that new commit."""
    for old_hash, later in _with_files_in_common(store, hashes).items():
        with suppress(GitError):  # git may have thrown it away
            others = sorted(later - descendants_of(git, old_hash, later))
            diffs = read_diffs(git, [old_hash, *others]) if others else {}
            yield from ((old_hash, other) for other in others if _repeats(diffs[other], diffs[old_hash]))


def _with_files_in_common(store: Database, hashes: Collection[str]) -> dict[str, set[str]]:
    """For each commit with a choice, pick those of these that came later and changed a file of its."""
    with read(store) as transaction:
        pairs = transaction.rows(
            _Pair,
            """SELECT DISTINCT old.commit_hash AS old_hash, new.commit_hash AS new_hash
            FROM commits AS old
            CROSS JOIN commit_files AS old_file ON old_file.commit_key = old.key
            CROSS JOIN commit_files AS new_file ON new_file.path = old_file.path
            CROSS JOIN commits AS new ON new.key = new_file.commit_key
            WHERE old.key IN (
                SELECT commit_key FROM link_removals
                UNION SELECT commit_key FROM links WHERE status = 'manual'
                UNION SELECT key FROM withheld CROSS JOIN commits ON commit_hash = name WHERE is_withheld)
            AND +new.commit_hash IN :hashes AND new.key != old.key
            AND new.committed_at >= old.committed_at AND json_array_length(new.parents) = 1""",
            hashes=list(hashes),
        )
    later = defaultdict(set)
    for old_hash, new_hash in pairs:
        later[old_hash].add(new_hash)
    return later


def _repeats(new: Diff, old: Diff) -> bool:
    """Tell whether a diff has enough of an older one's lines to have been made of it.

    Any two changes to one place remove the same lines, so those count only if the older added none.
    """
    own, others = _added(old), _added(new)
    if not own:
        own, others = _removed(old), _removed(new)
    needed = max(min(SURE_LINES, len(own)), _LEAST_SHARE * len(own))
    return bool(own) and len(own & others) >= needed


def _added(diff: Diff) -> set[tuple[str, str]]:
    lines = ((path, line) for path, own in diff.items() for line in own.added.distinctive)
    return {(path, line) for path, line in lines if not is_import(line)}


def _removed(diff: Diff) -> set[tuple[str, str]]:
    return {(path, line) for path, own in diff.items() for line in own.removed.distinctive}
