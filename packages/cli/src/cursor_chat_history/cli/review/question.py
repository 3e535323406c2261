"""The question before a push. It is asked again after each answer that is neither yes nor no."""

from __future__ import annotations

import sys
from collections.abc import Collection
from typing import TYPE_CHECKING

import typer

from cursor_chat_history.cli.review.editing import edit_list
from cursor_chat_history.cli.views import sharing, terminal
from cursor_chat_history.store import HistoryError
from cursor_chat_history.store.text import counted, printable

if TYPE_CHECKING:
    from cursor_chat_history.linker import History
    from cursor_chat_history.linker.sharing import Draft, Exchange


class Review:
    """A draft, as the user changes it. Each drop is remembered at once, whatever they answer in the end."""

    def __init__(self, history: History, exchange: Exchange, draft: Draft, *, to_stderr: bool) -> None:
        self.draft = draft
        self._history = history
        self._exchange = exchange
        self._to_stderr = to_stderr

    def change(self, dropped: Collection[str], put_in: Collection[str]) -> list[HistoryError]:
        """Returns an error for each name that fits nothing."""
        self.draft, errors = self._exchange.drop(self.draft, dropped)
        for label in put_in:
            try:
                self.draft = self.draft.including(label)
            except HistoryError as error:
                errors.append(error)
        return errors

    def show(self, *, paged: bool = True) -> None:
        lines = sharing.preview(self.draft, self._history.short_id)
        if self._to_stderr:
            terminal.hint(terminal.plain(lines))
        else:
            terminal.show(lines, paged=paged)

    def ask(self) -> None:
        """Return once the user has said yes, or has dropped everything."""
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
        """A pager may have been left early, so the question itself has all that one must know."""
        action = sharing.what_would_happen(self.draft)
        sentences = [f"{action[0].upper()}{action[1:]}?"]
        answers = "yes, no, edit, show, or what to drop (a quote's label, a chat or a commit)"
        if self.draft.records:
            sentences.append(sharing.FOR_GOOD)
        if self.draft.held_back:
            sentences.append(f"Held back: {counted(len(self.draft.held_back), 'quote')}. +LABEL puts one in.")
        return printable("\n".join([*sentences, f"Answer {answers}"]))

    def _carry_out(self, answer: str) -> None:
        if answer.lower() in ("s", "show"):
            self.show()
            return
        before = self.draft
        if answer.lower() in ("e", "edit"):
            dropped, put_in = edit_list(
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
        self._tell_changes(before)

    def _tell_changes(self, before: Draft) -> None:
        earlier = {quote.text for quote in before.quotes}
        gone = earlier - {quote.text for quote in self.draft.quotes}
        if len(self.draft.withdrawals) > len(before.withdrawals):
            terminal.hint(f"{self.draft.remote} already has some of that, so a yes also withdraws it.")
        if gone:
            terminal.hint(f"Took out {counted(len(gone), 'quote')}.")
        new = [sharing.quote_line(quote) for quote in self.draft.quotes if quote.text not in earlier]
        if new:
            terminal.hint(f"Put in:\n{terminal.plain(new)}")
