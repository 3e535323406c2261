"""The export formats: JSON, CSV, Agent Trace and Markdown.

Each is written as it is made, so a whole history need not fit in memory.
"""

import csv
import io
import json
import math
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version
from itertools import accumulate, pairwise
from pathlib import Path
from urllib.parse import quote
from uuid import NAMESPACE_URL, uuid5

from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.diff import AddedLines, added_lines
from cursor_chat_history.linker.git.log import existing_commits
from cursor_chat_history.linker.stored_repositories import find_commit, followed_repositories
from cursor_chat_history.linker.tracing.line_writers import consecutive, written_in
from cursor_chat_history.store import (
    ConversationDetails,
    ShownEdit,
    ShownMessage,
    Store,
    WholeConversation,
    read_conversation,
)
from cursor_chat_history.store.dates import from_ms
from cursor_chat_history.store.paths import OWNER_ONLY, replace_file
from cursor_chat_history.store.read.links import repository_links
from cursor_chat_history.store.read.messages import outline_conversation
from cursor_chat_history.store.words import printable, prose_and_blocks, shortened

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

_AGENT_TRACE_VERSION = "0.1.0"
_TOOL_NAME = "cursor-chat-history-mcp"

# For Markdown.
_OUTLINE_ROWS = 150
_OUTLINE_CHARACTERS = 100
_OUTLINE_FILES = 3
# Headings, rules, underlines and link definitions, even inside a quotation or a list; then stray fences.
_BLOCK_MARKUP = re.compile(
    r"^((?:[ \t]*+(?:>|[-*+] (?![-* \t]*+$)|\d{1,9}[.)] ))*+[ \t]*+)"
    r"(#|[-=*_][-=*_ \t]*$|\[[^\]\n]{0,999}\]:|```|~~~)",
    re.MULTILINE,
)
_INLINE_MARKUP = re.compile(r"(?<![`\\])(`[^`\n]{1,500}`)(?!`)|(?<!\\)(\\*+)(<(?=[A-Za-z/!?])|!(?=\[)|`)")


def export_conversations(store: Store, ids: Sequence[str], extension: str) -> Iterator[str]:
    """Give the conversations, piece by piece, as `md`, `json`, `csv` or `jsonl`, which is Agent Trace."""
    if extension == "jsonl":
        return _trace_records(store, ids)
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


def _trace_records(store: Store, conversation_ids: Collection[str]) -> Iterator[str]:
    """Give Cursor's Agent Trace records as JSON Lines, oldest first.

    There is one for each linked commit, with the lines that each conversation wrote. A commit that two
    clones hold comes once.
    """
    conversations = {
        about.conversation_id: about
        for about in (outline_conversation(store, name) for name in conversation_ids)
    }
    models = {name: about.model for name, about in conversations.items()}
    pending = {commit_hash for about in conversations.values() for commit_hash in about.commits}
    tool = {"name": _TOOL_NAME, "version": _tool_version()}
    for repository in followed_repositories(store):
        git = Git.of(repository)
        linked = dict.fromkeys(link.commit_hash for link in repository_links(store, repository.key))
        here: set[str] = set()
        with suppress(GitError):  # the clone may be gone
            here = existing_commits(git, pending.intersection(linked))
        pending -= here
        for commit_hash, added in added_lines(git, [name for name in linked if name in here]):
            files = list(_trace_files(store, commit_hash, added, models))
            if not files:
                continue
            made_at = from_ms(find_commit(store, commit_hash).committed_at)
            record = {
                "version": _AGENT_TRACE_VERSION,
                "id": str(uuid5(NAMESPACE_URL, json.dumps([commit_hash, files]))),
                "timestamp": _utc_time(made_at),
                "vcs": {"type": "git", "revision": commit_hash},
                "tool": tool,
                "files": files,
            }
            yield json.dumps(record) + "\n"


def _trace_files(
    store: Store, commit_hash: str, added: AddedLines, models: dict[str, str | None]
) -> Iterator[object]:
    for path, lines in added.items():
        numbers: dict[str, list[int]] = defaultdict(list)
        for written in written_in(store, commit_hash, path, lines):
            if written.edit.conversation_id in models:
                numbers[written.edit.conversation_id] += written.numbers
        if numbers:
            conversations = [_trace_conversation(name, models[name], own) for name, own in numbers.items()]
            yield {"path": path, "conversations": conversations}


def _trace_conversation(conversation_id: str, model: str | None, numbers: list[int]) -> object:
    contributor = {"type": "ai"}
    model_id = _trace_model_id(model or "")
    if model_id:
        contributor["model_id"] = model_id
    return {
        "url": f"urn:{_TOOL_NAME}:{quote(conversation_id, safe=':')}",
        "contributor": contributor,
        "ranges": [{"start_line": run[0], "end_line": run[-1]} for run in consecutive(sorted(numbers))],
    }


def _trace_model_id(model: str) -> str | None:
    """Write a model as the `provider/model` that the format wants. A name such as `auto` gives None."""
    providers = {"claude": "anthropic", "gpt": "openai", "gemini": "google"}
    provider = providers.get(model.partition("-")[0])
    name = f"{provider}/{model}" if provider else model
    return name if "/" in name and len(name) <= 250 else None


def _tool_version() -> str:
    """Give the program's version, or this package's where it is installed alone."""
    try:
        return version(_TOOL_NAME)
    except PackageNotFoundError:
        return version("cursor-chat-history-linker")


def _markdown_export(conversations: Iterable[WholeConversation]) -> Iterator[str]:
    for index, whole in enumerate(conversations):
        if index:
            yield "\n"
        yield as_markdown(whole)


def as_markdown(whole: WholeConversation, *, with_outline: bool = False) -> str:
    """Write a conversation as Markdown. Its text stays text: no message can pass for a heading of ours."""
    header = _join_paragraphs(_header_paragraphs(whole.conversation))
    sections = [_join_paragraphs(_message_paragraphs(message)) for message in whole.messages]
    if whole.hooked_edits:
        edits = (part for edit in whole.hooked_edits for part in _edit_paragraphs(edit))
        sections.append(_join_paragraphs(["## Edits that only a hook reported", *edits]))
    outline = _outline(whole.messages, sections, header) if with_outline else ""
    return "\n\n".join(filter(None, [header, outline, "---", *sections])) + "\n"


def _header_paragraphs(about: ConversationDetails) -> Iterator[str]:
    yield f"# Conversation: {_escape_line(about.title or about.first_message or 'Untitled')}"
    rows = {
        "ID": about.conversation_id,
        "Agent": about.agent,
        "Project": about.workspace_root,
        "Branch": about.branch,
        "Started": _utc_time(about.created_at),
        "Updated": _utc_time(about.updated_at),
        "Files": ", ".join(about.relevant_files),
        "Commits": ", ".join(commit[:10] for commit in about.commits),
        "Fate of its edits": about.fate,
        "Source": "The agent no longer has this conversation." if about.source_missing else None,
    }
    cells = ((name, _escape_line(value).replace("|", "\\|")) for name, value in rows.items() if value)
    yield "\n".join(["| Field | Value |", "|---|---|", *(f"| {name} | {value} |" for name, value in cells)])
    if about.ai_generated_summary:
        yield from ("## Summary", _escape_text(about.ai_generated_summary))


def _outline(messages: Sequence[ShownMessage], sections: Sequence[str], header: str) -> str:
    """List the turns, each with its line in the file, so that an agent can read only the one it wants."""
    starts = [index for index, message in enumerate(messages) if _begins_turn(message) or not index]
    if not starts:
        return ""
    starts = starts[:: math.ceil(len(starts) / _OUTLINE_ROWS)]
    # Each part is followed by an empty line. The outline has a heading, and a rule comes after it.
    first_line = _line_count(header) + _line_count("## Outline") + len(starts) + 1 + _line_count("---") + 1
    lines = list(accumulate(map(_line_count, sections), initial=first_line))
    rows = []
    for start, end in pairwise([*starts, len(messages)]):
        opening = messages[start]
        words = _escape_line(shortened(opening.text, _OUTLINE_CHARACTERS))
        row = f"- #{opening.number}, line {lines[start]}: {words}"
        edits = (edit for message in messages[start:end] for edit in message.edits or ())
        names = list(dict.fromkeys(posixpath.basename(edit.path) for edit in edits))
        if names:
            row += f" (edited {_escape_line(_first_names(names, _OUTLINE_FILES))})"
        rows.append(f"{row} (undone)" if opening.undone else row)
    return "\n".join(["## Outline", "", *rows])


def _begins_turn(message: ShownMessage) -> bool:
    return message.role == "user" and not (message.tool or message.subagent)


def _line_count(part: str) -> int:
    """Count a part's lines, with the empty one that follows it."""
    return part.count("\n") + 2


def _message_paragraphs(message: ShownMessage) -> Iterator[str]:
    yield f"## Message {message.number} ({message.role.capitalize()})"
    about = [f"{_utc_time(message.time)} (inferred)" if message.time_inferred else _utc_time(message.time)]
    if message.tool:
        about.append(_escape_line(message.tool))
    if message.subagent:
        about.append(f"subagent {_escape_line(message.subagent)}")
    if message.undone:
        about.append("undone: the user took it back")
    if message.setback:
        about.append(message.setback)
    yield " · ".join(about)
    if message.role != "tool":
        yield _escape_text(message.text)
    elif message.text and not (message.edits and message.tool_kind == "edit"):  # those name their files below
        yield _fenced(message.text)
    if message.arguments:
        yield _fenced(message.arguments, "diff" if message.tool_kind == "edit" else "arguments")
    for edit in message.edits or ():
        yield from _edit_paragraphs(edit)
    if message.output and message.output.strip():
        yield _fenced(message.output, "output")


def _edit_paragraphs(edit: ShownEdit) -> Iterator[str]:
    added, removed = edit.size
    yield f"File: {_escape_line(edit.path)} ({edit.action}, +{added} -{removed})"
    if edit.diff:
        yield _fenced("\n".join(edit.diff), "diff")


def _join_paragraphs(parts: Iterable[str]) -> str:
    return printable("\n\n".join(filter(None, parts)))


def _escape_text(text: str) -> str:
    """Escape the markup in a message's prose, and fence its code blocks again."""
    parts = []
    for part in prose_and_blocks(printable(text)):
        if isinstance(part, str):
            parts.append(_escape_inline_markup(_BLOCK_MARKUP.sub(r"\1\\\2", part)).strip("\n"))
        else:
            parts.append(_fenced(part.code, part.label))
    return "\n\n".join(filter(None, parts))


def _escape_line(text: str) -> str:
    """Put a text on one line, and escape it."""
    return _escape_inline_markup(" ".join(printable(text).split()))


def _escape_inline_markup(text: str) -> str:
    """Escape HTML and images outside code spans, and stray backticks, which could move a span's end."""
    return _INLINE_MARKUP.sub(lambda found: found[1] or f"{found[2] * 2}\\{found[3]}", text)


def _fenced(code: str, label: str = "") -> str:
    """Put code in a fence that is longer than any inside it."""
    code = printable(code).removesuffix("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    return f"{fence}{label.replace('`', '')}\n{code}\n{fence}"


def _first_names(names: Sequence[str], most: int) -> str:
    """List the first few names, and say how many more there are."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def _utc_time(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"
