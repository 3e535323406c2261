"""The doctor's checks of the store, the sources and recall. Those of the hooks are in `hooks.health`.

The store must open before the sources can be checked.
"""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress

from cursor_chat_history.cli import session
from cursor_chat_history.cli.views import terminal
from cursor_chat_history.cli.views.reports import describe_totals
from cursor_chat_history.hooks.agents import Agent
from cursor_chat_history.hooks.health import Finding, check_recall
from cursor_chat_history.linker import History, SourceReport
from cursor_chat_history.linker.git.commands import WorkTree
from cursor_chat_history.readers import READERS, Report, UnreadableSourceError
from cursor_chat_history.store import CorruptStoreError, HistoryError, NewerStoreError, StoreError
from cursor_chat_history.store.hook_inbox import waiting_notes
from cursor_chat_history.store.words import counted

_UPGRADE = (
    "Its format may have changed. Upgrade cursor-chat-history-mcp, and report it if that does not help."
)
_SILENT_IN_A_ROW = 3


def check_store(recover: bool) -> Iterator[Finding]:
    """Check the store and then each source. With `recover`, first save what a corrupt store still has."""
    try:
        yield from _check_store_and_sources()
    except CorruptStoreError as error:
        if not recover:
            yield _broken_store(error, None)
            return
        yield from _recover()
    except NewerStoreError as error:
        yield _broken_store(error, None)
    except StoreError as error:
        yield _broken_store(
            error, "Check the folder's permissions and free space, and close programs that hold the file."
        )


def check_recall_in(work_tree: WorkTree | None, agents: Iterable[Agent]) -> list[Finding]:
    """Check recall in the repository that the doctor is run in, if there is one."""
    if work_tree is None:
        return []
    try:
        with session.opened() as history:
            settings = session.recall_settings_of(history, work_tree)
    except StoreError:  # the finding on the store says why
        return []
    return [check_recall(agents, work_tree.git_dir, is_on=bool(settings and settings.enabled))]


def _recover() -> Iterator[Finding]:
    try:
        with session.opened() as history:
            saved = history.recover()
    except StoreError as error:
        yield Finding("Recovery", "broken", str(error))
        return
    details = [f"the damaged file is kept as {saved.damaged_file}"]
    summary = f"saved {counted(saved.conversations, 'conversation')} and {counted(saved.links, 'link')}"
    loss = "What the agents still have is read again. Whatever they have deleted is only in the damaged file."
    if not saved.conversations:
        yield Finding(
            "Recovery", "broken", "nothing could be saved, so the store starts empty", details, loss
        )
    elif saved.damaged_tables:
        details.append(f"damaged tables: {', '.join(saved.damaged_tables)}")
        choices = "Check your settings, and the links that you made or removed by hand."
        summary += ", but part of the store could not be read"
        yield Finding("Recovery", "warning", summary, details, f"{loss} {choices}")
    else:
        yield Finding("Recovery", "ok", summary, details)
    yield from check_store(recover=False)


def _broken_store(error: StoreError, remedy: str | None) -> Finding:
    notes = waiting_notes()
    waiting = [f"{counted(len(notes), 'hook event')} kept for the next sync"] if notes else []
    return Finding("Store", "broken", str(error), waiting, remedy)


def _check_store_and_sources() -> list[Finding]:
    """Check a store's integrity, sync it, and report on all that it reads from."""
    with session.opened() as history, terminal.progress() as progress:
        history.check_integrity()
        # The doctor writes nothing into repositories.
        problems = history.sync(os.getcwd(), progress, writes_timelines=False).problems
        store = Finding("Store", "ok", describe_totals(history.totals()), [str(history.store.path)])
        findings = [store, *_check_sources(history), _check_embeddings(history)]
    remedy = "Make `git log` work there. Git refuses a folder that another user owns."
    return findings + [
        Finding("Git", "broken", problem, remedy=remedy) for problem in problems if problem.startswith("git ")
    ]


def _check_embeddings(history: History) -> Finding:
    state = history.embeddings.state()
    if state is None:
        return Finding("Search by meaning", "absent", "off", remedy="`meaning enable` turns it on.")
    try:
        history.embeddings.similarities("")
    except (HistoryError, OSError) as error:
        return Finding(
            "Search by meaning", "broken", str(error), remedy="Run `meaning enable` or `meaning disable`."
        )
    summary = f"{counted(state.indexed_messages, 'message')} indexed"
    if state.waiting_conversations:
        summary += f", and {counted(state.waiting_conversations, 'conversation')} left for the next `sync`"
    return Finding("Search by meaning", "ok", summary, [state.model_folder])


def _check_sources(history: History) -> Iterator[Finding]:
    yield from map(_check_source, history.sources())
    workspaces = history.workspaces_in_no_repository()
    if workspaces:
        remedy = "For a project on another machine or in a container, run `sync` in a local clone of it."
        summary = f"{counted(len(workspaces), 'project folder')} in no git repository here"
        yield Finding("Projects", "warning", summary, workspaces[:5], remedy)


def _check_source(source: SourceReport) -> Finding:
    """Report where a reader looked, what it found and what it skipped."""
    contents = source.contents
    details = [f"looked in {path}" for path in source.locations]
    details += _skipped_records(source)
    summary = f"{counted(contents.conversations, 'conversation')}, {counted(contents.messages, 'message')}"
    if source.problems:
        remedy = f"Check that the file is readable, and run `sync` again. If it is: {_UPGRADE}"
        return Finding(
            source.label, "broken", f"{summary}; some cannot be read", details + source.problems[:10], remedy
        )
    if (contents.skipped and not contents.messages) or contents.silent_lately >= _SILENT_IN_A_ROW:
        return Finding(
            source.label, "broken", f"{summary}; its newest records yield no messages", details, _UPGRADE
        )
    if contents.silent:
        return Finding(
            source.label, "warning", f"{summary}; {contents.silent} more gave no messages", details, _UPGRADE
        )
    if not contents.conversations:
        return Finding(source.label, "absent", "no history", details)
    return Finding(source.label, "ok", summary, details)


def _skipped_records(source: SourceReport) -> Iterator[str]:
    contents = source.contents
    locations = _source_locations(source.label) if contents.skipped_in else {}
    for reason, count in contents.skipped.most_common():
        text = f"skipped {count:,}: {reason}"
        example = contents.skipped_in.get(reason)
        if example:
            text += f", as in {locations.get(example, example)}"
        yield text


def _source_locations(label: str) -> dict[str, str]:
    """Find each conversation's file. These are not stored, since a path can name an excluded project."""
    locations = {}
    report = Report()
    for reader in READERS:
        if reader.label == label:
            with suppress(OSError, sqlite3.Error, UnreadableSourceError):  # the sync has reported it
                for job in reader.jobs(sorted(reader.files(report)), report):
                    locations[job.conversation_id] = job.location
    return locations
