"""The export formats. Each is written as it is made, so a whole history need not fit in memory."""

import csv
import io
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from cursor_chat_history.linker.export.markdown import as_markdown
from cursor_chat_history.store import ConversationDetails, ShownMessage, WholeConversation
from cursor_chat_history.store.disk import OWNER_ONLY, replace_file
from cursor_chat_history.store.text import printable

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
_LONGEST_NAME = 200


def _markdown(wholes: Iterable[WholeConversation]) -> Iterator[str]:
    for index, whole in enumerate(wholes):
        if index:
            yield "\n"
        yield as_markdown(whole)


def _json(wholes: Iterable[WholeConversation]) -> Iterator[str]:
    started = False
    for whole in wholes:
        yield ",\n" if started else "[\n"
        yield json.dumps(whole.to_json(), indent=2)
        started = True
    yield "\n]\n" if started else "[]\n"


def _csv(wholes: Iterable[WholeConversation]) -> Iterator[str]:
    yield _row(_COLUMNS)
    for whole in wholes:
        for message in whole.messages:
            yield _row(_cells(whole.conversation, message))


def _cells(about: ConversationDetails, message: ShownMessage) -> list[str | None]:
    return [
        about.conversation_id,
        about.agent,
        about.project_name,
        about.title or about.first_message,
        str(message.number),
        message.time.isoformat(),
        message.role,
        message.tool,
        message.text,
        "\n".join(edit.path for edit in message.edits or ()),
        "true" if message.undone else "",
    ]


def _row(cells: Iterable[str | None]) -> str:
    row = io.StringIO()
    csv.writer(row).writerow(_as_text(printable(cell or "")) for cell in cells)
    return row.getvalue()


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula; an apostrophe makes it text."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


FORMATS: dict[str, Callable[[Iterable[WholeConversation]], Iterator[str]]] = {
    "md": _markdown,
    "json": _json,
    "csv": _csv,
}


def write_export(
    render: Callable[[Sequence[str]], Iterable[str]], ids: Sequence[str], extension: str, output: Path
) -> None:
    """Write one file or, into a folder, one for each conversation. Only its owner can read an export."""
    if not output.is_dir():
        replace_file(output, (part.encode() for part in render(ids)), OWNER_ONLY)
        return
    for conversation_id in ids:
        write_export(
            render, [conversation_id], extension, output / f"{file_stem(conversation_id)}.{extension}"
        )


def file_stem(conversation_id: str) -> str:
    """Make a file's name of an id. Whatever could leave the folder, or Windows forbids, is written as %XX."""
    name = quote(conversation_id, safe="" if os.name == "nt" else ":")
    if len(name) <= _LONGEST_NAME:
        return name
    return f"{name[:150]}-{sha256(name.encode()).hexdigest()[:16]}"
