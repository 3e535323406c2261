"""Finding this machine's clone of a repository that another machine worked in."""

import os
import posixpath
from collections.abc import Iterator

from cursor_chat_history.linker.git.checkouts import Checkout, checkout_of, real_path
from cursor_chat_history.linker.repositories.same_project import is_same_project
from cursor_chat_history.store import Store
from cursor_chat_history.store.repositories import KnownHistory, all_repositories


class Clones:
    def __init__(self, store: Store, current: Checkout | None) -> None:
        known = [checkout_of(repository.top) for repository in all_repositories(store)]
        self._known = list(filter(None, [current, *known]))

    def find(self, history: KnownHistory) -> Checkout | None:
        """Find the checkout that is the same project. The folder's name says where to look first."""
        # An export of release 0.6.0 or earlier tells only which commits its conversations made.
        signs_needed = 2 if history.tips else 1
        likely = filter(None, map(checkout_of, self._likely_places(history.top)))
        for checkout in dict.fromkeys([*likely, *self._known]):
            if is_same_project(checkout, history, signs_needed=signs_needed):
                return checkout
        return None

    def namesakes(self, folder: str) -> list[str]:
        """Find checkouts that may be clones by their place alone, for when no commit is known."""
        places = dict.fromkeys(self._likely_places(folder))
        return [place for place in places if (checkout := checkout_of(place)) and checkout.top == place]

    def _likely_places(self, folder: str) -> Iterator[str]:
        yield folder
        parts = folder.strip("/").split("/")
        home = real_path(os.path.expanduser("~"))
        yield from (posixpath.join(home, *parts[start:]) for start in range(len(parts)))
        yield from (posixpath.join(posixpath.dirname(known.main_top), parts[-1]) for known in self._known)


def kept_apart(folder: str) -> str:
    """Name a folder of the other machine so that no project that has its path here inherits its chats."""
    checkout = checkout_of(folder)
    if checkout is None:
        return folder
    return f"{checkout.top} (imported){real_path(folder)[len(checkout.top) :]}"
