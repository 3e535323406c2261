"""A conversation as Markdown. Its text stays text: nothing in a message can pass for a heading of ours."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from cursor_chat_history.store import (
    ConversationDetails,
    ShownEdit,
    ShownMessage,
    WholeConversation,
)
from cursor_chat_history.store.text import counted, printable, prose_and_blocks

_DIFF_LINES = 40
_HEADER_FILES = 50
# Headings, rules, underlines and link definitions, even inside a quotation or a list; then stray fences.
_STRUCTURE = re.compile(
    r"^((?:[ \t]*+(?:>|[-*+] (?![-* \t]*+$)|\d{1,9}[.)] ))*+[ \t]*+)"
    r"(#|[-=*_][-=*_ \t]*$|\[[^\]\n]{0,999}\]:|```|~~~)",
    re.MULTILINE,
)
_ACTIVE = re.compile(r"(?<![`\\])(`[^`\n]{1,500}`)(?!`)|(?<!\\)(\\*+)(<(?=[A-Za-z/!?])|!(?=\[)|`)")


def as_markdown(whole: WholeConversation) -> str:
    parts = list(_header(whole.conversation))
    for message in whole.messages:
        parts += _message(message)
    if whole.hooked_edits:
        parts.append("## Edits that only a hook reported")
    for edit in whole.hooked_edits:
        parts += _edit(edit)
    return printable("\n\n".join(filter(None, parts))) + "\n"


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
    yield "---"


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


def _some(names: Sequence[str]) -> str:
    shown = ", ".join(names[:_HEADER_FILES])
    return f"{shown} and {len(names) - _HEADER_FILES} more" if len(names) > _HEADER_FILES else shown


def _time(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"
