"""import."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from cursor_chat_history.cli import session
from cursor_chat_history.cli.commands.options import AsJson
from cursor_chat_history.cli.commands.privacy import warn_of_remains
from cursor_chat_history.cli.views import terminal
from cursor_chat_history.store.text import counted

if TYPE_CHECKING:
    from cursor_chat_history.linker import History
    from cursor_chat_history.linker.importing import Imported, Removals


def import_(
    file: Annotated[
        Path, Argument(help="Another machine's links.sqlite, or a JSON export. It is only read.")
    ],
    yes: Annotated[
        bool, Option("--yes", "-y", help="Also remove here what was forgotten or excluded there, unasked.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Add another machine's history to this one's."""
    with session.opened() as history:
        with terminal.progress() as progress:
            imported = history.import_file(file, os.getcwd(), progress)
        _tell_of(imported)
        removals = imported.removals
        at_stake = _listed(history, removals)
        is_agreed = bool(at_stake or removals.projects) and _agrees(len(at_stake), yes)
        if is_agreed:
            _remove(history, removals)
    removed = len(at_stake) if is_agreed else 0
    if as_json:
        terminal.print_json(
            {
                "conversations": imported.conversations,
                "manualLinks": imported.manual_links,
                "forgotten": removals.adopted + removed,
                "kept": [] if is_agreed else at_stake,
                "passedOver": imported.kept_out,
                "clones": imported.clones,
                "withoutClone": imported.without_clone,
                "notExcluded": removals.namesakes + ([] if is_agreed else removals.projects),
            }
        )
        return
    for theirs, ours in imported.clones.items():
        if theirs != ours:
            terminal.say(f"{theirs} is {ours} here.")
    terminal.say(
        f"Imported {counted(imported.conversations, 'conversation')} and "
        f"{counted(imported.manual_links, 'manual link')}. "
        + (f"Forgot {counted(removed, 'conversation')}." if removed else "No conversation was removed.")
    )


def _tell_of(imported: "Imported") -> None:
    for folder in imported.without_clone:
        terminal.hint(f"No clone of {folder} was found. If you have one, run `sync` in it.")
    if imported.has_drops:
        terminal.hint("What you dropped from a push or retracted there now stays out here too.")
    if imported.kept_out:
        terminal.hint(
            f"Passed over {counted(imported.kept_out, 'conversation')} that you forgot here, "
            "or that worked in a project which you excluded or in a folder of its name."
        )
    for name in imported.removals.lifted:
        terminal.hint(f"The other store keeps out {name}. You let it in again here, so it stays.")
    for folder in imported.removals.namesakes:
        terminal.warn(
            f"The other store excludes a project that seems to be {folder}. "
            "Run `exclude` on it if its conversations must go here too."
        )


def _listed(history: "History", removals: "Removals") -> list[str]:
    """Show all that would go if the other store were followed. Returns those conversations."""
    ids = dict.fromkeys(removals.conversations)
    for folder in removals.projects:
        terminal.hint(f"The other store excludes the project that is {folder} here.")
        ids |= dict.fromkeys(history.conversations_under(folder))
    if ids:
        terminal.hint("The other store has forgotten or excludes these. Yours may be the only copy:")
    for conversation_id in ids:
        chat = history.outline(conversation_id)
        title = " ".join((chat.title or chat.first_message or "").split())
        terminal.hint(
            f"  {history.short_id(conversation_id)}  {terminal.local_time(chat.updated_at)}  {title}"
        )
    return list(ids)


def _agrees(count: int, yes: bool) -> bool:
    question = f"Do the same here, and forget {counted(count, 'conversation')} for good?"
    with suppress(typer.Abort):
        if yes or (sys.stdin.isatty() and typer.confirm(question, err=True)):
            return True
    terminal.hint("All of that was kept. To remove it, use `forget` and `exclude`, or import with --yes.")
    return False


def _remove(history: "History", removals: "Removals") -> None:
    gone: set[str] = set()
    for folder in removals.projects:
        removal = history.exclude(folder)
        gone.update(removal.conversation_ids)
        warn_of_remains(removal)
    for conversation_id in removals.conversations:
        if conversation_id not in gone:
            warn_of_remains(history.forget(conversation_id))
