"""A transcript can lack its beginning, or an edit's record. Claude Code's backups still name those files."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.readers.agents.claude_code import wire
from cursor_chat_history.readers.formats.fitting import fit
from cursor_chat_history.readers.formats.loose_json import fields_at
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.store import Message, Touch


class Backup(NamedTuple):
    """A backup as a snapshot spells it."""

    stamp: str
    name: str
    is_first: bool


class TrackedChange(NamedTuple):
    time: datetime
    path: str


def backups_in(record: wire.Record) -> list[Backup]:
    """The backups that a `file-history-snapshot` record lists."""
    snapshot = fit(fields_at(record.snapshot), wire.Snapshot)
    return [
        Backup(backup.backup_time, name, backup.version == 1)
        for name, backup in snapshot.tracked_file_backups.items()
    ]


def tracked_changes(backups: Iterable[Backup], workspace: str | None, began: datetime) -> list[TrackedChange]:
    """The changes by the agent that backups show, in order, for a transcript that starts at `began`.

    A file's first backup is taken as it is edited. Later ones are taken at prompts, whoever changed it, so
    they count only for the time of which the transcript tells nothing.
    """
    changes = []
    for backup in sorted(backups):
        time = instant(backup.stamp)
        path = absolute_path(backup.name, workspace)
        if time and path and (backup.is_first or time < began):
            changes.append(TrackedChange(time, path))
    return changes


def edited_paths(messages: Iterable[Message]) -> set[str]:
    return {edit.path for message in messages for edit in message.edits}


def add_tracked_changes(
    messages: list[Message], backups: Iterable[Backup], workspace: str | None, began: datetime
) -> None:
    """Add to a whole conversation the changes that only its backups show."""
    edited = edited_paths(messages)
    earlier = []
    for time, path in tracked_changes(backups, workspace, began):
        touch = Touch(path, "tracked")
        if time < began:
            earlier.append(
                Message("tool", path, time, tool="file-history", tool_kind="other", touches=[touch])
            )
        elif path not in edited:
            nearest = next(message for message in reversed(messages) if message.time and message.time <= time)
            if not nearest.failed:
                nearest.touches = [*nearest.touches, touch]
    messages[:0] = earlier
