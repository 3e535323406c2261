"""The export formats. Each is written as it is made, so a whole history need not fit in memory."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from cursor_chat_history.mcp_server.context.folder import file_stem
from cursor_chat_history.mcp_server.context.markdown import as_markdown
from cursor_chat_history.store.answers.conversations import WholeConversation
from cursor_chat_history.store.atomic_files import OWNER_ONLY, replace_file
from cursor_chat_history.store.text.words import printable

_COLUMNS = (
    "conversationId",
    "agent",
    "project",
    "title",
    "number",
    "time",
    "role",
    "tool",
    "text",
    "files",
    "undone",
)


def _markdown(wholes: Iterable[WholeConversation]) -> Iterator[str]:
    return ("\n" * bool(index) + as_markdown(whole) for index, whole in enumerate(wholes))


def _json(wholes: Iterable[WholeConversation]) -> Iterator[str]:
    started = False
    for whole in wholes:
        yield (",\n" if started else "[\n") + json.dumps(whole.to_json(), indent=2)
        started = True
    yield "\n]\n" if started else "[]\n"


def _csv(wholes: Iterable[WholeConversation]) -> Iterator[str]:
    """A row for each message."""
    yield _row(_COLUMNS)
    for whole in wholes:
        about = whole.conversation
        for message in whole.messages:
            yield _row(
                [
                    *(
                        about.conversation_id,
                        about.agent,
                        about.project_name,
                        about.title or about.first_message,
                    ),
                    *(
                        str(message.number),
                        message.time.isoformat(),
                        message.role,
                        message.tool,
                        message.text,
                    ),
                    "\n".join(edit.path for edit in message.edits or ()),
                    "true" if message.undone else "",
                ]
            )


def _row(cells: Iterable[str | None]) -> str:
    """A spreadsheet would run a cell that starts like a formula; an apostrophe makes it text."""
    texts = (printable(cell or "") for cell in cells)
    csv.writer(row := io.StringIO()).writerow(
        "'" * text.lstrip().startswith(("=", "+", "-", "@")) + text for text in texts
    )
    return row.getvalue()


FORMATS: dict[str, Callable[[Iterable[WholeConversation]], Iterator[str]]] = {
    "md": _markdown,
    "json": _json,
    "csv": _csv,
}


def write(wholes: Iterable[WholeConversation], extension: str, output: Path) -> None:
    """Only its owner can read an export."""
    if not output.is_dir():
        return replace_file(output, (part.encode() for part in FORMATS[extension](wholes)), OWNER_ONLY)
    for whole in wholes:
        write([whole], extension, output / f"{file_stem(whole.conversation.conversation_id)}.{extension}")
    return None
