"""Switching timelines on and off for a repository."""

from collections.abc import Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from cursor_chat_history.claudemd.git_files import keep_out_of_git
from cursor_chat_history.store.database import Store
from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.queries.timelines import settings_of
from cursor_chat_history.store.schema.tables import Repository, TimelineSettings
from cursor_chat_history.store.timeline_marks import TimelineFile


def enable(
    store: Store,
    repository: Repository,
    file_name: TimelineFile | None = None,
    excludes: Sequence[str] | None = None,
) -> TimelineSettings:
    """What is not given stays as it was. Only turns that end from now on are written."""
    try:
        GitIgnoreSpec.from_lines(excludes or [])
    except ValueError as error:
        raise InvalidInputError(f"That is not a gitignore pattern: {error}") from error
    with store.writing() as transaction:
        settings = settings_of(transaction, repository.key)
        settings.enabled = True
        settings.file_name = file_name or settings.file_name
        settings.excludes = settings.excludes if excludes is None else "\n".join(excludes)
        if settings.file_name == "CLAUDE.local.md":
            keep_out_of_git(Path(repository.git_dir), settings.file_name)
        transaction.add(settings)
    return settings


def disable(store: Store, repository: Repository) -> None:
    with store.writing() as transaction:
        settings = settings_of(transaction, repository.key)
        settings.enabled = False
        transaction.add(settings)
