"""The answers of `why` and `link` in a terminal: the reasons for lines, files, commits and ranges."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cursor_chat_history.cli.views.conversations import FATES, ShortId, resume_hint, token_use
from cursor_chat_history.cli.views.terminal import Line, line, local_time
from cursor_chat_history.store.words import counted, shortened

if TYPE_CHECKING:
    from cursor_chat_history.linker.why.results import (
        Abandoned,
        FileContext,
        FileConversation,
        LineChange,
        LineOrigin,
        RangeConversation,
        RangeConversations,
    )
    from cursor_chat_history.store import (
        CommitConversations,
        CommitRow,
        ConversationCommits,
        ConversationRow,
        LinkRow,
        Reason,
        Turn,
    )

NOBODY_SAID_WHY = "Nobody said why, as far as we can tell."

_CODE_LINES = 4
_PROMPT_CHARACTERS = 240
_BODY_LINES = 6
_FILES_SHOWN = 6
_SPEAKERS = {
    "assistant": "The agent",
    "plan": "The plan",
    "thinking": "The agent's thinking",
    "commit": "The commit",
}


class _AlreadyShown:
    """What the answer has shown already."""

    def __init__(self) -> None:
        self._seen: set[object] = set()

    def is_new(self, *thing: object) -> bool:
        """Tell whether this has not been shown yet, and count it as shown from now on."""
        was_seen = thing in self._seen
        self._seen.add(thing)
        return not was_seen

    def new_reasons(self, conversation_id: str | None, reasons: Sequence[Reason]) -> list[Reason]:
        return [reason for reason in reasons if self.is_new(conversation_id, reason.passage)]


@dataclass(frozen=True)
class ReasonsView:
    """Shows one answer. It remembers what it has shown, so as not to repeat it."""

    short: ShortId
    is_full: bool = False
    """Nothing is cut short."""
    _shown: _AlreadyShown = field(default_factory=_AlreadyShown)

    def of_lines(self, context: FileContext, code: Sequence[str]) -> Iterator[Line]:
        """Show each run of lines with its reasons, its conversation and its commit."""
        commits = {item.commit.commit_hash: item for item in context.commits}
        conversations = {
            item.conversation.conversation_id: item.conversation for item in context.conversations
        }
        for index, origin in enumerate(context.lines or ()):
            if index:
                yield line()
            yield from self._code(context.file_path, origin, code)
            yield line()
            yield from self._reasons(
                self._shown.new_reasons(origin.conversation_id, origin.reasons), origin.shared_by
            )
            if origin.turn and not origin.reasons:
                yield line((NOBODY_SAID_WHY, "yellow"))
                yield line()
            if origin.related and self.is_full:
                yield line(("On the same subject:", "dim"))
                yield from self._reasons(origin.related, origin.shared_by, indent=2)
            if origin.conversation_id:
                yield self._conversation(conversations[origin.conversation_id])
                yield line(origin.explanation, indent=2)
                if self._shown.is_new(origin.conversation_id, origin.turn and origin.turn.prompt_number):
                    yield from self._turn(origin.turn, origin.reasons, conversations[origin.conversation_id])
            else:
                yield line(origin.explanation)
            if origin.commit_hash is None:
                yield line(("Not committed yet", "yellow"))
                continue
            commit = commits[origin.commit_hash]
            yield _commit_line(commit.commit)
            if self._shown.is_new(origin.commit_hash):
                yield from self._body(commit.commit, with_co_authors=not origin.turn)
            for name in commit.conversation_ids if not origin.conversation_id else ():
                yield self._conversation(conversations[name], lead="Other parts of it: chat ", indent=2)
            for later in origin.carried_by or ():
                yield _commit_line(
                    commits[later].commit, indent=2, lead="Since moved, reformatted or restored by "
                )

    def of_history(self, changes: Sequence[LineChange]) -> Iterator[Line]:
        """Show the earlier changes to some lines, newest first."""
        yield line()
        yield line(
            ("How these lines came to be, newest first" if changes else "No commit has changed them.", "bold")
        )
        for change in changes:
            yield line()
            yield _commit_line(change.commit)
            for mark, style, side in (("-", "red", change.removed), ("+", "green", change.added)):
                shown = side if self.is_full else side[:_CODE_LINES]
                for text in shown:
                    yield line((mark + text.expandtabs(4), style), indent=4, clipped=True)
                if len(side) > len(shown):
                    yield line((f"… {counted(len(side) - len(shown), 'more line')}", "dim"), indent=4)
            shared_by = change.conversation.shared_by if change.conversation else None
            yield from self._reasons(change.reasons, shared_by, indent=2, is_spaced=False)
            if change.conversation:
                yield self._conversation(change.conversation, indent=2)
            else:
                yield line(change.explanation, indent=2)
            if not change.reasons:
                yield from self._body(change.commit, with_co_authors=True)

    def of_file(self, context: FileContext) -> Iterator[Line]:
        """Show the conversations that worked on a file, and what was tried and given up."""
        yield line((context.file_path, "bold underline"))
        for item in context.conversations:
            yield line()
            yield self._conversation(item.conversation)
            yield line((_part_in_file(item), "dim"), indent=2)
            yield from self._reasons(
                item.reasons or (), item.conversation.shared_by, indent=2, is_spaced=False
            )
            yield from self._turn(item.turn, item.reasons or (), item.conversation)
            for change in context.commits:
                if item.conversation.conversation_id in change.conversation_ids:
                    yield _commit_line(change.commit, indent=2)
        yield from self._abandoned(context.abandoned or ())
        unlinked = [change.commit for change in context.commits if not change.conversation_ids]
        if unlinked:
            yield line()
            yield line("Commits for which no conversation was found:")
        for commit in unlinked:
            yield _commit_line(commit, indent=2)

    def of_commit(self, found: CommitConversations, *, explained: bool = False) -> Iterator[Line]:
        """Show a commit's conversations. If it is `explained`, the declined ones will follow."""
        yield _commit_line(found.commit)
        if found.commit.replaced_by:
            yield line(f"It has been rewritten as {found.commit.replaced_by[:7]}.", indent=2)
        yield from self._body(found.commit, with_co_authors=not found.conversations)
        for item in found.conversations:
            yield line()
            yield self._conversation(item.conversation)
            yield _link_line(item.link, indent=2)
            if item.conversation.fate not in (None, "present"):
                yield line((FATES[item.conversation.fate], "yellow"), indent=2)
            yield from self._reasons(
                item.reasons or (), item.conversation.shared_by, indent=2, is_spaced=False
            )
            yield from self._turn(item.turn, item.reasons or (), item.conversation)
        if not found.conversations:
            yield line()
            yield line("No conversation behind this commit was found on this machine.")
            if not explained:
                command = f"link commit --explain --hash {found.commit.commit_hash[:7]}"
                yield line((f"`{command}` says which were considered.", "dim"))
        for item in found.nearby:
            yield line()
            yield self._conversation(item.conversation, lead="nearby ")
            yield line(item.link.explanation, indent=2)
            yield self._read_on_line(item.conversation, item.turn)

    def of_range(self, found: RangeConversations) -> Iterator[Line]:
        """Show the conversations behind a range or a merge, each with its share of the lines."""
        if found.commit:
            yield _commit_line(found.commit, lead="merge ")
        figures = [(found.total_commits, "commit"), (len(found.conversations), "conversation")]
        name = "It brought in" if found.commit else f"{found.range} has"
        yield line((f"{name} {', with '.join(counted(*figure) for figure in figures)}.", "bold"))
        for item in found.conversations:
            yield line()
            yield self._conversation(item.conversation)
            commits = ", ".join(commit_hash[:7] for commit_hash in item.commits)
            yield line(part_in_range(item, found.total_lines), (f"  {commits}", "dim"), indent=2)
            shown = item.files if self.is_full else item.files[:_FILES_SHOWN]
            more = f" and {len(item.files) - len(shown):,} more" if len(item.files) > len(shown) else ""
            if shown:
                yield line(("Files: ", "dim"), ", ".join(shown) + more, indent=2)
            yield from self._reasons(
                item.reasons or (), item.conversation.shared_by, indent=2, is_spaced=False
            )
            yield from self._turn(item.turn, item.reasons or (), item.conversation)
        if found.unexplained:
            yield line()
            yield line("Commits for which no conversation was found:")
        for commit in found.unexplained:
            yield _commit_line(commit, indent=2)

    def of_conversations(self, results: Sequence[ConversationCommits]) -> Iterator[Line]:
        """Show each conversation with the commits that it is linked to."""
        for index, result in enumerate(results):
            if index:
                yield line()
            yield self._conversation(result.conversation)
            for item in result.commits:
                yield _commit_line(item.commit, indent=2)
                yield _link_line(item.link, indent=4)
            if not result.commits:
                yield line(("No commits.", "dim"), indent=2)

    def _abandoned(self, attempts: Sequence[Abandoned]) -> Iterator[Line]:
        if attempts:
            yield line()
            yield line(("Tried here, and not there now", "bold"))
        for attempt in attempts:
            about = f"  {local_time(attempt.time)[:10]} · {attempt.fate}"
            name = self.short(attempt.conversation_id)
            yield line()
            yield line(("chat ", "dim"), (name, "cyan"), f"  {attempt.title or ''}", (about, "dim"))
            yield line((attempt.code, "red"), indent=4, clipped=True)
            yield from self._reasons(
                [attempt.tried] if attempt.tried else [], None, indent=2, is_spaced=False
            )
            if attempt.why:
                where = f", in chat {self.short(attempt.why_in)}" if attempt.why_in else ""
                yield line((f"When it was given up{where}:", "dim"), indent=2)
                yield from self._reasons([attempt.why], None, indent=2, is_spaced=False)
            if attempt.removed_by:
                yield line(("Taken out by ", "dim"), attempt.removed_by, indent=2)

    def _code(self, path: str, origin: LineOrigin, code: Sequence[str]) -> Iterator[Line]:
        numbers = range(origin.start_line, origin.end_line + 1)
        span = f"{numbers[0]}-{numbers[-1]}" if len(numbers) > 1 else f"{numbers[0]}"
        yield line((f"{path}:{span}", "bold underline"))
        shown = numbers if self.is_full else numbers[:_CODE_LINES]
        for number in shown:
            yield line((f"{number:>5} ", "dim"), code[number - 1].expandtabs(4), clipped=not self.is_full)
        if len(numbers) > len(shown):
            yield line(("    …", "dim"))

    def _reasons(
        self, reasons: Sequence[Reason], shared_by: str | None, indent: int = 0, *, is_spaced: bool = True
    ) -> Iterator[Line]:
        for reason in reasons:
            speaker = speaker_of(reason, shared_by or "You")
            if reason.message_number:
                speaker += f" (#{reason.message_number})"
            speaker += ", before these lines: " if reason.before_change else ": "
            yield line((speaker, "green"), reason.passage if self.is_full else reason.text, indent=indent)
        if reasons and is_spaced:
            yield line()

    def _conversation(self, row: ConversationRow, lead: str = "chat ", indent: int = 0) -> Line:
        title = f"Shared by {row.shared_by}" if row.shared_by else row.title or "(no messages)"
        about = [row.agent, row.fate, "source deleted" if row.source_missing else None]
        return line(
            (lead, "dim"),
            (self.short(row.conversation_id), "yellow"),
            "  ",
            (title if self.is_full else shortened(title, 70), "bold"),
            (f"  {' · '.join(filter(None, about))}", "dim"),
            indent=indent,
        )

    def _turn(self, turn: Turn | None, reasons: Sequence[Reason], row: ConversationRow) -> Iterator[Line]:
        """Show the prompt that led to an edit, and how to read on or resume."""
        if turn is None:
            return
        if turn.undone:
            yield line(("This turn was later undone by a rewind.", "yellow"), indent=2)
        if turn.prompt:
            request = turn.whole_prompt if self.is_full else shortened(turn.prompt, _PROMPT_CHARACTERS)
            is_quoted = any(reason.message_number == turn.prompt_number for reason in reasons)
            if is_quoted and not self.is_full:
                request = f"message #{turn.prompt_number}, above"
            yield line((f"You asked ({local_time(turn.time)}): ", "green"), request, indent=2)
        if turn.agreed_to and all(turn.agreed_to.passage != reason.passage for reason in reasons):
            proposal = turn.agreed_to.passage if self.is_full else turn.agreed_to.text
            yield line((f"In answer to (#{turn.agreed_to.message_number}): ", "green"), proposal, indent=2)
        yield self._read_on_line(row, turn, reasons)
        if self._shown.is_new("resume", row.conversation_id):
            yield from resume_hint(row, self.short)

    def _read_on_line(self, row: ConversationRow, turn: Turn | None, reasons: Sequence[Reason] = ()) -> Line:
        """Give the `show` command that opens the conversation at the turn."""
        name = self.short(row.conversation_id)
        command = f"cursor-chat-history-mcp show {name}"
        if turn:
            numbers = [
                turn.prompt_number or turn.message_number,
                *(reason.message_number for reason in reasons[:1] if reason.message_number),
            ]
            command += f" --from {min(numbers)}"
        return line(("Read on: ", "dim"), (command, "cyan"), indent=2)

    def _body(self, commit: CommitRow, *, with_co_authors: bool) -> Iterator[Line]:
        """Show the body of a commit's message."""
        rows = [
            row for row in (commit.body or "").split("\n") if row.strip() or (self.is_full and commit.body)
        ]
        shown = rows if self.is_full else rows[:_BODY_LINES]
        for row in shown:
            yield line(row, indent=2)
        if len(rows) > len(shown):
            yield line((f"… {counted(len(rows) - len(shown), 'more line')}; add --full", "dim"), indent=2)
        if commit.co_authors and (with_co_authors or self.is_full):
            names = ", ".join(author.partition(" <")[0] for author in commit.co_authors)
            yield line(("Co-authored by ", "dim"), names, indent=2)


def of_declined(declined: Mapping[str, str], short: ShortId) -> Iterator[Line]:
    """Show the conversations that were not linked to a commit, on one line for each reason."""
    for reason in dict.fromkeys(declined.values()):
        names = [short(name) for name, why in declined.items() if why == reason]
        yield line()
        yield line(f"Declined {', '.join(names)}: {reason}.")


def speaker_of(reason: Reason, person: str) -> str:
    """Name who said a passage. `person` is the name for the user."""
    return _SPEAKERS.get(reason.speaker, person)


def part_in_range(item: RangeConversation, total_lines: int) -> str:
    """Say how much of a range's added lines a conversation wrote."""
    if not item.lines:
        return f"It is behind {counted(len(item.commits), 'commit')}, and none of the added lines."
    share = f"{item.share:.0%}" if item.share >= 0.005 else "under 1%"
    return f"It wrote {item.lines:,} of the {counted(total_lines, 'added line')} ({share})."


def _part_in_file(item: FileConversation) -> str:
    fate = item.conversation.fate
    if not item.edited:
        return "It looked at the file, but did not change it."
    if item.lines_present:
        return f"It wrote {item.lines_present:,} of the lines that are there now."
    if fate and fate != "present":
        return FATES[fate]
    return "It changed the file."


def _commit_line(commit: CommitRow, indent: int = 0, lead: str = "commit ") -> Line:
    about = f"  {local_time(commit.committed_at)[:10]} · {commit.author.partition(' <')[0]}"
    return line(
        (lead, "dim"), (commit.commit_hash[:7], "yellow"), "  ", commit.message, (about, "dim"), indent=indent
    )


def _link_line(link: LinkRow, indent: int) -> Line:
    if link.status == "shared":
        return line(link.explanation, indent=indent)
    about = f"{link.confidence:.2f}; {token_use(link.tokens)}" if link.tokens else f"{link.confidence:.2f}"
    return line(link.explanation, (f" ({about})", "dim"), indent=indent)
