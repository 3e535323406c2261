"""The `share` commands: `push`, `pull` and `retract`."""

import os
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from cursor_chat_history.cli import session
from cursor_chat_history.cli.asking import TIMEOUT_SECONDS, Ask, Asking, AskTimeout, AskWith
from cursor_chat_history.cli.commands.options import AsJson
from cursor_chat_history.cli.views import sharing, terminal
from cursor_chat_history.store.words import counted

if TYPE_CHECKING:
    from cursor_chat_history.linker.sharing.draft import Draft

app = typer.Typer(
    help="Give your team the reasons, and get theirs, through git.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

_Remote = Annotated[str | None, Option("--remote", help="By default `origin`, or else the only one.")]
_Message = Annotated[
    str | None, Option("--message", "-m", help="For the notes' commit, if your host has rules for messages.")
]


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
    include: Annotated[
        list[str] | None, Option("--include", help="Put in a quote that is held back. May be repeated.")
    ] = None,
    again: Annotated[bool, Option("--again", help="Also offer what you once dropped or retracted.")] = False,
    ask: Ask = False,
    ask_with: AskWith = None,
    ask_timeout: AskTimeout = TIMEOUT_SECONDS,
    message: _Message = None,
    remote: _Remote = None,
    yes: Annotated[
        bool, Option("--yes", "-y", help="Do not ask first. What is held back stays here.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show what would leave, and send nothing. A --drop is remembered.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Publish the reasons for your commits, after showing what will leave."""
    from cursor_chat_history.cli.review import PushReview

    asking = Asking.of(ask, ask_with, again=False, timeout_seconds=ask_timeout)
    with session.refreshed(waits=True) as history:
        exchange = history.exchange(os.getcwd(), remote)

        def new_draft() -> "Draft":
            with terminal.progress() as progress:
                return exchange.draft(revisions, progress, offers_again=again, replaces=bool(include))

        draft = new_draft()
        if asking and asking.about(history, draft.explained, os.getcwd(), yes=yes):
            draft = new_draft()
        review = PushReview(history, exchange, draft, to_stderr=as_json)
        for error in review.change(drop or (), include or ()):
            raise error
        if not (yes or dry_run or review.draft.is_empty):
            review.ask()
        elif not as_json:
            review.show(paged=dry_run)
        draft = review.draft
        if not dry_run:
            exchange.push(draft, message)
    for remark in sharing.left_out(draft):
        terminal.hint(remark)
    if as_json:
        terminal.print_json(sharing.draft_as_json(draft) | {"pushed": not (draft.is_empty or dry_run)})
    else:
        terminal.say(_push_outcome(draft, dry_run))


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
    message: _Message = None,
    remote: _Remote = None,
    as_json: AsJson = False,
) -> None:
    """Withdraw reasons that you have shared."""
    with session.refreshed(waits=True) as history:
        retraction = history.exchange(os.getcwd(), remote).retract(name, message)
    terminal.hint(
        "Teammates lose them at their next `share pull`. The words stay in the history of your notes, and in "
        "any copy that was made. If one was a secret, change it."
    )
    for other in retraction.other_conversations:
        terminal.warn(f"{other} lost a quote too, which had one of the same sentences.")
    for other in retraction.other_remotes:
        terminal.warn(f"{other} has some of it too. `share push --remote {other}` withdraws it there.")
    text = f"Retracted {retraction.name} from the notes on {counted(len(retraction.commits), 'commit')}."
    terminal.report(text, {"retracted": retraction.name, "commits": retraction.commits}, as_json=as_json)


def _push_outcome(draft: "Draft", dry_run: bool) -> str:
    if draft.is_empty:
        return f"There is nothing new to share with {draft.remote}."
    if dry_run:
        warning = f" {sharing.FOR_GOOD}" if draft.records else ""
        return f"This would {sharing.what_would_happen(draft)}.{warning} Nothing was sent."
    sentences = []
    if draft.records:
        quotes = f"{counted(len(draft.quotes), 'quote')} for {counted(len(draft.records), 'commit')}"
        sentences.append(f"Shared {quotes} on {draft.remote}. Your team gets them with `share pull`.")
    if draft.withdrawals:
        notes = counted(len({each.commit_hash for each in draft.withdrawals}), "note")
        sentences.append(f"Withdrew from {notes}. The words stay in the history of your notes.")
    return " ".join(sentences)
