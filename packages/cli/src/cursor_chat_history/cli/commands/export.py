"""export."""

import sys
from collections.abc import Iterable, Sequence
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
from cursor_chat_history.store import InvalidInputError
from cursor_chat_history.store.text import counted

_EXTENSIONS = {
    "markdown": "md",
    "md": "md",
    "txt": "md",
    "json": "json",
    "csv": "csv",
    "html": "html",
    "htm": "html",
    "agent-trace": "jsonl",
    "jsonl": "jsonl",
}


def export(
    conversation_id: Annotated[
        str | None, Argument(metavar="[ID]", help="One conversation; otherwise all that pass the filters.")
    ] = None,
    format_: Annotated[
        Literal["markdown", "md", "json", "csv", "html", "agent-trace"] | None,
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
    """Export conversations as Markdown, JSON, CSV, HTML or Agent Trace records."""
    from cursor_chat_history.linker.export import write_export

    extension = "json" if as_json else _extension(format_, output)
    is_for_folder = output is not None and output.is_dir()
    if extension == "html" and not conversation_id and not is_for_folder:
        raise InvalidInputError("An HTML file holds one conversation. Give its id, or a folder to --output.")
    only = options.filter_of(project, agent, when, since, until, file, keywords)
    with session.refreshed(waits=True) as history:
        if conversation_id is None:
            ids = history.ids(only)
        else:
            ids = [history.outline(conversation_id).conversation_id]

        def render(chosen: Sequence[str]) -> Iterable[str]:
            if extension != "html":
                return history.export(chosen, extension)
            from cursor_chat_history.web import conversation_as_html

            return (conversation_as_html(history, name) for name in chosen)

        if output is None:
            sys.stdout.reconfigure(newline="")  # type: ignore[union-attr]
            sys.stdout.writelines(render(ids))
        else:
            write_export(render, ids, extension, output)
            terminal.hint(f"Wrote {counted(len(ids), 'conversation')} to {output}.")
    if not ids:
        terminal.hint("No conversation matches. Try fewer filters, or see `doctor`.")


def _extension(format_: str | None, output: Path | None) -> str:
    ending = "" if output is None or output.is_dir() else output.suffix[1:].lower()
    name = format_ or ending or "md"
    if name not in _EXTENSIONS:
        raise InvalidInputError(f"No format ends in .{name}. Name one with --format, or give another file.")
    return _EXTENSIONS[name]
