"""Planning what `setup`, `uninstall` and the single installers change."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from cursor_chat_history.hooks.install import agent_hooks, git_hooks, mcp_servers
from cursor_chat_history.hooks.install.changes import Plan
from cursor_chat_history.hooks.install.checkout import Checkout
from cursor_chat_history.hooks.install.hosts import Host, all_hosts
from cursor_chat_history.hooks.install.program import Program


class AgentHookPlan(NamedTuple):
    plan: Plan
    config: dict[str, list[dict[str, object]]]
    """Our entries, by event."""


class GitHookPlan(NamedTuple):
    plan: Plan
    folder: Path


def plan_setup(hosts: Iterable[Host], checkout: Checkout | None, program: Program) -> Plan:
    plan = Plan()
    for host in hosts:
        agent_hooks.install(plan, host, program)
        mcp_servers.register(plan, host, program)
    if checkout:
        git_hooks.install(plan, checkout, program)
    else:
        plan.notes.append(
            "This is not a git repository. Run `setup` in each one for its hooks and timelines."
        )
    return plan


def plan_agent_hook(host: Host, program: Program) -> AgentHookPlan:
    plan = Plan()
    agent_hooks.install(plan, host, program)
    return AgentHookPlan(plan, agent_hooks.hooks_config(host, program))


def plan_git_hooks(checkout: Checkout, program: Program) -> GitHookPlan:
    plan = Plan()
    git_hooks.install(plan, checkout, program)
    return GitHookPlan(plan, git_hooks.hooks_folder(checkout))


def plan_uninstall(
    current: Checkout | None,
    checkout_at: Callable[[str], Checkout | None],
    moved_to: Callable[[str], list[str]],
) -> Plan:
    """Take everything out. `moved_to` tells where the repositories that were at a folder are now."""
    plan = Plan()
    for host in all_hosts():
        agent_hooks.uninstall(plan, host)
        mcp_servers.unregister(plan, host)
    checkouts = [current]
    for top in sorted(plan.manifest.repositories):
        new_places = moved_to(top)
        checkouts += map(checkout_at, [top, *new_places])
        if not all(os.path.exists(f"{place}/.git") for place in new_places or [top]):
            plan.notes.append(
                f"The repository that was at {top} is no longer there. "
                "If it was moved, it still has our hooks: run `uninstall` in it."
            )
    git_hooks.uninstall(plan, filter(None, checkouts))
    return plan
