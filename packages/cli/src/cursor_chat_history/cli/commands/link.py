"""The `link` commands, for single hooks and for links between conversations and commits."""

import os
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from cursor_chat_history.cli import session
from cursor_chat_history.cli.commands import setup
from cursor_chat_history.cli.commands.options import AsJson, Limit, Repo, project_named
from cursor_chat_history.cli.startup import BACKGROUND_SYNC
from cursor_chat_history.cli.views import terminal
from cursor_chat_history.cli.views.why import ReasonsView, of_declined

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
    from cursor_chat_history.hooks.capture_hook import capture_hook as capture

    capture(["--event", event], BACKGROUND_SYNC)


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
    work_tree = session.required_work_tree(repo)
    with session.opened() as history:
        found, declined = history.link_commit(revision, work_tree.top, branch)
        if not as_json:
            lines = list(ReasonsView(history.short_id).of_commit(found, explained=explain))
            if explain:
                lines += of_declined(declined, history.short_id)
            terminal.show(lines)
            return
    links = [item.link for item in found.conversations]
    data: dict[str, object] = {
        "commitHash": found.commit.commit_hash,
        "branch": found.commit.branch,
        "changedFiles": found.commit.changed_files,
        "linksCreated": len(links),
        "candidates": [link.to_json() | {"score": f"{link.confidence:.2f}"} for link in links],
    }
    if explain:
        data["declined"] = [{"conversationId": name, "reason": why} for name, why in declined.items()]
    terminal.print_json(data)


@app.command()
def manual(
    conversation: _Conversation,
    commit: _Commit,
    files: Annotated[str | None, Option(help="Comma-separated. By default, those that both share.")] = None,
    confidence: Annotated[float, Option(help="From 0 to 1.")] = 1.0,
    as_json: AsJson = False,
) -> None:
    """Link a conversation to a commit by hand."""
    names = None if files is None else [name.strip() for name in files.split(",") if name.strip()]
    with session.refreshed(waits=True) as history:
        link = history.confirm_link(
            history.propose_link(conversation, commit, os.getcwd(), names, confidence)
        )
    text = f"Linked {link.conversation_id} to {link.commit_hash[:7]}."
    terminal.report(text, link.to_json(), as_json=as_json)


@app.command()
def remove(conversation: _Conversation, commit: _Commit, as_json: AsJson = False) -> None:
    """Unlink a conversation from a commit, and keep them apart."""
    with session.refreshed(waits=True) as history:
        pair, removed = history.remove_link(conversation, commit, os.getcwd())
        if removed and history.has_shared(pair.conversation_id):
            terminal.hint("If this link was shared, the next `share push` withdraws it.")
    text = f"{'Unlinked' if removed else 'They were not linked'}. They will stay apart."
    data = {"conversationId": pair.conversation_id, "commitHash": pair.commit_hash, "removed": removed}
    terminal.report(text, data, as_json=as_json)


@app.command()
def list_conversation_links(
    conversation: Annotated[str | None, Option(help="One conversation; overrides the other filters.")] = None,
    workspace: Annotated[str | None, Option(help="A project's name or folder.")] = None,
    file: Annotated[str | None, Option(help="Conversations that worked with this file.")] = None,
    limit: Limit = 10,
    as_json: AsJson = False,
) -> None:
    """List conversations with their commits."""
    project = project_named(workspace)
    folder = project if project and os.path.isabs(project) else os.getcwd()
    with session.refreshed() as history:
        results = history.commits_of(
            conversation, project=project, file=file, folder=folder, limit=limit
        ).results
        if not as_json:
            terminal.show(ReasonsView(history.short_id).of_conversations(results))
            if not results:
                terminal.hint("No conversation matches. Try fewer filters, or see `doctor`.")
            return
    rows = [
        {"conversation": result.conversation.to_json(), "links": [item.to_json() for item in result.commits]}
        for result in results
    ]
    terminal.print_json(rows[0] if conversation else {"conversations": rows})


@app.command()
def get_commit_links(
    revision: Annotated[str, Option("--hash", help="The commit.")], as_json: AsJson = False
) -> None:
    """List the conversations linked to a commit."""
    with session.refreshed() as history:
        found = history.why_commit(revision, os.getcwd())
        if as_json:
            links = [item.to_json() for item in found.conversations]
            nearby = [item.to_json() for item in found.nearby]
            terminal.print_json({"commit": found.commit.to_json(), "links": links, "nearby": nearby})
        else:
            terminal.show(ReasonsView(history.short_id).of_commit(found))
