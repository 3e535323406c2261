"""search, list, show and stats."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cursor_chat_history.cli.commands import options
from cursor_chat_history.cli.commands.options import (
    Agent,
    AsJson,
    FileGlob,
    Keywords,
    Limit,
    Offset,
    Project,
    Since,
    Until,
    When,
)
from cursor_chat_history.store.search.request import Search, SearchType

if TYPE_CHECKING:
    from cursor_chat_history.store.database import Store


def search(
    query: Annotated[list[str] | None, Argument(help='Words, a question or a "quoted phrase".')] = None,
    keywords: Keywords = None,
    every: Annotated[bool, Option("--all-keywords", help="Need every keyword, not just one.")] = False,
    like: Annotated[str, Option("--like", help="A pattern with SQL's % and _.")] = "",
    type_: Annotated[
        SearchType, Option("--type", help="Look only in files' paths or code, or for a project.")
    ] = "all",
    code: Annotated[bool, Option(help="Count matches in code and commands.")] = True,
    project: Project = None,
    agent: Agent = None,
    when: When = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 10,
    offset: Offset = 0,
    as_json: AsJson = False,
) -> None:
    """Search every message, title, path and command."""
    from cursor_chat_history.cli import session
    from cursor_chat_history.cli.views import conversations, terminal
    from cursor_chat_history.store import search_conversations

    wanted = Search(
        " ".join(query or ()), keywords or (), "AND" if every else "OR", like, type_, code, os.getcwd()
    )
    only = options.filter_of(project, agent, when, since, until)
    with session.refreshed() as sync:
        found = search_conversations(sync.store, wanted, only, limit=limit, offset=offset)
        if as_json:
            return terminal.print_json(found.to_json())
        if found.partial:
            terminal.hint("Nothing matches every term in one place. These are the best partial matches.")
        terminal.show(conversations.results(found.conversations, conversations.shortener(sync.store)))
        return _say_what_is_left(
            sync.store, offset + found.total_results, found.total_found, "Try fewer words or filters."
        )


def list_(
    project: Project = None,
    agent: Agent = None,
    when: When = None,
    since: Since = None,
    until: Until = None,
    file: FileGlob = None,
    keywords: Keywords = None,
    related_to: Annotated[
        str | None, Option("--related-to", help="Rank by likeness to this conversation.")
    ] = None,
    min_quality: Annotated[int, Option(min=0, max=100, help="The lowest quality score to show.")] = 0,
    limit: Limit = 20,
    offset: Offset = 0,
    as_json: AsJson = False,
) -> None:
    """List conversations, newest first."""
    from cursor_chat_history.cli import session
    from cursor_chat_history.cli.views import conversations, terminal
    from cursor_chat_history.store import list_conversations

    only = replace(
        options.filter_of(project, agent, when, since, until, file, keywords), min_quality=min_quality
    )
    with session.refreshed() as sync:
        found = list_conversations(
            sync.store,
            only,
            limit=limit,
            offset=offset,
            related_to=related_to,
            with_quality=bool(min_quality),
        )
        if as_json:
            return terminal.print_json(found.to_json())
        terminal.show(conversations.listing(found.conversations, conversations.shortener(sync.store)))
        return _say_what_is_left(
            sync.store, offset + len(found.conversations), found.total_found, "Try fewer filters."
        )


def show(
    conversation_id: Annotated[str, Argument(metavar="ID", help="A conversation's id, or the start of it.")],
    first: Annotated[int, Option("--from", min=1, help="The first message to show.")] = 1,
    last: Annotated[int | None, Option("--to", min=1, help="The last message to show.")] = None,
    brief: Annotated[bool, Option("--brief", help="Only prompts and replies.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show a conversation, with its tool calls and diffs."""
    from cursor_chat_history.cli import session
    from cursor_chat_history.cli.views import conversations, terminal
    from cursor_chat_history.store import read_conversation

    with session.refreshed() as sync:
        whole = read_conversation(sync.store, conversation_id, first, last)
        if as_json:
            return terminal.print_json(whole.to_json())
        return terminal.show(
            conversations.transcript(whole, conversations.shortener(sync.store), brief=brief)
        )


def stats(
    project: Project = None,
    agent: Agent = None,
    when: When = None,
    since: Since = None,
    until: Until = None,
    as_json: AsJson = False,
) -> None:
    """Chart activity, agents, files and languages."""
    from cursor_chat_history.cli import session
    from cursor_chat_history.cli.views import figures, terminal
    from cursor_chat_history.store.queries.analytics import analytics

    only = options.filter_of(project, agent, when, since, until)
    with session.refreshed() as sync:
        found = analytics(sync.store, only, ("files", "languages", "temporal", "size"))
        if as_json:
            return terminal.print_json(found.to_json())
        terminal.show(figures.figures(found))
        total = found.overview.total_conversations
        return _say_what_is_left(sync.store, total, total, "Try fewer filters.")


def _say_what_is_left(store: "Store", shown: int, total: int, advice: str) -> None:
    from cursor_chat_history.cli.views import terminal
    from cursor_chat_history.store import list_conversations

    if shown < total:
        terminal.hint(f"\n{total - shown:,} more. Add --offset {shown}, or raise --limit.")
    elif not total and (held := list_conversations(store, limit=1).total_found):
        terminal.hint(f"No conversation matches, of {held:,}. {advice}")
    elif not total:
        terminal.hint("No conversations were found on this machine. `doctor` says where we looked.")
