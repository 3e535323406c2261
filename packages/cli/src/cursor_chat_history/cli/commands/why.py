"""why."""

import os
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from cursor_chat_history.cli import session
from cursor_chat_history.cli.commands.options import AsJson, Limit
from cursor_chat_history.cli.views import reasons, terminal
from cursor_chat_history.cli.views.conversations import ShortId

if TYPE_CHECKING:
    from cursor_chat_history.linker import FileAnswer


def why(
    target: Annotated[str, Argument(help="FILE, FILE:LINE, FILE:LINE-LINE or COMMIT.")],
    limit: Limit = 5,
    as_json: AsJson = False,
) -> None:
    """Show the conversation behind a line, a file or a commit."""
    from cursor_chat_history.linker import FileAnswer, Target

    asked = Target.parse(target, os.getcwd())
    with session.refreshed(asked.folder) as history:
        answer = history.why(asked, limit)
        if as_json:
            terminal.print_json((answer.context if isinstance(answer, FileAnswer) else answer).to_json())
        elif isinstance(answer, FileAnswer):
            _show_file(answer, asked.name, history.short_id)
        else:
            terminal.show(reasons.of_commit(answer, history.short_id))


def _show_file(answer: "FileAnswer", path: str, short: ShortId) -> None:
    context = answer.context
    if answer.code:
        terminal.show(reasons.of_lines(context, answer.code, short))
        return
    terminal.show(reasons.of_file(context, short))
    left = context.total_conversations - len(context.conversations)
    if not context.conversations:
        terminal.hint("No conversation worked on this file.")
    elif left > 0:
        terminal.hint(f"\n{left:,} more. Raise --limit, or ask about a line: {path}:LINE")
