"""The parts that the answers of `why` are made of in a terminal: quotes, turns, conversations and commits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from cursor_chat_history.cli.views.conversations import ShortId, resume_hint
from cursor_chat_history.cli.views.line_groups import lines_of
from cursor_chat_history.cli.views.terminal import Line, line, local_time
from cursor_chat_history.store.words import counted, shortened

if TYPE_CHECKING:
    from cursor_chat_history.store import (
        CommitRow,
        ConversationRow,
        Reason,
        Turn,
    )

CODE_LINES = 4

_NOT_SAID_THERE = "Nobody said why for its largest edits here, as far as we can tell."
_PROMPT_CHARACTERS = 240
_BODY_LINES = 6
_SPEAKERS = {
    "assistant": "The agent",
    "plan": "The plan",
    "thinking": "The agent's thinking",
    "commit": "The commit",
}


class Parts:
    """Makes the parts of one answer. It remembers what it has shown, so as not to repeat it."""

    def __init__(self, short: ShortId, *, is_full: bool) -> None:
        self.short = short
        self.is_full = is_full
        self._seen: set[object] = set()

    def is_new(self, *thing: object) -> bool:
        """Tell whether this has not been shown yet, and count it as shown from now on."""
        was_seen = thing in self._seen
        self._seen.add(thing)
        return not was_seen

    def code(self, path: str, numbers: range, code: Sequence[str]) -> Iterator[Line]:
        span = f"{numbers[0]}-{numbers[-1]}" if len(numbers) > 1 else f"{numbers[0]}"
        yield line((f"{path}:{span}", "bold underline"))
        shown = numbers if self.is_full else numbers[:CODE_LINES]
        for number in shown:
            yield line((f"{number:>5} ", "dim"), code[number - 1].expandtabs(4), clipped=not self.is_full)
        if len(numbers) > len(shown):
            yield line(("    …", "dim"))

    def reasons(
        self,
        reasons: Sequence[Reason],
        shared_by: str | None,
        indent: int = 0,
        *,
        is_spaced: bool = True,
        change: str = "these lines",
    ) -> Iterator[Line]:
        for reason in reasons:
            speaker = speaker_of(reason, shared_by or "You")
            if reason.message_number:
                speaker += f" (#{reason.message_number})"
            if lines_of(reason):
                speaker += f", {'before' if reason.before_change else 'on'} {lines_of(reason)}"
            elif reason.before_change:
                speaker += f", before {change}"
            yield line(
                (f"{speaker}: ", "green"), reason.passage if self.is_full else reason.text, indent=indent
            )
        if reasons and is_spaced:
            yield line()

    def said_in(
        self, row: ConversationRow, reasons: Sequence[Reason] | None, turn: Turn | None
    ) -> Iterator[Line]:
        """Show a conversation's reasons, or that it gave none, and then its turn."""
        yield from self.reasons(reasons or (), row.shared_by, indent=2, is_spaced=False, change="this change")
        if turn and not reasons:
            yield line((_NOT_SAID_THERE, "yellow"), indent=2)
        yield from self.turn(turn, reasons or (), row)

    def conversation(self, row: ConversationRow, lead: str = "chat ", indent: int = 0) -> Line:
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

    def turn(self, turn: Turn | None, reasons: Sequence[Reason], row: ConversationRow) -> Iterator[Line]:
        """Show the prompt that led to an edit, and how to read on or resume."""
        if turn is None:
            return
        yield from self.undone(turn)
        if turn.prompt:
            request = turn.whole_prompt if self.is_full else shortened(turn.prompt, _PROMPT_CHARACTERS)
            is_quoted = any(reason.message_number == turn.prompt_number for reason in reasons)
            if is_quoted and not self.is_full:
                request = f"message #{turn.prompt_number}, above"
            yield line(
                (f"You asked ({local_time(turn.prompt_time or turn.time)}): ", "green"), request, indent=2
            )
        if turn.agreed_to and all(turn.agreed_to.passage != reason.passage for reason in reasons):
            proposal = turn.agreed_to.passage if self.is_full else turn.agreed_to.text
            yield line((f"In answer to (#{turn.agreed_to.message_number}): ", "green"), proposal, indent=2)
        yield self.read_on_line(row, turn, reasons)
        if self.is_new("resume", row.conversation_id):
            yield from resume_hint(row, self.short)

    def undone(self, turn: Turn) -> Iterator[Line]:
        if turn.undone:
            yield line(("This turn was later undone by a rewind.", "yellow"), indent=2)

    def read_on_line(self, row: ConversationRow, turn: Turn | None, reasons: Sequence[Reason] = ()) -> Line:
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

    def body(self, commit: CommitRow, quoted: Sequence[Reason], *, with_co_authors: bool) -> Iterator[Line]:
        """Show the body of a commit's message, unless it was just quoted. In full, show the rest of it."""
        rows = commit.body.split("\n") if commit.body else []
        said = " ".join(_letters(reason.passage) for reason in quoted if reason.speaker == "commit")
        if said:
            rows = [row for row in rows if self.is_full and _letters(row) not in said]
        if not self.is_full:
            rows = [row for row in rows if row.strip()]
        shown = rows if self.is_full else rows[:_BODY_LINES]
        for row in shown:
            yield line(row, indent=2)
        if len(rows) > len(shown):
            yield line((f"… {counted(len(rows) - len(shown), 'more line')}; add --full", "dim"), indent=2)
        if commit.co_authors and (with_co_authors or self.is_full):
            names = ", ".join(author.partition(" <")[0] for author in commit.co_authors)
            yield line(("Co-authored by ", "dim"), names, indent=2)


def speaker_of(reason: Reason, person: str) -> str:
    """Name who said a passage. `person` is the name for the user."""
    return _SPEAKERS.get(reason.speaker, person)


def commit_line(commit: CommitRow, indent: int = 0, lead: str = "commit ") -> Line:
    about = f"  {local_time(commit.committed_at)[:10]} · {commit.author.partition(' <')[0]}"
    return line(
        (lead, "dim"), (commit.commit_hash[:7], "yellow"), "  ", commit.message, (about, "dim"), indent=indent
    )


def _letters(text: str) -> str:
    """Give a text's letters alone, which its layout and its Markdown do not change."""
    return "".join(filter(str.isalpha, text))
