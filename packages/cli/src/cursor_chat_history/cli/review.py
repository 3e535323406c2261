"""The review before a push: a question, asked again after each answer that is neither yes nor no.

The user may also edit the list of quotes, as they would for `git rebase -i`. A deleted line is a drop.
"""

from __future__ import annotations

import shlex
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import typer

from cursor_chat_history.cli.views import sharing, terminal
from cursor_chat_history.store import HistoryError
from cursor_chat_history.store.words import counted, printable

if TYPE_CHECKING:
    from cursor_chat_history.cli.views.conversations import ShortId
    from cursor_chat_history.linker import History
    from cursor_chat_history.linker.sharing.draft import Draft, ListedQuote
    from cursor_chat_history.linker.sharing.exchange import Exchange


_LIST_HELP = """\
# Delete a quote's line to drop it, or a commit's or a chat's line to drop all of that. It is remembered.
# Quotes go word for word, so one that you change is dropped too. You are asked again before anything is sent.
"""
_HELD_BACK_HELP = "# Held back. These stay here unless you take the # from the start of their lines."


class _ListEdits(NamedTuple):
    """The names that the user dropped in the editor, and the labels that they put in."""

    dropped: list[str]
    put_in: list[str]


class PushReview:
    """A draft, as the user changes it. Each drop is remembered at once, whatever they answer in the end."""

    def __init__(self, history: History, exchange: Exchange, draft: Draft, *, to_stderr: bool) -> None:
        self.draft = draft
        self._history = history
        self._exchange = exchange
        self._to_stderr = to_stderr

    def change(self, dropped: Collection[str], put_in: Collection[str]) -> list[HistoryError]:
        """Drop these names, and put in these quotes. Returns an error for each name that fits nothing."""
        self.draft, errors = self._exchange.drop(self.draft, dropped)
        for label in put_in:
            try:
                self.draft = self.draft.including(label)
            except HistoryError as error:
                errors.append(error)
        return errors

    def show(self, *, paged: bool = True) -> None:
        """Print the draft's preview."""
        lines = sharing.preview(self.draft, self._history.short_id)
        if self._to_stderr:
            terminal.hint(terminal.plain(lines))
        else:
            terminal.show(lines, paged=paged)

    def ask(self) -> None:
        """Ask until the user has said yes, or has dropped everything. A no raises an error."""
        self.show()
        while not self.draft.is_empty:
            try:
                answer = typer.prompt(self._question(), default="no", err=True).strip()
            except typer.Abort:
                answer = "no"
            if answer.lower() in ("y", "yes"):
                return
            if answer.lower() in ("n", "no"):
                kept = " What you dropped stays out." if self.draft.dropped else ""
                advice = "" if sys.stdin.isatty() else " Add --yes to go on without being asked."
                raise HistoryError(f"Nothing was sent.{kept}{advice}")
            try:
                self._carry_out(answer)
            except HistoryError as error:
                terminal.warn(str(error))

    def _question(self) -> str:
        """Word the question. It has all that one must know, since a pager may have been left early."""
        action = sharing.what_would_happen(self.draft)
        sentences = [f"{action[0].upper()}{action[1:]}?"]
        answers = "yes, no, edit, show, or what to drop (a quote's label, a chat or a commit)"
        if self.draft.records:
            sentences.append(sharing.FOR_GOOD)
        if self.draft.held_back:
            sentences.append(f"Held back: {counted(len(self.draft.held_back), 'quote')}. +LABEL puts one in.")
        return printable("\n".join([*sentences, f"Answer {answers}"]))

    def _carry_out(self, answer: str) -> None:
        """Act on an answer that is neither yes nor no."""
        if answer.lower() in ("s", "show"):
            self.show()
            return
        before = self.draft
        if answer.lower() in ("e", "edit"):
            dropped, put_in = _edit_list(
                before, self._history.store.path, self._exchange.editor(), self._history.short_id
            )
        else:
            words = answer.replace(",", " ").split()
            dropped = [word for word in words if not word.startswith("+")]
            put_in = [word[1:] for word in words if word.startswith("+")]
        if not (dropped or put_in):
            terminal.hint("The list is as it was. An editor that opens a window needs its option to wait.")
        for error in self.change(dropped, put_in):
            terminal.warn(str(error))
        self._report_changes(before)

    def _report_changes(self, before: Draft) -> None:
        earlier = {quote.text for quote in before.quotes}
        gone = earlier - {quote.text for quote in self.draft.quotes}
        if len(self.draft.withdrawals) > len(before.withdrawals):
            terminal.hint(f"{self.draft.remote} already has some of that, so a yes also withdraws it.")
        if gone:
            terminal.hint(f"Took out {counted(len(gone), 'quote')}.")
        new = [sharing.quote_line(quote) for quote in self.draft.quotes if quote.text not in earlier]
        if new:
            terminal.hint(f"Put in:\n{terminal.plain(new)}")


def _edit_list(draft: Draft, store: Path, editor: str, short: ShortId) -> _ListEdits:
    """Open the list of quotes in the user's editor, and give what they changed."""
    from cursor_chat_history.linker.scratch_folders import scratch_file

    with scratch_file(store, "reviewing") as file:
        file.write_text("\n".join(_editable_list(draft, short)), encoding="utf-8")
        try:
            _run_editor(editor, file)
            text = file.read_text(encoding="utf-8-sig")
        except subprocess.CalledProcessError as error:
            raise HistoryError(
                f"`{editor}` ended with status {error.returncode}, so nothing was dropped."
            ) from error
        except (OSError, ValueError) as error:
            raise HistoryError(f"The list could not be edited, so nothing was dropped. {error}") from error
    return _edits_made(draft, short, [_squeezed(row) for row in text.split("\n")])


def _run_editor(editor: str, file: Path) -> None:
    """Run the editor on a file. Git's setting is a command for the shell, which Windows may lack."""
    if shutil.which("sh"):
        subprocess.run(["sh", "-c", f'{editor} "$@"', editor, file], check=True)
    else:
        subprocess.run([*shlex.split(editor), file], check=True)


def _editable_list(draft: Draft, short: ShortId) -> Iterator[str]:
    yield _LIST_HELP
    if draft.held_back:
        yield _HELD_BACK_HELP
        yield from (f"# {row}" if row else "" for row in _quote_rows(draft, draft.held_back, short))
    yield from _quote_rows(draft, draft.quotes, short)


def _quote_rows(draft: Draft, quotes: Sequence[ListedQuote], short: ShortId) -> Iterator[str]:
    for commit_hash, of_commit in groupby(quotes, key=lambda quote: quote.commit_hash):
        yield _squeezed(printable(f"{_commit_heading(commit_hash)} {draft.subjects[commit_hash]}"))
        for conversation_id, of_chat in groupby(of_commit, key=lambda quote: quote.record.id):
            yield f"  chat {short(conversation_id)}"
            yield from (f"    {_quote_row(quote)}" for quote in of_chat)
        yield ""


def _edits_made(draft: Draft, short: ShortId, rows: list[str]) -> _ListEdits:
    """Compare the rows that came back from the editor with the draft."""
    uncommented = {row for row in rows if not row.startswith("#")}
    commented = {row.lstrip("# ") for row in rows if row.startswith("#")}
    first_words = {row.partition(" ")[0] for row in uncommented}
    put_in = [quote.label for quote in draft.held_back if _quote_row(quote) in uncommented]
    anywhere = uncommented | commented
    gone = [quote.label for quote in draft.held_back if _quote_row(quote) not in anywhere]
    gone += [quote.label for quote in draft.quotes if _quote_row(quote) not in uncommented]
    for label in gone:
        if label in first_words:
            terminal.warn(f"{label} was changed. Quotes go word for word, so it is dropped.")
    return _ListEdits([*_headings_deleted(draft, short, rows), *gone], put_in)


def _headings_deleted(draft: Draft, short: ShortId, rows: list[str]) -> list[str]:
    """Name the commits and the conversations whose lines have gone."""
    left = Counter(" ".join(row.split()[:2]) for row in rows)
    pairs = dict.fromkeys((quote.commit_hash, quote.record.id) for quote in draft.quotes)
    commits = list(dict.fromkeys(name for name, _ in pairs if not left[_commit_heading(name)]))
    # A chat's line that went with its commit's does not drop the chat from other commits.
    expected = Counter(conversation_id for name, conversation_id in pairs if name not in commits)
    return [*commits, *(name for name, count in expected.items() if left[f"chat {short(name)}"] < count)]


def _commit_heading(commit_hash: str) -> str:
    return f"commit {commit_hash[:12]}"


def _quote_row(quote: ListedQuote) -> str:
    return _squeezed(terminal.plain([sharing.quote_line(quote)]))


def _squeezed(text: str) -> str:
    return " ".join(text.split())
