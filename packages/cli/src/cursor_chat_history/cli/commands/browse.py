"""The `search`, `list`, `show` and `stats` commands."""

import json
import os
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cursor_chat_history.cli import session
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
from cursor_chat_history.cli.views import conversations, terminal
from cursor_chat_history.cli.views.reports import stats_lines
from cursor_chat_history.store import Search
from cursor_chat_history.store.query import SearchType

if TYPE_CHECKING:
    from cursor_chat_history.linker import History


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
    file: FileGlob = None,
    limit: Limit = 10,
    offset: Offset = 0,
    as_json: AsJson = False,
) -> None:
    """Search every message, title, path and command."""
    wanted = Search(
        " ".join(query or ()), keywords or (), "AND" if every else "OR", like, type_, code, os.getcwd()
    )
    only = options.filter_of(project, agent, when, since, until, file)
    with session.refreshed() as history:
        found = history.search(wanted, only, limit=limit, offset=offset)
        history.add_work(found.conversations, os.getcwd())
        for note in found.notes or ():
            terminal.warn(note)
        if as_json:
            terminal.print_json(found.to_json())
            return
        if found.partial:
            terminal.hint("Nothing matches well. These are the best partial matches.")
        if found.nothing_relevant and not found.shared:
            terminal.hint("Nothing relevant was found. Try a few keywords in place of the question.")
            return
        terminal.show(conversations.results(found.conversations, history.short_id))
        terminal.show(conversations.shared_results(found.shared or (), history.short_id), paged=False)
        if found.total_found or not found.shared:
            shown = offset + found.total_results
            _say_what_is_left(history, shown, found.total_found, "Try fewer words or filters.")


def list_(
    project: Project = None,
    agent: Agent = None,
    when: When = None,
    since: Since = None,
    until: Until = None,
    branch: Annotated[
        str | None, Option("--branch", help="Held on this git branch, or linked to a commit made on it.")
    ] = None,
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
    only = replace(
        options.filter_of(project, agent, when, since, until, file, keywords),
        branch=branch,
        min_quality=min_quality,
    )
    with session.refreshed() as history:
        found = history.conversations(
            only, limit=limit, offset=offset, related_to=related_to, with_quality=bool(min_quality)
        )
        history.add_work(found.conversations, os.getcwd())
        if as_json:
            terminal.print_json(found.to_json())
            return
        terminal.show(conversations.listing(found.conversations, history.short_id))
        _say_what_is_left(history, offset + len(found.conversations), found.total_found, "Try fewer filters.")


def show(
    conversation_id: Annotated[str, Argument(metavar="ID", help="A conversation's id, or the start of it.")],
    first: Annotated[int, Option("--from", min=1, help="The first message to show.")] = 1,
    last: Annotated[int | None, Option("--to", min=1, help="The last message to show.")] = None,
    brief: Annotated[bool, Option("--brief", help="Only prompts and replies.")] = False,
    handoff: Annotated[
        bool, Option("--handoff", help="Only what another agent needs to go on, in at most 4 kB.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show a conversation, with its tool calls and diffs."""
    with session.refreshed() as history:
        if handoff:
            text = history.handoff(conversation_id, os.getcwd())
            print(json.dumps({"handoff": text}) if as_json else text)
            return
        whole = history.read(conversation_id, first, last)
        whole.conversation.fate = history.fate_of(conversation_id, os.getcwd())
        if as_json:
            terminal.print_json(whole.to_json())
        else:
            terminal.show(conversations.transcript(whole, history.short_id, brief=brief))


def stats(
    project: Project = None,
    agent: Agent = None,
    when: When = None,
    since: Since = None,
    until: Until = None,
    as_json: AsJson = False,
) -> None:
    """Chart activity, agents, files and languages."""
    only = options.filter_of(project, agent, when, since, until)
    with session.refreshed() as history:
        found = history.figures(only, ("files", "languages", "temporal", "size"))
        if as_json:
            terminal.print_json(found.to_json())
            return
        terminal.show(stats_lines(found))
        total = found.overview.total_conversations
        _say_what_is_left(history, total, total, "Try fewer filters.")


def _say_what_is_left(history: "History", shown: int, total: int, advice: str) -> None:
    """Say how to see the rest or, if nothing was found, why that may be."""
    if shown < total:
        terminal.hint(f"\n{total - shown:,} more. Add --offset {shown}, or raise --limit.")
    if total:
        return
    stored = history.conversations(limit=1).total_found
    if stored:
        terminal.hint(f"No conversation matches, of {stored:,}. {advice}")
    elif history.exclusions("conversation") or history.exclusions("project"):
        terminal.hint("No conversations are held. `forget` and `exclude` list what you keep out.")
    else:
        terminal.hint("No conversations were found on this machine. `doctor` says where we looked.")
