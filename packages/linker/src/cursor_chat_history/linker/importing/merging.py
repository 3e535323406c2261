"""An import, step by step. It only adds, and it can be stopped anywhere and run again."""

import posixpath
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from cursor_chat_history.linker.copies import Copies
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.importing.clones import Clones, kept_apart
from cursor_chat_history.linker.importing.exports import (
    ExportReader,
    choices_of,
    histories_in,
    read_export,
    withheld_in,
)
from cursor_chat_history.linker.importing.removals import Removals, compare_removals
from cursor_chat_history.linker.privacy.echoes import Echoes
from cursor_chat_history.linker.progress import Progress
from cursor_chat_history.linker.repositories.identity import follow
from cursor_chat_history.store import InvalidInputError, Store, StoreError
from cursor_chat_history.store.conversations import PreparedTranscript, keys_of, record_captures, stored_ids
from cursor_chat_history.store.exclusions import excluded, is_excluded
from cursor_chat_history.store.forgetting import carry_out_listed
from cursor_chat_history.store.importing import (
    CopiedConversation,
    choices_by_hand,
    copied_conversation,
    merge_choices,
    merge_conversation,
)
from cursor_chat_history.store.repositories import (
    KnownHistory,
    add_repository,
    all_repositories,
    checkouts_of,
    find_repository,
    known_history,
    note_tips,
)
from cursor_chat_history.store.sharing import merge_withheld, sharing_choices
from cursor_chat_history.store.text import is_within
from cursor_chat_history.store.upkeep import scratch_file

_SQLITE = b"SQLite format 3\0"
_BESIDE_A_STORE = ("-wal", ".kept-out.json", ".withheld.json")
_STEP = "Importing conversations"


@dataclass
class Imported:
    conversations: int = 0
    """How many were new here, or had more than ours."""
    manual_links: int = 0
    kept_out: int = 0
    """How many were passed over because they are forgotten here, or are an excluded project's."""
    has_drops: bool = False
    """It brought quotes that were dropped or retracted there."""
    clones: dict[str, str] = field(default_factory=dict)
    """The other machine's repositories, each with its folder here."""
    without_clone: list[str] = field(default_factory=list)
    removals: Removals = field(default_factory=Removals)
    """None of them has been carried out."""


def import_file(
    store: Store, copies: Copies, path: Path, current: Checkout | None, progress: Progress
) -> Imported:
    """The caller holds the sync lock, and syncs afterwards."""
    try:
        with path.open("rb") as file:
            is_store = file.read(len(_SQLITE)) == _SQLITE
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.") from error
    if store.path.exists() and path.samefile(store.path):
        raise InvalidInputError(f"{path} is this machine's own store. Give the other machine's.")
    importer = _Importer(store, copies, Clones(store, current), progress)
    if is_store:
        with _copy_of(path, store.path) as other:
            importer.merge_store(other)
    else:
        importer.merge_export(path)
    return importer.done


@contextmanager
def _copy_of(path: Path, own_store: Path) -> Iterator[Store]:
    """Opening a store may migrate it, and leaves files beside it. So a copy is opened."""
    with scratch_file(own_store, "importing") as copy:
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
    def __init__(self, store: Store, copies: Copies, clones: Clones, progress: Progress) -> None:
        self._store = store
        self._copies = copies
        self._clones = clones
        self._progress = progress
        self._moved: dict[str, str] = {}
        """Where each of the other machine's folders is on this one."""
        self._identified: set[str] = set()
        """Those of the folders here whose project is known by its history."""
        self.done = Imported()

    def merge_store(self, other: Store) -> None:
        self.done.has_drops = merge_withheld(self._store, sharing_choices(other))
        for repository in all_repositories(other):
            is_wanted = repository.followed and not is_excluded(other, repository.top)
            self._place(
                known_history(other, repository.key), checkouts_of(other, repository.key), is_wanted=is_wanted
            )
        self.done.removals = compare_removals(self._store, other, self._moved, self._clones)
        echoes = Echoes(self._store, self._copies)
        ids = stored_ids(other)
        for count, conversation_id in enumerate(ids, start=1):
            self._merge(copied_conversation(other, conversation_id, self._moved), echoes, has_digests=True)
            self._progress(_STEP, count, len(ids))
        self.done.manual_links = merge_choices(self._store, choices_by_hand(other, ids))

    def merge_export(self, path: Path) -> None:
        everything = read_export(path)
        withheld = [choice for exported in everything for choice in withheld_in(exported)]
        self.done.has_drops = merge_withheld(self._store, withheld)
        worktrees = {each.repository.top: each.repository.checkouts for each in everything if each.repository}
        for history in histories_in(everything):
            # With nothing to tell it from the project at its path here, it is taken for that one.
            if history.tips or history.linked:
                self._place(history, worktrees.get(history.top, ()), is_wanted=True)
        echoes = Echoes(self._store, self._copies)
        for count, exported in enumerate(everything, start=1):
            reader = ExportReader(exported, self._moved)
            copied = CopiedConversation(PreparedTranscript.of(reader.transcript()))
            if self._merge(copied, echoes, has_digests=False):
                record_captures(self._store, reader.captures())
                self.done.manual_links += merge_choices(self._store, choices_of(exported))
            self._progress(_STEP, count, len(everything))

    def _merge(self, copied: CopiedConversation, echoes: Echoes, *, has_digests: bool) -> bool:
        """Returns whether the conversation was let in."""
        transcript = copied.prepared.transcript
        is_held = bool(keys_of(self._store, [transcript.conversation_id]))
        if is_held or not self._may_be_excluded(transcript.workspace):
            copied.prepared.filter_outputs(echoes.without_forgotten)
            self.done.conversations += merge_conversation(self._store, copied, has_digests=has_digests)
            is_held = bool(keys_of(self._store, [transcript.conversation_id]))
        self.done.kept_out += not is_held
        return is_held

    def _may_be_excluded(self, workspace: str | None) -> bool:
        """With no history to know a project by, the name of an excluded folder is enough to keep it out."""
        if workspace is None or any(is_within(workspace, folder) for folder in self._identified):
            return False
        names = {posixpath.basename(folder) for folder in excluded(self._store, "project")}
        return not names.isdisjoint(workspace.split("/"))

    def _place(self, history: KnownHistory, checkouts: Iterable[str], *, is_wanted: bool) -> None:
        """Find where one of the other machine's repositories is here. One that `is_wanted` was worked in."""
        has_history = bool(history.tips or history.commits or history.linked)
        clone = self._clones.find(history) if has_history else None
        for folder in (history.top, *checkouts):
            self._moved[folder] = clone.top if clone else kept_apart(folder)
        if has_history:
            self._identified.add(self._moved[history.top])
        if clone and is_wanted:
            follow(self._store, clone)
            self.done.clones[history.top] = clone.top
        elif has_history and is_wanted:
            self.done.without_clone.append(history.top)
            self._remember(history._replace(top=self._moved[history.top]))

    def _remember(self, history: KnownHistory) -> None:
        """Note a repository that has no clone here, so that one is known when it comes, and no other is."""
        git_dir = f"{history.top}/.git"
        if history.tips and not find_repository(self._store, git_dir):
            repository = add_repository(self._store, git_dir, history.top, None)
            note_tips(self._store, repository, "", history.tips, None, history.origin)
