"""Applying what hooks left in the inbox. A note is deleted only once its effect is stored."""

import os

from cursor_chat_history.hooks.capture import inbox
from cursor_chat_history.hooks.capture.events import GitEvent, read_event
from cursor_chat_history.hooks.capture.log import log_fault
from cursor_chat_history.hooks.git.checkouts import Checkouts
from cursor_chat_history.hooks.git.commands import GitError
from cursor_chat_history.hooks.sync.commits import record_named
from cursor_chat_history.hooks.sync.identity import recognise
from cursor_chat_history.hooks.sync.placing import follow
from cursor_chat_history.readers.formats.report import UnreadableSourceError
from cursor_chat_history.store.database import Store
from cursor_chat_history.store.recording.captures import Capture, record_capture
from cursor_chat_history.store.recording.commits import record_rewrites, set_branch

_BATCH = 50


def apply_waiting_notes(store: Store) -> None:
    apply_notes(store, inbox.notes(), Checkouts())


def apply_notes(store: Store, notes: list[str], checkouts: Checkouts) -> None:
    for start in range(0, len(notes), _BATCH):
        events = [_event(note, checkouts) for note in notes[start : start + _BATCH]]
        with store.writing() as transaction:
            for checkout in checkouts.found():
                recognise(transaction, checkout)
            for event in events:
                for capture in event.makers if isinstance(event, GitEvent) else filter(None, [event]):
                    record_capture(transaction, capture)
        for event in events:
            if isinstance(event, GitEvent):
                _apply_git_event(store, event)
        for note in notes[start : start + _BATCH]:
            inbox.discard(note)


def _event(note: str, checkouts: Checkouts) -> Capture | GitEvent | None:
    try:
        return read_event(note, checkouts)
    except (OSError, UnreadableSourceError) as error:
        log_fault(f"dropped the note {os.path.basename(note)}", str(error))
        return None


def _apply_git_event(store: Store, event: GitEvent) -> None:
    with store.writing() as transaction:
        if not (repository := follow(transaction, event.checkout)):
            return
        record_rewrites(transaction, event.rewrites)
    try:
        record_named(store, repository, event.commits)  # by now they may have been rewritten in turn
    except GitError as error:
        log_fault("recording a commit", error)
    if event.branch and event.commits:
        with store.writing() as transaction:
            set_branch(transaction, event.commits[0], event.branch)
