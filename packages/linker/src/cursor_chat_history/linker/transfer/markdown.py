"""A whole conversation as Markdown, for an export or for an agent to read."""

import math
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import accumulate, pairwise

from cursor_chat_history.store import (
    ConversationDetails,
    ShownEdit,
    ShownMessage,
    WholeConversation,
)
from cursor_chat_history.store.words import printable, prose_and_blocks, shortened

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
