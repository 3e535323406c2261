"""Whether two histories are one project.

Sharing commits is not enough, since two projects from one starter share the starter's. And to git those look
just like two clones that each have work of their own. So several signs are weighed.
"""

import posixpath
import re
from contextlib import suppress

from cursor_chat_history.linker.git import commit_log
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.remotes import origin_of
from cursor_chat_history.store.repositories import KnownHistory

_SET_ASIDE = re.compile(r" \((?:moved, #\d+|imported)\)\Z")


def is_same_project(
    checkout: Checkout, other: KnownHistory, *, signs_needed: int = 2, has_its_work: bool = False
) -> bool:
    """Tell whether a checkout is a clone of a repository that a store knows, or that repository itself.

    Give `has_its_work` if lines or commits that were made there are already known to have come here.
    """
    with suppress(GitError):
        return _signs_of_one_project(checkout, other, has_its_work) >= signs_needed
    return False


def _signs_of_one_project(checkout: Checkout, other: KnownHistory, has_its_work: bool) -> int:
    git = Git.of(checkout)
    their_tips = [tip for tip in other.tips if tip != commit_log.SHALLOW]
    shared = commit_log.existing_commits(git, {*their_tips, *other.commits, *other.linked})
    if not (shared or has_its_work):
        return 0
    our_head = next(iter(commit_log.branch_tips(git)), None)
    their_head = next(iter(their_tips), None)
    folders = (checkout.main_top, _SET_ASIDE.sub("", other.top))
    origin = origin_of(git)
    # A starter's address is not named after the projects that keep it.
    is_own_origin = origin and any(are_named_alike(origin, folder) for folder in folders)
    signs = [
        are_named_alike(*folders),
        bool(is_own_origin) and origin == other.origin,
        our_head == their_head,
        # One of the two has not gone its own way.
        their_head in shared or our_head in (*their_tips, *other.commits),
        # What conversations made there has come here.
        has_its_work or not shared.isdisjoint(other.linked),
    ]
    have_two_origins = bool(origin and other.origin and origin != other.origin)
    return sum(signs) - have_two_origins


def are_named_alike(path: str, other: str) -> bool:
    """Tell whether two paths end in one name, or in one and a variant of it, as `shop` and `shop-2` do."""
    words, other_words = (
        set(re.findall(r"[^\W_]+", posixpath.basename(name).lower())) for name in (path, other)
    )
    return bool(words and other_words) and (words <= other_words or other_words <= words)
