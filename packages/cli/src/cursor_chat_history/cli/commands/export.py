"""export."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from cursor_chat_history.cli import session
from cursor_chat_history.cli.commands import options
from cursor_chat_history.cli.commands.options import (
    Agent,
    AsJson,
    FileGlob,
    Keywords,
    Project,
    Since,
    Until,
    When,
)
from cursor_chat_history.cli.views import terminal
from cursor_chat_history.store.text import counted


def export(
    conversation_id: Annotated[
        str | None, Argument(metavar="[ID]", help="One conversation; otherwise all that pass the filters.")
    ] = None,
    format_: Annotated[
        Literal["markdown", "md", "json", "csv"] | None,
        Option("--format", "-f", help="By default, from the output's extension, or else Markdown."),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A file, or a folder to hold one for each.")
    ] = None,
    project: Project = None,
    agent: Agent = None,
    when: When = None,
    since: Since = None,
    until: Until = None,
    file: FileGlob = None,
    keywords: Keywords = None,
    as_json: AsJson = False,
) -> None:
    """Export conversations as Markdown, JSON or CSV."""
    named = format_ or (output.suffix[1:].lower() if output else "")
    extension = named if named in ("json", "csv") else "md"
    if as_json:
        extension = "json"
    only = options.filter_of(project, agent, when, since, until, file, keywords)
    with session.refreshed(waits=True) as history:
        ids = [conversation_id] if conversation_id else history.ids(only)
        if output is None:
            sys.stdout.reconfigure(newline="")  # type: ignore[union-attr]
            sys.stdout.writelines(history.export(ids, extension))
        else:
            history.export_to(output, ids, extension)
            terminal.hint(f"Wrote {counted(len(ids), 'conversation')} to {output}.")
    if not ids:
        terminal.hint("No conversation matches. Try fewer filters, or see `doctor`.")
