"""import."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument

from cursor_chat_history.cli import session
from cursor_chat_history.cli.commands.options import AsJson
from cursor_chat_history.cli.views import terminal
from cursor_chat_history.store.text import counted


def import_(
    file: Annotated[
        Path, Argument(help="Another machine's links.sqlite, or a JSON export. It is only read.")
    ],
    as_json: AsJson = False,
) -> None:
    """Merge another machine's history into this one's."""
    with session.opened() as history, terminal.progress() as progress:
        imported = history.import_file(file, os.getcwd(), progress)
    for folder in imported.without_clone:
        terminal.hint(f"No clone of {folder} was found. If you have one, run `sync` in it.")
    for folder in imported.not_excluded:
        terminal.warn(
            f"The other machine excludes a project that seems to be {folder}. "
            "Run `exclude` on it if its conversations must go here too."
        )
    if as_json:
        terminal.print_json(
            {
                "conversations": imported.conversations,
                "manualLinks": imported.manual_links,
                "forgotten": imported.forgotten,
                "clones": imported.clones,
                "withoutClone": imported.without_clone,
                "notExcluded": imported.not_excluded,
            }
        )
        return
    for theirs, ours in imported.clones.items():
        if theirs != ours:
            terminal.say(f"{theirs} is {ours} here.")
    terminal.say(
        f"Imported {counted(imported.conversations, 'conversation')} and "
        f"{counted(imported.manual_links, 'manual link')}, and forgot {imported.forgotten:,} here too."
    )
