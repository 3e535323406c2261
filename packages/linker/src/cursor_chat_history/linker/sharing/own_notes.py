"""The user's own ref, as the remote has it. Each of their machines builds on that, so nothing is merged."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.notes import NotesTree, note_path, read_blobs, read_tree
from cursor_chat_history.linker.sharing.format import LARGEST_NOTE, VERSION, Note, Record
from cursor_chat_history.linker.sharing.loading import read_notes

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

    def has_room_for(self, commit_hash: str, conversation_id: str) -> bool:
        """A note that we cannot read may be a newer release's, and is not written over."""
        if commit_hash not in self.records:
            return commit_hash not in self._tree.notes
        return all(record.id != conversation_id for record in self.records[commit_hash])

    def files_for(
        self, changed: Mapping[str, Sequence[Record]], retracted: Collection[str]
    ) -> dict[str, bytes | None]:
        """Give the files that make these commits' records, and that list, the ref's own."""
        files: dict[str, bytes | None] = {}
        for commit_hash, records in changed.items():
            content = Note(VERSION, list(records)).encoded()
            if len(content) <= LARGEST_NOTE:
                files[note_path(self._tree, commit_hash)] = content if records else None
        if set(retracted) != self.retracted:
            files[_RETRACTED] = "".join(f"{name}\n" for name in sorted(retracted)).encode() or None
        return files
