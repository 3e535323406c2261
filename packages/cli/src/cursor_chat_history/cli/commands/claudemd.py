"""The `claudemd` commands."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cursor_chat_history.cli.commands.options import AsJson, DryRun, Repo
from cursor_chat_history.store.timeline_marks import TimelineFile

if TYPE_CHECKING:
    from cursor_chat_history.claudemd.files import Outcome

app = typer.Typer(
    help="Keep a timeline of recent work in each folder.", no_args_is_help=True, rich_markup_mode=None
)


@app.command()
def enable(
    file: Annotated[
        TimelineFile | None, typer.Option(help="CLAUDE.md at first. CLAUDE.local.md is kept out of git.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(help="A gitignore pattern to skip. May be repeated.")
    ] = None,
    repo: Repo = Path(),
    as_json: AsJson = False,
) -> None:
    """Write timelines in this repository from now on."""
    from cursor_chat_history.claudemd import switching
    from cursor_chat_history.cli import session
    from cursor_chat_history.cli.views import terminal
    from cursor_chat_history.hooks.sync.on_demand import followed

    checkout = session.required_checkout(repo)
    with session.opened() as sync:
        settings = switching.enable(sync.store, followed(sync.store, checkout), file, exclude)
    if as_json:
        return terminal.print_json(
            {"enabled": True, "file": settings.file_name, "exclude": settings.excludes.splitlines()}
        )
    return terminal.say(
        f"Folders that an agent edits now get a {settings.file_name}. `claudemd generate` adds earlier work."
    )


@app.command()
def disable(repo: Repo = Path(), as_json: AsJson = False) -> None:
    """Stop writing timelines in this repository."""
    from cursor_chat_history.claudemd import switching
    from cursor_chat_history.cli import session
    from cursor_chat_history.cli.views import terminal
    from cursor_chat_history.hooks.sync.on_demand import followed

    checkout = session.required_checkout(repo)
    with session.opened() as sync:
        switching.disable(sync.store, followed(sync.store, checkout))
    if as_json:
        return terminal.print_json({"enabled": False})
    return terminal.say("Timelines are off. `claudemd clean` removes those that were written.")


@app.command()
def generate(repo: Repo = Path(), dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Write timelines from the history so far."""
    from cursor_chat_history.claudemd.timelines import Timelines
    from cursor_chat_history.cli import session
    from cursor_chat_history.hooks.sync.on_demand import followed

    checkout = session.required_checkout(repo)
    with session.refreshed(checkout, write_timelines=False) as sync:
        outcomes = Timelines(sync.store, dry_run).generate(followed(sync.store, checkout).key, checkout.top)
    _report(
        outcomes,
        checkout.top,
        dry_run,
        as_json,
        "No folder of this checkout has work that a conversation did.",
    )


@app.command()
def clean(repo: Repo = Path(), dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Remove our blocks, and the files that held nothing else."""
    from cursor_chat_history.claudemd.timelines import Timelines
    from cursor_chat_history.cli import session
    from cursor_chat_history.hooks.sync.on_demand import followed

    checkout = session.required_checkout(repo)
    with session.opened() as sync:
        outcomes = Timelines(sync.store, dry_run).clean(followed(sync.store, checkout).key, checkout.top)
    _report(outcomes, checkout.top, dry_run, as_json, "There are no timelines here.")


def _report(outcomes: Sequence["Outcome"], top: str, dry_run: bool, as_json: bool, if_none: str) -> None:
    from cursor_chat_history.cli.views.terminal import hint, line, print_json, show

    rows = [
        {"path": o.path.relative_to(top).as_posix(), "action": o.action, "reason": o.reason} for o in outcomes
    ]
    if as_json:
        return print_json({"dryRun": dry_run, "files": rows})
    styles = {"skipped": "dim", "unchanged": "dim", "failed": "red"}
    show(
        line(
            (f"{row['action'].replace('failed', 'left'):<10}", styles.get(row["action"], "green")),
            row["path"],
            (row["reason"] and f": {row['reason']}", "dim"),
        )
        for row in rows
    )
    if dry_run or not rows:
        hint("This was a dry run: nothing was changed." if rows else if_none)
    return None
