"""Giving each file its repository and its path there. The answer stays when the checkout is deleted."""

# MERGED linker.repositories.placing: Giving each file its repository and its path there. The answer stays when the checkout is deleted.
# MERGED store.repositories.placing: Giving each file its repository and its path there.
# MERGED linker.repositories.old_paths: Which repository a conversation means by a folder that the repository has left.
# MERGED store.repositories.finding (part): Repositories, and the places that they have left.

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from sqlmodel import col, select, update

from cursor_chat_history.linker.git.checkouts import Checkouts, began_at
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.log import existing_commits, has_ever_had
from cursor_chat_history.linker.repositories.identity import excluded_repositories, follow, recognise
from cursor_chat_history.store import Edit, Store, schema
from cursor_chat_history.store.change_log import PLACEMENT, Change
from cursor_chat_history.store.checksums import without_layout
from cursor_chat_history.store.code_lines import Lines, is_distinctive
from cursor_chat_history.store.dates import to_ms
from cursor_chat_history.store.marks import has_mark
from cursor_chat_history.store.message_ids import message_range
from cursor_chat_history.store.paths import is_within
from cursor_chat_history.store.read.exclusions import places_of
from cursor_chat_history.store.read.repositories import (
    FormerLocation,
    find_repository,
    former_locations,
    unassigned_files,
    workspaces_in_no_repository,
)
from cursor_chat_history.store.sqlite import Database, ReadTransaction, read
from cursor_chat_history.store.write.change_log import log_changes
from cursor_chat_history.store.write.prepare import PreparedTranscript
from cursor_chat_history.store.write.repositories import follow_worked_repositories, reassign_files
from cursor_chat_history.store.write.transaction import WriteTransaction, among, write

_EDITS_TRIED = 5


def assign_new_files(store: Store, checkouts: Checkouts) -> None:
    for workspace in workspaces_in_no_repository(store):  # `git init` may have come since
        located = checkouts.locate(workspace)
        if located:
            follow(store, located.checkout)
            reassign_files(store, workspace)
    repository_keys: dict[str, int] = {}
    # Meeting a new repository has the files under it placed again.
    while unplaced := unassigned_files(store):
        placements = []
        for file_key, location in unplaced.items():
            located = checkouts.locate(location)
            if located is None:
                continue
            checkout = located.checkout
            if checkout.git_dir not in repository_keys:
                repository_keys[checkout.git_dir] = recognise(store, checkout).key
            placements.append(
                FileAssignment(file_key, repository_keys[checkout.git_dir], checkout.top, located.path)
            )
        assign_files(store, placements, searched=list(unplaced))
    follow_worked_repositories(store)


class FileAssignment(NamedTuple):
    key: int
    """The file's."""
    repository_key: int
    checkout: str
    path: str


class _Use(NamedTuple):
    conversation_key: int
    file_keys: list[int]
    is_of_whole: bool
    """One of the files belongs to the conversation as a whole, as its workspace does."""


def assign_files(
    store: Database, placements: Sequence[FileAssignment], searched: Collection[int] = ()
) -> None:
    """Save where files are. `searched` are the keys of all that were looked for, found or not."""
    with write(store) as transaction:
        standing = transaction.rows(
            FileAssignment,
            "SELECT key, repository_key, checkout, path FROM files WHERE key IN :keys",
            keys=[placement.key for placement in placements],
        )
        moved = set(placements).difference(standing)
        rows = {
            file.key: {"repository_key": file.repository_key, "checkout": file.checkout, "path": file.path}
            for file in moved
        }
        transaction.change_all(schema.File, rows)
        transaction.run(
            update(schema.File).where(col(schema.File.key).in_(among(searched))).values(placed=True)
        )
        _follow_files(transaction, list(rows))


def _follow_files(transaction: WriteTransaction, file_keys: list[int]) -> None:
    uses = transaction.rows(
        _Use,
        """SELECT conversation_key, json_group_array(file_key) AS file_keys,
            max(kind IN ('workspace', 'folder')) AS is_of_whole
        FROM conversation_files
        WHERE file_key IN :files
        GROUP BY conversation_key""",
        files=file_keys,
    )
    keys = [use.conversation_key for use in uses]
    of_workspace = select(schema.File.repository_key).where(
        schema.File.location == schema.Conversation.workspace_root
    )
    transaction.run(
        update(schema.Conversation)
        .where(col(schema.Conversation.key).in_(among(keys)))
        .values(repository_key=of_workspace.scalar_subquery())
    )
    changes = [Change(PLACEMENT, use.conversation_key, since=_first_time(transaction, use)) for use in uses]
    log_changes(transaction, changes)


def _first_time(transaction: ReadTransaction, use: _Use) -> int | None:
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


def settle_paths(store: Store, batch: list[PreparedTranscript], checkouts: Checkouts) -> None:
    """Say in each transcript where its folders are now."""
    for checkout in checkouts.found():
        if not find_repository(store, checkout.git_dir):
            recognise(store, checkout)
    places = former_locations(store)
    excluded = excluded_repositories(store)
    for prepared in batch:
        transcript = prepared.transcript
        if places:
            transcript.moved_folders = _moved_folders(store, prepared, places, checkouts)
        if transcript.workspace and not os.path.isdir(transcript.workspace):
            worked_in = [
                repository.top for repository in excluded if _has_work_of(Git.of(repository), prepared)
            ]
            transcript.other_projects = [*transcript.other_projects, *worked_in]


def _moved_folders(
    store: Store, prepared: PreparedTranscript, places: list[FormerLocation], checkouts: Checkouts
) -> dict[str, str]:
    named = set(places_of(prepared.transcript))
    used = places_used_by(store, prepared.transcript.conversation_id)
    moved: dict[str, str] = {}
    for place in sorted(places, key=lambda place: place.key not in used):
        if place.folder in moved or not any(is_within(name, place.folder) for name in named):
            continue
        located = checkouts.locate(place.folder)
        occupant = located.checkout.git_dir if located and not located.path else None
        if occupant == place.git_dir:
            continue  # a worktree that is still there
        if place.key in used or _came_before_what_is_there(prepared, place, occupant):
            moved[place.folder] = place.top
    return moved


def _came_before_what_is_there(
    prepared: PreparedTranscript, place: FormerLocation, occupant: str | None
) -> bool:
    """For a conversation that we meet only after the move."""
    if not os.path.isdir(place.folder):
        return True
    transcript = prepared.transcript
    times = (message.time for message in transcript.messages)
    began = next(filter(None, (*times, transcript.created_at, transcript.updated_at)), None)
    taken_at = (began_at(occupant) if occupant else None) or place.left_at
    if began is None or to_ms(began) >= taken_at:
        return False
    # A chat often makes a project first, and its repository afterwards.
    edits = [edit for edit in _edits(prepared) if is_within(edit.path, place.folder)]
    return not any(map(_is_on_disk, edits[-_EDITS_TRIED:]))


def _edits(prepared: PreparedTranscript) -> Iterator[Edit]:
    """Give those that added something to know them by, with the lines in which nothing is hidden."""
    for edit in prepared.edits():
        added = [line for line in edit.added.text.split("\n") if not has_mark(line)]
        if any(map(is_distinctive, added)):
            yield Edit(edit.location, added)


def _is_on_disk(edit: Edit) -> bool:
    try:
        with open(edit.path, encoding="utf-8", errors="replace") as file:
            present = set(without_layout(file.read()))
    except OSError:
        return False
    written = Lines("\n".join(edit.added), "").added.distinctive
    return len(written & present) * 2 > len(written)


def _has_work_of(git: Git, prepared: PreparedTranscript) -> bool:
    """A worktree can come and go between two syncs. The commits and the lines that were made in it remain."""
    transcript = prepared.transcript
    claimed = [claim.hash for message in transcript.messages for claim in message.commits if claim.hash]
    with suppress(GitError):
        if existing_commits(git, claimed):
            return True
        for edit in islice(_edits(prepared), _EDITS_TRIED):
            path = edit.path.removeprefix(f"{transcript.workspace}/")
            longest = max(edit.added, key=len).strip()
            if path != edit.path and has_ever_had(git, path, longest):
                return True
    return False


def places_used_by(store: Database, conversation_id: str) -> set[int]:
    """Give the keys of the former places that a conversation is known to have worked in."""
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
