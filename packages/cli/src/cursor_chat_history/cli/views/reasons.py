"""Why a line, a file or a commit is the way it is."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from cursor_chat_history.cli.views.conversations import ShortId
from cursor_chat_history.cli.views.terminal import Line, line, local_time
from cursor_chat_history.store.text import shortened

if TYPE_CHECKING:
    from cursor_chat_history.linker.git import BlamedLine
    from cursor_chat_history.store import (
        CommitConversations,
        CommitRow,
        ConversationCommits,
        ConversationRow,
        LinkRow,
        Turn,
    )
    from cursor_chat_history.store.answers import FileContext, LineOrigin

_CODE_LINES = 4
_QUOTED = 320


def of_lines(context: FileContext, blamed: Sequence[BlamedLine], short: ShortId) -> Iterator[Line]:
    commits = {item.commit.commit_hash: item.commit for item in context.commits}
    conversations = {item.conversation.conversation_id: item.conversation for item in context.conversations}
    told: set[tuple[str | None, int | None]] = set()
    for index, origin in enumerate(context.lines or ()):
        if index:
            yield line()
        yield from _code(context.file_path, origin, blamed)
        yield line()
        if origin.commit_hash:
            yield _commit(commits[origin.commit_hash])
        else:
            yield line(("Not committed yet", "yellow"))
        if origin.conversation_id:
            yield _conversation(conversations[origin.conversation_id], short)
        yield line(origin.explanation, indent=2)
        turn = origin.conversation_id, origin.turn.prompt_number if origin.turn else None
        if origin.conversation_id and turn not in told:
            told.add(turn)
            yield from _turn(origin.turn, short(origin.conversation_id))


def of_file(context: FileContext, short: ShortId) -> Iterator[Line]:
    yield line((context.file_path, "bold underline"))
    for item in context.conversations:
        yield from (line(), _conversation(item.conversation, short))
        for change in context.commits:
            if item.conversation.conversation_id in change.conversation_ids:
                yield _commit(change.commit, indent=2)
        if item.edited:
            yield from _turn(item.turn, short(item.conversation.conversation_id))
        else:
            yield line(("Looked at it, but did not change it.", "dim"), indent=2)
    unlinked = [change.commit for change in context.commits if not change.conversation_ids]
    if unlinked:
        yield line()
        yield line("Commits with no conversation:")
    for commit in unlinked:
        yield _commit(commit, indent=2)


def of_commit(found: CommitConversations, short: ShortId, *, explained: bool = False) -> Iterator[Line]:
    yield _commit(found.commit)
    if found.commit.replaced_by:
        yield line(f"It has been rewritten as {found.commit.replaced_by[:7]}.", indent=2)
    for item in found.conversations:
        yield from (line(), _conversation(item.conversation, short), _link(item.link, indent=2))
        yield from _turn(item.turn, short(item.conversation.conversation_id))
    if not found.conversations:
        advice = (
            "" if explained else f" `link commit --explain --hash {found.commit.commit_hash[:7]}` says why."
        )
        yield line(f"No conversation is linked to this commit.{advice}", indent=2)


def of_declined(declined: Mapping[str, str], short: ShortId) -> Iterator[Line]:
    """Conversations that were declined for the same reason share a line."""
    for reason in dict.fromkeys(declined.values()):
        names = [short(name) for name, why in declined.items() if why == reason]
        yield line()
        yield line(f"Declined {', '.join(names)}: {reason}.")


def of_conversations(results: Sequence[ConversationCommits], short: ShortId) -> Iterator[Line]:
    for index, result in enumerate(results):
        if index:
            yield line()
        yield _conversation(result.conversation, short)
        for item in result.commits:
            yield from (_commit(item.commit, indent=2), _link(item.link, indent=4))
        if not result.commits:
            yield line(("No commits.", "dim"), indent=2)


def _code(path: str, origin: LineOrigin, blamed: Sequence[BlamedLine]) -> Iterator[Line]:
    span = f"{origin.start_line}" + (f"-{origin.end_line}" if origin.end_line > origin.start_line else "")
    yield line((f"{path}:{span}", "bold underline"))
    shown = [code for code in blamed if origin.start_line <= code.number <= origin.end_line]
    for code in shown[:_CODE_LINES]:
        yield line((f"{code.number:>5} ", "dim"), code.text.expandtabs(4), clipped=True)
    if len(shown) > _CODE_LINES:
        yield line(("    …", "dim"))


def _commit(commit: CommitRow, indent: int = 0) -> Line:
    about = f"  {local_time(commit.committed_at)[:10]} · {commit.author.partition(' <')[0]}"
    return line(
        ("commit ", "dim"),
        (commit.commit_hash[:7], "yellow"),
        "  ",
        commit.message,
        (about, "dim"),
        indent=indent,
    )


def _conversation(row: ConversationRow, short: ShortId) -> Line:
    about = f"  {row.agent} · source deleted" if row.source_missing else f"  {row.agent}"
    title = shortened(row.title or "(no messages)", 48)
    return line(
        ("chat ", "dim"), (short(row.conversation_id), "yellow"), "  ", (title, "bold"), (about, "dim")
    )


def _link(link: LinkRow, indent: int) -> Line:
    return line(link.explanation, (f" ({link.confidence:.2f})", "dim"), indent=indent)


def _turn(turn: Turn | None, short_id: str) -> Iterator[Line]:
    if turn is None:
        return
    if turn.undone:
        yield line(("This turn was later undone by a rewind.", "yellow"), indent=2)
    quotes = (
        ("Before that you asked", turn.earlier_prompt),
        (f"You asked ({local_time(turn.time)})", turn.prompt),
        ("The agent said", turn.said),
        ("It concluded" if turn.said else "The agent said", turn.outcome),
    )
    for label, text in quotes:
        if text:
            yield line((f"{label}: ", "green"), shortened(text, _QUOTED), indent=2)
    command = f"cursor-chat-history-mcp show {short_id} --from {turn.prompt_number or turn.message_number}"
    yield line(("Read on: ", "dim"), (command, "cyan"), indent=2)
