"""Lists, search results and whole conversations."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, TypeAlias

from cursor_chat_history.cli.views.terminal import Line, TextPart, first_few, line, local_time
from cursor_chat_history.store.words import counted, shortened

if TYPE_CHECKING:
    from cursor_chat_history.store import (
        ConversationDetails,
        ConversationRow,
        ConversationSummary,
        Excerpt,
        FoundConversation,
        ListedConversation,
        ShownEdit,
        ShownMessage,
        TokenUse,
        WholeConversation,
    )
    from cursor_chat_history.store.results import ConversationWithWork, SharedMatch

ShortId: TypeAlias = Callable[[str], str]
"""Shortens a conversation's id, for showing."""

_ROLE_STYLES = {
    "user": "bold green",
    "assistant": "bold blue",
    "thinking": "dim",
    "tool": "magenta",
    "notice": "dim",
}
_COMMITS_IN_A_LIST = 3
_COMMITS_IN_A_SEARCH = 2
_NAMES_IN_A_HEADING = 8
_DIFF_LINES = 30
_DIFF_STYLES = {"+": "green", "-": "red", " ": "", "@": "dim"}
FATES: dict[str | None, str] = {
    "present": "Its work is in this checkout.",
    "replaced": "Its work was committed, and has since been replaced.",
    "unmerged": "Its work was committed elsewhere, and is not in this checkout's history.",
    "uncommitted": "Its work is not committed yet.",
    "discarded": "Its work is neither in this checkout nor in any commit that we know.",
}


def listing(items: Sequence[ListedConversation], short: ShortId) -> Iterator[Line]:
    """Show a heading for each conversation, with why it is related if that was asked."""
    for item in items:
        yield from _heading(item, short, item.fate)
        yield from _commits(item, _COMMITS_IN_A_LIST)
        for reason in item.related_because or ():
            yield line(reason, indent=2)


def results(items: Sequence[FoundConversation], short: ShortId) -> Iterator[Line]:
    """Show each conversation that a search found, with its excerpts."""
    for index, item in enumerate(items):
        if index:
            yield line()
        yield from _heading(item, short, item.fate)
        yield from _commits(item, _COMMITS_IN_A_SEARCH)
        yield from map(_excerpt, item.excerpts)


def shared_results(items: Sequence[SharedMatch], short: ShortId) -> Iterator[Line]:
    """Show what a search found in teammates' shared reasons."""
    for item in items:
        yield line()
        yield line((short(item.conversation_id), "yellow"), "  ", (f"Shared by {item.shared_by}", "bold"))
        about = [local_time(item.updated_at), item.agent, ", ".join(item.relevant_files)]
        yield line((" ".join(" · ".join(about).split()), "dim"), indent=2, clipped=True)
        yield from map(_excerpt, item.excerpts)


def transcript(whole: WholeConversation, short: ShortId, *, brief: bool) -> Iterator[Line]:
    """Show a whole conversation. A `brief` one has only prompts and replies."""
    about = whole.conversation
    yield from _heading(about, short)
    for label, names in (
        ("Edited", about.captured_files),
        ("Commits", [commit[:7] for commit in about.commits]),
    ):
        if names:
            yield line((f"{label}: ", "dim"), first_few(names, _NAMES_IN_A_HEADING), indent=2)
    if about.fate:
        yield line(("Fate: ", "dim"), f"{about.fate}. {FATES[about.fate]}", indent=2)
    if about.tokens:
        yield line(("Used: ", "dim"), token_use(about.tokens), indent=2)
    yield from resume_hint(about, short)
    for message in whole.messages:
        if not brief or message.role in ("user", "assistant"):
            yield from _message(message)
    for edit in whole.hooked_edits:
        yield from (line(), line((f"{local_time(edit.time)} reported by a hook", "dim")), *_edit(edit))


def resume_hint(conversation: ConversationDetails | ConversationRow, short: ShortId) -> Iterator[Line]:
    """Offer the command that resumes a conversation, but only where it would work."""
    from cursor_chat_history.hooks.agents import can_resume

    is_here = not (conversation.source_missing or conversation.imported)
    if is_here and can_resume(conversation.agent, conversation.conversation_id):
        command = f"cursor-chat-history-mcp resume {short(conversation.conversation_id)}"
        yield line(("Go on with it: ", "dim"), (command, "cyan"), indent=2)


def token_use(tokens: TokenUse) -> str:
    text = f"{tokens.input:,} tokens in, {tokens.output:,} out"
    return f"{text}, {tokens.cached:,} cached" if tokens.cached else text


def _heading(item: ConversationSummary, short: ShortId, fate: str | None = None) -> Iterator[Line]:
    title = item.title or item.first_message or "(no messages)"
    yield line((short(item.conversation_id), "yellow"), "  ", (title, "bold"), clipped=True)
    about = [_marked_time(item.updated_at, item.times_inferred), item.agent, item.project_name]
    about.append(counted(item.message_count, "message"))
    if item.source_missing:
        about.append("source deleted")
    if item.imported:
        about.append("imported")
    about.append(fate)
    yield line((" · ".join(filter(None, about)), "dim"), indent=2, clipped=True)


def _commits(item: ConversationWithWork, most: int) -> Iterator[Line]:
    commits = item.commits or []
    for commit in commits[:most]:
        yield line((commit.commit_hash[:7], "yellow"), " ", commit.subject, indent=2, clipped=True)
    if len(commits) > most:
        yield line((f"and {counted(len(commits) - most, 'earlier commit')}", "dim"), indent=2)


def _marked_time(time: datetime, is_inferred: bool | None) -> str:
    """Give a local time, with a question mark if it was inferred."""
    return f"{local_time(time)}?" if is_inferred else local_time(time)


def _excerpt(excerpt: Excerpt) -> Line:
    state = " (undone)" if excerpt.undone else ""
    parts: list[TextPart] = [(f"#{excerpt.message_number} {excerpt.role}{state}: ", "cyan")]
    reached = 0
    for start, end in excerpt.highlights:
        start = max(start, reached)  # two terms may overlap
        parts += [excerpt.text[reached:start], (excerpt.text[start:end], "bold red")]
        reached = max(reached, end)
    return line(*parts, excerpt.text[reached:], indent=2)


def _message(message: ShownMessage) -> Iterator[Line]:
    about = [_marked_time(message.time, message.time_inferred)]
    if message.subagent:
        about.append("subagent")
    if message.setback:
        about.append(message.setback)
    if message.undone:
        about.append("undone")
    yield line()
    name = message.tool if message.role == "tool" else None
    speaker = (name or message.role, _ROLE_STYLES[message.role])
    yield line((f"#{message.number} ", "cyan"), speaker, (f"  {' · '.join(about)}", "dim"))
    if message.edits:
        yield from (text for edit in message.edits for text in _edit(edit))
    elif message.text:
        yield line((message.text, "dim") if message.role == "thinking" else message.text, indent=2)
    if message.output:
        yield line((shortened(message.output, 300), "dim"), indent=4)


def _edit(edit: ShownEdit) -> Iterator[Line]:
    added, removed = edit.size
    yield line(edit.path, (f"  +{added} -{removed}", "dim"), indent=2)
    diff = edit.diff
    for text in diff[:_DIFF_LINES]:
        yield line((text[0] + text[1:].expandtabs(4), _DIFF_STYLES[text[0]]), indent=4, clipped=True)
    if len(diff) > _DIFF_LINES:
        yield line((f"… {counted(len(diff) - _DIFF_LINES, 'more line')}", "dim"), indent=4)
