"""Bringing the answers up to date with the change log, in each repository that has recall on."""

import os
from collections.abc import Sequence

from cursor_chat_history.linker.disclosure.rule import Disclosure
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.progress import Progress
from cursor_chat_history.linker.recall.files import FileAnswers
from cursor_chat_history.store import Store
from cursor_chat_history.store.changes import (
    CONVERSATION,
    LINKS,
    PLACEMENT,
    SHARED,
    Advance,
    Change,
    Consumer,
    advance_consumer,
    pending_changes,
)
from cursor_chat_history.store.recall import (
    Author,
    RecallSettings,
    edited_since,
    every_written_path,
    note_prepared,
    paths_of_commits,
    recall_settings,
    save_answers,
    switch_recall,
    unprepared_shared_paths,
)

RULES_VERSION = 2
"""Raise it when the choice of quotes changes. Every file is then prepared again."""

_RECALLING = Consumer("recalling", [CONVERSATION, PLACEMENT, LINKS, SHARED])


def recall_consumers(store: Store) -> list[Consumer]:
    """The log keeps nothing for recall while that is off everywhere."""
    return [_RECALLING] if any(settings.enabled for settings in recall_settings(store)) else []


def prepare_recall(store: Store, progress: Progress) -> None:
    enabled = [settings for settings in recall_settings(store) if settings.enabled]
    if not enabled:
        return
    changes = pending_changes(store, _RECALLING)
    for settings in enabled:
        _prepare_repository(store, settings, changes, progress)
    if changes:
        advance_consumer(store, Advance(_RECALLING, changes[-1].position))


def _prepare_repository(
    store: Store, settings: RecallSettings, changes: Sequence[Change], progress: Progress
) -> None:
    key = settings.repository_key
    is_whole = settings.rules_version == RULES_VERSION
    if settings.rules_version and not is_whole:
        switch_recall(store, key, enabled=True, with_shared=settings.with_shared)

    relinked = {change.key for change in changes if change.kind == LINKS and change.repository_key == key}
    paths = paths_of_commits(store, key, relinked) if is_whole else every_written_path(store, key)
    outdated = set()
    for change in changes:
        if change.kind in (CONVERSATION, PLACEMENT):
            for edit in edited_since(store, key, change.key, change.since):
                paths.add(edit.path)
                outdated.add(Author(change.key, edit.message_number))
    if settings.with_shared and (not is_whole or any(change.kind == SHARED for change in changes)):
        paths |= unprepared_shared_paths(store, key)

    rule = Disclosure(store, Checkout(settings.top, settings.git_dir))
    for done, path in enumerate(sorted(paths), start=1):
        save_answers(store, key, path, FileAnswers(store, settings, rule, path, outdated).prepare())
        progress(f"Preparing recall for {os.path.basename(settings.top)}", done, len(paths))
    if not is_whole:
        note_prepared(store, key, RULES_VERSION)
