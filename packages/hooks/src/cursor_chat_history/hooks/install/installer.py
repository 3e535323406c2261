"""Planning what `setup`, `uninstall` and the single installers change."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from cursor_chat_history.hooks.agents import AGENTS, Agent, Hooks, Plugin, accounts_of, agents_with_keys
from cursor_chat_history.hooks.capture_hook import READS
from cursor_chat_history.hooks.install import git_hooks
from cursor_chat_history.hooks.install.agents import (
    hooks_config,
    install_hook,
    plugin_text,
    register_server,
    uninstall_hook,
    unregister_server,
)
from cursor_chat_history.hooks.install.plan import Checkout, Plan, Program


class AgentHookPlan(NamedTuple):
    plan: Plan
    script: Path
    settings_file: Path
    config: dict[str, list[dict[str, object]]]
    """Our entries, by event."""


class GitHookPlan(NamedTuple):
    plan: Plan
    folder: Path


def plan_setup(
    hosts: Iterable[Agent], checkout: Checkout | None, program: Program, *, with_recall: bool = False
) -> Plan:
    plan = Plan()
    plan.manifest.recalls |= with_recall
    for host in hosts:
        _install_hooks(plan, host, program)
        if host.server:
            register_server(plan, host, host.server, program)
    if checkout:
        git_hooks.install(plan, checkout, program)
    else:
        plan.notes.append(
            "This is not a git repository. Run `setup` in each one for its hooks and timelines."
        )
    return plan


def plan_recall(present: Iterable[Agent], program: Program, *, recalls: bool) -> Plan:
    """Hook the agents' reads, or stop doing so. That also reaches other accounts that were set up."""
    plan = Plan()
    plan.manifest.recalls = recalls
    hosts = [host for host in agents_with_keys(plan.manifest.hosts) if host.folder.exists()]
    for host in {host.key: host for host in (*hosts, *(present if recalls else ()))}.values():
        if host.name in READS:
            _install_hooks(plan, host, program)
    return plan


def plan_agent_hook(host: Agent, program: Program) -> AgentHookPlan:
    hooks = host.hooks
    if not isinstance(hooks, Hooks):
        raise ValueError(f"{host.label} runs no commands as hooks")
    plan = Plan()
    _install_hooks(plan, host, program)
    config = hooks_config(host, hooks, program, recalls=plan.manifest.recalls)
    return AgentHookPlan(plan, host.file(hooks.script), host.file(hooks.file), config)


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
    plan.manifest.recalls = False
    hosts = agents_with_keys(plan.manifest.hosts)
    hosts += [account for host in AGENTS for account in accounts_of(host)]
    for host in {host.key: host for host in hosts}.values():
        _uninstall_host(plan, host)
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


def _install_hooks(plan: Plan, host: Agent, program: Program) -> None:
    if isinstance(host.hooks, Hooks):
        install_hook(plan, host, host.hooks, program)
    elif isinstance(host.hooks, Plugin):
        plan.write(host.file(host.hooks.file), plugin_text(program, recalls=plan.manifest.recalls).encode())
    plan.manifest.hosts.add(host.key)
    if host.folder_variable:
        plan.folder_variables.append(host.folder_variable)


def _uninstall_host(plan: Plan, host: Agent) -> None:
    earlier_refusals = len(plan.refusals)
    if isinstance(host.hooks, Hooks):
        uninstall_hook(plan, host, host.hooks)
    elif isinstance(host.hooks, Plugin):
        plan.write(host.file(host.hooks.file), None)
    if host.server:
        unregister_server(plan, host, host.server)
    if len(plan.refusals) == earlier_refusals:
        plan.manifest.hosts.discard(host.key)
