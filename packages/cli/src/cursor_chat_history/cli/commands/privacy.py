"""forget and exclude."""

import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from cursor_chat_history.cli.commands.options import AsJson, Yes
from cursor_chat_history.store.errors import HistoryError

if TYPE_CHECKING:
    from cursor_chat_history.hooks.sync.run import Sync
    from cursor_chat_history.store.recording.forgetting import Kind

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
    from cursor_chat_history.cli import session
    from cursor_chat_history.store.queries.reading import outline_conversation

    with session.refreshed() as sync:
        if lift or not conversation_id:
            return _list_or_lift(sync, "conversation", conversation_id, as_json)
        chat = outline_conversation(sync.store, conversation_id)
        _confirm(f"Forget {chat.conversation_id}, {chat.title or chat.first_message!r}, and its links?", yes)
        return _remove(sync, "conversation", chat.conversation_id, as_json)


def exclude(
    path: Annotated[
        str | None, typer.Argument(help="A project's folder. Without one, list what is excluded.")
    ] = None,
    lift: _Lift = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Forget a project's conversations, and record no more of them."""
    from cursor_chat_history.cli import session
    from cursor_chat_history.hooks.git.checkouts import real_path
    from cursor_chat_history.store.recording.forgetting import conversations_under
    from cursor_chat_history.store.text.words import counted

    folder = real_path(os.path.expanduser(path)) if path else None
    # Not refreshed: that would record the very conversations that are to be kept out.
    with session.opened() as sync:
        if lift or not folder:
            return _list_or_lift(sync, "project", folder, as_json)
        held = counted(len(conversations_under(sync.store, folder)), "conversation")
        missing = "" if os.path.isdir(folder) else ", which does not exist here,"
        _confirm(f"Exclude {folder}{missing} and forget the {held} that worked there?", yes)
        return _remove(sync, "project", folder, as_json)


def _confirm(question: str, yes: bool) -> None:
    from cursor_chat_history.store.text.words import printable

    try:
        agreed = yes or typer.confirm(printable(question), err=True)
    except typer.Abort:
        agreed = False
    if not agreed:
        raise HistoryError(
            "Nothing was removed."
            + ("" if sys.stdin.isatty() else " Add --yes to go on without being asked.")
        )


def _remove(sync: "Sync", kind: "Kind", name: str, as_json: bool) -> None:
    from cursor_chat_history.claudemd.timelines import Timelines
    from cursor_chat_history.cli.views import terminal
    from cursor_chat_history.hooks.sync.notes import apply_waiting_notes
    from cursor_chat_history.mcp_server.context.folder import remove_context_files
    from cursor_chat_history.store.queries.timelines import conversation_folders
    from cursor_chat_history.store.recording import forgetting
    from cursor_chat_history.store.text.words import counted

    with sync.exclusively():
        apply_waiting_notes(sync.store)
        ids = [name] if kind == "conversation" else forgetting.conversations_under(sync.store, name)
        with sync.store.reading() as transaction:
            folders = conversation_folders(transaction, ids)
        forks = forgetting.forget(sync.store, kind, name, ids)
        remove_context_files(ids)
        outcomes = Timelines(sync.store).withdraw(folders)
        sync.store.compact()
    for outcome in outcomes:
        if outcome.action == "failed":
            terminal.warn(f"{outcome.path} may still show it: {outcome.reason}.")
    for fork in forks:
        terminal.warn(f"{fork} is a fork that shares messages with it. Forget that too if they must go.")
    if as_json:
        return terminal.print_json({kind: name, "forgotten": ids, "forks": forks})
    return terminal.say(f"Forgot {counted(len(ids), 'conversation')}. The agents' own copies are untouched.")


def _list_or_lift(sync: "Sync", kind: "Kind", name: str | None, as_json: bool) -> None:
    from cursor_chat_history.cli.views import terminal
    from cursor_chat_history.store.recording import forgetting

    with sync.exclusively():
        names = [forgetting.lift(sync.store, kind, name)] if name else forgetting.exclusions(sync.store, kind)
    if as_json:
        return terminal.print_json({"lifted" if name else "keptOut": names})
    return terminal.say(
        f"{names[0]} will be read again by the next sync." if name else "\n".join(names) or "None."
    )
