"""Putting our hooks and our server into other programs' settings, and taking them out."""

from cursor_chat_history.hooks.install.changes import Plan
from cursor_chat_history.hooks.install.checkout import Checkout
from cursor_chat_history.hooks.install.installer import (
    plan_agent_hook,
    plan_git_hooks,
    plan_recall,
    plan_setup,
    plan_uninstall,
)
from cursor_chat_history.hooks.install.lock import install_lock
from cursor_chat_history.hooks.install.program import Program

__all__ = [
    "Checkout",
    "Plan",
    "Program",
    "install_lock",
    "plan_agent_hook",
    "plan_git_hooks",
    "plan_recall",
    "plan_setup",
    "plan_uninstall",
]
