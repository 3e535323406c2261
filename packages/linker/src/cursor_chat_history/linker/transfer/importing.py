"""Importing another store or a JSON export. It only adds, and it can be stopped anywhere and run again.

What the other store forgot or excluded is kept out here too. Where that would take something from ours,
it is only listed, so that the user can be asked.
"""

import os
import posixpath
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cursor_chat_history.linker.ask.saving import merge_model_choices
from cursor_chat_history.linker.disclosure.withheld import sharing_choices
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.linking.manual_links import choices_by_hand, merge_choices
from cursor_chat_history.linker.listener import SyncListener
from cursor_chat_history.linker.repositories.clones import Clones, imported_folder_name
from cursor_chat_history.linker.repositories.commits import save_tips
from cursor_chat_history.linker.repositories.identity import add_repository, follow
from cursor_chat_history.linker.results import Progress
from cursor_chat_history.linker.scratch_folders import scratch_file
from cursor_chat_history.linker.sharing.choices import merge_withheld
from cursor_chat_history.linker.stored_repositories import (
    KnownHistory,
    all_repositories,
    checkouts_of,
    find_repository,
    known_history,
)
from cursor_chat_history.linker.sync.own_output import OwnOutput
from cursor_chat_history.linker.transfer.from_export import (
    ExportReader,
    histories_in,
    link_choices_in,
    read_export,
    withheld_in,
)
from cursor_chat_history.linker.transfer.from_store import CopiedConversation, copy_conversation
from cursor_chat_history.store import InvalidInputError, Store, StoreError
from cursor_chat_history.store.change_log import CONVERSATION, Change
from cursor_chat_history.store.message_ids import message_range
from cursor_chat_history.store.paths import after_moves, is_within
from cursor_chat_history.store.read.conversations import IMPORTED, key_of, keys_of, stored_ids
from cursor_chat_history.store.read.exclusions import ExclusionKind, excluded, forgotten_ids, is_excluded
from cursor_chat_history.store.read.repositories import moved_folders
from cursor_chat_history.store.sqlite import Database, ReadTransaction, read
from cursor_chat_history.store.write.change_log import log_changes
from cursor_chat_history.store.write.conversations import (
    Provenance,
    add_hooked_claim,
    add_hooked_edit,
    record_captures,
    record_prepared,
)
from cursor_chat_history.store.write.forget import apply_exclusion_list, conversations_under, forget
from cursor_chat_history.store.write.match import MessageRange
from cursor_chat_history.store.write.merge import drop_repeated_edits
from cursor_chat_history.store.write.messages import FileKeys, rewrite_summaries, update_file_list
from cursor_chat_history.store.write.prepare import PreparedTranscript
from cursor_chat_history.store.write.transaction import WriteTransaction, write

_SQLITE_HEADER = b"SQLite format 3\0"
_COMPANION_SUFFIXES = ("-wal", ".kept-out.json", ".withheld.json")
_PROGRESS_STEP = "Importing conversations"


@dataclass
class PendingRemovals:
    """What the other store forgot or excluded, as it bears on this one. Nothing has been removed yet."""

    conversations: list[str] = field(default_factory=list)
    """Those that are stored here, and were forgotten there or went with an excluded project."""
    projects: list[str] = field(default_factory=list)
    """Folders here that are excluded there. Excluding one removes all of its conversations."""
    namesakes: list[str] = field(default_factory=list)
    """Folders here that may be an excluded project, by their name alone."""
    lifted: list[str] = field(default_factory=list)
    """What is kept out there, and was let in again here. That choice is kept."""
    adopted: int = 0
    """How many forgotten conversations are now kept out here too. None of them was stored here."""


@dataclass
class ImportResult:
    """What an import added, what it passed over, and what it leaves for the user to decide."""

    conversations: int = 0
    """How many conversations were new here, or had more than ours."""
    manual_links: int = 0
    passed_over: int = 0
    """How many were passed over because they are forgotten here, or are an excluded project's."""
    has_drops: bool = False
    """It brought quotes that were dropped or retracted there."""
    clones: dict[str, str] = field(default_factory=dict)
    """The other machine's repositories, each with its folder here."""
    without_clone: list[str] = field(default_factory=list)
    removals: PendingRemovals = field(default_factory=PendingRemovals)
    """What is left for the user to agree to."""


class _StoredConversation(NamedTuple):
    """What the store has of a conversation: enough to tell whether a merge changed it."""

    key: int
    source: str | None
    source_richness: int
    source_missing: bool
    message_count: int
    edit_count: int


def import_file(
    store: Store, listener: SyncListener, path: Path, current: Checkout | None, progress: Progress
) -> ImportResult:
    """Add another store or a JSON export to this one. The caller holds the sync lock, and syncs after."""
    try:
        with path.open("rb") as file:
            is_store = file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.") from error
    if store.path.exists() and path.samefile(store.path):
        raise InvalidInputError(f"{path} is this machine's own store. Give the other machine's.")
    importer = _Importer(store, listener, Clones(store, current), progress)
    if is_store:
        with _open_copy(path, store.path) as other:
            importer.merge_store(other)
    else:
        importer.merge_export(path)
    return importer.result


@contextmanager
def _open_copy(path: Path, own_store: Path) -> Iterator[Store]:
    """Open a scratch copy of a store, since opening one may migrate it and leaves files beside it."""
    with scratch_file(own_store, "importing") as copy:
        shutil.copyfile(path, copy)
        for ending in _COMPANION_SUFFIXES:
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{path}{ending}", f"{copy}{ending}")
        try:
            with Store.open(copy) as other:
                apply_exclusion_list(other)
                yield other
        except StoreError as error:
            if str(copy) not in str(error):
                raise
            cause = str(error).replace(str(copy), str(path)).split(". ")[0].rstrip(".")
            raise InvalidInputError(f"{cause}. It cannot be imported.") from error


class _Importer:
    """One import, with where it has found the other machine's folders on this one."""

    def __init__(self, store: Store, listener: SyncListener, clones: Clones, progress: Progress) -> None:
        self._store = store
        self._listener = listener
        self._clones = clones
        self._progress = progress
        self._moved: dict[str, str] = {}
        """Where each of the other machine's folders is on this one."""
        self._identified: set[str] = set()
        """Those of the folders here whose project is known by its history."""
        self.result = ImportResult()

    def merge_store(self, other: Store) -> None:
        self.result.has_drops = merge_withheld(self._store, sharing_choices(other))
        for repository in all_repositories(other):
            is_wanted = repository.followed and not is_excluded(other, repository.top)
            self._locate_repository(
                known_history(other, repository.key), checkouts_of(other, repository.key), is_wanted=is_wanted
            )
        self.result.removals = _compare_removals(self._store, other, self._moved, self._clones)
        own_output = OwnOutput(self._store, self._listener)
        ids = stored_ids(other)
        for count, conversation_id in enumerate(ids, start=1):
            self._merge(copy_conversation(other, conversation_id, self._moved), own_output, has_digests=True)
            self._progress(_PROGRESS_STEP, count, len(ids))
        self.result.manual_links = merge_choices(self._store, choices_by_hand(other, ids))
        merge_model_choices(self._store, other, self._moved)

    def merge_export(self, path: Path) -> None:
        everything = read_export(path)
        withheld = [choice for exported in everything for choice in withheld_in(exported)]
        self.result.has_drops = merge_withheld(self._store, withheld)
        worktrees = {each.repository.top: each.repository.checkouts for each in everything if each.repository}
        for history in histories_in(everything):
            # With nothing to tell it from the project at its path here, it is taken for that one.
            if history.tips or history.linked:
                self._locate_repository(history, worktrees.get(history.top, ()), is_wanted=True)
        own_output = OwnOutput(self._store, self._listener)
        for count, exported in enumerate(everything, start=1):
            reader = ExportReader(exported, self._moved)
            copied = CopiedConversation(PreparedTranscript.of(reader.transcript()))
            if self._merge(copied, own_output, has_digests=False):
                record_captures(self._store, reader.captures())
                self.result.manual_links += merge_choices(self._store, link_choices_in(exported))
            self._progress(_PROGRESS_STEP, count, len(everything))

    def _merge(self, copied: CopiedConversation, own_output: OwnOutput, *, has_digests: bool) -> bool:
        """Merge one conversation, unless it is kept out. Returns whether it is now stored."""
        transcript = copied.prepared.transcript
        is_stored = bool(keys_of(self._store, [transcript.conversation_id]))
        if is_stored or not self._may_be_excluded(transcript.workspace):
            copied.prepared.filter_outputs(own_output.without_forgotten)
            self.result.conversations += _merge_conversation(self._store, copied, has_digests=has_digests)
            is_stored = bool(keys_of(self._store, [transcript.conversation_id]))
        self.result.passed_over += not is_stored
        return is_stored

    def _may_be_excluded(self, workspace: str | None) -> bool:
        """Tell whether a workspace may be an excluded project's.

        With no history to know a project by, the name of an excluded folder is enough to keep it out.
        """
        if workspace is None or any(is_within(workspace, folder) for folder in self._identified):
            return False
        names = {posixpath.basename(folder) for folder in excluded(self._store, "project")}
        return not names.isdisjoint(workspace.split("/"))

    def _locate_repository(self, history: KnownHistory, checkouts: Iterable[str], *, is_wanted: bool) -> None:
        """Find where one of the other machine's repositories is here. One that `is_wanted` was worked in."""
        has_history = bool(history.tips or history.commits or history.linked)
        clone = self._clones.find(history) if has_history else None
        for folder in (history.top, *checkouts):
            self._moved[folder] = clone.top if clone else imported_folder_name(folder)
        if has_history:
            self._identified.add(self._moved[history.top])
        if clone and is_wanted:
            follow(self._store, clone)
            self.result.clones[history.top] = clone.top
        elif has_history and is_wanted:
            self.result.without_clone.append(history.top)
            self._remember_without_clone(history._replace(top=self._moved[history.top]))
        elif not clone and not find_repository(self._store, f"{self._moved[history.top]}/.git"):
            # It was only read from. In a temporary folder, nothing else tells that it is a project.
            add_repository(self._store, f"{self._moved[history.top]}/.git", self._moved[history.top], None)

    def _remember_without_clone(self, history: KnownHistory) -> None:
        """Note a repository that has no clone here, so that one is known when it comes, and no other is."""
        git_dir = f"{history.top}/.git"
        if history.tips and not find_repository(self._store, git_dir):
            repository = add_repository(self._store, git_dir, history.top, None)
            save_tips(self._store, repository, "", history.tips, None, history.origin)


def _merge_conversation(store: Database, copied: CopiedConversation, *, has_digests: bool) -> bool:
    """Add a copied conversation to what is stored. Returns whether anything was new.

    Doing it twice changes nothing. An export has no digests, so its messages are compared by their text.
    """
    transcript = copied.prepared.transcript
    with read(store) as transaction:
        before = _stored_conversation(transaction, transcript.conversation_id)
        has_new_messages = before is None or _has_other_messages(transaction, before, copied, has_digests)
    if has_new_messages:
        origin = Provenance(IMPORTED, is_import=True)
        if before:  # it stays this machine's conversation, in this machine's folder
            origin = Provenance(before.source, before.source_richness, is_import=True)
            transcript.workspace = None
            transcript.branch = transcript.model = None
            copied.prepared.title = None
            copied.prepared.ai_summary = ""
        record_prepared(store, [copied.prepared], origin)
    with write(store) as transaction:
        key = key_of(transaction, transcript.conversation_id)
        if key is None:
            return False  # it is forgotten or excluded here
        if before:
            transaction.change("conversations", key, source_missing=before.source_missing)
        elif copied.summaries:
            rewrite_summaries(transaction, key, copied.summaries)
        _add_hooked_work(transaction, key, copied)
        return _stored_conversation(transaction, transcript.conversation_id) != before


def _stored_conversation(transaction: ReadTransaction, conversation_id: str) -> _StoredConversation | None:
    return transaction.row(
        _StoredConversation,
        """SELECT key, source, source_richness, source_missing, message_count, edit_count
        FROM conversations
        WHERE conversation_id = :id""",
        id=conversation_id,
    )


def _has_other_messages(
    transaction: ReadTransaction, stored: _StoredConversation, copied: CopiedConversation, has_digests: bool
) -> bool:
    """Tell whether the copy has a message that the stored conversation lacks."""
    first, last = message_range(stored.key)
    outlines = copied.prepared.outlines
    if has_digests:
        query = "SELECT digest FROM messages WHERE id BETWEEN :first AND :last"
        digests = transaction.column(int, query, first=first, last=last)
        return not {outline.digest for outline in outlines}.issubset(digests)
    query = "SELECT text FROM messages WHERE id BETWEEN :first AND :last"
    ours = Counter(transaction.column(str, query, first=first, last=last))
    return bool(Counter(map(copied.prepared.text, range(len(outlines)))) - ours)


def _add_hooked_work(transaction: WriteTransaction, key: int, copied: CopiedConversation) -> None:
    """Add the edits and the commit claims that only a hook reported."""
    files = FileKeys(transaction)
    times = [
        time
        for time, edit in copied.hooked_edits
        if add_hooked_edit(transaction, files, key, edit, time, is_copy=True)
    ]
    for claim in copied.hooked_claims:
        folder_key = files[claim.folder] if claim.folder else None
        if claim.hash and add_hooked_claim(transaction, key, claim.hash, folder_key, claim.ended_at):
            times.append(claim.ended_at)
    if times:
        drop_repeated_edits(transaction, key)
        update_file_list(transaction, MessageRange.whole(key), [])
        log_changes(transaction, [Change(CONVERSATION, key, since=min(times))])


def _compare_removals(
    store: Store, other: Store, moved: Mapping[str, str], clones: Clones
) -> PendingRemovals:
    """Keep out here what costs nothing to keep out, and list the rest."""
    removals = PendingRemovals()
    stored_here = set(stored_ids(store))
    gone_there = set()
    for project in excluded(other, "project"):
        folder = after_moves(project, moved)
        if _was_lifted(store, "project", folder) and not is_excluded(store, folder):
            removals.lifted.append(folder)
            continue
        gone_there.update(set(_excluded_with(other, project)).intersection(forgotten_ids(other)))
        _compare_project(store, folder, removals)
        if folder == project:  # no clone was found by its history
            namesakes = (top for top in clones.namesakes(project) if top != folder)
            removals.namesakes += [top for top in namesakes if not is_excluded(store, top)]
    forgotten_here = set(forgotten_ids(store))
    for conversation_id in sorted(set(excluded(other, "conversation")) - forgotten_here):
        if _was_lifted(store, "conversation", conversation_id):
            removals.lifted.append(conversation_id)
        elif conversation_id in stored_here:
            gone_there.add(conversation_id)
        else:
            forget(store, "conversation", conversation_id)
            removals.adopted += 1
    removals.conversations = sorted(gone_there & stored_here)
    return removals


def _compare_project(store: Store, folder: str, removals: PendingRemovals) -> None:
    """Exclude a folder at once if there is nothing of it here, and otherwise list it."""
    if is_excluded(store, folder):
        return
    if os.path.isdir(folder) or conversations_under(store, folder):
        removals.projects.append(folder)
    else:
        forget(store, "project", folder)


def _was_lifted(store: Database, kind: ExclusionKind, name: str) -> bool:
    """Tell whether the user once ended this exclusion."""
    with read(store) as transaction:
        names = transaction.column(str, "SELECT name FROM lifted_exclusions WHERE kind = :kind", kind=kind)
        moved = moved_folders(transaction) if kind == "project" else {}
    return name in names or name in (after_moves(lifted, moved) for lifted in names)


def _excluded_with(store: Database, project: str) -> list[str]:
    """List the conversations that are excluded on a project's account."""
    with read(store) as transaction:
        query = "SELECT conversation_id FROM kept_out WHERE project = :name"
        return transaction.column(str, query, name=project)
