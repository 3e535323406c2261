"""The doctor's look at the store, which must open before the sources can be checked."""

# MERGED cli.health.store: The doctor's look at the store, which must open before the sources can be checked.
# MERGED cli.health.recall: The doctor's look at recall in the repository that it is run in.
# MERGED cli.health.sources: Where each reader looked, what it found and what it skipped.

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress

from cursor_chat_history.cli import session
from cursor_chat_history.cli.setup import choice_in
from cursor_chat_history.cli.views import terminal
from cursor_chat_history.cli.views.reports import totals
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
    try:
        yield from _store_check()
    except CorruptStoreError as error:
        if not recover:
            yield _broken(error, None)
            return
        yield from _recover()
    except NewerStoreError as error:
        yield _broken(error, None)
    except StoreError as error:
        yield _broken(
            error, "Check the folder's permissions and free space, and close programs that hold the file."
        )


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
    elif not saved.is_whole:
        yield Finding("Recovery", "warning", f"{summary}, but some could not be read", details, loss)
    else:
        yield Finding("Recovery", "ok", summary, details)
    yield from check_store(recover=False)


def _store_check() -> list[Finding]:
    with session.opened() as history, terminal.progress() as progress:
        history.check_integrity()
        # A dry look: the doctor writes nothing into repositories.
        problems = history.sync(os.getcwd(), progress, writes_timelines=False).problems
        store = Finding("Store", "ok", totals(history.totals()), [str(history.store.path)])
        findings = [store, *check_sources(history), _check_meanings(history)]
    remedy = "Make `git log` work there. Git refuses a folder that another user owns."
    return findings + [
        Finding("Git", "broken", problem, remedy=remedy) for problem in problems if problem.startswith("git ")
    ]


def _check_meanings(history: History) -> Finding:
    state = history.embeddings.state()
    if state is None:
        return Finding("Search by meaning", "absent", "off", remedy="`meaning enable` turns it on.")
    try:
        history.embeddings.likenesses("")
    except (HistoryError, OSError) as error:
        return Finding(
            "Search by meaning", "broken", str(error), remedy="Run `meaning enable` or `meaning disable`."
        )
    summary = f"{counted(state.indexed_messages, 'message')} indexed"
    if state.waiting_conversations:
        summary += f", and {counted(state.waiting_conversations, 'conversation')} left for the next `sync`"
    return Finding("Search by meaning", "ok", summary, [state.model_folder])


def _broken(error: StoreError, remedy: str | None) -> Finding:
    notes = waiting_notes()
    waiting = [f"{counted(len(notes), 'hook event')} kept for the next sync"] if notes else []
    return Finding("Store", "broken", str(error), waiting, remedy)


def check_recall_in(work_tree: WorkTree | None, hosts: Iterable[Agent]) -> list[Finding]:
    if work_tree is None:
        return []
    try:
        with session.opened() as history:
            chosen = choice_in(history, work_tree)
    except StoreError:  # the finding on the store says why
        return []
    return [check_recall(hosts, work_tree.git_dir, is_on=bool(chosen and chosen.enabled))]


def check_sources(history: History) -> Iterator[Finding]:
    yield from map(_sources_check, history.sources())
    workspaces = history.workspaces_in_no_repository()
    if workspaces:
        remedy = "For a project on another machine or in a container, run `sync` in a local clone of it."
        summary = f"{counted(len(workspaces), 'project folder')} in no git repository here"
        yield Finding("Projects", "warning", summary, workspaces[:5], remedy)


def _sources_check(source: SourceReport) -> Finding:
    held = source.contents
    details = [f"looked in {place}" for place in source.places]
    details += _skips(source)
    summary = f"{counted(held.conversations, 'conversation')}, {counted(held.messages, 'message')}"
    if source.problems:
        remedy = f"Check that the file is readable, and run `sync` again. If it is: {_UPGRADE}"
        return Finding(
            source.label, "broken", f"{summary}; some cannot be read", details + source.problems[:10], remedy
        )
    if (held.skipped and not held.messages) or held.silent_lately >= _SILENT_IN_A_ROW:
        return Finding(
            source.label, "broken", f"{summary}; its newest records yield no messages", details, _UPGRADE
        )
    if held.silent:
        return Finding(
            source.label, "warning", f"{summary}; {held.silent} more gave no messages", details, _UPGRADE
        )
    if not held.conversations:
        return Finding(source.label, "absent", "no history", details)
    return Finding(source.label, "ok", summary, details)


def _skips(source: SourceReport) -> Iterator[str]:
    held = source.contents
    locations = _locations(source.label) if held.skipped_in else {}
    for reason, count in held.skipped.most_common():
        text = f"skipped {count:,}: {reason}"
        example = held.skipped_in.get(reason)
        if example:
            text += f", as in {locations.get(example, example)}"
        yield text


def _locations(label: str) -> dict[str, str]:
    """Find each conversation's file. These are not stored, since a path can name an excluded project."""
    locations = {}
    report = Report()
    for reader in READERS:
        if reader.label == label:
            with suppress(OSError, sqlite3.Error, UnreadableSourceError):  # the sync has reported it
                for job in reader.jobs(sorted(reader.files(report)), report):
                    locations[job.conversation_id] = job.location
    return locations
