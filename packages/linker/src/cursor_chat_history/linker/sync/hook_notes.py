"""Applying what hooks left in the inbox. A note is deleted only once its effect is stored."""

import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from cursor_chat_history.linker.git.checkouts import Checkout, Checkouts
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.log import is_replay
from cursor_chat_history.linker.repositories.commits import record_named_commits, record_rewrites, set_branch
from cursor_chat_history.linker.repositories.identity import follow, recognise
from cursor_chat_history.readers import UnreadableSourceError
from cursor_chat_history.readers.formats.edits import edit_from_replacements
from cursor_chat_history.readers.formats.line_parts import as_whole_lines
from cursor_chat_history.readers.hook_events import AgentNote, GitNote, read_note
from cursor_chat_history.store import Edit, Store
from cursor_chat_history.store.dates import from_ms, to_ms
from cursor_chat_history.store.hook_inbox import agent_of, discard, left_at_ms
from cursor_chat_history.store.paths import log_fault
from cursor_chat_history.store.write.conversations import Capture, record_captures

_BATCH = 50
_LARGEST_FILE = 2 * 2**20


def apply_notes(store: Store, paths: list[str], checkouts: Checkouts) -> None:
    """Store what the notes at these paths tell, and delete them."""
    for start in range(0, len(paths), _BATCH):
        _apply_batch(store, paths[start : start + _BATCH], checkouts)


def _apply_batch(store: Store, paths: list[str], checkouts: Checkouts) -> None:
    captures = []
    git_notes = []
    for path in paths:
        note = _read_or_log(path)
        time = from_ms(left_at_ms(path))
        if isinstance(note, AgentNote):
            captures.append(_agent_capture(note, time, checkouts))
        elif note and note.folder:
            located = checkouts.locate(note.folder)
            if located:
                git_notes.append((note, located.checkout))
                captures += _committer_captures(note, time, located.checkout)
    for checkout in checkouts.found():
        recognise(store, checkout)
    record_captures(store, captures)
    for note, checkout in git_notes:
        _apply_git_note(store, note, checkout)
    for path in paths:
        discard(path)


def _read_or_log(path: str) -> AgentNote | GitNote | None:
    try:
        return read_note(path, agent_of(path))
    except (OSError, UnreadableSourceError) as error:
        log_fault(f"dropped the note {os.path.basename(path)}", str(error))
        return None


def _agent_capture(note: AgentNote, time: datetime, checkouts: Checkouts) -> Capture:
    likely_workspaces = list(note.folders)
    visited = list(note.folders)
    if note.edits:
        edited = note.edits[0].path
        holding = [folder for folder in note.folders if edited.startswith(f"{folder}/")]
        around = checkouts.locate(edited)
        if around:
            holding.append(around.checkout.top)
            visited.append(f"{around.checkout.main_top}/{around.path}")
        likely_workspaces[:0] = holding
    workspace = next(iter(likely_workspaces), None)
    located = checkouts.locate(workspace) if workspace else None
    return Capture(
        conversation_id=note.conversation_id,
        agent=note.agent,
        event=note.event,
        time=time,
        workspace=workspace if note.tells_workspace else None,
        project_root=located.checkout.main_top if located else None,
        visited=visited,
        edits=_edits_of_whole_lines(note, time, checkouts),
        ends_turn=note.ends_turn,
        closing_words=note.closing_words,
    )


def _edits_of_whole_lines(note: AgentNote, time: datetime, checkouts: Checkouts) -> list[Edit]:
    """Give a note's edits, with the rest of each line that it has only a part of."""
    if not note.replacements:
        return note.edits
    path = note.edits[0].path
    try:
        status = os.stat(path)
        if not os.path.isfile(path) or status.st_size > _LARGEST_FILE:
            return note.edits
        text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    except (OSError, ValueError):
        return note.edits
    is_latest = int(status.st_mtime * 1000) <= to_ms(time)
    replacements = [
        as_whole_lines(old, new, text, _committed_texts(path, checkouts), is_latest=is_latest)
        for old, new in note.replacements
    ]
    return [edit_from_replacements(path, replacements)]


def _committed_texts(path: str, checkouts: Checkouts) -> Iterator[str]:
    """Give a file as HEAD has it, and then as it was before its last commit, which may hold the edit."""
    located = checkouts.locate(path)
    if located is None:
        return
    git = Git.of(located.checkout)
    try:
        yield git.text("cat-file", "blob", f"HEAD:{located.path}")
        last = git.text("rev-list", "-1", "HEAD", "--", located.path)
        yield git.text("cat-file", "blob", f"{last}^:{located.path}")
    except GitError:  # the file is new
        return


def _committer_captures(note: GitNote, time: datetime, checkout: Checkout) -> list[Capture]:
    """Make a capture for each conversation that the git hook found in a commit's environment."""
    try:
        if not note.made_by or is_replay(checkout, note.commits[0]):
            return []
    except GitError as error:
        log_fault("finding who made a commit", error)
        return []
    return [
        Capture(
            conversation_id=conversation_id,
            agent=agent,
            event=note.event,
            time=time,
            workspace=checkout.top,
            project_root=checkout.main_top,
            made_commit=note.commits[0],
        )
        for conversation_id, agent in note.made_by.items()
    ]


def _apply_git_note(store: Store, note: GitNote, checkout: Checkout) -> None:
    repository = follow(store, checkout)
    if repository is None:
        return
    record_rewrites(store, note.rewrites)
    try:
        record_named_commits(store, repository, note.commits)  # by now they may have been rewritten in turn
    except GitError as error:
        log_fault("recording a commit", error)
    if note.branch and note.commits:
        set_branch(store, note.commits[0], note.branch)
