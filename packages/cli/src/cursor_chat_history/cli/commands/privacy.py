"""The `forget` and `exclude` commands."""

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from cursor_chat_history.cli import session
from cursor_chat_history.cli.commands.options import AsJson, Yes
from cursor_chat_history.cli.views import terminal
from cursor_chat_history.store import HistoryError, NotFoundError
from cursor_chat_history.store.words import counted, printable

if TYPE_CHECKING:
    from cursor_chat_history.linker import History, Removal
    from cursor_chat_history.store.read.exclusions import ExclusionKind

_Lift = Annotated[bool, typer.Option("--lift", help="Let it in again. What the agent still has comes back.")]


def forget(
    conversation_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Without one, list what is forgotten.")
    ] = None,
    lift: _Lift = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Remove a conversation from all our files, for good."""
    with session.refreshed(waits=True) as history:
        if lift or not conversation_id:
            _list_or_lift(history, "conversation", conversation_id, as_json)
            return
        with suppress(NotFoundError):  # an earlier run may have been interrupted, and is then finished
            chat = history.outline(conversation_id)
            _confirm(
                f"Forget {chat.conversation_id}, {chat.title or chat.first_message!r}, and its links?", yes
            )
        removal = history.forget(conversation_id)
    _report_removal(removal, "conversation", removal.conversation_ids[0], as_json)


def exclude(
    path: Annotated[
        str | None, typer.Argument(help="A project's folder. Without one, list what is excluded.")
    ] = None,
    lift: _Lift = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Forget a project's conversations, and record no more of them."""
    # Not refreshed: that would record the very conversations that are to be kept out.
    with session.opened() as history:
        if not path:
            history.notice_moves(None)
            _list_or_lift(history, "project", None, as_json)
            return
        folder = history.project_folder(path)
        if lift:
            _list_or_lift(history, "project", folder, as_json)
            return
        stored = counted(len(history.conversations_under(folder)), "conversation")
        missing = "" if os.path.isdir(folder) else ", which does not exist here,"
        _confirm(f"Exclude {folder}{missing} and forget the {stored} that worked there?", yes)
        removal = history.exclude(folder)
    _report_removal(removal, "project", folder, as_json)


def warn_of_remains(removal: "Removal") -> None:
    """Warn of each file, fork and remote that may still have some of what was removed."""
    for timeline in removal.unwritten_timelines:
        terminal.warn(f"{timeline.path} may still show it: {timeline.reason}. Each sync will try again.")
    for fork in removal.forks:
        terminal.warn(f"{fork} is a fork that shares messages with it. Forget that too if they must go.")
    for file in removal.damaged_stores:
        terminal.warn(f"{file} is a damaged store, and may hold it too. Delete that if you do not need it.")
    for shared in removal.published:
        terminal.warn(
            f"Reasons from {shared} were shared, and are still on the remote. "
            f"To withdraw them, run `share retract {shared}` in that repository."
        )


def _confirm(question: str, yes: bool) -> None:
    """Ask, unless `--yes` was given, and raise an error on any answer but yes."""
    with suppress(typer.Abort):
        if yes or typer.confirm(printable(question), err=True):
            return
    advice = "" if sys.stdin.isatty() else " Add --yes to go on without being asked."
    raise HistoryError(f"Nothing was removed.{advice}")


def _report_removal(removal: "Removal", kind: "ExclusionKind", name: str, as_json: bool) -> None:
    warn_of_remains(removal)
    if as_json:
        lists = {"forgotten": removal.conversation_ids, "forks": removal.forks, "shared": removal.published}
        terminal.print_json({kind: name, **lists})
    else:
        forgotten = counted(len(removal.conversation_ids), "conversation")
        terminal.say(f"Forgot {forgotten}. The agents' own copies are untouched.")


def _list_or_lift(history: "History", kind: "ExclusionKind", name: str | None, as_json: bool) -> None:
    """Lift the exclusion of `name` or, without one, list the exclusions of this kind."""
    if name:
        lifted = history.remove_exclusion(kind, name)
        data = {"lifted": [lifted]}
        text = f"{lifted} will be read again by the next sync."
    else:
        names = history.exclusions(kind)
        data = {"keptOut": names}
        text = "\n".join(names) or "None."
    terminal.report(text, data, as_json=as_json)
