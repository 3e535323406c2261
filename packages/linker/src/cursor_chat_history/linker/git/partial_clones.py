"""Walking a file's history in a partial clone, which has only the versions that were checked out."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress

from cursor_chat_history.linker.git.commands import Git, MissingObjectError

_MOST_COMMITS = 256


def as_far_back_as_possible(git: Git, revision: str, path: str, walk: Callable[..., bytes]) -> bytes:
    """Give the output of a walk through a file's history, which ends where the clone's versions do.

    `walk` is called with no argument, and if that fails, with a `^COMMIT` to stop at.
    """
    try:
        return walk()
    except MissingObjectError as error:
        failure = error
    outputs = {}

    def is_too_far(commit_hash: str) -> bool:
        with suppress(MissingObjectError):
            outputs[commit_hash] = walk(f"^{commit_hash}")
        return commit_hash not in outputs

    furthest = None
    for stops in _places_to_stop(git, revision, path):
        count = bisect_left(stops, True, key=is_too_far)
        if count:
            furthest = stops[count - 1]
        if count < len(stops):
            break
    if furthest is None:
        raise failure
    return outputs[furthest]


def _places_to_stop(git: Git, revision: str, path: str) -> Iterator[list[str]]:
    """Give the commits that changed the file, newest first, and then those before it had that name.

    Without trees the first cannot be told, and any commit may be the place.
    """
    listing = ("rev-list", "--first-parent", f"-n{_MOST_COMMITS}")
    changes = []
    with suppress(MissingObjectError):
        changes = git.text(*listing, revision, "--", path).split()
    yield changes
    yield git.text(*listing, changes[-1] if changes else revision, "--").split()
