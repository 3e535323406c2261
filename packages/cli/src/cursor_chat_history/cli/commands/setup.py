"""The `setup` and `uninstall` commands, and those of `link` that install one hook."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cursor_chat_history.cli import session
from cursor_chat_history.cli.commands.options import AsJson, DryRun, Repo
from cursor_chat_history.cli.views import terminal
from cursor_chat_history.cli.views.reports import explain_refusals, from_home, plan_json, plan_lines
from cursor_chat_history.store import StoreError
from cursor_chat_history.store.paths import store_path

if TYPE_CHECKING:
    from cursor_chat_history.hooks.agents import Agent
    from cursor_chat_history.hooks.install.plan import Plan


def setup(
    claudemd: Annotated[
        bool | None, typer.Option(help="Keep folder timelines in this repository. Asked if not given.")
    ] = None,
    recall: Annotated[
        bool | None,
        typer.Option(help="Tell agents why the lines that they read here are so. Asked if not given."),
    ] = None,
    editor: Annotated[
        bool | None, typer.Option(help="Install the extension for Cursor and VS Code. Asked if not given.")
    ] = None,
    meaning: Annotated[
        bool | None,
        typer.Option(help="Download a small model, and search by meaning too. Asked if not given."),
    ] = None,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Install hooks and the MCP server, and read your history."""
    from cursor_chat_history.cli.setup import Choices, summary_lines, sync_and_summarise
    from cursor_chat_history.hooks.agents import present_agents
    from cursor_chat_history.hooks.install.installer import plan_setup
    from cursor_chat_history.hooks.install.plan import Program, carry_out

    work_tree = session.work_tree_at(os.getcwd())
    agents = present_agents(session.opened().agents_with_history())
    with_recall = bool(recall and work_tree)
    plan = carry_out(
        lambda: plan_setup(agents, work_tree, Program.running(), with_recall=with_recall), dry_run=dry_run
    )
    _show_plan(plan, dry_run, as_json)
    data = plan_json(plan) | {"dryRun": dry_run}
    if not dry_run:
        choices = Choices(claudemd, recall, editor, meaning)
        summary = sync_and_summarise(work_tree, choices, may_ask=sys.stdin.isatty() and not as_json)
        data |= summary.to_json()
        if not as_json:
            terminal.show(summary_lines(summary), paged=False)
    if as_json:
        terminal.print_json(data)
    raise typer.Exit(bool(plan.refusals))


def uninstall(dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Take out our hooks, server and extension. The store is kept."""
    from cursor_chat_history.cli.extension import uninstall_extension
    from cursor_chat_history.hooks.install.installer import plan_uninstall
    from cursor_chat_history.hooks.install.plan import carry_out

    work_tree = session.work_tree_at(os.getcwd())
    plan = carry_out(lambda: plan_uninstall(work_tree, session.work_tree_at, _moved_to), dry_run=dry_run)
    extension = uninstall_extension(dry_run=dry_run)
    if plan.changes or plan.refusals or not extension.uninstalled:
        _show_plan(plan, dry_run, as_json)
    if as_json:
        terminal.print_json(plan_json(plan) | {"dryRun": dry_run, "extension": extension.to_json()})
    else:
        terminal.show(extension.lines(dry_run=dry_run), paged=False)
        terminal.say(f"Your history stays in {from_home(store_path())}. `claudemd clean` removes timelines.")
    raise typer.Exit(bool(plan.refusals or extension.problems))


def install_cursor_hook(dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Have Cursor report each edit and the end of each turn."""
    from cursor_chat_history.hooks.agents import CURSOR

    _install_agent_hook(CURSOR, "hooksJsonPath", dry_run, as_json)


def install_claude_hook(dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Have Claude Code report each edit and the end of each turn."""
    from cursor_chat_history.hooks.agents import CLAUDE_CODE

    _install_agent_hook(CLAUDE_CODE, "settingsPath", dry_run, as_json)


def install_git_hook(repo: Repo = Path(), dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Link each commit as it is made, amended, rebased or merged."""
    from cursor_chat_history.hooks.install.git_hooks import hooks_folder
    from cursor_chat_history.hooks.install.installer import plan_git_hooks
    from cursor_chat_history.hooks.install.plan import Program, carry_out

    work_tree = session.required_work_tree(repo)
    plan = carry_out(lambda: plan_git_hooks(work_tree, Program.running()), dry_run=dry_run)
    data: dict[str, object] = {
        "postCommitPath": str(hooks_folder(work_tree) / "post-commit"),
        "repoPath": work_tree.top,
        "alreadyInstalled": not (plan.changes or plan.refusals),
    }
    _finish_install(plan, dry_run, as_json, data)


def _install_agent_hook(agent: "Agent", file_field: str, dry_run: bool, as_json: bool) -> None:
    """Install one agent's hook. `file_field` is the name of its settings file's path in the JSON."""
    from cursor_chat_history.hooks.agents import Hooks
    from cursor_chat_history.hooks.install.agents import hooks_config
    from cursor_chat_history.hooks.install.installer import plan_agent_hook
    from cursor_chat_history.hooks.install.plan import Program, carry_out

    agent = agent.in_this_shell()
    hooks = agent.hooks
    assert isinstance(hooks, Hooks)
    program = Program.running()
    plan = carry_out(lambda: plan_agent_hook(agent, program), dry_run=dry_run)
    data: dict[str, object] = {
        "scriptPath": str(agent.file(hooks.script)),
        file_field: str(agent.file(hooks.file)),
        "hooksConfig": {"hooks": hooks_config(agent, hooks, program, recalls=plan.manifest.recalls)},
    }
    _finish_install(plan, dry_run, as_json, data)


def _moved_to(old_top: str) -> list[str]:
    """Find where a repository has moved to. Uninstalling must work with no store, or a broken one."""
    if os.path.exists(store_path()):
        with suppress(StoreError), session.opened() as history:
            history.notice_moves(os.getcwd())
            return history.moved_to(old_top)
    return []


def _finish_install(plan: "Plan", dry_run: bool, as_json: bool, data: dict[str, object]) -> None:
    """Report what was installed, and exit with 1 if a file had to be left alone."""
    _show_plan(plan, dry_run, as_json)
    if as_json:
        terminal.print_json(data | plan_json(plan))
    raise typer.Exit(bool(plan.refusals))


def _show_plan(plan: "Plan", dry_run: bool, as_json: bool) -> None:
    if not as_json:
        terminal.show(plan_lines(plan, dry_run=dry_run), paged=dry_run)
    explain_refusals(plan)
