"""Reasons as Markdown, to paste into a pull request. Nobody's words become markup or a mention.

A commit's references to issues and its addresses stay links, as they are on a git host. A chat's do not.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from textwrap import indent
from typing import TYPE_CHECKING

from cursor_chat_history.cli.views.conversations import ShortId
from cursor_chat_history.cli.views.line_groups import groups_of, lines_of
from cursor_chat_history.cli.views.why_parts import speaker_of
from cursor_chat_history.store.words import counted, printable

if TYPE_CHECKING:
    from cursor_chat_history.linker.why.results import BranchSummary, CommitSummary, DroppedWork, FileContext
    from cursor_chat_history.store import CommitRow, ConversationRow, Reason

_REASONS_A_GROUP = 3
_CODE_SPAN = re.compile(r"(?<!`)`([^`]+)`(?!`)")
_SCOPED_PACKAGE = re.compile(r"(?<= )(@[\w-]+/[\w/-]+)(?=[ ,.:;])")
_MARKUP = re.compile(r"[\\`*\[\]<&~|$#]|(?<![^\W_])_|_(?![^\W_])")  # inside a word, `_` is no emphasis
# A git host reads `@name` as a mention, "fixes #1" as an order and an address as a link, escaped or not.
_ACTS_ON_GIT_HOST = re.compile(
    r"(?<=@)(?=\w)|(?<=#)(?=\d)|(?<=\bGH-)(?=\d)|(?<=:)(?=//)|(?<=\bwww)(?=\.)", re.I
)
_LIVE_IN_A_COMMIT = re.compile(r"((?<!&)#\d+\b|\bhttps?://[\w./#?=%-]*[\w/])")
_OPENS_IN_LOWER_CASE = re.compile(r"^[a-z']+(?= [^-]|$)")
_WORD_JOINER = "&#8288;"
_BEGINS_A_BLOCK = re.compile(r"^((?=>|[-+] |[-= ]+$)|\d+(?=[.)] ))")
"""What comes before the mark that would make a list, a quote or a rule of a line."""


def of_branch(summary: BranchSummary) -> Iterator[str]:
    """Give the paragraphs of a pull request's text."""
    if len(summary.commits) == 1:
        yield _title_of(summary.commits[0])
        yield from _explanation(summary.commits[0])
    elif summary.commits:
        yield "## Main commits" if summary.others else "## Commits"
        yield from map(_commit_item, summary.commits)
    elif not summary.others:
        yield "No commits."
    if summary.others:
        yield f"<details><summary>{counted(len(summary.others), 'other commit')}</summary>"
        yield "\n".join(f"- {commit.commit_hash[:7]} {_subject_of(commit)}" for commit in summary.others)
        yield "</details>"
    if summary.dropped:
        yield "## Tried and dropped"
        yield "\n".join(map(_dropped_item, summary.dropped))


def of_file(context: FileContext, short: ShortId) -> Iterator[str]:
    """Give the paragraphs that explain a file, or some of its lines."""
    yield f"## Why {_code_span(context.file_path)} is as it is"
    rows = {item.conversation.conversation_id: item.conversation for item in context.conversations}
    for group in groups_of(context.lines or ()):
        yield f"### {group.lines.capitalize()}"
        row = rows.get(group.origins[0].conversation_id or "")
        yield from _quotes(group.reasons(_REASONS_A_GROUP), row)
        source = _source(row, short) if row else None
        yield " · ".join(filter(None, [group.origins[0].explanation, source, *group.commit_hashes]))
    for change in context.history or ():
        yield f"### {change.commit.commit_hash[:7]} {_escaped(change.commit.message)}"
        yield from _quotes(change.reasons, change.conversation)
        yield _source(change.conversation, short) if change.conversation else change.explanation
    for item in context.conversations if context.lines is None else ():
        if item.edited:
            name = item.conversation.conversation_id
            subjects = (
                change.commit.message for change in context.commits if name in change.conversation_ids
            )
            yield f"### {_escaped(item.conversation.title or next(subjects, 'Earlier work'))}"
            yield from _quotes(item.reasons or (), item.conversation)
            yield " · ".join(filter(None, [_source(item.conversation, short), item.conversation.fate]))
    if context.lines is None and not any(item.edited for item in context.conversations):
        yield "No conversation that changed it was found."


def _quotes(reasons: Sequence[Reason], row: ConversationRow | None) -> Iterator[str]:
    for reason in reasons:
        lines = lines_of(reason)
        when = f"before {lines or 'these lines'}" if reason.before_change else lines and f"on {lines}"
        yield _quoted(reason, row.shared_by if row else None, when)


def _commit_item(item: CommitSummary) -> str:
    explanation = (indent(part, "  ") for part in _explanation(item))
    return "\n\n".join([f"- {_title_of(item)}", *explanation])


def _title_of(item: CommitSummary) -> str:
    revised = f", revised in {item.revised_in[:7]}" if item.revised_in else ""
    return f"**{_subject_of(item.commit)}** ({item.commit.commit_hash[:7]}{revised})"


def _explanation(item: CommitSummary) -> Iterator[str]:
    """Give a chat's words as a quote, and then the commit's own as plain text."""
    if quote := item.quote:
        is_earlier = quote.is_earlier or quote.reason.before_change
        yield _quoted(quote.reason, quote.shared_by, "before this commit" if is_earlier else None)
    for part in item.body:
        yield _own_words(part) if isinstance(part, str) else "\n".join(f"- {_own_words(one)}" for one in part)
    if item.files:
        more = len(item.commit.changed_files) - len(item.files)
        rest = f" and {counted(more, 'other file')}" if more else ""
        yield f"Changes {', '.join(map(_code_span, item.files))}{rest}."


def _quoted(reason: Reason, shared_by: str | None, when: str | None) -> str:
    speaker = ", ".join(filter(None, [speaker_of(reason, shared_by or "The author"), when]))
    return f"> **{_escaped(speaker)}:** {_escaped(reason.text)}"


def _dropped_item(work: DroppedWork) -> str:
    where = f" in {_code_span(work.path)}" if work.path else ""
    if work.what is None:
        item = f"- An earlier approach{where} was given up"
    elif where:
        item = f"- {_code_span(work.what)}{where} was taken out"
    else:
        item = f"- **{_escaped(work.what)}** was reverted"
    item += f" in {work.removal.commit_hash[:7]}." if work.removal else "."
    if work.why:
        return f"{item}\n  {_quoted(work.why.reason, None, None)}"
    return f"{item} {_escaped(work.reason)}".rstrip()


def _source(row: ConversationRow, short: ShortId) -> str:
    source = f"{_escaped(row.agent)} {_code_span(short(row.conversation_id))}"
    return f"{source}, shared by {_escaped(row.shared_by)}" if row.shared_by else source


def _subject_of(commit: CommitRow) -> str:
    """Give a commit's subject, with a capital if it opens with a plain word."""
    subject = _OPENS_IN_LOWER_CASE.sub(lambda word: word[0].capitalize(), commit.message)
    return _escaped(subject, _escaped_message)


def _own_words(text: str) -> str:
    """Escape a part of a commit's message, which may open a line."""
    return _BEGINS_A_BLOCK.sub(r"\g<1>\\", _escaped(text, _escaped_message))


def _escaped_prose(text: str) -> str:
    without_markup = _MARKUP.sub(r"\\\g<0>", text)
    return _ACTS_ON_GIT_HOST.sub(_WORD_JOINER, without_markup)


def _escaped_with_packages(text: str) -> str:
    """Escape prose, and give a name such as @types/node as code. That mentions nobody, and can be copied."""
    pieces = _SCOPED_PACKAGE.split(text)
    pieces[::2] = map(_escaped_prose, pieces[::2])
    pieces[1::2] = map(_code_span, pieces[1::2])
    return "".join(pieces)


def _escaped_message(text: str) -> str:
    pieces = _LIVE_IN_A_COMMIT.split(text)
    pieces[::2] = map(_escaped_with_packages, pieces[::2])
    return "".join(pieces)


def _escaped(text: str, escape: Callable[[str], str] = _escaped_prose) -> str:
    """Escape a text and put it on one line. Only its code spans stay what they are."""
    pieces = _CODE_SPAN.split(_on_one_line(text))
    pieces[::2] = map(escape, pieces[::2])
    pieces[1::2] = map(_code_span, pieces[1::2])
    return "".join(pieces)


def _code_span(text: str) -> str:
    text = _on_one_line(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"


def _on_one_line(text: str) -> str:
    return " ".join(printable(text).split())
