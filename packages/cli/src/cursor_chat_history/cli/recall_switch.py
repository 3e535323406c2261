"""Turning recall on or off in a repository, with the agents' hooks to match."""

from cursor_chat_history.hooks.hosts import present_hosts
from cursor_chat_history.hooks.install import Plan, Program, install_lock, plan_recall
from cursor_chat_history.linker import History
from cursor_chat_history.linker.git import WorkTree
from cursor_chat_history.store.recall import RecallSettings


def choice_in(history: History, work_tree: WorkTree) -> RecallSettings | None:
    """None if the user has not said either way."""
    return next((chosen for chosen in history.recall_settings() if chosen.git_dir == work_tree.git_dir), None)


def switch(history: History, work_tree: WorkTree, *, enabled: bool, with_shared: bool | None = None) -> Plan:
    """Give the changes made to the agents' settings. Without `with_shared`, the last choice stands."""
    history.notice_moves(work_tree.top)
    before = choice_in(history, work_tree)
    if with_shared is None:
        with_shared = bool(enabled and before and before.with_shared)
    if not before or (before.enabled, before.with_shared) != (enabled, with_shared):
        history.switch_recall(work_tree.top, enabled=enabled, with_shared=with_shared)
    hosts = present_hosts(history.agents_with_history())
    with install_lock():
        # Read under the lock, so that the last of several switches sees the choices of them all.
        is_on_anywhere = any(chosen.enabled for chosen in history.recall_settings())
        plan = plan_recall(hosts, Program.running(), recalls=is_on_anywhere)
        plan.apply()
    return plan
