"""The `share` commands."""

import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from cursor_chat_history.cli import session
from cursor_chat_history.cli.commands.options import AsJson, DryRun, Yes
from cursor_chat_history.cli.views import sharing, terminal
from cursor_chat_history.store import HistoryError
from cursor_chat_history.store.text import counted

if TYPE_CHECKING:
    from cursor_chat_history.linker.sharing import Draft

app = typer.Typer(
    help="Give your team the reasons, and get theirs, through git.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

_Remote = Annotated[str | None, Option("--remote", help="By default `origin`, or else the only one.")]
_QUESTION = "Publish this? Answer yes, no, or what to drop (such as q1a2b3c4, a chat's id or a commit)"


@app.command()
def push(
    revisions: Annotated[
        str | None,
        Argument(metavar="[RANGE]", help="Such as main..HEAD. By default, all that the remote has."),
    ] = None,
    drop: Annotated[
        list[str] | None,
        Option("--drop", help="Leave out a quote, conversation or commit, now and later. May be repeated."),
    ] = None,
    again: Annotated[bool, Option("--again", help="Also offer what you once dropped or retracted.")] = False,
    remote: _Remote = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Publish the reasons for your commits, after showing what will leave."""
    with session.refreshed(waits=True) as history:
        exchange = history.exchange(os.getcwd(), remote)
        with terminal.progress() as progress:
            draft = exchange.draft(revisions, progress, offers_again=again).without(drop or ())
        asks = bool(draft.records) and not (yes or dry_run)
        if asks:
            draft = _as_agreed(draft, to_stderr=as_json)
        elif draft.records and not as_json:
            terminal.show(sharing.preview(draft), paged=dry_run)
        if not dry_run:
            exchange.push(draft)
    for remark in sharing.left_out(draft):
        terminal.hint(remark)
    if as_json:
        terminal.print_json(sharing.draft_as_json(draft) | {"pushed": bool(draft.records) and not dry_run})
    elif not draft.records:
        terminal.say(f"There is nothing new to share with {draft.remote}.")
    elif dry_run:
        terminal.say("Nothing was sent.")
    else:
        commits = counted(len(draft.records), "commit")
        terminal.say(f"Shared the reasons for {commits}. Your team gets them with `share pull`.")


def _as_agreed(draft: "Draft", *, to_stderr: bool) -> "Draft":
    """Show the draft and ask, and do so again each time that something is dropped from it."""
    shown = None
    while draft.records:
        if draft is not shown and to_stderr:
            terminal.hint(terminal.plain(sharing.preview(draft)))
        elif draft is not shown:
            terminal.show(sharing.preview(draft))
        shown = draft
        try:
            answer = typer.prompt(_QUESTION, default="no", err=True).strip()
        except typer.Abort:
            answer = "no"
        if answer.lower() in ("y", "yes"):
            break
        if answer.lower() in ("n", "no"):
            advice = "" if sys.stdin.isatty() else " Add --yes to go on without being asked."
            raise HistoryError(f"Nothing was sent.{advice}")
        try:
            draft = draft.without(answer.replace(",", " ").split())
        except HistoryError as error:
            terminal.warn(str(error))
    return draft


@app.command()
def pull(remote: _Remote = None, as_json: AsJson = False) -> None:
    """Fetch the reasons that your team has shared."""
    with session.opened() as history:
        exchange = history.exchange(os.getcwd(), remote)
        changed, totals = exchange.pull()
        session.sync(history, os.getcwd())  # the notes may be on older commits than it has recorded
    if exchange.is_shallow:
        terminal.warn(
            "This clone is shallow, so `why` cannot see which commit wrote an older line. "
            "Run `git fetch --unshallow`."
        )
    for cause, count in totals.skipped.items():
        terminal.warn(f"Skipped {counted(count, 'note')}: {sharing.SKIPPED[cause]}.")
    if as_json:
        terminal.print_json({"remote": exchange.remote, "changedNotes": changed, **totals._asdict()})
    elif totals.commits:
        terminal.say(
            f"{counted(changed, 'note')} changed. {exchange.remote} has reasons for "
            f"{counted(totals.commits, 'commit')}, shared by {', '.join(totals.writers)}."
        )
    else:
        terminal.say(f"No reasons are shared on {exchange.remote}. `share push` publishes yours.")


@app.command()
def retract(
    name: Annotated[
        str, Argument(metavar="ID", help="A conversation, a commit, or a quote such as q1a2b3c4.")
    ],
    remote: _Remote = None,
    as_json: AsJson = False,
) -> None:
    """Withdraw reasons that you have shared."""
    with session.refreshed(waits=True) as history:
        retraction = history.exchange(os.getcwd(), remote).retract(name)
    terminal.hint(
        "Teammates lose them at their next `share pull`. The words stay in the history of your notes, and in "
        "any copy that was made. If one was a secret, change it."
    )
    if as_json:
        terminal.print_json({"retracted": retraction.name, "commits": retraction.commits})
    else:
        terminal.say(
            f"Retracted {retraction.name} from the notes on {counted(len(retraction.commits), 'commit')}."
        )
