"""The end of `setup`: the first sync, what it found, and one thing to try."""

from collections.abc import Iterator
from itertools import islice

import typer

from cursor_chat_history.cli import recall_switch, session
from cursor_chat_history.cli.views import terminal, upkeep
from cursor_chat_history.linker import History
from cursor_chat_history.linker.git import WorkTree
from cursor_chat_history.store import InvalidInputError
from cursor_chat_history.store.answers import Answer, Overview
from cursor_chat_history.store.text import counted

_RECALL_QUESTION = (
    "When an agent reads a file here, tell it why its lines are so (at most 4 kB a conversation)?"
)
_TIMELINES_QUESTION = "Keep a short CLAUDE.md timeline in each folder that an agent edits here?"


class Found(Answer):
    overview: Overview
    timelines: bool
    recall: bool
    try_next: str


def sync_and_summarise(
    work_tree: WorkTree | None, claudemd: bool | None, recall: bool | None, *, may_ask: bool
) -> Found:
    with session.opened() as history:
        timelines = bool(work_tree and _choose_timelines(history, work_tree, claudemd, may_ask))
        recall = bool(work_tree and _choose_recall(history, work_tree, recall, may_ask))
        if work_tree and recall:
            session.sync(history, work_tree.top)
    with session.refreshed(waits=True) as history:
        overview = history.figures().overview
        folder = work_tree.top if work_tree else None
        results = history.commits_of(project=folder, folder=folder).results
    # Work that was dropped or never merged would be a poor first answer.
    shipped = [result for result in results if result.conversation.fate == "present"]
    commits = [
        item.commit.commit_hash for result in shipped for item in result.commits if item.link.matched_files
    ]
    if work_tree:
        commits = list(islice(filter(work_tree.is_in_history, commits), 1))
    if commits:
        command = f"why {commits[0][:8]}"
    elif overview.total_conversations:
        command = "list"
    else:
        command = "demo"
    return Found(
        overview=overview, timelines=timelines, recall=recall, try_next=f"cursor-chat-history-mcp {command}"
    )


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
        f"Folder timelines are {'on' if found.timelines else 'off'} here, "
        f"and recall is {'on' if found.recall else 'off'}. Restart your editor to finish."
    )
    yield terminal.line("Try: ", (found.try_next, "cyan"))


def _choose_timelines(history: History, work_tree: WorkTree, wanted: bool | None, may_ask: bool) -> bool:
    """A choice that was made before stands, unless a flag says otherwise."""
    try:
        timelines = session.timelines_of(history, work_tree)
    except InvalidInputError:  # the project is excluded
        return False
    chosen = timelines.settings.enabled
    if wanted is None and chosen is None and may_ask:
        wanted = typer.confirm(_TIMELINES_QUESTION, default=False, err=True)
    if wanted:
        timelines.enable()
    elif wanted is False and (chosen or may_ask):
        timelines.disable()
    return bool(chosen if wanted is None else wanted)


def _choose_recall(history: History, work_tree: WorkTree, wanted: bool | None, may_ask: bool) -> bool:
    try:
        history.repository_key(work_tree.top)
    except InvalidInputError:  # the project is excluded
        return False
    chosen = recall_switch.choice_in(history, work_tree)
    if wanted is None and chosen is None and may_ask:
        wanted = typer.confirm(_RECALL_QUESTION, default=False, err=True)
    if wanted is None and not (chosen and chosen.enabled):
        return False
    plan = recall_switch.switch(history, work_tree, enabled=wanted is not False)
    for change in plan.changes:
        terminal.hint(f"Edited {upkeep.from_home(change.path)} for recall.")
    return wanted is not False
