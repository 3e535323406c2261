"""The doctor's look at recall in the repository that it is run in."""

from collections.abc import Iterable

from cursor_chat_history.cli import session
from cursor_chat_history.cli.recall_switch import choice_in
from cursor_chat_history.hooks.doctor import Finding, check_recall
from cursor_chat_history.hooks.hosts import Host
from cursor_chat_history.linker.git import WorkTree
from cursor_chat_history.store import StoreError


def check_recall_in(work_tree: WorkTree | None, hosts: Iterable[Host]) -> list[Finding]:
    if work_tree is None:
        return []
    try:
        with session.opened() as history:
            chosen = choice_in(history, work_tree)
    except StoreError:  # the finding on the store says why
        return []
    return [check_recall(hosts, work_tree.git_dir, is_on=bool(chosen and chosen.enabled))]
