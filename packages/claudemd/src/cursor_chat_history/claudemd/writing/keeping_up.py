"""Writing the timelines that new, undone or forgotten observations have left behind."""

from collections import defaultdict
from collections.abc import Callable, Collection
from pathlib import Path

from cursor_chat_history.claudemd.blocks.marks import TIMELINE_FILES
from cursor_chat_history.claudemd.writing.checkout import CheckoutTimelines
from cursor_chat_history.claudemd.writing.files import Outcome
from cursor_chat_history.claudemd.writing.git_facts import GitFacts
from cursor_chat_history.claudemd.writing.timelines import Timelines
from cursor_chat_history.store import HistoryError, Store
from cursor_chat_history.store.changes import Advance, pending_changes
from cursor_chat_history.store.observations import (
    PUBLISHING,
    FileInCheckout,
    Folder,
    Need,
    mark_fresh,
    mark_stale,
    observed_files,
    stale_folders,
    touched_since_observed,
)


def write_stale_timelines(
    store: Store, checkout_at: Callable[[str], GitFacts | None], in_mid_turn: Collection[int]
) -> list[Outcome]:
    """Write those that are behind. One that cannot be written now is tried again the next time.

    `in_mid_turn` are the keys of the conversations that are still at work.
    """
    outcomes = []
    with store.lock("timelines"):
        _note_new_observations(store)
        by_checkout: dict[tuple[int, str], dict[Folder, Need]] = defaultdict(dict)
        for folder, need in sorted(_free_to_write(store, in_mid_turn).items()):
            by_checkout[folder.repository_key, folder.checkout][folder] = need
        for (repository_key, top), needs in by_checkout.items():
            git = checkout_at(top)
            try:
                if git and git.top == top:
                    outcomes += _write(store, repository_key, git, needs)
                else:
                    mark_fresh(store, needs)  # the checkout is gone
            except (OSError, HistoryError) as error:
                outcomes.append(Outcome(Path(top), "failed", str(error)))
    return outcomes


def _note_new_observations(store: Store) -> None:
    changes = pending_changes(store, PUBLISHING)
    if not changes:
        return
    needs = []
    for file in observed_files(store, {change.key for change in changes}):
        folder = FileInCheckout(file.repository_key, file.checkout, file.path).folder
        if file.is_published:
            needs.append((folder, Need.CREATE if file.modified and not file.undone else Need.UPDATE))
        elif file.undone:
            needs.append((folder, Need.WITHDRAW))
    mark_stale(store, needs, Advance(PUBLISHING, changes[-1].position))


def _free_to_write(store: Store, in_mid_turn: Collection[int]) -> dict[Folder, Need]:
    """An agent that has read a timeline could not edit it after we had rewritten it, so that one waits."""
    needs = stale_folders(store)
    if not needs:
        return needs
    in_use = {file.folder for file in touched_since_observed(store, in_mid_turn, TIMELINE_FILES)}
    return {folder: need for folder, need in needs.items() if need == Need.WITHDRAW or folder not in in_use}


def _write(store: Store, repository_key: int, git: GitFacts, needs: dict[Folder, Need]) -> list[Outcome]:
    operation = git.operation_under_way()
    if operation:
        return [Outcome(Path(git.top), "postponed", f"git is in the middle of {operation}")]
    settings = Timelines(store, repository_key, git).settings
    allowed = needs if settings.enabled else dict.fromkeys(needs, Need.WITHDRAW)
    written = list(CheckoutTimelines(store, settings, git, dry_run=False).write(allowed))
    failed = {folder for folder, outcome in written if outcome.action == "failed"}
    mark_fresh(store, {folder: need for folder, need in needs.items() if folder not in failed})
    return [outcome for _, outcome in written]
