"""The user's own ref, as the remote has it. Each of their machines builds on that, so nothing is merged."""

from collections.abc import Collection
from functools import cached_property

from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.notes import NotesTree, note_path, read_blobs, read_tree
from cursor_chat_history.linker.sharing.format import LARGEST_NOTE, VERSION, Note, Record
from cursor_chat_history.linker.sharing.loading import read_notes
from cursor_chat_history.linker.sharing.records import Records, keeping

_RETRACTED = "retracted"


class OwnNotes:
    def __init__(self, git: Git, tip: str | None) -> None:
        self.tip = tip
        self._git = git
        self._tree = read_tree(git, tip) if tip else NotesTree()

    @cached_property
    def records(self) -> dict[str, list[Record]]:
        """By commit. A note that we cannot read is not among them."""
        notes = read_notes(self._git, self._tree.notes)
        return {commit: note.conversations for commit, note in notes if not isinstance(note, str)}

    @cached_property
    def retracted(self) -> set[str]:
        """The list travels with the notes, so that another machine does not publish them again."""
        blob = self._tree.others.get(_RETRACTED)
        contents = read_blobs(self._git, [blob] if blob else [])
        return {name for content in contents for name in content.decode(errors="replace").split()}

    @property
    def retracted_names(self) -> set[str]:
        """The list without its links."""
        return {name for name in self.retracted if "/" not in name}

    def changed_at(self, commit_hash: str) -> int:
        """Tell when a commit's note was last written, in epoch milliseconds."""
        path = self._tree.notes[commit_hash].path
        options = ("-1", "--format=%ct", "--no-show-signature", "--no-follow")
        return int(self._git.text("log", *options, str(self.tip), "--", path) or 0) * 1000

    def can_write(self, commit_hash: str) -> bool:
        """A note that we cannot read may be a newer release's, and is not written over."""
        return commit_hash in self.records or commit_hash not in self._tree.notes

    def record_of(self, commit_hash: str, conversation_id: str) -> Record | None:
        return next(
            (record for record in self.records.get(commit_hash, ()) if record.id == conversation_id), None
        )

    def lacks_some_of(self, commit_hash: str, record: Record) -> bool:
        published = self.record_of(commit_hash, record.id)
        return published is None or not set(record.quotes).issubset(published.quotes)

    def changed_commits(self, records: Records) -> list[str]:
        """List the commits whose notes would change if these were all of the ref's records."""
        before = self._in_order
        hashes = dict.fromkeys([*before, *records])
        return [name for name in hashes if list(records.get(name, ())) != before.get(name, [])]

    def files_for(self, records: Records, retracted: Collection[str]) -> dict[str, bytes | None]:
        """Give the files that make these all of the ref's records, and that its list."""
        files: dict[str, bytes | None] = {}
        for commit_hash in filter(self.can_write, self.changed_commits(records)):
            own = list(records.get(commit_hash, ()))
            content = Note(VERSION, own).encoded()
            if len(content) <= LARGEST_NOTE:
                files[note_path(self._tree, commit_hash)] = content if own else None
        if set(retracted) != self.retracted:
            files[_RETRACTED] = "".join(f"{name}\n" for name in sorted(retracted)).encode() or None
        return files

    @cached_property
    def _in_order(self) -> dict[str, list[Record]]:
        """The records with their quotes in the order that taking any out leaves."""
        return keeping(self.records, lambda *_: True)
