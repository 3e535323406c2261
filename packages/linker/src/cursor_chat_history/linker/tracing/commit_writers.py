"""Looking up the edits behind the lines of one commit, as linking has decided them."""

from collections.abc import Sequence
from functools import cached_property

from cursor_chat_history.linker.linking.queries import lines_of_commit
from cursor_chat_history.linker.tracing.commands import FileCommands
from cursor_chat_history.linker.tracing.unlinked_lines import Writer
from cursor_chat_history.store import Store
from cursor_chat_history.store.checksums import (
    checksum_of,
    checksums_of_lines,
    line_without_layout,
    without_layout,
)
from cursor_chat_history.store.read.edits import (
    FileAction,
    edits_of_conversation,
)
from cursor_chat_history.store.read.links import StoredLink, links_of_commit
from cursor_chat_history.store.sqlite import Database, Sql, read


class CommitWriters:
    """Finds the edits behind the lines of one file in one commit."""

    def __init__(self, store: Store, commit_hash: str, path: str) -> None:
        self._store = store
        self._commit_hash = commit_hash
        self._path = path
        self._rows = lines_of_commit(store, commit_hash, path)
        self._by_checksum = {checksum: row for row in self._rows for checksum in row.checksums}

    @property
    def has_lines(self) -> bool:
        return bool(self._rows)

    @cached_property
    def commands(self) -> FileCommands:
        return FileCommands(self._store, self._links, self._path)

    def of_distinctive(self, text: str, around: Sequence[str] = ()) -> FileAction | None:
        """Find the edit that linking credited with a distinctive line.

        If its conversation wrote the line more than once, the lines around it tell which time this was.
        """
        row = self._by_checksum.get(checksum_of(text))
        if row is None:
            return None
        own = [edit for edit in self.edits if edit.conversation_key == row.conversation_key]
        line = line_without_layout(text)
        neighbours = set(map(line_without_layout, around))

        def fit(edit: FileAction) -> tuple[int, bool, bool]:
            written = edit.seen_against("\n".join([text, *around])).lines.added
            is_named = (edit.message_number or 0) == row.message_number
            return len(neighbours & written.distinctive), is_named, line in written.joined

        possible = (
            edit
            for edit in own
            if (edit.message_number or 0) == row.message_number or line in edit.lines.added.all
        )
        return max(possible, key=fit, default=None)

    def of_adjusted(self, text: str) -> Writer | None:
        """Find the edit that linking found to have written a line in another form."""
        checksum = checksum_of(text)
        for row in self._rows:
            if checksum not in row.adjusted:
                continue
            for edit in self.edits:
                written = edit.lines.added.text
                lines = dict(zip(checksums_of_lines(written), written.split("\n"), strict=True))
                is_named = (edit.conversation_key, edit.message_number or 0) == row.author
                if is_named and row.adjusted[checksum] in lines:
                    return Writer(edit, lines[row.adjusted[checksum]])
        return None

    def of_plain(self, text: str) -> FileAction | None:
        """Find an edit that has a line such as `}`, for one with no distinctive line near it."""
        return next((edit for edit in self.edits if line_without_layout(text) in edit.lines.added.all), None)

    def of_rewritten(self, text: str) -> FileAction | None:
        """Find the edit that wrote a line again, for one that the commit only moved or indented."""
        return self._by_any_line.get(line_without_layout(text))

    def of_removed(self, text: str) -> FileAction | None:
        """Find the edit that took a line out."""
        return next(
            (edit for edit in self.edits if line_without_layout(text) in edit.lines.removed.distinctive), None
        )

    def of_hidden(self, text: str) -> FileAction | None:
        """Find the edit that wrote a line of a file whose lines git never saw.

        Only conversations that are linked for that file can be meant.
        """
        return next(
            (edit for edit in self.edits if line_without_layout(text) in edit.lines.added.distinctive), None
        )

    @cached_property
    def _by_any_line(self) -> dict[str, FileAction]:
        return {line: edit for edit in reversed(self.edits) for line in without_layout(edit.added.text)}

    @cached_property
    def _links(self) -> list[StoredLink]:
        return links_to(self._store, self._commit_hash)

    @cached_property
    def edits(self) -> list[FileAction]:
        """The edits that the commit's links rest on, newest first. The file may have been renamed since."""
        found = []
        for link in self._links:
            numbers = {
                row.message_number for row in self._rows if row.conversation_key == link.conversation_key
            }
            if not numbers and self._path not in link.files:
                continue
            key = link.conversation_key
            own = edits_of_conversation(self._store, key, {*numbers, *link.message_numbers}, self._path)
            renamed = numbers - {edit.message_number or 0 for edit in own}
            found += own
            found += edits_of_conversation(self._store, key, renamed) if renamed else []
        return sorted(found, key=lambda edit: (edit.time, edit.message_number or 0), reverse=True)


def links_to(store: Database, commit_hash: str) -> list[StoredLink]:
    """List the links of this very commit, strongest first."""
    with read(store) as transaction:
        key = Sql("SELECT key FROM commits WHERE commit_hash = :hash", hash=commit_hash)
        return links_of_commit(transaction, key)
