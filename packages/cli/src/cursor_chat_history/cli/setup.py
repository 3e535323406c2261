"""The end of `setup`: choosing features, the first sync, and one thing to try.

The `recall` commands switch recall here too, since the agents' hooks must be changed to match.
"""

import os
import shutil
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import typer

from cursor_chat_history.cli import session
from cursor_chat_history.cli.extension import ExtensionOutcome, install_extension
from cursor_chat_history.cli.views import terminal
from cursor_chat_history.cli.views.reports import from_home
from cursor_chat_history.editor import install
from cursor_chat_history.hooks.agents import present_agents
from cursor_chat_history.hooks.install.installer import plan_recall
from cursor_chat_history.hooks.install.plan import Plan, Program, install_lock
from cursor_chat_history.linker import History
from cursor_chat_history.linker.embeddings.stored import DEFAULT_MODEL_MEGABYTES, has_extra
from cursor_chat_history.linker.git.commands import WorkTree
from cursor_chat_history.linker.stats import Overview
from cursor_chat_history.store import HistoryError, InvalidInputError
from cursor_chat_history.store.results import Answer, optional
from cursor_chat_history.store.words import counted

_RECALL_QUESTION = (
    "When an agent reads a file here, tell it why its lines are so (at most 4 kB a conversation)?"
)
_TIMELINES_QUESTION = "Keep a short CLAUDE.md timeline in each folder that an agent edits here?"
_EDITOR_QUESTION = "Show the reason for the current line in your editor, with an extension ({editors})?"
_MEANING_QUESTION = "Find conversations by meaning too, with a model of {megabytes} MB from Hugging Face?"


class Choices(NamedTuple):
    """What the flags say of each feature. None leaves it to an earlier choice, or to a question."""

    timelines: bool | None
    recall: bool | None
    editor: bool | None
    meaning: bool | None


class SetupSummary(Answer):
    """What the first sync found, which features are on, and a command to try."""

    overview: Overview
    timelines: bool
    recall: bool
    meaning: bool
    extension: ExtensionOutcome | None = optional()
    try_next: str


def sync_and_summarise(work_tree: WorkTree | None, choices: Choices, *, may_ask: bool) -> SetupSummary:
    """Settle which features are on, sync, and sum up what was found."""
    with session.opened() as history:
        timelines = bool(work_tree and _choose_timelines(history, work_tree, choices.timelines, may_ask))
        recall = bool(work_tree and _choose_recall(history, work_tree, choices.recall, may_ask))
        extension = _choose_extension(choices.editor, may_ask)
        meaning = _choose_meaning(history, choices.meaning, may_ask)
        if work_tree and recall:
            session.sync(history, work_tree.top)
    with session.refreshed(waits=True) as history:
        if meaning:
            history.index_in_background()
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
    return SetupSummary(
        overview=overview,
        timelines=timelines,
        recall=recall,
        meaning=meaning,
        extension=extension,
        try_next=f"cursor-chat-history-mcp {command}",
    )


def summary_lines(summary: SetupSummary) -> Iterator[terminal.Line]:
    overview = summary.overview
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
        f"Folder timelines are {'on' if summary.timelines else 'off'} here, "
        f"and recall is {'on' if summary.recall else 'off'}. Restart your editor to finish."
    )
    if summary.meaning:
        yield terminal.line("Search by meaning is on. What is new is indexed in the background.")
    if summary.extension:
        yield from summary.extension.lines()
    yield terminal.line("Try: ", (summary.try_next, "cyan"))


def switch_recall(
    history: History, work_tree: WorkTree, *, enabled: bool, with_shared: bool | None = None
) -> Plan:
    """Turn recall on or off in a repository. Returns the changes made to the agents' settings.

    Without `with_shared`, the last choice is kept.
    """
    history.notice_moves(work_tree.top)
    before = session.recall_settings_of(history, work_tree)
    if with_shared is None:
        with_shared = bool(enabled and before and before.with_shared)
    if not before or (before.enabled, before.with_shared) != (enabled, with_shared):
        history.switch_recall(work_tree.top, enabled=enabled, with_shared=with_shared)
    agents = present_agents(history.agents_with_history())
    with install_lock():
        # Read under the lock, so that the last of several switches sees the choices of them all.
        is_on_anywhere = any(settings.enabled for settings in history.recall_settings())
        plan = plan_recall(agents, Program.running(), recalls=is_on_anywhere)
        plan.apply()
    return plan


def _choose_timelines(history: History, work_tree: WorkTree, wanted: bool | None, may_ask: bool) -> bool:
    """Settle whether timelines are on. An earlier choice is kept, unless a flag says otherwise."""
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
    """Settle whether recall is on, in the same way."""
    try:
        history.repository_key(work_tree.top)
    except InvalidInputError:  # the project is excluded
        return False
    chosen = session.recall_settings_of(history, work_tree)
    if wanted is None and chosen is None and may_ask:
        wanted = typer.confirm(_RECALL_QUESTION, default=False, err=True)
    if wanted is None and not (chosen and chosen.enabled):
        return False
    plan = switch_recall(history, work_tree, enabled=wanted is not False)
    for change in plan.changes:
        terminal.hint(f"Edited {from_home(change.path)} for recall.")
    return wanted is not False


def _choose_extension(wanted: bool | None, may_ask: bool) -> ExtensionOutcome | None:
    """Install the extension if that is wanted. One that was installed before is brought up to date."""
    earlier = list(filter(shutil.which, install.editors_with_extension()))
    if wanted is None and earlier:
        kept = list(filter(_still_has_extension, earlier))
        return install_extension(kept) if kept else None
    editors = install.editors_on_path()
    if wanted is None and editors and may_ask:
        names = ", ".join(map(os.path.basename, editors))
        wanted = typer.confirm(_EDITOR_QUESTION.format(editors=names), default=False, err=True)
    return install_extension() if wanted else None


def _still_has_extension(command: str) -> bool:
    """Tell that the user has not removed it in the editor. If the editor fails, installing will say so."""
    try:
        return install.installed_version(command) is not None
    except install.EditorError:
        return True


def _choose_meaning(history: History, wanted: bool | None, may_ask: bool) -> bool:
    """Turn search by meaning on if that is wanted. It is offered only where its libraries are installed."""
    if history.embeddings.state():
        return True
    if wanted is None and may_ask and has_extra():
        question = _MEANING_QUESTION.format(megabytes=DEFAULT_MODEL_MEGABYTES)
        wanted = typer.confirm(question, default=False, err=True)
    if not wanted:
        return False
    try:
        history.embeddings.enable(None, session.announce_download)
    except HistoryError as error:  # the rest of the setup is still worth finishing
        terminal.warn(f"Search by meaning stays off. {error}")
        return False
    return True
