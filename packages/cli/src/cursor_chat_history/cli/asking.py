"""`--ask`: saying what it will cost, asking the user's own model, and saying what came of it."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer
from typer import Option

from cursor_chat_history.cli.views import terminal
from cursor_chat_history.store.words import counted

if TYPE_CHECKING:
    from cursor_chat_history.linker import History
    from cursor_chat_history.linker.ask.choosers import Chooser
    from cursor_chat_history.linker.ask.plan import AskPlan
    from cursor_chat_history.linker.reasons.subject import Subject

TIMEOUT_SECONDS = 120
_CALLS_WITHOUT_CONSENT = 3

Ask = Annotated[
    bool,
    Option("--ask", help="Have the agent that held each conversation choose the reasons. It is remembered."),
]
AskWith = Annotated[
    str | None,
    Option("--ask-with", metavar="AGENT|COMMAND", help="Ask this agent, or a command such as a local model."),
]
AskAgain = Annotated[bool, Option("--ask-again", help="Ask even where a model has chosen before.")]
AskTimeout = Annotated[
    int, Option("--ask-timeout", metavar="SECONDS", min=1, max=10**6, help="How long one call may take.")
]


class Asking(NamedTuple):
    """What the user's flags say of asking a model."""

    chooser: Chooser | None
    """None for the agent that held each conversation."""
    again: bool
    timeout_seconds: int

    @classmethod
    def of(cls, ask: bool, ask_with: str | None, again: bool, timeout_seconds: int) -> Asking | None:
        """None unless one of the flags asks for it."""
        if ask_with is None:
            return cls(None, again, timeout_seconds) if ask or again else None
        from cursor_chat_history.linker.ask.choosers import chooser_named

        return cls(chooser_named(ask_with, os.getcwd()), again, timeout_seconds)

    def about(self, history: History, subjects: Iterable[Subject], folder: str, *, yes: bool = False) -> bool:
        """Ask about these, and tell whether any choice was stored. A failure gives only a warning."""
        plan = history.plan_asking(subjects, folder, self.chooser, again=self.again)
        _describe(plan)
        calls = sum(map(len, plan.prompts.values()))
        if not calls or not (yes or _is_agreed(calls)):
            return False
        with terminal.progress() as progress:
            outcome = plan.carry_out(self.timeout_seconds, progress)
            if outcome.answered:
                history.update_recall(progress)
        for problem in outcome.problems:
            terminal.warn(problem)
        return bool(outcome.answered)


def _describe(plan: AskPlan) -> None:
    if plan.answered_before:
        before = counted(plan.answered_before, "question")
        terminal.hint(f"A model has answered {before} before, which costs nothing now.")
    for cause, count in plan.unasked.items():
        terminal.warn(
            f"The usual answer stands for {counted(count, 'question')}: {cause}. "
            "--ask-with names an agent or a command to ask."
        )
    for cost in plan.costs():
        tokens = max(100, round(cost.tokens, -2))
        terminal.hint(
            f"Asking {cost.label} {counted(cost.questions, 'question')} will cost "
            f"{counted(cost.calls, 'call')}, with about {tokens:,} tokens of prompts."
        )
    if not (plan.prompts or plan.unasked or plan.answered_before):
        terminal.hint("No model was asked, since there are no passages to choose among.")


def _is_agreed(calls: int) -> bool:
    """Have a person agree to many calls. A script has agreed by giving the flag."""
    if calls <= _CALLS_WITHOUT_CONSENT or not sys.stdin.isatty():
        return True
    return typer.confirm(f"Make {calls:,} calls?", err=True)
