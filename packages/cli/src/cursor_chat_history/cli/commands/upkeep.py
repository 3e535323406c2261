"""The `sync`, `doctor`, `demo` and `serve` commands."""

import os
from dataclasses import asdict
from typing import Annotated

import typer

from cursor_chat_history.cli import session
from cursor_chat_history.cli.commands import page
from cursor_chat_history.cli.commands.options import AsJson
from cursor_chat_history.cli.views import reports, terminal
from cursor_chat_history.store.words import counted


def sync(as_json: AsJson = False) -> None:
    """Read new history, link commits and write timelines."""
    with session.opened() as history:
        result = session.sync(history, os.getcwd())
        session.update_embeddings(history)
        totals = history.totals()
    if as_json:
        done = {
            "conversationsChanged": result.conversations_changed,
            "commitsRecorded": result.commits_recorded,
            "eventsApplied": result.events_applied,
            "observationsSaved": result.observations_saved,
            "recordsSkipped": result.records_skipped,
            "problems": result.problems,
        }
        terminal.print_json(done | totals)
        return
    conversations = counted(result.conversations_changed, "conversation")
    commits = counted(result.commits_recorded, "commit")
    text = f"Read {conversations} and {commits}. The store has {reports.describe_totals(totals)}."
    if result.records_skipped:
        text += f" Skipped {counted(result.records_skipped, 'record')}; `doctor` says why."
    terminal.say(text)


def doctor(
    recover: Annotated[
        bool, typer.Option("--recover", help="Save what can be read from a corrupt store into a new one.")
    ] = False,
    in_full: Annotated[
        bool, typer.Option("--all", help="Also say where we looked for whatever was not found.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check the store, every source and every hook."""
    from cursor_chat_history.cli.doctor import check_recall_in, check_store
    from cursor_chat_history.cli.extension import check_extension
    from cursor_chat_history.hooks.agents import present_agents
    from cursor_chat_history.hooks.health import check_hooks

    agents = present_agents(session.opened().agents_with_history())
    work_tree = session.work_tree_at(os.getcwd())
    findings = [
        *check_store(recover),
        *check_hooks(agents, work_tree),
        *check_recall_in(work_tree, agents),
        *check_extension(),
    ]
    is_broken = any(finding.status == "broken" for finding in findings)
    if as_json:
        terminal.print_json({"ok": not is_broken, "findings": [asdict(finding) for finding in findings]})
    else:
        terminal.show(reports.finding_lines(findings, in_full=in_full))
    raise typer.Exit(is_broken)


def demo(
    context: typer.Context,
    on_page: Annotated[bool, typer.Option("--open", help="Show it on the local page.")] = False,
    no_browser: page.NoBrowser = False,
    port: page.Port = 0,
    as_json: AsJson = False,
) -> None:
    """See it work on an invented history. Nothing of yours is touched."""
    from cursor_chat_history.cli.demo_tour import run_tour

    if on_page:
        _serve_demo(no_browser, port, as_json)
        return
    program = context.find_root()
    run_tour(
        lambda arguments: program.command.main(arguments, program.info_name, standalone_mode=False), as_json
    )


def serve() -> None:
    """Run the MCP server on standard input and output."""
    from cursor_chat_history.cli import wiring

    wiring.serve()


def _serve_demo(no_browser: bool, port: int, as_json: bool) -> None:
    from cursor_chat_history.cli.demo_tour import CART, invent_history, scratch_home
    from cursor_chat_history.web.screens.opening import place_of

    # The browser needs the user's own home and display, which the demo is about to hide.
    browser_environment = None if no_browser else dict(os.environ)
    with scratch_home() as home:
        invent_history(home / "shop")
        shop = str(home / "shop")
        with session.refreshed(shop) as history:
            address = place_of(history, f"{CART}:2", shop).address
            page.serve_page(history, shop, address, port, browser_environment, as_json=as_json, is_demo=True)
