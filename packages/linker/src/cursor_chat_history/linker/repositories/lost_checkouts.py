"""Work done in a folder that is not there: a deleted worktree, a moved project, a container, another machine.

Such a folder is taken for a checkout of a repository only on evidence: git still lists it as a worktree, a
commit made there is in the repository, or lines written there were committed to the same paths.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cursor_chat_history.linker.attribution.score import CLOCK_SLACK_MS, WINDOW_MS
from cursor_chat_history.linker.git.checkouts import Checkout, registered_worktrees
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.diffs import Diff, read_diffs
from cursor_chat_history.linker.repositories.same_project import is_same_project
from cursor_chat_history.store import Store
from cursor_chat_history.store.commits import commits_changing
from cursor_chat_history.store.links import FileAction, edits_at
from cursor_chat_history.store.repositories import (
    Placement,
    Repository,
    all_repositories,
    files_under,
    followed_repositories,
    is_folder_of_checkout,
    known_history,
    never_committed_files,
    place_files,
    unplaced_commit_folders,
)
from cursor_chat_history.store.text import is_within

_COMMITS_TRIED = 20
_PROVING_LINES = 2
_MOST_LINES_ASKED = 20


class _Guess(NamedTuple):
    """That a missing folder was a checkout of a repository."""

    top: str
    repository_key: int


class _Trial(NamedTuple):
    """An edit, and a commit of the same path soon after it."""

    commit_hash: str
    path: str
    edit: FileAction


def adopt_lost_checkouts(store: Store, earliest_change: int) -> None:
    since = earliest_change - WINDOW_MS
    followed = followed_repositories(store)
    living = {repository.key: repository for repository in followed if os.path.isdir(repository.git_dir)}
    gone = [repository.key for repository in followed if repository.key not in living]
    if not living:
        return
    homes: dict[str, int] = {}
    for repository in living.values():
        homes |= dict.fromkeys(filter(_is_lost, registered_worktrees(repository.git_dir)), repository.key)
    files = [
        location for location in never_committed_files(store, gone, since) if not _is_in_any(location, homes)
    ]
    homes |= _homes_by_lines(store, files, living, since)
    for folder, key in unplaced_commit_folders(store, gone, since):
        if key in living and _is_lost(folder) and not _is_in_any(folder, homes):
            homes[folder] = key
    for top, key in sorted(homes.items()):
        if _was_another_project(store, top, living[key]):
            continue
        inside = files_under(store, top).items()
        place_files(store, [Placement(file, key, top, location[len(top) + 1 :]) for file, location in inside])


def _was_another_project(store: Store, folder: str, repository: Repository) -> bool:
    """Work that was done in a starter is in every project that began from it."""
    checkout = Checkout(repository.top, repository.git_dir)
    return any(
        not is_same_project(checkout, known_history(store, known.key), has_its_work=True)
        for known in all_repositories(store)
        if known.tips and known.top == folder and known.key != repository.key
    )


def _is_lost(folder: str) -> bool:
    return not os.path.isdir(folder)


def _is_in_any(location: str, folders: Iterable[str]) -> bool:
    return any(is_within(location, folder) for folder in folders)


def _splits(location: str) -> Iterator[tuple[str, str]]:
    """Give every way to read a location as a missing top folder and a path below it."""
    cut = location.rfind("/")
    while cut > 0 and _is_lost(location[:cut]):
        yield location[:cut], location[cut + 1 :]
        cut = location.rfind("/", 0, cut)


def _homes_by_lines(
    store: Store, locations: list[str], living: dict[int, Repository], since: int
) -> dict[str, int]:
    proof = {
        guess: _proving_lines(living[guess.repository_key], trials)
        for guess, trials in _trials(store, locations, living, since).items()
        # A folder's `package.json` may have much in common with the one at the top.
        if not is_folder_of_checkout(store, guess.top, guess.repository_key)
    }
    homes: dict[str, int] = {}
    for guess in sorted(proof, key=lambda guess: (-proof[guess], guess)):
        overlaps = any(is_within(guess.top, taken) or is_within(taken, guess.top) for taken in homes)
        if proof[guess] and not overlaps:
            homes[guess.top] = guess.repository_key
    return homes


def _trials(
    store: Store, locations: list[str], living: dict[int, Repository], since: int
) -> dict[_Guess, list[_Trial]]:
    splits = [split for location in locations for split in _splits(location)]
    commits = defaultdict(list)
    for commit in commits_changing(store, {path for _, path in splits}, since):
        if commit.repository_key in living:
            commits[commit.path].append(commit)
    trials = defaultdict(list)
    for top, path in splits:
        if path not in commits:
            continue
        for edit in edits_at(store, f"{top}/{path}", since):
            for commit in commits[path]:
                if -CLOCK_SLACK_MS <= commit.committed_at - edit.time <= WINDOW_MS:
                    trials[_Guess(top, commit.repository_key)].append(_Trial(commit.commit_hash, path, edit))
    return trials


def _proving_lines(repository: Repository, trials: list[_Trial]) -> int:
    """Count the written lines that were committed. 0 if they are too few to prove anything."""
    hashes = list(dict.fromkeys(trial.commit_hash for trial in trials))[:_COMMITS_TRIED]
    diffs = read_diffs(Git.of(repository), hashes).values()
    written = {(trial.path, line) for trial in trials for line in trial.edit.lines.added.distinctive}
    found = sum(any(_holds(diff, path, line) for diff in diffs) for path, line in written)
    # Projects share boilerplate, so a good part of what was written there must have arrived.
    needed = max(min(_PROVING_LINES, len(written)), min(len(written) / 3, _MOST_LINES_ASKED))
    return found if found >= needed else 0


def _holds(diff: Diff, path: str, line: str) -> bool:
    return path in diff and (line in diff[path].added.all or bool(diff[path].added.rewrapped_among([line])))
