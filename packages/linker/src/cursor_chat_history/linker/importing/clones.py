"""Finding this machine's clone of a repository that another machine worked in."""

import os
import posixpath
from collections.abc import Collection, Iterator
from contextlib import suppress

from cursor_chat_history.linker.git.checkouts import Checkout, checkout_of, real_path
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.commit_log import existing_commits
from cursor_chat_history.store import Store
from cursor_chat_history.store.repositories import all_repositories


class Clones:
    def __init__(self, store: Store, current: Checkout | None) -> None:
        known = [checkout_of(repository.top) for repository in all_repositories(store)]
        self._known = list(filter(None, [current, *known]))

    def find(self, folder: str, commits: Collection[str]) -> Checkout | None:
        """A clone is known by having one of the commits. Its name only says where to look."""
        likely = filter(None, map(checkout_of, self._likely_places(folder)))
        for checkout in dict.fromkeys([*likely, *self._known]):
            with suppress(GitError):
                if existing_commits(Git.of(checkout), commits):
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
