"""Planning what `setup`, `uninstall` and the single installers change."""

import os
from collections.abc import Callable, Iterable

from cursor_chat_history.hooks.agents import AGENTS, Agent, Hooks, Plugin, accounts_of, agents_with_keys
from cursor_chat_history.hooks.capture_hook import READ_EVENTS
from cursor_chat_history.hooks.install import git_hooks
from cursor_chat_history.hooks.install.agents import (
    install_hook,
    plugin_text,
    register_server,
    uninstall_hook,
    unregister_server,
)
from cursor_chat_history.hooks.install.plan import HookedRepository, Plan, Program


def plan_setup(
    agents: Iterable[Agent], checkout: HookedRepository | None, program: Program, *, with_recall: bool = False
) -> Plan:
    """Plan each agent's hook and server, and the checkout's git hooks."""
    plan = Plan()
    plan.manifest.recalls |= with_recall
    for agent in agents:
        _install_hooks(plan, agent, program)
        if agent.server:
            register_server(plan, agent, agent.server, program)
    if checkout:
        git_hooks.install(plan, checkout, program)
    else:
        plan.notes.append(
            "This is not a git repository. Run `setup` in each one for its hooks and timelines."
        )
    return plan


def plan_recall(present: Iterable[Agent], program: Program, *, recalls: bool) -> Plan:
    """Plan to hook the agents' reads, or to stop. That also reaches other accounts that were set up."""
    plan = Plan()
    plan.manifest.recalls = recalls
    agents = [agent for agent in agents_with_keys(plan.manifest.hosts) if agent.folder.exists()]
    for agent in {agent.key: agent for agent in (*agents, *(present if recalls else ()))}.values():
        if agent.name in READ_EVENTS:
            _install_hooks(plan, agent, program)
    return plan


def plan_agent_hook(agent: Agent, program: Program) -> Plan:
    """Plan one agent's hook alone."""
    plan = Plan()
    _install_hooks(plan, agent, program)
    return plan


def plan_git_hooks(checkout: HookedRepository, program: Program) -> Plan:
    """Plan one repository's git hooks alone."""
    plan = Plan()
    git_hooks.install(plan, checkout, program)
    return plan


def plan_uninstall(
    current: HookedRepository | None,
    checkout_at: Callable[[str], HookedRepository | None],
    moved_to: Callable[[str], list[str]],
) -> Plan:
    """Plan to take everything out. `moved_to` tells where the repositories that were at a folder are now."""
    plan = Plan()
    plan.manifest.recalls = False
    agents = agents_with_keys(plan.manifest.hosts)
    agents += [account for agent in AGENTS for account in accounts_of(agent)]
    for agent in {agent.key: agent for agent in agents}.values():
        _uninstall_agent(plan, agent)
    checkouts = [current]
    for top in sorted(plan.manifest.repositories):
        new_tops = moved_to(top)
        checkouts += map(checkout_at, [top, *new_tops])
        if not all(os.path.exists(f"{folder}/.git") for folder in new_tops or [top]):
            plan.notes.append(
                f"The repository that was at {top} is no longer there. "
                "If it was moved, it still has our hooks: run `uninstall` in it."
            )
    git_hooks.uninstall(plan, filter(None, checkouts))
    return plan


def _install_hooks(plan: Plan, agent: Agent, program: Program) -> None:
    if isinstance(agent.hooks, Hooks):
        install_hook(plan, agent, agent.hooks, program)
    elif isinstance(agent.hooks, Plugin):
        plan.write(agent.file(agent.hooks.file), plugin_text(program, recalls=plan.manifest.recalls).encode())
    plan.manifest.hosts.add(agent.key)
    if agent.folder_variable:
        plan.folder_variables.append(agent.folder_variable)


def _uninstall_agent(plan: Plan, agent: Agent) -> None:
    earlier_refusals = len(plan.refusals)
    if isinstance(agent.hooks, Hooks):
        uninstall_hook(plan, agent, agent.hooks)
    elif isinstance(agent.hooks, Plugin):
        plan.write(agent.file(agent.hooks.file), None)
    if agent.server:
        unregister_server(plan, agent, agent.server)
    if len(plan.refusals) == earlier_refusals:
        plan.manifest.hosts.discard(agent.key)
