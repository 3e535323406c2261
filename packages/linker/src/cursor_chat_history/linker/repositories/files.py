"""Giving each file its repository and its path there. The answer stays when the checkout is deleted.

A conversation may name a folder that its repository has since left. `settle_paths` works out which
repository it means, before the conversation is stored.
"""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from cursor_chat_history.linker.git.checkouts import Checkouts, began_at
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.log import existing_commits, has_ever_had
from cursor_chat_history.linker.repositories.identity import excluded_repositories, follow, recognise
from cursor_chat_history.linker.repositories.workspaces import remember_workspaces, vanished_workspaces
from cursor_chat_history.linker.stored_repositories import (
    find_repository,
    former_locations,
    unassigned_files,
    workspaces_in_no_repository,
)
from cursor_chat_history.store import Edit, Store
from cursor_chat_history.store.change_log import REASSIGNED, Change
from cursor_chat_history.store.checksums import without_layout
from cursor_chat_history.store.code_lines import Lines, is_distinctive
from cursor_chat_history.store.dates import to_ms
from cursor_chat_history.store.marks import has_mark
from cursor_chat_history.store.message_ids import message_range
from cursor_chat_history.store.paths import is_within
from cursor_chat_history.store.read.exclusions import paths_of
from cursor_chat_history.store.read.repositories import FormerLocation
from cursor_chat_history.store.sqlite import Database, ReadTransaction, read
from cursor_chat_history.store.write.change_log import log_changes
from cursor_chat_history.store.write.prepare import PreparedTranscript
from cursor_chat_history.store.write.repositories import unassign_files
from cursor_chat_history.store.write.transaction import WriteTransaction, write

_EDITS_TRIED = 5


class FileAssignment(NamedTuple):
    """A file's repository, the checkout that it was found in, and its path there."""

    key: int
    """The file's."""
    repository_key: int
    checkout: str
    path: str


class _FileUse(NamedTuple):
    """Those of a conversation's files whose assignment has changed."""

    conversation_key: int
    file_keys: list[int]
    is_of_whole: bool
    """One of the files belongs to the conversation as a whole, as its workspace does."""


def assign_new_files(store: Store, checkouts: Checkouts) -> None:
    """Look on disk for the repository of each file that has not been looked for yet."""
    for workspace in workspaces_in_no_repository(store):  # `git init` may have come since
        located = checkouts.locate(workspace)
        if located:
            follow(store, located.checkout)
            reassign_files(store, workspace)
    has_new_files = bool(unassigned_files(store, limit=1))
    repository_keys: dict[str, int] = {}
    # Meeting a new repository has the files under it assigned again.
    while unassigned := unassigned_files(store):
        assignments = []
        for file_key, location in unassigned.items():
            located = checkouts.locate(location)
            if located is None:
                continue
            checkout = located.checkout
            if checkout.git_dir not in repository_keys:
                repository_keys[checkout.git_dir] = recognise(store, checkout).key
            assignments.append(
                FileAssignment(file_key, repository_keys[checkout.git_dir], checkout.top, located.path)
            )
        assign_files(store, assignments, searched=list(unassigned))
    follow_worked_repositories(store)
    vanished = vanished_workspaces(store)
    if vanished:  # their conversations count as changed, so `adopt_lost_checkouts` looks at them again
        with write(store) as transaction:
            _update_conversations(transaction, vanished)
    if vanished or has_new_files:
        remember_workspaces(store)


def assign_files(
    store: Database, assignments: Sequence[FileAssignment], searched: Collection[int] = ()
) -> None:
    """Save where files are. `searched` are the keys of all that were looked for, found or not."""
    with write(store) as transaction:
        stored = transaction.rows(
            FileAssignment,
            "SELECT key, repository_key, checkout, path FROM files WHERE key IN :keys",
            keys=[assignment.key for assignment in assignments],
        )
        moved = set(assignments).difference(stored)
        rows = {
            file.key: {"repository_key": file.repository_key, "checkout": file.checkout, "path": file.path}
            for file in moved
        }
        transaction.change_all("files", rows)
        transaction.run("UPDATE files SET placed = 1 WHERE key IN :keys", keys=list(searched))
        _update_conversations(transaction, list(rows))


def settle_paths(store: Store, batch: list[PreparedTranscript], checkouts: Checkouts) -> None:
    """Say in each transcript where its folders are now, and which excluded projects it worked in."""
    for checkout in checkouts.found():
        if not find_repository(store, checkout.git_dir):
            recognise(store, checkout)
    former_folders = former_locations(store)
    excluded = excluded_repositories(store)
    for prepared in batch:
        transcript = prepared.transcript
        if former_folders:
            transcript.moved_folders = _moved_folders(store, prepared, former_folders, checkouts)
        if transcript.workspace and not os.path.isdir(transcript.workspace):
            worked_in = [
                repository.top for repository in excluded if _has_work_of(Git.of(repository), prepared)
            ]
            transcript.other_projects = [*transcript.other_projects, *worked_in]


def follow_worked_repositories(store: Database) -> None:
    """Follow each repository in which a conversation did more than look."""
    with write(store) as transaction:
        keys = transaction.column(
            int,
            """SELECT key
            FROM repositories
            WHERE NOT followed AND EXISTS (
                SELECT 1
                FROM files
                WHERE repository_key = repositories.key AND (
                    EXISTS (
                        SELECT 1 FROM conversation_files
                        WHERE file_key = files.key AND kind NOT IN ('read', 'open', 'reported'))
                    OR EXISTS (SELECT 1 FROM commit_claims WHERE folder_key = files.key)))""",
        )
        transaction.change_all("repositories", {key: {"followed": True} for key in keys})


def reassign_files(store: Database, folder: str) -> None:
    """Have the files under a folder assigned again: they were seen before it became a repository."""
    with write(store) as transaction:
        unassign_files(transaction, folder)


def _update_conversations(transaction: WriteTransaction, file_keys: list[int]) -> None:
    """Bring the conversations that used these files up to date, and log that for linking."""
    uses = transaction.rows(
        _FileUse,
        """SELECT conversation_key, json_group_array(file_key) AS file_keys,
            max(kind IN ('workspace', 'folder')) AS is_of_whole
        FROM conversation_files
        WHERE file_key IN :files
        GROUP BY conversation_key""",
        files=file_keys,
    )
    keys = [use.conversation_key for use in uses]
    transaction.run(
        """UPDATE conversations
        SET repository_key = (SELECT files.repository_key FROM files WHERE location = workspace_root)
        WHERE key IN :keys""",
        keys=list(keys),
    )
    changes = [
        Change(REASSIGNED, use.conversation_key, since=_first_use_time(transaction, use)) for use in uses
    ]
    log_changes(transaction, changes)


def _first_use_time(transaction: ReadTransaction, use: _FileUse) -> int | None:
    """Tell when a conversation first had to do with these files. Commits from before keep their links."""
    if use.is_of_whole:
        return None
    first, last = message_range(use.conversation_key)
    return transaction.value(
        int,
        """SELECT min(time) FROM (
            SELECT time FROM edits WHERE conversation_key = :key AND +file_key IN :files
            UNION ALL
            SELECT time FROM touches CROSS JOIN messages ON id = message_id
            WHERE message_id BETWEEN :first AND :last AND +file_key IN :files
            UNION ALL
            SELECT started_at FROM commit_claims WHERE conversation_key = :key AND +folder_key IN :files)""",
        key=use.conversation_key,
        files=use.file_keys,
        first=first,
        last=last,
    )


def _moved_folders(
    store: Store, prepared: PreparedTranscript, former_folders: list[FormerLocation], checkouts: Checkouts
) -> dict[str, str]:
    """Map each folder that the conversation's repositories have left to where they are now."""
    named = set(paths_of(prepared.transcript))
    used = _former_locations_used_by(store, prepared.transcript.conversation_id)
    moved: dict[str, str] = {}
    for former in sorted(former_folders, key=lambda former: former.key not in used):
        if former.folder in moved or not any(is_within(name, former.folder) for name in named):
            continue
        located = checkouts.locate(former.folder)
        occupant = located.checkout.git_dir if located and not located.path else None
        if occupant == former.git_dir:
            continue  # a worktree that is still there
        if former.key in used or _came_before_what_is_there(prepared, former, occupant):
            moved[former.folder] = former.top
    return moved


def _former_locations_used_by(store: Database, conversation_id: str) -> set[int]:
    """Give the keys of the former locations that a conversation is known to have worked in."""
    with read(store) as transaction:
        keys = transaction.column(
            int,
            """SELECT place_key
            FROM former_place_users
            JOIN conversations ON conversations.key = conversation_key
            WHERE conversation_id = :id""",
            id=conversation_id,
        )
    return set(keys)


def _came_before_what_is_there(
    prepared: PreparedTranscript, former: FormerLocation, occupant: str | None
) -> bool:
    """Tell whether a conversation that we meet only after a move means the repository that left."""
    if not os.path.isdir(former.folder):
        return True
    transcript = prepared.transcript
    times = (message.time for message in transcript.messages)
    began = next(filter(None, (*times, transcript.created_at, transcript.updated_at)), None)
    taken_at = (began_at(occupant) if occupant else None) or former.left_at
    if began is None or to_ms(began) >= taken_at:
        return False
    # A chat often makes a project first, and its repository afterwards.
    edits = [edit for edit in _distinctive_edits(prepared) if is_within(edit.path, former.folder)]
    return not any(map(_is_on_disk, edits[-_EDITS_TRIED:]))


def _distinctive_edits(prepared: PreparedTranscript) -> Iterator[Edit]:
    """Give the edits that added something to know them by, with the lines in which nothing is hidden."""
    for edit in prepared.edits():
        added = [line for line in edit.added.text.split("\n") if not has_mark(line)]
        if any(map(is_distinctive, added)):
            yield Edit(edit.location, added)


def _is_on_disk(edit: Edit) -> bool:
    """Tell whether most of the edit's lines are in its file now."""
    try:
        with open(edit.path, encoding="utf-8", errors="replace") as file:
            present = set(without_layout(file.read()))
    except OSError:
        return False
    written = Lines("\n".join(edit.added), "").added.distinctive
    return len(written & present) * 2 > len(written)


def _has_work_of(git: Git, prepared: PreparedTranscript) -> bool:
    """Tell whether the repository has commits or lines that the conversation made.

    A worktree can come and go between two syncs, but those remain.
    """
    transcript = prepared.transcript
    claimed = [claim.hash for message in transcript.messages for claim in message.commits if claim.hash]
    with suppress(GitError):
        if existing_commits(git, claimed):
            return True
        for edit in islice(_distinctive_edits(prepared), _EDITS_TRIED):
            path = edit.path.removeprefix(f"{transcript.workspace}/")
            longest = max(edit.added, key=len).strip()
            if path != edit.path and has_ever_had(git, path, longest):
                return True
    return False
