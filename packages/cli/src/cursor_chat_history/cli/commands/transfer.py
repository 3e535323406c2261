"""The `export` and `import` commands."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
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
from cursor_chat_history.cli.commands.privacy import warn_of_remains
from cursor_chat_history.cli.views import terminal
from cursor_chat_history.store import InvalidInputError
from cursor_chat_history.store.words import counted

if TYPE_CHECKING:
    from cursor_chat_history.linker import History
    from cursor_chat_history.linker.transfer.importing import ImportResult, PendingRemovals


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
    named_output: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A file, or a folder to hold one for each. End a new folder with a slash.",
        ),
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
    from cursor_chat_history.linker.transfer.export import write_export

    output = Path(named_output) if named_output else None
    is_for_folder = bool(
        named_output and (named_output.endswith(("/", os.sep)) or os.path.isdir(named_output))
    )
    extension = "json" if as_json else _export_extension(format_, None if is_for_folder else output)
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
            (output if is_for_folder else output.parent).mkdir(parents=True, exist_ok=True)
            write_export(render, ids, extension, output)
            terminal.hint(f"Wrote {counted(len(ids), 'conversation')} to {output}.")
    if not ids:
        terminal.hint("No conversation matches. Try fewer filters, or see `doctor`.")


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
        _report_import(imported)
        removals = imported.removals
        at_stake = _list_removals(history, removals)
        is_agreed = bool(at_stake or removals.projects) and _confirm_removals(len(at_stake), yes)
        if is_agreed:
            _carry_out_removals(history, removals)
    removed = len(at_stake) if is_agreed else 0
    if as_json:
        terminal.print_json(
            {
                "conversations": imported.conversations,
                "manualLinks": imported.manual_links,
                "forgotten": removals.adopted + removed,
                "kept": [] if is_agreed else at_stake,
                "passedOver": imported.passed_over,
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
        f"{counted(imported.manual_links, 'link')} made or removed by hand. "
        + (f"Forgot {counted(removed, 'conversation')}." if removed else "No conversation was removed.")
    )


def _export_extension(format_: str | None, output: Path | None) -> str:
    """Choose the format, by its extension: from `--format`, from the output's name, or else Markdown."""
    ending = "" if output is None else output.suffix[1:].lower()
    name = format_ or ending or "md"
    if name not in _EXTENSIONS:
        raise InvalidInputError(f"No format ends in .{name}. Name one with --format, or give another file.")
    return _EXTENSIONS[name]


def _report_import(imported: "ImportResult") -> None:
    for folder in imported.without_clone:
        terminal.hint(f"No clone of {folder} was found. If you have one, run `sync` in it.")
    if imported.has_drops:
        terminal.hint("What you dropped, retracted or unlinked there now stays out here too.")
    if imported.passed_over:
        terminal.hint(
            f"Passed over {counted(imported.passed_over, 'conversation')} that you forgot here, "
            "or that worked in a project which you excluded or in a folder of its name."
        )
    for name in imported.removals.lifted:
        terminal.hint(f"The other store keeps out {name}. You let it in again here, so it stays.")
    for folder in imported.removals.namesakes:
        terminal.warn(
            f"The other store excludes a project that seems to be {folder}. "
            "Run `exclude` on it if its conversations must go here too."
        )


def _list_removals(history: "History", removals: "PendingRemovals") -> list[str]:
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


def _confirm_removals(count: int, yes: bool) -> bool:
    question = f"Do the same here, and forget {counted(count, 'conversation')} for good?"
    with suppress(typer.Abort):
        if yes or (sys.stdin.isatty() and typer.confirm(question, err=True)):
            return True
    terminal.hint("All of that was kept. To remove it, use `forget` and `exclude`, or import with --yes.")
    return False


def _carry_out_removals(history: "History", removals: "PendingRemovals") -> None:
    gone: set[str] = set()
    for folder in removals.projects:
        removal = history.exclude(folder)
        gone.update(removal.conversation_ids)
        warn_of_remains(removal)
    for conversation_id in removals.conversations:
        if conversation_id not in gone:
            warn_of_remains(history.forget(conversation_id))
