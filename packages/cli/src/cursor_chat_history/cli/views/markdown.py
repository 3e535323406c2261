"""Reasons as Markdown, to paste into a pull request. Nobody's words become markup, a link or a mention."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from cursor_chat_history.cli.views.conversations import ShortId
from cursor_chat_history.cli.views.why import part_in_range, speaker_of
from cursor_chat_history.store.words import counted, printable

if TYPE_CHECKING:
    from cursor_chat_history.linker.why.results import FileContext, RangeConversations
    from cursor_chat_history.store import CommitRow, ConversationRow, Reason

_FILES_SHOWN = 10
_COMMITS_SHOWN = 50
_CODE_SPAN = re.compile(r"(?<!`)`([^`]+)`(?!`)")
_MARKUP = re.compile(r"[\\`*_\[\]<>&~|$#]")
# A git host reads `@name` as a mention, "fixes #1" as an order and an address as a link, escaped or not.
_ACTS_ON_GIT_HOST = re.compile(
    r"(?<=@)(?=\w)|(?<=#)(?=\d)|(?<=\bGH-)(?=\d)|(?<=:)(?=//)|(?<=\bwww)(?=\.)", re.I
)
_WORD_JOINER = "&#8288;"


def of_range(found: RangeConversations, short: ShortId) -> Iterator[str]:
    """Give the paragraphs that explain a range of commits."""
    yield "## Why these changes were made"
    if not found.conversations:
        yield f"No conversation was found for {counted(found.total_commits, 'commit')}."
    for item in found.conversations:
        yield f"### {_escaped(item.conversation.title or 'A conversation')}"
        yield from _quotes(item.reasons or (), item.conversation)
        files = ", ".join(map(_code_span, item.files[:_FILES_SHOWN]))
        if len(item.files) > _FILES_SHOWN:
            files += f" and {len(item.files) - _FILES_SHOWN:,} more"
        about = [_source(item.conversation, short), part_in_range(item, found.total_lines), files]
        yield " · ".join(filter(None, about))
    if found.unexplained:
        yield "### Commits for which no conversation was found"
        yield _commit_list(found.unexplained)


def of_file(context: FileContext, short: ShortId) -> Iterator[str]:
    """Give the paragraphs that explain a file, or some of its lines."""
    yield f"## Why {_code_span(context.file_path)} is as it is"
    rows = {item.conversation.conversation_id: item.conversation for item in context.conversations}
    for origin in context.lines or ():
        one = origin.start_line == origin.end_line
        yield (
            f"### Line {origin.start_line}" if one else f"### Lines {origin.start_line} to {origin.end_line}"
        )
        row = rows.get(origin.conversation_id or "")
        if row:
            yield from _quotes(origin.reasons, row)
        source = _source(row, short) if row else None
        yield " · ".join(filter(None, [origin.explanation, source, origin.commit_hash]))
    for change in context.history or ():
        yield f"### {change.commit.commit_hash[:7]} {_escaped(change.commit.message)}"
        if change.conversation:
            yield from _quotes(change.reasons, change.conversation)
        yield _source(change.conversation, short) if change.conversation else change.explanation
    for item in context.conversations if context.lines is None else ():
        if item.edited:
            yield f"### {_escaped(item.conversation.title or 'A conversation')}"
            yield from _quotes(item.reasons or (), item.conversation)
            yield " · ".join(filter(None, [_source(item.conversation, short), item.conversation.fate]))
    if context.lines is None and not any(item.edited for item in context.conversations):
        yield "No conversation that changed it was found."


def _quotes(reasons: Sequence[Reason], row: ConversationRow) -> Iterator[str]:
    for reason in reasons:
        speaker = speaker_of(reason, row.shared_by or "The author")
        yield f"> **{_escaped(speaker)}:** {_escaped(reason.text)}"


def _source(row: ConversationRow, short: ShortId) -> str:
    source = f"{_escaped(row.agent)} {_code_span(short(row.conversation_id))}"
    return f"{source}, shared by {_escaped(row.shared_by)}" if row.shared_by else source


def _commit_list(commits: Sequence[CommitRow]) -> str:
    rows = [f"- {commit.commit_hash[:7]} {_escaped(commit.message)}" for commit in commits[:_COMMITS_SHOWN]]
    if len(commits) > _COMMITS_SHOWN:
        rows.append(f"- and {len(commits) - _COMMITS_SHOWN:,} more")
    return "\n".join(rows)


def _escaped(text: str) -> str:
    """Escape a text and put it on one line. Only its code spans stay what they are."""
    pieces = _CODE_SPAN.split(_on_one_line(text))
    pieces[::2] = map(_escaped_prose, pieces[::2])
    pieces[1::2] = map(_code_span, pieces[1::2])
    return "".join(pieces)


def _escaped_prose(text: str) -> str:
    without_markup = _MARKUP.sub(r"\\\g<0>", text)
    return _ACTS_ON_GIT_HOST.sub(_WORD_JOINER, without_markup)


def _code_span(text: str) -> str:
    text = _on_one_line(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"


def _on_one_line(text: str) -> str:
    return " ".join(printable(text).split())
