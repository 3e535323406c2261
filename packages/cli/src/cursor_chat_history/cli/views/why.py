"""The answers of `why` and `link` in a terminal: the reasons for lines, files, commits and ranges."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from cursor_chat_history.cli.views.conversations import FATES, ShortId, token_use
from cursor_chat_history.cli.views.terminal import Line, first_few, line, local_time
from cursor_chat_history.cli.views.why_lines import LinesView
from cursor_chat_history.cli.views.why_parts import CODE_LINES, Parts, commit_line
from cursor_chat_history.store.words import counted

if TYPE_CHECKING:
    from cursor_chat_history.linker.why.results import (
        Abandoned,
        FileContext,
        FileConversation,
        LineChange,
        RangeConversation,
        RangeConversations,
    )
    from cursor_chat_history.store import (
        CommitConversations,
        ConversationCommits,
        LinkRow,
    )

_FILES_SHOWN = 6


class ReasonsView:
    """Shows one answer. `is_full` cuts nothing short. Past `most_explained`, a writer gets one line."""

    def __init__(self, short: ShortId, *, is_full: bool = False, most_explained: int | None = None) -> None:
        self._most_explained = most_explained
        self.short = short
        self.is_full = is_full
        self._parts = Parts(short, is_full=is_full)

    def of_lines(self, context: FileContext, code: Sequence[str]) -> Iterator[Line]:
        """Show some lines with their reasons, their conversations and their commits."""
        return LinesView(self._parts, context).show(code, self._most_explained)

    def of_history(self, changes: Sequence[LineChange]) -> Iterator[Line]:
        """Show the earlier changes to some lines, newest first."""
        yield line()
        yield line(
            ("How these lines came to be, newest first" if changes else "No commit has changed them.", "bold")
        )
        for change in changes:
            yield line()
            yield commit_line(change.commit)
            for mark, style, side in (("-", "red", change.removed), ("+", "green", change.added)):
                shown = side if self.is_full else side[:CODE_LINES]
                for text in shown:
                    yield line((mark + text.expandtabs(4), style), indent=4, clipped=True)
                if len(side) > len(shown):
                    yield line((f"… {counted(len(side) - len(shown), 'more line')}", "dim"), indent=4)
            shared_by = change.conversation.shared_by if change.conversation else None
            yield from self._parts.reasons(change.reasons, shared_by, indent=2, is_spaced=False)
            if change.conversation:
                yield self._parts.conversation(change.conversation, indent=2)
            else:
                yield line(change.explanation, indent=2)
            if not change.reasons:
                yield from self._parts.body(change.commit, (), with_co_authors=True)

    def of_file(self, context: FileContext, *, is_folder: bool) -> Iterator[Line]:
        """Show what was tried in a file and given up, and then the conversations that worked on it."""
        yield line((context.file_path, "bold underline"))
        yield from self._abandoned(context.abandoned or ())
        if context.abandoned and context.conversations:
            yield line()
            yield line(("The conversations that worked on it", "bold"))
        for item in context.conversations:
            yield line()
            yield self._parts.conversation(item.conversation)
            yield line((_part_in_file(item, is_folder), "dim"), indent=2)
            yield from self._parts.said_in(item.conversation, item.reasons, item.turn)
            for change in context.commits:
                if item.conversation.conversation_id in change.conversation_ids:
                    yield commit_line(change.commit, indent=2)
        unlinked = [change.commit for change in context.commits if not change.conversation_ids]
        if unlinked:
            yield line()
            yield line("Commits for which no conversation was found:")
        for commit in unlinked:
            yield commit_line(commit, indent=2)

    def of_commit(self, found: CommitConversations, *, explained: bool = False) -> Iterator[Line]:
        """Show a commit's conversations. If it is `explained`, the declined ones will follow."""
        yield commit_line(found.commit)
        if found.commit.replaced_by:
            yield line(f"It has been rewritten as {found.commit.replaced_by[:7]}.", indent=2)
        yield from self._parts.body(found.commit, (), with_co_authors=not found.conversations)
        for item in found.conversations:
            yield line()
            yield self._parts.conversation(item.conversation)
            yield _link_line(item.link, indent=2)
            if item.conversation.fate not in (None, "present"):
                yield line((FATES[item.conversation.fate], "yellow"), indent=2)
            yield from self._parts.said_in(item.conversation, item.reasons, item.turn)
        if not found.conversations:
            yield line()
            yield line("No conversation behind this commit was found on this machine.")
            if not explained:
                command = f"link commit --explain --hash {found.commit.commit_hash[:7]}"
                yield line((f"`{command}` says which were considered.", "dim"))
        for item in found.nearby:
            yield line()
            yield self._parts.conversation(item.conversation, lead="nearby ")
            yield line(item.link.explanation, indent=2)
            yield self._parts.read_on_line(item.conversation, item.turn)

    def of_range(self, found: RangeConversations) -> Iterator[Line]:
        """Show the conversations behind a range or a merge, each with its share of the lines."""
        if found.commit:
            yield commit_line(found.commit, lead="merge ")
        figures = [(found.total_commits, "commit"), (len(found.conversations), "conversation")]
        name = "It brought in" if found.commit else f"{found.range} has"
        yield line((f"{name} {', with '.join(counted(*figure) for figure in figures)}.", "bold"))
        chief = found.conversations[: self._most_explained]
        for item in chief:
            yield line()
            yield self._parts.conversation(item.conversation)
            commits = ", ".join(commit_hash[:7] for commit_hash in item.commits)
            yield line(_part_in_range(item, found.total_lines), (f"  {commits}", "dim"), indent=2)
            if item.files:
                files = first_few(item.files, None if self.is_full else _FILES_SHOWN)
                yield line(("Files: ", "dim"), files, indent=2)
            yield from self._parts.said_in(item.conversation, item.reasons, item.turn)
        yield from self._lesser(found.conversations[len(chief) :])
        if found.unexplained:
            yield line()
            yield line("Commits for which no conversation was found:")
        for commit in found.unexplained:
            yield commit_line(commit, indent=2)

    def of_conversations(self, results: Sequence[ConversationCommits]) -> Iterator[Line]:
        """Show each conversation with the commits that it is linked to."""
        for index, result in enumerate(results):
            if index:
                yield line()
            yield self._parts.conversation(result.conversation)
            for item in result.commits:
                yield commit_line(item.commit, indent=2)
                yield _link_line(item.link, indent=4, with_tokens=True)
            if not result.commits:
                yield line(("No commits.", "dim"), indent=2)

    def _lesser(self, items: Sequence[RangeConversation]) -> Iterator[Line]:
        if items:
            yield line()
            yield line(("The other conversations. For their reasons, raise --limit or add --full:", "bold"))
        for item in items:
            yield self._parts.conversation(
                item.conversation, lead=f"{counted(item.lines, 'line')}: chat ", indent=2
            )

    def _abandoned(self, attempts: Sequence[Abandoned]) -> Iterator[Line]:
        if attempts:
            yield line()
            yield line(("Tried here, and not there now", "bold"))
        for attempt in attempts:
            about = f"  {local_time(attempt.time)[:10]} · {attempt.fate}"
            yield line()
            yield line((attempt.code, "red"), indent=2, clipped=True)
            name = self.short(attempt.conversation_id)
            yield line(("Written in chat ", "dim"), (name, "yellow"), (about, "dim"), indent=4)
            if attempt.tried:
                yield from self._parts.reasons([attempt.tried], None, 4, is_spaced=False, change="trying it")
            if attempt.why:
                where = f", in chat {self.short(attempt.why_in)}" if attempt.why_in else ""
                yield line((f"When it was given up{where}:", "dim"), indent=4)
                yield from self._parts.reasons([attempt.why], None, 6, is_spaced=False, change="it went")
            if attempt.removal:
                commit_hash, subject, reason = attempt.removal
                yield line(("Taken out by ", "dim"), (commit_hash[:7], "yellow"), "  ", subject, indent=4)
                if reason:
                    yield line(reason, indent=6)


def of_declined(declined: Mapping[str, str], short: ShortId) -> Iterator[Line]:
    """Show the conversations that were not linked to a commit, on one line for each reason."""
    for reason in dict.fromkeys(declined.values()):
        names = [short(name) for name, why in declined.items() if why == reason]
        yield line()
        each = ", each because" if len(names) > 1 else ":"
        yield line(f"Declined {', '.join(names)}{each} {reason}.")


def _part_in_range(item: RangeConversation, total_lines: int) -> str:
    """Say how much of a range's added lines a conversation wrote."""
    if not item.lines:
        return f"It is behind {counted(len(item.commits), 'commit')}, and none of the added lines."
    share = f"{item.share:.0%}" if item.share >= 0.005 else "under 1%"
    return f"It wrote {item.lines:,} of the {counted(total_lines, 'added line')} ({share})."


def _part_in_file(item: FileConversation, is_folder: bool) -> str:
    what = "something in the folder" if is_folder else "the file"
    fate = item.conversation.fate
    if not item.edited:
        return f"It looked at {what}, but did not change it."
    if item.lines_present:
        return f"It wrote {item.lines_present:,} of the lines that are there now."
    if fate and fate != "present":
        return FATES[fate]
    return f"It changed {what}."


def _link_line(link: LinkRow, indent: int, *, with_tokens: bool = False) -> Line:
    if link.status == "shared":
        return line(link.explanation, indent=indent)
    about = f"{link.confidence:.2f}"
    if with_tokens and link.tokens:
        about += f"; {token_use(link.tokens)}"
    return line(link.explanation, (f" ({about})", "dim"), indent=indent)
