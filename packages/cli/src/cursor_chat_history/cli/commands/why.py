"""The `why` command."""

import os
import re
import shlex
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Context, Option

from cursor_chat_history.cli import session
from cursor_chat_history.cli.asking import TIMEOUT_SECONDS, Ask, AskAgain, Asking, AskTimeout, AskWith
from cursor_chat_history.cli.commands.options import AsJson, Limit
from cursor_chat_history.cli.views import terminal
from cursor_chat_history.cli.views.why import ReasonsView
from cursor_chat_history.store import InvalidInputError

if TYPE_CHECKING:
    from cursor_chat_history.linker import FileAnswer, History, Target

# A file's name may have spaces too, so a question must begin or end like one.
_QUESTION = re.compile(
    r"(?:why|what|when|where|who|how|which|is|are|was|were|do|does|did|has|have|can)\s.*|.*\s.*\?",
    re.IGNORECASE,
)


def why(
    context: Context,
    target: Annotated[
        str,
        Argument(
            help="FILE, FILE:LINE, FILE:LINE-LINE, FILE#L12, FILE:FUNCTION, COMMIT, or a range such as "
            "main...HEAD. A file's name alone will do, if only one file has it."
        ),
    ],
    full: Annotated[bool, Option("--full", help="Cut nothing short.")] = False,
    with_history: Annotated[
        bool, Option("--history", help="Also show the earlier changes to the lines, with their reasons.")
    ] = False,
    format_: Annotated[
        Literal["text", "markdown", "md", "json"],
        Option("--format", help="Markdown is for other people, and has only what is fit to publish."),
    ] = "text",
    limit: Limit = 5,
    ask: Ask = False,
    ask_with: AskWith = None,
    ask_again: AskAgain = False,
    ask_timeout: AskTimeout = TIMEOUT_SECONDS,
    as_json: AsJson = False,
) -> None:
    """Show the reasons behind a line, a function, a file, a commit or a branch."""
    from cursor_chat_history.linker import Target

    asked = Target.parse(target, os.getcwd())
    asked.start_blaming()

    from cursor_chat_history.linker import FileAnswer
    from cursor_chat_history.linker.why.results import RangeConversations

    _refuse_a_question([target, *context.args], asked)
    asking = Asking.of(ask, ask_with, ask_again, ask_timeout)
    as_json = as_json or format_ == "json"
    is_for_others = format_ in ("markdown", "md") and not as_json
    with session.refreshed(asked.folder) as history:
        if asking:
            from cursor_chat_history.linker.ask.plan import subjects_in

            answer_to = history.why_for_others if is_for_others else history.why
            usual = answer_to(asked, limit, with_history=with_history)
            subjects = subjects_in(usual.context if isinstance(usual, FileAnswer) else usual)
            asking.about(history, subjects, asked.folder)
        if is_for_others:
            _print_markdown(history, asked, limit, with_history)
            return
        most_explained = None if as_json or full else limit
        answer = history.why(asked, limit, with_history=with_history, most_explained=most_explained)
        view = ReasonsView(history.short_id, is_full=full, most_explained=most_explained)
        if as_json:
            whole = answer.context if isinstance(answer, FileAnswer) else answer
            terminal.print_json(whole.to_json(uncut=full))
        elif isinstance(answer, RangeConversations):
            terminal.show(view.of_range(answer))
        elif not isinstance(answer, FileAnswer):
            terminal.show(view.of_commit(answer))
        elif answer.code:
            _show_lines(answer, view, limit)
        else:
            _show_file(history, answer, view, asked)


def _refuse_a_question(words: list[str], asked: "Target") -> None:
    """Point to `search` if we were given a question, with or without quotation marks around it."""
    text = " ".join(words)
    if len(words) > 1 and not _QUESTION.fullmatch(text):
        raise InvalidInputError(f"`why` takes one file, commit or range, and was given {len(words)}.")
    if len(words) > 1 or (asked.may_be_commit and _QUESTION.fullmatch(text)):
        raise InvalidInputError(
            "`why` takes a file, a line or a commit. For a question in words, run: "
            f"cursor-chat-history-mcp search {shlex.quote(text)}"
        )


def _print_markdown(history: "History", asked: "Target", limit: int, with_history: bool) -> None:
    from cursor_chat_history.cli.views import markdown
    from cursor_chat_history.linker.why.results import FileContext

    found = history.why_for_others(asked, limit, with_history=with_history)
    if isinstance(found, FileContext):
        print(*markdown.of_file(found, history.short_id), sep="\n\n")
    else:
        print(*markdown.of_branch(found), sep="\n\n")


def _show_lines(answer: "FileAnswer", view: ReasonsView, limit: int) -> None:
    changes = answer.context.history
    lines = list(view.of_lines(answer.context, answer.code))
    if changes is not None:
        lines += view.of_history(changes)
    terminal.show(lines)
    if changes and len(changes) == limit:
        terminal.hint("\nThere may be earlier changes. Raise --limit.")


def _show_file(history: "History", answer: "FileAnswer", view: ReasonsView, asked: "Target") -> None:
    from cursor_chat_history.linker.why.target import name_file

    context = answer.context
    is_folder = os.path.isdir(name_file(history.store, asked.name, asked.asked_in).location)
    terminal.show(view.of_file(context, is_folder=is_folder))
    left = context.total_conversations - len(context.conversations)
    if not context.conversations:
        where = "in this folder" if is_folder else "on this file"
        terminal.hint(f"No conversation that worked {where} was found on this machine.")
    elif left > 0:
        narrower = "one of its files." if is_folder else f"a line: {asked.name}:LINE"
        terminal.hint(f"\n{left:,} more. Raise --limit, or ask about {narrower}")
