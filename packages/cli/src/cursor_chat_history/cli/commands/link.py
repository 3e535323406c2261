"""The `link` commands."""

import os
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from cursor_chat_history.cli.commands import setup
from cursor_chat_history.cli.commands.options import AsJson, Limit, Repo, project_named

app = typer.Typer(
    help="Install single hooks, and look at or correct links.", no_args_is_help=True, rich_markup_mode=None
)
for installer in (setup.install_cursor_hook, setup.install_claude_hook, setup.install_git_hook):
    app.command()(installer)

_Conversation = Annotated[str, Option("--conversation", help="A conversation's id, or the start of it.")]
_Commit = Annotated[str, Option("--commit", help="A commit's hash, or any name that git knows.")]


@app.command()
def capture_hook(
    event: Annotated[str, Option(help="The event, if the payload does not name it.")] = "",
) -> None:
    """Read a hook's payload on stdin. It always exits 0."""
    from cursor_chat_history.cli import BACKGROUND_SYNC
    from cursor_chat_history.hooks.capture import hook

    hook.capture_hook(["--event", event], BACKGROUND_SYNC)


@app.command()
def commit(
    repo: Repo = Path(),
    revision: Annotated[str, Option("--hash", help="The commit to link.")] = "HEAD",
    branch: Annotated[str | None, Option(help="The branch to record for it.")] = None,
    explain: Annotated[
        bool, Option("--explain", help="Also list the conversations that were declined, and why.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Record a commit and link it."""
    from cursor_chat_history.cli import session
    from cursor_chat_history.cli.views import conversations, reasons, terminal
    from cursor_chat_history.hooks.sync.on_demand import link_commit
    from cursor_chat_history.store import commit_conversations

    checkout = session.required_checkout(repo)
    with session.opened() as sync:
        commit_hash, declined = link_commit(sync, checkout, revision, branch)
        found, short = commit_conversations(sync.store, commit_hash), conversations.shortener(sync.store)
        if not as_json:
            refusals = reasons.of_declined(declined if explain else {}, short)
            return terminal.show([*reasons.of_commit(found, short, explained=explain), *refusals])
    candidates = [
        item.link.to_json() | {"score": f"{item.link.confidence:.2f}"} for item in found.conversations
    ]
    return terminal.print_json(
        {
            "commitHash": commit_hash,
            "branch": found.commit.branch,
            "changedFiles": found.commit.changed_files,
            "linksCreated": len(candidates),
            "candidates": candidates,
            **(
                {"declined": [{"conversationId": name, "reason": why} for name, why in declined.items()]}
                if explain
                else {}
            ),
        }
    )


@app.command()
def manual(
    conversation: _Conversation,
    commit: _Commit,
    files: Annotated[str | None, Option(help="Comma-separated. By default, those that both share.")] = None,
    confidence: Annotated[float, Option(help="From 0 to 1.")] = 1.0,
    as_json: AsJson = False,
) -> None:
    """Link a conversation to a commit by hand."""
    from cursor_chat_history.cli import session
    from cursor_chat_history.cli.views import terminal
    from cursor_chat_history.hooks.sync.on_demand import record_commit
    from cursor_chat_history.store.queries.links import propose_link
    from cursor_chat_history.store.recording.links import confirm_link

    names = None if files is None else [name.strip() for name in files.split(",") if name.strip()]
    with session.refreshed() as sync:
        commit_hash = record_commit(sync, commit, session.current_checkout())
        link = confirm_link(
            sync.store, propose_link(sync.store, conversation, commit_hash, names, confidence)
        )
    if as_json:
        return terminal.print_json(link.to_json())
    return terminal.say(f"Linked {link.conversation_id} to {commit_hash[:7]}.")


@app.command()
def remove(conversation: _Conversation, commit: _Commit, as_json: AsJson = False) -> None:
    """Unlink a conversation from a commit, and keep them apart."""
    from cursor_chat_history.cli import session
    from cursor_chat_history.cli.views import terminal
    from cursor_chat_history.hooks.sync.on_demand import record_commit
    from cursor_chat_history.store.queries.reading import outline_conversation
    from cursor_chat_history.store.recording.links import remove_link

    with session.refreshed() as sync:
        conversation_id = outline_conversation(sync.store, conversation).conversation_id
        commit_hash = record_commit(sync, commit, session.current_checkout())
        removed = remove_link(sync.store, conversation_id, commit_hash)
    if as_json:
        return terminal.print_json(
            {"conversationId": conversation_id, "commitHash": commit_hash, "removed": removed}
        )
    return terminal.say(f"{'Unlinked' if removed else 'They were not linked'}. They will stay apart.")


@app.command()
def list_conversation_links(
    conversation: Annotated[str | None, Option(help="One conversation; overrides the other filters.")] = None,
    workspace: Annotated[str | None, Option(help="A project's name or folder.")] = None,
    file: Annotated[str | None, Option(help="Conversations that worked with this file.")] = None,
    limit: Limit = 10,
    as_json: AsJson = False,
) -> None:
    """List conversations with their commits."""
    from cursor_chat_history.cli import session
    from cursor_chat_history.cli.views import conversations, reasons, terminal
    from cursor_chat_history.hooks.sync.on_demand import name_file
    from cursor_chat_history.store import conversation_commits

    project = project_named(workspace)
    with session.refreshed() as sync:
        name = (
            name_file(file, project if project and os.path.isabs(project) else os.getcwd()) if file else None
        )
        results = conversation_commits(
            sync.store, conversation, project=project, file=name, limit=limit
        ).results
        if not as_json:
            terminal.show(reasons.of_conversations(results, conversations.shortener(sync.store)))
            return (
                None
                if results
                else terminal.hint("No conversation matches. Try fewer filters, or see `doctor`.")
            )
    rows = [
        {"conversation": r.conversation.to_json(), "links": [c.to_json() for c in r.commits]} for r in results
    ]
    return terminal.print_json(rows[0] if conversation else {"conversations": rows})


@app.command()
def get_commit_links(
    revision: Annotated[str, Option("--hash", help="The commit.")], as_json: AsJson = False
) -> None:
    """List the conversations linked to a commit."""
    from cursor_chat_history.cli import session
    from cursor_chat_history.cli.views import conversations, reasons, terminal
    from cursor_chat_history.hooks.sync.on_demand import record_commit
    from cursor_chat_history.store import commit_conversations

    with session.refreshed() as sync:
        found = commit_conversations(sync.store, record_commit(sync, revision, session.current_checkout()))
        if not as_json:
            return terminal.show(reasons.of_commit(found, conversations.shortener(sync.store)))
    return terminal.print_json(
        {"commit": found.commit.to_json(), "links": [c.to_json() for c in found.conversations]}
    )
