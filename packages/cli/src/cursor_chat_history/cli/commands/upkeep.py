"""sync, doctor, demo and serve."""

from dataclasses import asdict
from typing import Annotated

import typer

from cursor_chat_history.cli.commands.options import AsJson


def sync(as_json: AsJson = False) -> None:
    """Read new history, link commits and write timelines."""
    from pydantic.alias_generators import to_camel

    from cursor_chat_history.cli import session
    from cursor_chat_history.cli.views import terminal
    from cursor_chat_history.store.queries.listing import totals_of
    from cursor_chat_history.store.text.words import counted

    with session.opened() as syncing, terminal.progress() as syncing.progress:
        result = syncing.run(session.current_checkout())
        totals = totals_of(syncing.store)
    for problem in result.problems:
        terminal.warn(problem)
    if as_json:
        return terminal.print_json({to_camel(name): value for name, value in asdict(result).items()} | totals)
    new = counted(result.conversations_changed, "conversation"), counted(result.commits_recorded, "commit")
    held = ", ".join(counted(count, table[:-1]) for table, count in totals.items())
    skipped = (
        f" Skipped {counted(result.records_skipped, 'record')}; `doctor` says why."
        if result.records_skipped
        else ""
    )
    return terminal.say(f"Read {new[0]} and {new[1]}. The store has {held}.{skipped}")


def doctor(
    recover: Annotated[
        bool, typer.Option("--recover", help="Save what can be read from a corrupt store into a new one.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check the store, every source and every hook."""
    from cursor_chat_history.cli import session
    from cursor_chat_history.cli.store_health import check_store
    from cursor_chat_history.cli.views import terminal, upkeep
    from cursor_chat_history.hooks.doctor.hooks import check_hooks

    findings = [*check_store(recover), *check_hooks(session.current_checkout())]
    is_broken = any(finding.status == "broken" for finding in findings)
    if as_json:
        terminal.print_json({"ok": not is_broken, "findings": [asdict(finding) for finding in findings]})
    else:
        terminal.show(upkeep.report(findings))
    raise typer.Exit(is_broken)


def demo(as_json: AsJson = False) -> None:
    """See it work on an invented history. Nothing of yours is touched."""
    from cursor_chat_history.cli.demo.tour import run_tour

    run_tour(as_json)


def serve() -> None:
    """Run the MCP server on standard input and output."""
    from cursor_chat_history.cli import serving

    serving.serve()
