"""setup, uninstall, and the commands that install one hook."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cursor_chat_history.cli.commands.options import AsJson, DryRun, Repo

if TYPE_CHECKING:
    from cursor_chat_history.hooks.install.changes import Plan
    from cursor_chat_history.hooks.install.hosts import Host


def setup(
    claudemd: Annotated[
        bool | None, typer.Option(help="Keep folder timelines in this repository. Asked if not given.")
    ] = None,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Install hooks and the MCP server, and read your history."""
    from cursor_chat_history.cli import first_run, session
    from cursor_chat_history.cli.views import terminal, upkeep
    from cursor_chat_history.hooks.install import agent_hooks, git_hooks, hosts, mcp_servers
    from cursor_chat_history.hooks.install.changes import Plan
    from cursor_chat_history.hooks.install.program import Program

    plan, program, checkout = Plan(), Program.running(), session.current_checkout()
    for host in filter(lambda host: host.is_present, hosts.all_hosts()):
        agent_hooks.install(plan, host, program)
        mcp_servers.register(plan, host, program)
    if checkout:
        git_hooks.install(plan, checkout, program)
    else:
        plan.notes.append(
            "This is not a git repository. Run `setup` in each one for its hooks and timelines."
        )
    _carry_out(plan, dry_run, as_json)
    found = (
        None
        if dry_run
        else first_run.sync_and_summarise(checkout, claudemd, may_ask=sys.stdin.isatty() and not as_json)
    )
    if as_json:
        terminal.print_json(upkeep.plan_json(plan) | {"dryRun": dry_run} | (found.to_json() if found else {}))
    elif found:
        terminal.show(first_run.lines(found), paged=False)
    raise typer.Exit(bool(plan.refusals))


def uninstall(dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Take out our hooks and server. The store is kept."""
    from cursor_chat_history.cli import session
    from cursor_chat_history.cli.hooked_repositories import hooked_checkouts
    from cursor_chat_history.cli.views import terminal, upkeep
    from cursor_chat_history.hooks.install import agent_hooks, git_hooks, hosts, mcp_servers
    from cursor_chat_history.hooks.install.changes import Plan
    from cursor_chat_history.store.locations import store_path

    plan = Plan()
    for host in hosts.all_hosts():
        agent_hooks.uninstall(plan, host)
        mcp_servers.unregister(plan, host)
    git_hooks.uninstall(plan, hooked_checkouts(plan, session.current_checkout()))
    _carry_out(plan, dry_run, as_json)
    if as_json:
        terminal.print_json(upkeep.plan_json(plan) | {"dryRun": dry_run})
    else:
        terminal.say(
            f"Your history stays in {upkeep.from_home(store_path())}. `claudemd clean` removes timelines."
        )
    raise typer.Exit(bool(plan.refusals))


def install_cursor_hook(dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Have Cursor report each edit and the end of each turn."""
    from cursor_chat_history.hooks.install import hosts

    _install_agent_hook(hosts.cursor(), "hooksJsonPath", dry_run, as_json)


def install_claude_hook(dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Have Claude Code report each edit and the end of each turn."""
    from cursor_chat_history.hooks.install import hosts

    _install_agent_hook(hosts.claude(), "settingsPath", dry_run, as_json)


def install_git_hook(repo: Repo = Path(), dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Link each commit as it is made, amended, rebased or merged."""
    from cursor_chat_history.cli import session
    from cursor_chat_history.hooks.install import git_hooks
    from cursor_chat_history.hooks.install.changes import Plan
    from cursor_chat_history.hooks.install.program import Program

    plan, checkout = Plan(), session.required_checkout(repo)
    git_hooks.install(plan, checkout, Program.running())
    post_commit, was_there = (
        git_hooks.hooks_folder(checkout) / "post-commit",
        not (plan.changes or plan.refusals),
    )
    _finish(
        plan,
        dry_run,
        as_json,
        {"postCommitPath": str(post_commit), "repoPath": checkout.top, "alreadyInstalled": was_there},
    )


def _install_agent_hook(host: "Host", file_field: str, dry_run: bool, as_json: bool) -> None:
    from cursor_chat_history.hooks.install import agent_hooks
    from cursor_chat_history.hooks.install.changes import Plan
    from cursor_chat_history.hooks.install.program import Program

    plan, program = Plan(), Program.running()
    agent_hooks.install(plan, host, program)
    config = {"hooks": agent_hooks.hooks_config(host, program)}
    _finish(
        plan,
        dry_run,
        as_json,
        {"scriptPath": str(host.script), file_field: str(host.hooks_file), "hooksConfig": config},
    )


def _finish(plan: "Plan", dry_run: bool, as_json: bool, data: dict[str, object]) -> None:
    from cursor_chat_history.cli.views import terminal, upkeep

    _carry_out(plan, dry_run, as_json)
    if as_json:
        terminal.print_json(data | upkeep.plan_json(plan))
    raise typer.Exit(bool(plan.refusals))


def _carry_out(plan: "Plan", dry_run: bool, as_json: bool) -> None:
    from cursor_chat_history.cli.views import terminal, upkeep

    if not dry_run:
        plan.apply()
    if not as_json:
        terminal.show(upkeep.changes(plan, dry_run=dry_run), paged=dry_run)
    upkeep.explain_refusals(plan)
