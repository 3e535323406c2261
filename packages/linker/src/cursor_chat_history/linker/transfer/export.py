"""The export formats. Each is written as it is made, so a whole history need not fit in memory."""

# MERGED linker.export.formats: The export formats. Each is written as it is made, so a whole history need not fit in memory.
# MERGED linker.export.agent_trace: Cursor's Agent Trace records: one for each linked commit, with the lines that each conversation wrote.
# MERGED linker.export.markdown: A conversation as Markdown. Its text stays text: nothing in a message can pass for a heading of ours.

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
from cursor_chat_history.linker.why.origins import consecutive, written_in
from cursor_chat_history.store import ConversationDetails, ShownEdit, ShownMessage, Store, WholeConversation
from cursor_chat_history.store.dates import from_ms
from cursor_chat_history.store.paths import OWNER_ONLY, replace_file
from cursor_chat_history.store.read.commits import find_commit
from cursor_chat_history.store.read.links import repository_links
from cursor_chat_history.store.read.messages import outline_conversation
from cursor_chat_history.store.read.repositories import followed_repositories
from cursor_chat_history.store.words import counted, printable, prose_and_blocks, shortened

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

_SPECIFICATION = "0.1.0"
_TOOL = "cursor-chat-history-mcp"

_DIFF_LINES = 40
_HEADER_FILES = 50
_OUTLINE_ROWS = 150
_OUTLINE_CHARACTERS = 100
_OUTLINE_FILES = 3
# Headings, rules, underlines and link definitions, even inside a quotation or a list; then stray fences.
_STRUCTURE = re.compile(
    r"^((?:[ \t]*+(?:>|[-*+] (?![-* \t]*+$)|\d{1,9}[.)] ))*+[ \t]*+)"
    r"(#|[-=*_][-=*_ \t]*$|\[[^\]\n]{0,999}\]:|```|~~~)",
    re.MULTILINE,
)
_ACTIVE = re.compile(r"(?<![`\\])(`[^`\n]{1,500}`)(?!`)|(?<!\\)(\\*+)(<(?=[A-Za-z/!?])|!(?=\[)|`)")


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


def trace_records(store: Store, conversation_ids: Collection[str]) -> Iterator[str]:
    """Give them as JSON Lines, oldest first. A commit that two clones hold comes once."""
    conversations = {
        about.conversation_id: about
        for about in (outline_conversation(store, name) for name in conversation_ids)
    }
    models = {name: about.model for name, about in conversations.items()}
    pending = {commit_hash for about in conversations.values() for commit_hash in about.commits}
    tool = {"name": _TOOL, "version": _tool_version()}
    for repository in followed_repositories(store):
        git = Git.of(repository)
        linked = dict.fromkeys(link.commit_hash for link in repository_links(store, repository.key))
        here: set[str] = set()
        with suppress(GitError):  # the clone may be gone
            here = existing_commits(git, pending.intersection(linked))
        pending -= here
        for commit_hash, added in added_lines(git, [name for name in linked if name in here]):
            files = list(_files(store, commit_hash, added, models))
            if not files:
                continue
            made_at = from_ms(find_commit(store, commit_hash).committed_at)
            record = {
                "version": _SPECIFICATION,
                "id": str(uuid5(NAMESPACE_URL, json.dumps([commit_hash, files]))),
                "timestamp": f"{made_at:%Y-%m-%dT%H:%M:%SZ}",
                "vcs": {"type": "git", "revision": commit_hash},
                "tool": tool,
                "files": files,
            }
            yield json.dumps(record) + "\n"


def _files(
    store: Store, commit_hash: str, added: AddedLines, models: dict[str, str | None]
) -> Iterator[object]:
    for path, lines in added.items():
        numbers: dict[str, list[int]] = defaultdict(list)
        for written in written_in(store, commit_hash, path, lines):
            if written.edit.conversation_id in models:
                numbers[written.edit.conversation_id] += written.numbers
        if numbers:
            conversations = [_conversation(name, models[name], own) for name, own in numbers.items()]
            yield {"path": path, "conversations": conversations}


def _conversation(conversation_id: str, model: str | None, numbers: list[int]) -> object:
    contributor = {"type": "ai"}
    model_id = _model_id(model or "")
    if model_id:
        contributor["model_id"] = model_id
    return {
        "url": f"urn:{_TOOL}:{quote(conversation_id, safe=':')}",
        "contributor": contributor,
        "ranges": [{"start_line": run[0], "end_line": run[-1]} for run in consecutive(sorted(numbers))],
    }


def _model_id(model: str) -> str | None:
    """The format wants `provider/model`. A name such as `auto` tells neither."""
    providers = {"claude": "anthropic", "gpt": "openai", "gemini": "google"}
    provider = providers.get(model.partition("-")[0])
    name = f"{provider}/{model}" if provider else model
    return name if "/" in name and len(name) <= 250 else None


def _tool_version() -> str:
    """Give the program's version, or this package's where it is installed alone."""
    try:
        return version(_TOOL)
    except PackageNotFoundError:
        return version("cursor-chat-history-linker")


def as_markdown(whole: WholeConversation, *, with_outline: bool = False) -> str:
    header = _joined(_header(whole.conversation))
    sections = [_joined(_message(message)) for message in whole.messages]
    if whole.hooked_edits:
        edits = (part for edit in whole.hooked_edits for part in _edit(edit))
        sections.append(_joined(["## Edits that only a hook reported", *edits]))
    outline = _outline(whole.messages, sections, header) if with_outline else ""
    return "\n\n".join(filter(None, [header, outline, "---", *sections])) + "\n"


def _joined(parts: Iterable[str]) -> str:
    return printable("\n\n".join(filter(None, parts)))


def _outline(messages: Sequence[ShownMessage], sections: Sequence[str], header: str) -> str:
    """List the turns, each with its line in the file, so that an agent can read only the one it wants."""
    starts = [index for index, message in enumerate(messages) if _begins_turn(message) or not index]
    if not starts:
        return ""
    starts = starts[:: math.ceil(len(starts) / _OUTLINE_ROWS)]
    # Each part is followed by an empty line. The outline has a heading, and a rule comes after it.
    first_line = _height(header) + _height("## Outline") + len(starts) + 1 + _height("---") + 1
    lines = list(accumulate(map(_height, sections), initial=first_line))
    rows = []
    for start, end in pairwise([*starts, len(messages)]):
        opening = messages[start]
        words = _inline(shortened(opening.text, _OUTLINE_CHARACTERS))
        row = f"- #{opening.number}, line {lines[start]}: {words}"
        edits = (edit for message in messages[start:end] for edit in message.edits or ())
        names = list(dict.fromkeys(posixpath.basename(edit.path) for edit in edits))
        if names:
            row += f" (edited {_inline(_some(names, _OUTLINE_FILES))})"
        rows.append(f"{row} (undone)" if opening.undone else row)
    return "\n".join(["## Outline", "", *rows])


def _begins_turn(message: ShownMessage) -> bool:
    return message.role == "user" and not (message.tool or message.subagent)


def _height(part: str) -> int:
    return part.count("\n") + 2


def _header(about: ConversationDetails) -> Iterator[str]:
    yield f"# Conversation: {_inline(about.title or about.first_message or 'Untitled')}"
    rows = {
        "ID": about.conversation_id,
        "Agent": about.agent,
        "Project": about.workspace_root,
        "Branch": about.branch,
        "Started": _time(about.created_at),
        "Updated": _time(about.updated_at),
        "Files": _some(about.relevant_files),
        "Commits": _some([commit[:10] for commit in about.commits]),
        "Fate of its edits": about.fate,
        "Source": "The agent no longer has this conversation." if about.source_missing else None,
    }
    cells = ((name, _inline(value).replace("|", "\\|")) for name, value in rows.items() if value)
    yield "\n".join(["| Field | Value |", "|---|---|", *(f"| {name} | {value} |" for name, value in cells)])
    if about.ai_generated_summary:
        yield from ("## Summary", _text(about.ai_generated_summary))


def _message(message: ShownMessage) -> Iterator[str]:
    yield f"## Message {message.number} ({message.role.capitalize()})"
    about = [f"{_time(message.time)} (inferred)" if message.time_inferred else _time(message.time)]
    if message.tool:
        about.append(_inline(message.tool))
    if message.subagent:
        about.append(f"subagent {_inline(message.subagent)}")
    if message.undone:
        about.append("undone: the user took it back")
    if message.failed:
        about.append("failed")
    yield " · ".join(about)
    if message.role != "tool":
        yield _text(message.text)
    elif message.edits and len(message.text.split("\n")) == 1:
        yield from (part for edit in message.edits for part in _edit(edit))
    elif message.text:
        yield _fenced(message.text)
    if message.output and message.output.strip():
        yield _fenced(message.output, "output")


def _edit(edit: ShownEdit) -> Iterator[str]:
    yield f"File: {_inline(edit.path)} ({edit.action}, +{len(edit.added)} -{len(edit.removed)})"
    lines = []
    for mark, side in (("-", edit.removed), ("+", edit.added)):
        lines += [mark + line[:400] for line in side[:_DIFF_LINES]]
        if len(side) > _DIFF_LINES:
            lines.append(f"… {counted(len(side) - _DIFF_LINES, 'more line')}")
    if lines:
        yield _fenced("\n".join(lines), "diff")


def _text(text: str) -> str:
    parts = []
    for part in prose_and_blocks(printable(text)):
        if isinstance(part, str):
            parts.append(_escaped(_STRUCTURE.sub(r"\1\\\2", part)).strip("\n"))
        else:
            parts.append(_fenced(part.code, part.label))
    return "\n\n".join(filter(None, parts))


def _escaped(text: str) -> str:
    """HTML and images outside code spans, and stray backticks, which could move where a span ends."""
    return _ACTIVE.sub(lambda found: found[1] or f"{found[2] * 2}\\{found[3]}", text)


def _fenced(code: str, label: str = "") -> str:
    code = printable(code).removesuffix("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    return f"{fence}{label.replace('`', '')}\n{code}\n{fence}"


def _inline(text: str) -> str:
    return _escaped(" ".join(printable(text).split()))


def _some(names: Sequence[str], most: int = _HEADER_FILES) -> str:
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def _time(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"
