"""Whether two histories are one project, and finding this machine's clone of another machine's repository.

Sharing commits is not enough, since two projects from one starter share the starter's. And to git those look
just like two clones that each have work of their own. So several signs are weighed.
"""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from cursor_chat_history.linker.git.checkouts import Checkout, checkout_of, real_path
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.log import SHALLOW, branch_tips, existing_commits
from cursor_chat_history.linker.git.notes import origin_of
from cursor_chat_history.linker.stored_repositories import KnownHistory, all_repositories
from cursor_chat_history.store import Store

_SET_ASIDE_SUFFIX = re.compile(r" \((?:moved, #\d+|imported)\)\Z")


def is_same_project(
    checkout: Checkout, other: KnownHistory, *, signs_needed: int = 2, has_its_work: bool = False
) -> bool:
    """Tell whether a checkout is a clone of a repository that a store knows, or that repository itself.

    Give `has_its_work` if lines or commits that were made there are already known to have come here.
    """
    with suppress(GitError):
        return _signs_of_one_project(checkout, other, has_its_work) >= signs_needed
    return False


class Clones:
    """Finds this machine's clone of a repository that another machine worked in."""

    def __init__(self, store: Store, current: Checkout | None) -> None:
        known = [checkout_of(repository.top) for repository in all_repositories(store)]
        self._known = list(filter(None, [current, *known]))

    def find(self, history: KnownHistory) -> Checkout | None:
        """Find the checkout that is the same project. The folder's name says where to look first."""
        # An export of release 0.6.0 or earlier tells only which commits its conversations made.
        signs_needed = 2 if history.tips else 1
        likely = filter(None, map(checkout_of, self._likely_folders(history.top)))
        for checkout in dict.fromkeys([*likely, *self._known]):
            if is_same_project(checkout, history, signs_needed=signs_needed):
                return checkout
        return None

    def namesakes(self, folder: str) -> list[str]:
        """Find checkouts that may be clones by their path alone, for when no commit is known."""
        candidates = dict.fromkeys(self._likely_folders(folder))
        return [top for top in candidates if (checkout := checkout_of(top)) and checkout.top == top]

    def _likely_folders(self, folder: str) -> Iterator[str]:
        yield folder
        parts = folder.strip("/").split("/")
        home = real_path(os.path.expanduser("~"))
        yield from (posixpath.join(home, *parts[start:]) for start in range(len(parts)))
        yield from (posixpath.join(posixpath.dirname(known.main_top), parts[-1]) for known in self._known)


def imported_folder_name(folder: str) -> str:
    """Name a folder of the other machine so that no project that has its path here inherits its chats."""
    checkout = checkout_of(folder)
    if checkout is None:
        return folder
    return f"{checkout.top} (imported){real_path(folder)[len(checkout.top) :]}"


def _signs_of_one_project(checkout: Checkout, other: KnownHistory, has_its_work: bool) -> int:
    git = Git.of(checkout)
    their_tips = [tip for tip in other.tips if tip != SHALLOW]
    shared = existing_commits(git, {*their_tips, *other.commits, *other.linked})
    if not (shared or has_its_work):
        return 0
    our_head = next(iter(branch_tips(git)), None)
    their_head = next(iter(their_tips), None)
    folders = (checkout.main_top, _SET_ASIDE_SUFFIX.sub("", other.top))
    origin = origin_of(git)
    # A starter's address is not named after the projects that keep it.
    is_own_origin = origin and any(_are_named_alike(origin, folder) for folder in folders)
    signs = [
        _are_named_alike(*folders),
        bool(is_own_origin) and origin == other.origin,
        our_head == their_head,
        # One of the two has not gone its own way.
        their_head in shared or our_head in (*their_tips, *other.commits),
        # What conversations made there has come here.
        has_its_work or not shared.isdisjoint(other.linked),
    ]
    have_two_origins = bool(origin and other.origin and origin != other.origin)
    return sum(signs) - have_two_origins


def _are_named_alike(path: str, other: str) -> bool:
    """Tell whether two paths end in one name, or in one and a variant of it, as `shop` and `shop-2` do."""
    words, other_words = (
        set(re.findall(r"[^\W_]+", posixpath.basename(name).lower())) for name in (path, other)
    )
    return bool(words and other_words) and (words <= other_words or other_words <= words)
