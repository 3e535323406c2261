"""The `recall` commands, for the reasons that an agent is given when it reads a file."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from cursor_chat_history.cli import session
from cursor_chat_history.cli.commands.options import AsJson, Repo
from cursor_chat_history.cli.views import terminal
from cursor_chat_history.cli.views.reports import explain_refusals, plan_json, plan_lines
from cursor_chat_history.store import InvalidInputError

app = typer.Typer(
    help="Tell an agent why the lines that it reads are so.", no_args_is_help=True, rich_markup_mode=None
)


@app.command()
def enable(
    shared: Annotated[
        bool | None, typer.Option(help="Also tell it the reasons that teammates have shared.")
    ] = None,
    repo: Repo = Path(),
    as_json: AsJson = False,
) -> None:
    """After an agent reads a file in this repository, give it a reason or two."""
    confirmation = (
        "Recall is on here. Restart your agents to finish. `recall show FILE` prints what they would be told."
    )
    _switch(repo, confirmation, as_json, enabled=True, with_shared=shared)


@app.command()
def disable(repo: Repo = Path(), as_json: AsJson = False) -> None:
    """Stop doing so in this repository."""
    _switch(repo, "Recall is off here.", as_json, enabled=False, with_shared=False)


@app.command()
def show(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Or FILE:LINE-LINE, for a part of it.")],
    as_json: AsJson = False,
) -> None:
    """Print what an agent would be told after reading a file."""
    from cursor_chat_history.hooks.recall.hook import note_for_anyone
    from cursor_chat_history.linker import Target

    target = Target.parse(file, os.getcwd())
    if not os.path.isfile(target.name):
        raise InvalidInputError(f"{target.name} is not a file.")
    if isinstance(target.lines, str):
        raise InvalidInputError("Give the lines by number, as FILE:LINE-LINE.")
    first, last = target.lines or (1, sys.maxsize - 1)
    if not 1 <= first <= last:
        raise InvalidInputError(
            f"Lines are counted from 1 and a range runs forwards, so {first}-{last} is not one."
        )
    work_tree = session.required_work_tree(Path(os.path.realpath(target.name)).parent)
    with session.opened() as history:
        session.sync(history, work_tree.top, writes_timelines=False)
        settings = session.recall_settings_of(history, work_tree)
    is_on = bool(settings and settings.enabled)
    note = note_for_anyone(target.name, range(first, last + 1))
    if as_json:
        terminal.print_json({"enabled": is_on, "note": note})
    elif note:
        print(note)
    elif is_on:
        terminal.hint(
            "Nothing. No reason for these lines tells more than the code does. `why` gives all that is known."
        )
    else:
        terminal.hint("Nothing, since recall is off here. `recall enable` turns it on.")


def _switch(repo: Path, confirmation: str, as_json: bool, *, enabled: bool, with_shared: bool | None) -> None:
    from cursor_chat_history.cli.setup import switch_recall

    work_tree = session.required_work_tree(repo)
    with session.opened() as history:
        plan = switch_recall(history, work_tree, enabled=enabled, with_shared=with_shared)
        if enabled:
            session.sync(history, work_tree.top)
        settings = session.recall_settings_of(history, work_tree)
    explain_refusals(plan)
    if as_json:
        terminal.print_json(
            {"enabled": enabled, "shared": bool(settings and settings.with_shared), **plan_json(plan)}
        )
    else:
        terminal.show(plan_lines(plan, dry_run=False) if plan.changes else (), paged=False)
        terminal.say(confirmation)
    raise typer.Exit(bool(plan.refusals))
