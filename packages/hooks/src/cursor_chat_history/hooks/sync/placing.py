"""Giving each file its repository and its path there. The answer stays when the checkout is deleted."""

from cursor_chat_history.hooks.git.checkouts import Checkout, Checkouts
from cursor_chat_history.hooks.sync.identity import recognise
from cursor_chat_history.store.database import Store, Transaction
from cursor_chat_history.store.recording import repositories
from cursor_chat_history.store.recording.admission import Admission
from cursor_chat_history.store.recording.repositories import Placement
from cursor_chat_history.store.schema.tables import Repository


def follow(transaction: Transaction, checkout: Checkout) -> Repository | None:
    """None if the user has excluded it."""
    repository = recognise(transaction, checkout)
    if Admission(transaction).excludes([checkout.top, checkout.main_top]):
        return None
    repository.followed = True
    return repository


def place_new_files(store: Store, checkouts: Checkouts) -> None:
    with store.writing() as transaction:
        for workspace in repositories.homeless_workspaces(transaction):  # `git init` may have come since
            if located := checkouts.locate(workspace):
                follow(transaction, located.checkout)
                repositories.look_again(transaction, workspace)
        keys: dict[str, int] = {}
        while unplaced := repositories.unplaced_files(transaction):
            placements = []
            for file_key, location in unplaced:
                if located := checkouts.locate(location):
                    checkout, path = located
                    if checkout.git_dir not in keys:
                        keys[checkout.git_dir] = recognise(transaction, checkout).key
                    placements.append(Placement(file_key, keys[checkout.git_dir], checkout.top, path))
            repositories.place_files(transaction, placements, (file_key for file_key, _ in unplaced))
        repositories.follow_worked_repositories(transaction)
