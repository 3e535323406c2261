"""forget and exclude."""

import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from cursor_chat_history.cli.commands.options import AsJson, Yes
from cursor_chat_history.store.errors import HistoryError, NotFoundError

if TYPE_CHECKING:
    from cursor_chat_history.hooks.sync.run import Sync
    from cursor_chat_history.store.recording.exclusion_list import Kind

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
    from cursor_chat_history.store.recording.forgetting import exclusion_named

    with session.refreshed() as sync:
        if lift or not conversation_id:
            return _list_or_lift(sync, "conversation", conversation_id, as_json)
        try:
            chat = outline_conversation(sync.store, conversation_id)
        except NotFoundError as error:
            try:  # an earlier run may have been interrupted
                name = exclusion_named(sync.store, "conversation", conversation_id)
            except NotFoundError:
                raise error from None
            return _remove(sync, "conversation", name, as_json)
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
    from cursor_chat_history.cli.wiring import checkout_of
    from cursor_chat_history.hooks.git.checkouts import real_path
    from cursor_chat_history.hooks.sync.identity import check_known_places
    from cursor_chat_history.store.recording.forgetting import conversations_under
    from cursor_chat_history.store.text.words import counted

    folder = real_path(os.path.expanduser(path)) if path else None
    # Not refreshed: that would record the very conversations that are to be kept out.
    with session.opened() as sync:
        # The project may have moved here since it was last seen.
        check_known_places(sync.store, checkout_of(folder))
        if lift or not folder:
            return _list_or_lift(sync, "project", folder, as_json)
        with sync.store.reading() as transaction:
            held = counted(len(conversations_under(transaction, folder)), "conversation")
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
    from cursor_chat_history.hooks.sync.identity import check_known_places
    from cursor_chat_history.hooks.sync.notes import apply_waiting_notes
    from cursor_chat_history.store.recording import forgetting
    from cursor_chat_history.store.schema.recovery import damaged_files
    from cursor_chat_history.store.text.words import counted

    with sync.exclusively():
        ids, forks = forgetting.forget(sync.store, kind, name)
        check_known_places(sync.store, None)
        apply_waiting_notes(sync.store)  # they may hold its edits
        outcomes = Timelines(sync.store).write_owed()
        sync.finish_removals()
    for outcome in outcomes:
        if outcome.action in ("failed", "postponed"):
            terminal.warn(f"{outcome.path} may still show it: {outcome.reason}. Each sync will try again.")
    for fork in forks:
        terminal.warn(f"{fork} is a fork that shares messages with it. Forget that too if they must go.")
    for file in damaged_files(sync.store.path):
        terminal.warn(f"{file} is a damaged store, and may hold it too. Delete that if you do not need it.")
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
