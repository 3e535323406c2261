"""A conversation as Markdown. Its text stays text: nothing in a message can pass for a heading of ours."""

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
from cursor_chat_history.store.text import counted, printable, prose_and_blocks, shortened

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
