"""Exporting conversations as JSON, CSV, Agent Trace or Markdown.

Each is written as it is made, so a whole history need not fit in memory.
"""

import csv
import io
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from cursor_chat_history.linker.transfer.markdown import as_markdown
from cursor_chat_history.store import (
    ConversationDetails,
    ShownMessage,
    Store,
    WholeConversation,
    read_conversation,
)
from cursor_chat_history.store.paths import OWNER_ONLY, replace_file
from cursor_chat_history.store.words import printable

_LONGEST_FILE_STEM = 200

_CSV_COLUMNS = (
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


def export_conversations(store: Store, ids: Sequence[str], extension: str) -> Iterator[str]:
    """Give the conversations, piece by piece, as `md`, `json`, `csv` or `jsonl`, which is Agent Trace."""
    if extension == "jsonl":
        from cursor_chat_history.linker.transfer.agent_trace import trace_records  # only it needs git

        return trace_records(store, ids)
    if extension == "json":
        # Only this format can be imported again, and what it carries for that is slow to load and gather.
        from cursor_chat_history.linker.transfer.json_format import exported

        return _json_export(exported(store, ids))
    render = {"md": _markdown_export, "csv": _csv_export}[extension]
    return render(read_conversation(store, conversation_id) for conversation_id in ids)


def write_export(
    render: Callable[[Sequence[str]], Iterable[str]], ids: Sequence[str], extension: str, output: Path
) -> None:
    """Write one file or, into a folder, one for each conversation. Only its owner can read an export."""
    if not output.is_dir():
        replace_file(output, (part.encode() for part in render(ids)), OWNER_ONLY)
        return
    for conversation_id in ids:
        file = output / f"{file_stem(conversation_id)}.{extension}"
        write_export(render, [conversation_id], extension, file)


def file_stem(conversation_id: str) -> str:
    """Make a file's name of an id. Whatever could leave the folder, or Windows forbids, is written as %XX."""
    name = quote(conversation_id, safe="" if os.name == "nt" else ":")
    if len(name) <= _LONGEST_FILE_STEM:
        return name
    return f"{name[:150]}-{sha256(name.encode()).hexdigest()[:16]}"


def _json_export(conversations: Iterable[WholeConversation]) -> Iterator[str]:
    started = False
    for whole in conversations:
        yield ",\n" if started else "[\n"
        yield json.dumps(whole.to_json(), indent=2)
        started = True
    yield "\n]\n" if started else "[]\n"


def _csv_export(conversations: Iterable[WholeConversation]) -> Iterator[str]:
    yield _csv_row(_CSV_COLUMNS)
    for whole in conversations:
        for message in whole.messages:
            yield _csv_row(_csv_cells(whole.conversation, message))


def _csv_cells(about: ConversationDetails, message: ShownMessage) -> list[str | None]:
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


def _csv_row(cells: Iterable[str | None]) -> str:
    row = io.StringIO()
    csv.writer(row).writerow(_without_formula(printable(cell or "")) for cell in cells)
    return row.getvalue()


def _without_formula(cell: str) -> str:
    """Put an apostrophe before a cell that starts like a formula, which a spreadsheet would run."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _markdown_export(conversations: Iterable[WholeConversation]) -> Iterator[str]:
    for index, whole in enumerate(conversations):
        if index:
            yield "\n"
        yield as_markdown(whole)
