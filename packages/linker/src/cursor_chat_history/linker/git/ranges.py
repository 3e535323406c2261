"""The commits that a range, or a merge, stands for."""

import re
from typing import NamedTuple

from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.commit_log import resolve
from cursor_chat_history.store import InvalidInputError, NotFoundError

# No ref's name has two dots in a row, and none begins with a slash or a dot, as `../file` does.
_RANGE = re.compile(r"([^./\\](?:(?!\.\.).)*)?\.{2,3}([^./\\](?:(?!\.\.).)*)?")
_DEEPEN = "This clone is shallow, so git cannot tell where that work began. Run `git fetch --unshallow`."


class RangeCommit(NamedTuple):
    hash: str
    is_merge: bool


def is_range(text: str) -> bool:
    return bool(text.strip(".")) and _RANGE.fullmatch(text) is not None


def commits_in_range(git: Git, text: str) -> list[RangeCommit]:
    """List those that its right side has and its left side lacks, oldest first.

    So `A...B` means what it does to `git diff` and to a pull request, and not what it does to `git log`.
    """
    if text.endswith("^!"):  # one commit, or what a merge brought in
        tip = resolve(git, text.removesuffix("^!"))
        return _listed(git, tip, _parents(git, tip)[:1])
    sides = _RANGE.fullmatch(text)
    if sides is None:
        raise InvalidInputError(f"{text[:100]!r} is not a range such as main..HEAD.")
    is_shallow = git.text("rev-parse", "--is-shallow-repository") == "true"
    try:
        base = resolve(git, sides[1] or "HEAD")
        tip = resolve(git, sides[2] or "HEAD")
    except NotFoundError as error:
        raise NotFoundError(f"{error} {_DEEPEN}" if is_shallow else str(error)) from None
    if is_shallow and not _have_met(git, base, tip):
        raise InvalidInputError(_DEEPEN)
    return _listed(git, tip, [base])


def is_merge(git: Git, commit_hash: str) -> bool:
    return len(_parents(git, commit_hash)) > 1


def _parents(git: Git, commit_hash: str) -> list[str]:
    return git.text("rev-list", "--parents", "-1", commit_hash, "--").split()[1:]


def _listed(git: Git, tip: str, bases: list[str]) -> list[RangeCommit]:
    revisions = [tip, *(f"^{base}" for base in bases)]
    rows = git.text("rev-list", "--reverse", "--topo-order", "--parents", *revisions, "--").splitlines()
    return [RangeCommit(hashes[0], len(hashes) > 2) for hashes in map(str.split, rows)]


def _have_met(git: Git, one: str, other: str) -> bool:
    try:
        git.text("merge-base", one, other)
    except GitError:
        return False
    return True
