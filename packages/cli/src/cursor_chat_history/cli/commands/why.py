"""why."""

import os
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from cursor_chat_history.cli.commands.options import AsJson, Limit
from cursor_chat_history.store.errors import NotFoundError

if TYPE_CHECKING:
    from cursor_chat_history.hooks.sync.run import Sync

_LINES = re.compile(r"(.+):(\d{1,9})(?:-(\d{1,9}))?")


def why(
    target: Annotated[str, Argument(help="FILE, FILE:LINE, FILE:LINE-LINE or COMMIT.")],
    limit: Limit = 5,
    as_json: AsJson = False,
) -> None:
    """Show the conversation behind a line, a file or a commit."""
    from cursor_chat_history.cli import session
    from cursor_chat_history.cli.wiring import checkout_of
    from cursor_chat_history.hooks.sync import on_demand

    lines = None if os.path.lexists(target) else _LINES.fullmatch(target)
    path = lines[1] if lines else target
    checkout = checkout_of(os.path.dirname(os.path.abspath(path))) or session.current_checkout()
    with session.refreshed(checkout) as sync:
        commit = None
        if not lines and not os.path.lexists(path):
            with suppress(NotFoundError):  # then it may be a file that has been deleted
                commit = on_demand.record_commit(sync, target, checkout)
        if commit:
            why_commit(sync, commit, as_json)
        else:
            why_file(
                sync, path, (int(lines[2]), int(lines[3] or lines[2])) if lines else None, limit, as_json
            )


def why_commit(sync: "Sync", commit: str, as_json: bool) -> None:
    from cursor_chat_history.cli.views import conversations, reasons, terminal
    from cursor_chat_history.store import commit_conversations

    found = commit_conversations(sync.store, commit)
    if as_json:
        return terminal.print_json(found.to_json())
    return terminal.show(reasons.of_commit(found, conversations.shortener(sync.store)))


def why_file(sync: "Sync", path: str, span: tuple[int, int] | None, limit: int, as_json: bool) -> None:
    from cursor_chat_history.cli.views import conversations, reasons, terminal
    from cursor_chat_history.hooks.sync import on_demand
    from cursor_chat_history.store.queries.file_context import file_context

    name, short = on_demand.name_file(path, os.getcwd()), conversations.shortener(sync.store)
    lines = on_demand.blame_lines(sync, name, *span) if span else None
    found = file_context(sync.store, name, limit=len(lines.blamed) if lines else limit, lines=lines)
    if not (name.exists or found.conversations or found.commits):
        raise NotFoundError(
            f"{path} is neither a file nor a commit that we know. Check the path or the hash."
        )
    if as_json:
        return terminal.print_json(found.to_json())
    terminal.show(reasons.of_lines(found, lines.blamed, short) if lines else reasons.of_file(found, short))
    if not lines and not found.conversations:
        terminal.hint("No conversation worked on this file.")
    elif (left := found.total_conversations - len(found.conversations)) > 0:
        terminal.hint(f"\n{left:,} more. Raise --limit, or ask about a line: {path}:LINE")
    return None
