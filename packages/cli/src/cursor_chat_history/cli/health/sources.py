"""Where each reader looked, what it found and what it skipped."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress

from cursor_chat_history.hooks.doctor import Finding
from cursor_chat_history.linker import History, SourceReport
from cursor_chat_history.readers import READERS, Report, UnreadableSourceError
from cursor_chat_history.store.text import counted

_UPGRADE = (
    "Its format may have changed. Upgrade cursor-chat-history-mcp, and report it if that does not help."
)
_SILENT_IN_A_ROW = 3


def check_sources(history: History) -> Iterator[Finding]:
    yield from map(_check, history.sources())
    workspaces = history.workspaces_in_no_repository()
    if workspaces:
        remedy = "For a project on another machine or in a container, run `sync` in a local clone of it."
        summary = f"{counted(len(workspaces), 'project folder')} in no git repository here"
        yield Finding("Projects", "warning", summary, workspaces[:5], remedy)


def _check(source: SourceReport) -> Finding:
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
