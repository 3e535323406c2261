"""An import, step by step. It can be stopped anywhere and run again."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.importing.clones import Clones, kept_apart
from cursor_chat_history.linker.importing.exports import as_edit, as_transcript, choices_of, read_export
from cursor_chat_history.linker.progress import Progress
from cursor_chat_history.linker.repositories.identity import follow
from cursor_chat_history.store import InvalidInputError, Store, StoreError
from cursor_chat_history.store.conversations import Capture, PreparedTranscript, record_captures, stored_ids
from cursor_chat_history.store.exclusions import excluded, forgotten_ids
from cursor_chat_history.store.forgetting import carry_out_listed, conversations_under, forget
from cursor_chat_history.store.importing import (
    CopiedConversation,
    choices_by_hand,
    copied_conversation,
    copied_repositories,
    merge_choices,
    merge_conversation,
)
from cursor_chat_history.store.text import after_moves

_SQLITE = b"SQLite format 3\0"
_BESIDE_A_STORE = ("-wal", ".kept-out.json")
_STEP = "Importing conversations"


@dataclass
class Imported:
    conversations: int = 0
    """How many were new here, or had more than ours."""
    manual_links: int = 0
    forgotten: int = 0
    clones: dict[str, str] = field(default_factory=dict)
    """The other machine's repositories, each with its folder here."""
    without_clone: list[str] = field(default_factory=list)
    not_excluded: list[str] = field(default_factory=list)
    """Folders that are excluded there, and that have other conversations here or may be another project."""


def import_file(store: Store, path: Path, current: Checkout | None, progress: Progress) -> Imported:
    """The caller holds the sync lock, and syncs afterwards."""
    try:
        with path.open("rb") as file:
            is_store = file.read(len(_SQLITE)) == _SQLITE
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.") from error
    if store.path.exists() and path.samefile(store.path):
        raise InvalidInputError(f"{path} is this machine's own store. Give the other machine's.")
    importer = _Importer(store, Clones(store, current), progress)
    if is_store:
        with _copy_of(path, store.path.parent) as other:
            importer.merge_store(other)
    else:
        importer.merge_export(path)
    return importer.done


@contextmanager
def _copy_of(path: Path, own_folder: Path) -> Iterator[Store]:
    """Opening a store may migrate it, and leaves files beside it. So a copy is opened."""
    with tempfile.TemporaryDirectory(prefix="importing-", dir=own_folder) as folder:
        copy = Path(folder, "links.sqlite")
        shutil.copyfile(path, copy)
        for ending in _BESIDE_A_STORE:
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{path}{ending}", f"{copy}{ending}")
        try:
            with Store.open(copy) as other:
                carry_out_listed(other)
                yield other
        except StoreError as error:
            if str(copy) not in str(error):
                raise
            cause = str(error).replace(str(copy), str(path)).split(". ")[0].rstrip(".")
            raise InvalidInputError(f"{cause}. It cannot be imported.") from error


class _Importer:
    def __init__(self, store: Store, clones: Clones, progress: Progress) -> None:
        self._store = store
        self._clones = clones
        self._progress = progress
        self.done = Imported()

    def merge_store(self, other: Store) -> None:
        moved = {}
        for repository in copied_repositories(other):
            clone = self._clone_of(repository.top, [*repository.commits, *repository.tips])
            for folder in (repository.top, *repository.checkouts):
                moved[folder] = clone or kept_apart(folder)
        self._keep_out(other, moved)
        ids = stored_ids(other)
        for count, conversation_id in enumerate(ids, start=1):
            copied = copied_conversation(other, conversation_id, moved)
            self.done.conversations += merge_conversation(self._store, copied)
            self._progress(_STEP, count, len(ids))
        self.done.manual_links = merge_choices(self._store, choices_by_hand(other, ids))

    def merge_export(self, path: Path) -> None:
        everything = read_export(path)
        commits: dict[str, set[str]] = defaultdict(set)
        for exported in everything:
            if exported.conversation.workspace_root:
                commits[exported.conversation.workspace_root].update(exported.conversation.commits)
        moved = {folder: self._clone_of(folder, list(own)) or folder for folder, own in commits.items()}
        moved |= {folder: kept_apart(folder) for folder in self.done.without_clone}
        for count, exported in enumerate(everything, start=1):
            about = exported.conversation
            top = moved.get(about.workspace_root or "")
            copied = CopiedConversation(PreparedTranscript.of(as_transcript(exported, top, moved)))
            self.done.conversations += merge_conversation(self._store, copied, has_digests=False)
            captures = [
                Capture(
                    conversation_id=about.conversation_id,
                    agent=about.agent,
                    event="import",
                    time=edit.time,
                    edits=[as_edit(edit, top, moved)],
                )
                for edit in exported.hooked_edits
            ]
            record_captures(self._store, captures)
            self.done.manual_links += merge_choices(self._store, choices_of(exported))
            self._progress(_STEP, count, len(everything))

    def _clone_of(self, folder: str, commits: list[str]) -> str | None:
        if not commits:
            return None
        clone = self._clones.find(folder, commits)
        if clone is None:
            self.done.without_clone.append(folder)
            return None
        follow(self._store, clone)
        self.done.clones[folder] = clone.top
        return clone.top

    def _keep_out(self, other: Store, moved: Mapping[str, str]) -> None:
        """What the user forgot there is forgotten here. Nothing else is removed without being asked for."""
        for conversation_id in sorted(set(forgotten_ids(other)).difference(forgotten_ids(self._store))):
            forget(self._store, "conversation", conversation_id)
            self.done.forgotten += 1
        for project in excluded(other, "project"):
            folder = after_moves(project, moved)
            self.done.without_clone = [top for top in self.done.without_clone if top != project]
            kept_out = set(excluded(self._store, "project"))
            if folder not in kept_out and not conversations_under(self._store, folder):
                forget(self._store, "project", folder)
                kept_out.add(folder)
            # The other store has no commits of a project that it excludes, so its clone is a guess.
            candidates = dict.fromkeys([folder, *self._clones.namesakes(project)])
            self.done.not_excluded += [top for top in candidates if top not in kept_out]
