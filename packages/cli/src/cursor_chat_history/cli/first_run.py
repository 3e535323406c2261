"""The end of `setup`: the first sync, what it found, and one thing to try."""

from collections.abc import Iterator

import typer

from cursor_chat_history.claudemd import switching
from cursor_chat_history.cli import session
from cursor_chat_history.cli.views import terminal
from cursor_chat_history.hooks.git.checkouts import Checkout
from cursor_chat_history.hooks.sync.placing import follow
from cursor_chat_history.store.answers.analytics import Overview
from cursor_chat_history.store.answers.base import Answer
from cursor_chat_history.store.database import Store
from cursor_chat_history.store.queries.analytics import analytics
from cursor_chat_history.store.queries.filters import Filter
from cursor_chat_history.store.queries.links import conversation_commits
from cursor_chat_history.store.queries.timelines import settings_of
from cursor_chat_history.store.text.words import counted

_QUESTION = "Keep a short CLAUDE.md timeline in each folder that an agent edits here?"


class Found(Answer):
    overview: Overview
    timelines: bool
    try_next: str


def sync_and_summarise(checkout: Checkout | None, claudemd: bool | None, *, may_ask: bool) -> Found:
    with session.opened() as sync:
        timelines = bool(checkout and _choose_timelines(sync.store, checkout, claudemd, may_ask))
    with session.refreshed() as sync:
        overview = analytics(sync.store, Filter(), ()).overview
        results = conversation_commits(sync.store, project=checkout.top if checkout else None).results
    commit = next((item.commit.commit_hash[:8] for result in results for item in result.commits), None)
    command = f"why {commit}" if commit else "list" if overview.total_conversations else "demo"
    return Found(overview=overview, timelines=timelines, try_next=f"cursor-chat-history-mcp {command}")


def lines(found: Found) -> Iterator[terminal.Line]:
    overview = found.overview
    agents = ", ".join(f"{count:,} from {agent}" for agent, count in overview.agents.items())
    yield terminal.line()
    yield terminal.line(
        (f"Found {counted(overview.total_conversations, 'conversation')}", "bold"),
        f": {agents}." if agents else ".",
    )
    if overview.total_commits:
        yield terminal.line(
            f"{overview.linked_commits:,} of {counted(overview.total_commits, 'commit')} have one."
        )
    yield terminal.line(
        f"Folder timelines are {'on' if found.timelines else 'off'} here. Restart your editor to finish."
    )
    yield terminal.line("Try: ", (found.try_next, "cyan"))


def _choose_timelines(store: Store, checkout: Checkout, wanted: bool | None, may_ask: bool) -> bool:
    """A choice that was made before stands, unless a flag says otherwise."""
    with store.writing() as transaction:
        if not (repository := follow(transaction, checkout)):
            return False
        chosen = settings_of(transaction, repository.key).enabled
    if wanted is None and chosen is None and may_ask:
        wanted = typer.confirm(_QUESTION, default=False, err=True)
    if wanted:
        switching.enable(store, repository)
    elif wanted is False and (chosen or may_ask):
        switching.disable(store, repository)
    return bool(chosen if wanted is None else wanted)
