"""Giving each file its repository and its path there. The answer stays when the checkout is deleted."""

from cursor_chat_history.linker.git.checkouts import Checkouts
from cursor_chat_history.linker.repositories.identity import follow, recognise
from cursor_chat_history.store import Store
from cursor_chat_history.store.repositories import (
    Placement,
    follow_worked_repositories,
    place_again,
    place_files,
    unplaced_files,
    workspaces_in_no_repository,
)


def place_new_files(store: Store, checkouts: Checkouts) -> None:
    for workspace in workspaces_in_no_repository(store):  # `git init` may have come since
        located = checkouts.locate(workspace)
        if located:
            follow(store, located.checkout)
            place_again(store, workspace)
    repository_keys: dict[str, int] = {}
    # Meeting a new repository has the files under it placed again.
    while unplaced := unplaced_files(store):
        placements = []
        for file_key, location in unplaced.items():
            located = checkouts.locate(location)
            if located is None:
                continue
            checkout = located.checkout
            if checkout.git_dir not in repository_keys:
                repository_keys[checkout.git_dir] = recognise(store, checkout).key
            placements.append(
                Placement(file_key, repository_keys[checkout.git_dir], checkout.top, located.path)
            )
        place_files(store, placements, searched=list(unplaced))
    follow_worked_repositories(store)
