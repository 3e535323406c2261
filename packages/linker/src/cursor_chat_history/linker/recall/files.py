"""The answers for one file. They hold for any checkout, since the hook looks at which lines it has."""

import os
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import suppress

from cursor_chat_history.linker.attribution.line_evidence import is_import
from cursor_chat_history.linker.disclosure.rule import Disclosure
from cursor_chat_history.linker.git.blame import read_lines
from cursor_chat_history.linker.git.checkouts import Checkout, registered_worktrees
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.lines.writers import LineWriters
from cursor_chat_history.linker.questions.explaining import explain_edit
from cursor_chat_history.linker.recall.quotes import quotes_worth_telling, shared_quotes_worth_telling
from cursor_chat_history.store import NotFoundError, Store
from cursor_chat_history.store.links import FileName, edits_of_conversation, lines_of_files, match_file
from cursor_chat_history.store.recall import Author, PreparedAnswer, Quote, RecallSettings, prepared_quotes
from cursor_chat_history.store.search import Scope, ids_in_scope
from cursor_chat_history.store.sharing import quotes_of, shared_parts
from cursor_chat_history.store.text import checksum_of, is_distinctive, without_layout

_LARGEST_FILE = 2 * 2**20


class FileAnswers:
    def __init__(
        self, store: Store, settings: RecallSettings, rule: Disclosure, path: str, outdated: Container[Author]
    ) -> None:
        """`outdated` are the messages whose reasons must be chosen again."""
        self._store = store
        self._settings = settings
        self._rule = rule
        self._path = path
        name = FileName(f"{settings.top}/{path}", path, settings.git_dir, path, exists=True)
        self._match = match_file(store, name)
        known = prepared_quotes(store, settings.repository_key, path)
        self._known = {author: quotes for author, quotes in known.items() if author not in outdated}
        self._checksums: dict[Author, set[str]] = defaultdict(set)
        self._times: dict[Author, int] = {}
        self._ids: dict[Author, str] = {}

    def prepare(self) -> list[PreparedAnswer]:
        self._note_committed()
        for top in {self._settings.top, *registered_worktrees(self._settings.git_dir)}:
            with suppress(GitError, NotFoundError, OSError):
                self._note_uncommitted(Checkout(top, self._settings.git_dir))
        scope = Scope(self._settings.top, self._settings.git_dir)
        inside = ids_in_scope(self._store, scope, set(self._ids.values()))
        answers = [
            PreparedAnswer(author, self._times[author], checksums, self._quotes(author))
            for author, checksums in self._checksums.items()
            if self._ids[author] in inside and checksums
        ]
        return [*answers, *self._shared()] if self._settings.with_shared else answers

    def _note_committed(self) -> None:
        for lines in lines_of_files(self._store, self._settings.repository_key, list(self._match.paths)):
            author = Author(lines.conversation_key, lines.message_number)
            self._checksums[author].update(lines.checksums)
            self._times[author] = lines.edited_at
            self._ids[author] = lines.conversation_id

    def _note_uncommitted(self, checkout: Checkout) -> None:
        location = f"{checkout.top}/{self._path}"
        if not os.path.isfile(location) or os.path.getsize(location) > _LARGEST_FILE:
            return
        writers = LineWriters(self._store, Git.of(checkout), self._match, self._path, read_lines(location))
        for line, edit in writers.uncommitted.items():
            author = Author(edit.conversation_key, edit.message_number or 0)
            self._checksums[author].add(checksum_of(line))
            self._times[author] = edit.time
            self._ids[author] = edit.conversation_id

    def _quotes(self, author: Author) -> list[Quote]:
        if author in self._known:
            return self._known[author]
        edits = edits_of_conversation(self._store, author.conversation_key or 0, [author.message_number])
        own = [edit for edit in edits if edit.path in self._match.paths] or edits
        if not own:
            return []
        edit = max(own, key=lambda edit: len(edit.added.text))
        lines = [line for line in edit.lines.added.text.split("\n") if is_distinctive(line)]
        if all(is_import(without_layout(line)[0]) for line in lines):
            return []
        turn, reasons = explain_edit(self._store, edit, lines)
        if turn is None or turn.undone:
            return []
        name = self._ids[author]
        own_reasons = [
            reason for reason in reasons if self._rule.is_own_and_standing(name, reason.message_number)
        ]
        return quotes_worth_telling(own_reasons, turn.message_number, lines)

    def _shared(self) -> Iterator[PreparedAnswer]:
        for part in shared_parts(self._store, self._settings.repository_key, list(self._match.paths)):
            reasons = [] if part.is_moved or not part.checksums else quotes_of(self._store, part)
            quotes = shared_quotes_worth_telling(reasons, part.shared_by)
            yield PreparedAnswer(Author(None, 0, part.key), part.time, part.checksums, quotes)
