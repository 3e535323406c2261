"""Work done in a folder that is not there: a deleted worktree, a moved project, a container, another machine.

Such a folder is taken for a checkout of a repository only on evidence: git still lists it as a worktree, a
commit made there is in the repository, or lines written there were committed to the same paths.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator

from cursor_chat_history.hooks.git.checkouts import registered_worktrees
from cursor_chat_history.hooks.git.commands import Git
from cursor_chat_history.hooks.git.diffs import read_diffs
from cursor_chat_history.hooks.linking.score import CLOCK_SLACK_MS, WINDOW_MS
from cursor_chat_history.store.database import Store, Transaction
from cursor_chat_history.store.queries import strays
from cursor_chat_history.store.queries.link_evidence import Work, edits_of
from cursor_chat_history.store.recording import repositories
from cursor_chat_history.store.schema.tables import Repository

_COMMITS_TRIED = 20
_PROVING_LINES = 2
_FOREVER = 2**62


def adopt_lost_checkouts(store: Store) -> None:
    with store.reading() as transaction:
        if (earliest := strays.earliest_backlog(transaction)) is None:
            return
        since, followed = earliest - WINDOW_MS, repositories.followed_repositories(transaction)
        living = {repository.key: repository for repository in followed if os.path.isdir(repository.git_dir)}
        gone = [repository.key for repository in followed if repository.key not in living]
        if not living:
            return
        homes = {
            root: key
            for key, r in living.items()
            for root in registered_worktrees(r.git_dir)
            if _is_lost(root)
        }
        stray = [
            f
            for f in strays.stray_files(transaction, gone, since)
            if not f.startswith(tuple(f"{r}/" for r in homes))
        ]
        homes |= _by_lines(transaction, stray, living, since)
        for folder, key in strays.stray_claims(transaction, gone, since):
            if (
                key in living
                and _is_lost(folder)
                and not f"{folder}/".startswith(tuple(f"{r}/" for r in homes))
            ):
                homes[folder] = key
    with store.writing() as transaction:
        for root, key in sorted(homes.items()):
            repositories.place_files(transaction, strays.placements_under(transaction, root, key))


def _is_lost(folder: str) -> bool:
    return not os.path.isdir(folder)


def _readings(location: str) -> Iterator[tuple[str, str]]:
    """Every way to read a location as a missing top folder and a path below it."""
    cut = len(location)
    while (cut := location.rfind("/", 0, cut)) > 0 and _is_lost(location[:cut]):
        yield location[:cut], location[cut + 1 :]


def _by_lines(
    transaction: Transaction, stray: list[str], living: dict[int, Repository], since: int
) -> dict[str, int]:
    readings = [(location, root, path) for location in stray for root, path in _readings(location)]
    commits: dict[str, list[tuple[int, str, int]]] = defaultdict(list)
    for path, key, commit, time in strays.commits_changing(
        transaction, {path for *_, path in readings}, since
    ):
        commits[path] += [(key, commit, time)] if key in living else []
    trials: dict[tuple[str, int], list[tuple[str, str, Work]]] = defaultdict(list)
    for location, root, path in readings:
        for edit in edits_of(transaction, None, [location], since, _FOREVER) if commits[path] else ():
            for key, commit, time in commits[path]:
                if -CLOCK_SLACK_MS <= time - edit.time <= WINDOW_MS:
                    trials[root, key].append((commit, path, edit))
    proof: Counter[tuple[str, int]] = Counter()
    for (root, key), tried in trials.items():
        diffs = read_diffs(
            Git(living[key].git_dir), list(dict.fromkeys(c for c, *_ in tried))[:_COMMITS_TRIED]
        )
        written = {(path, line) for _, path, edit in tried for line in edit.lines.added.telling}
        found = {
            (p, line) for p, line in written if any(p in d and line in d[p].added.all for d in diffs.values())
        }
        # Projects share boilerplate, so a good part of what was written there must have arrived.
        if (
            found
            and len(found) >= min(_PROVING_LINES, len(written))
            and len(found) * 3 >= min(len(written), 60)
        ):
            proof[root, key] = len(found)
    homes: dict[str, int] = {}
    for (root, key), _ in sorted(proof.items(), key=lambda item: (-item[1], item[0])):
        if not any(f"{root}/".startswith(f"{taken}/") or taken.startswith(f"{root}/") for taken in homes):
            homes[root] = key
    return homes
