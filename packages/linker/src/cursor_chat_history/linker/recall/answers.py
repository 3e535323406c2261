"""Recall's answers for one file: who wrote its lines, and which of their reasons are worth an agent's tokens.

They hold for any checkout, since the hook looks at which lines it has.
"""

import math
import os
import re
from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from cursor_chat_history.linker.disclosure.rule import Disclosure
from cursor_chat_history.linker.git.blame import read_lines
from cursor_chat_history.linker.git.checkouts import Checkout, registered_worktrees
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.linking.evidence import is_import
from cursor_chat_history.linker.linking.queries import lines_of_files
from cursor_chat_history.linker.reasons.explain import explain
from cursor_chat_history.linker.reasons.passages import terms_of
from cursor_chat_history.linker.reasons.phrases import worth_of
from cursor_chat_history.linker.reasons.subject import subject_of_edit
from cursor_chat_history.linker.recall.settings import RecallSettings
from cursor_chat_history.linker.teammates import quotes_of, shared_parts
from cursor_chat_history.linker.why.origins import LineWriters
from cursor_chat_history.store import NotFoundError, Reason, Store
from cursor_chat_history.store.checksums import checksum_of, without_layout
from cursor_chat_history.store.code_lines import is_distinctive
from cursor_chat_history.store.marks import RECALL_CLOSES, RECALL_OPENS
from cursor_chat_history.store.query import Scope
from cursor_chat_history.store.read.edits import edits_of_conversation
from cursor_chat_history.store.read.files import FileName, match_file
from cursor_chat_history.store.read.filters import ids_in_scope
from cursor_chat_history.store.sqlite import Database, read
from cursor_chat_history.store.words import printable, shortened

_LARGEST_FILE = 2 * 2**20

_LEAST_WORTH = 2
_LONGEST_BYTES = 400
_LINES_SPOKEN_OF = 2
_NEAR_MESSAGES = 5
_FEWEST_SHARED_TERMS = 2
_LINES_FOR_ANOTHER_TERM = 10
"""A long edit has some word in common with anything."""
_MOSTLY = 0.8
_LONGEST_NAME = 30
_SPEAKERS = {"user": "the user", "assistant": "the agent", "plan": "the plan"}
# Agents are handed our note inside tags, and a quote must not be able to close those or ours.
_TAG = re.compile(r"<(?=/|[a-z]+[-_][a-z])", re.IGNORECASE)
_PLEASANTRY = re.compile(
    r"^(?:Good (?:catch|point|question)|You.re (?:absolutely )?right|Done|Found (?:it|the bug))[.!] "
)
_OUR_MARKS = re.compile("|".join(map(re.escape, (RECALL_OPENS, RECALL_CLOSES))), re.IGNORECASE)


class Author(NamedTuple):
    """What wrote some lines: a message of one of our conversations, or a part that a teammate shared."""

    conversation_key: int | None
    message_number: int
    part_key: int | None = None


class Quote(NamedTuple):
    """A reason, in the form in which an agent is told it."""

    text: str
    speaker: str
    """As the agent is told it."""
    worth: int
    about: list[str]
    """The checksums of the lines that it speaks of most. It is not told once one of them has gone."""


class PreparedAnswer(NamedTuple):
    """What is prepared for some lines of a file, as it is handed to the store."""

    author: Author
    time: int
    checksums: Collection[str]
    quotes: Sequence[Quote]


class _AnswerRow(NamedTuple):
    conversation_key: int | None
    message_number: int
    part_key: int | None
    quotes: list[dict[str, Any]]


class FileAnswers:
    """Prepares one file's answers. Quotes are chosen again only for the messages that are `outdated`."""

    def __init__(
        self, store: Store, settings: RecallSettings, rule: Disclosure, path: str, outdated: Container[Author]
    ) -> None:
        self._store = store
        self._settings = settings
        self._rule = rule
        self._path = path
        name = FileName(f"{settings.top}/{path}", path, settings.git_dir, path, exists=True)
        self._match = match_file(store, name)
        known = _prepared_quotes(store, settings.repository_key, path)
        self._known = {author: quotes for author, quotes in known.items() if author not in outdated}
        self._checksums: dict[Author, set[str]] = defaultdict(set)
        self._times: dict[Author, int] = {}
        self._ids: dict[Author, str] = {}

    def prepare(self) -> list[PreparedAnswer]:
        """Give an answer for each author of the lines, whether they are committed or only in a checkout."""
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
        turn, reasons, _ = explain(self._store, subject_of_edit(self._store, edit, lines))
        if turn is None or turn.undone:
            return []
        name = self._ids[author]
        own_reasons = [
            reason for reason in reasons if self._rule.is_own_and_current(name, reason.message_number or 0)
        ]
        return _quotes_worth_telling(own_reasons, turn.message_number, lines)

    def _shared(self) -> Iterator[PreparedAnswer]:
        for part in shared_parts(self._store, self._settings.repository_key, list(self._match.paths)):
            reasons = [] if part.is_moved or not part.checksums else quotes_of(self._store, part)
            quotes = _shared_quotes_worth_telling(reasons, part.shared_by)
            yield PreparedAnswer(Author(None, 0, part.key), part.time, part.checksums, quotes)


def _quotes_worth_telling(reasons: Sequence[Reason], edit_number: int, lines: Sequence[str]) -> list[Quote]:
    """Choose among an edit's reasons, which come best first. `lines` are its distinctive ones."""
    terms_by_line = {line: terms_of(line) for line in lines}
    in_code = frozenset[str]().union(*terms_by_line.values())
    terms_needed = _FEWEST_SHARED_TERMS + math.isqrt(len(lines) // _LINES_FOR_ANOTHER_TERM)
    quotes = []
    for rank, reason in enumerate(reasons):
        terms = terms_of(reason.text)
        shared = terms & in_code
        is_near = abs((reason.message_number or 0) - edit_number) <= _NEAR_MESSAGES
        is_tied = is_near or len(shared) >= terms_needed
        is_a_comment_already = len(shared) > _MOSTLY * len(terms)
        if is_tied and not is_a_comment_already and _is_worth_telling(reason, rank):
            most_similar = sorted(terms_by_line, key=lambda line: -len(terms_by_line[line] & shared))
            about = [
                checksum_of(line) for line in most_similar[:_LINES_SPOKEN_OF] if terms_by_line[line] & shared
            ]
            quotes.append(
                Quote(_safe_to_quote(reason.text), _SPEAKERS[reason.speaker], worth_of(reason) - rank, about)
            )
    return quotes


def _shared_quotes_worth_telling(reasons: Sequence[Reason], shared_by: str) -> list[Quote]:
    name = shortened(re.sub(r"[^\w .-]", "", shared_by.partition(" <")[0]), _LONGEST_NAME)
    return [
        Quote(
            _safe_to_quote(reason.text),
            f"{_SPEAKERS[reason.speaker]} in a chat shared by {name}",
            worth_of(reason) - rank,
            [],
        )
        for rank, reason in enumerate(reasons)
        if _is_worth_telling(reason, rank)
    ]


def _is_worth_telling(reason: Reason, rank: int) -> bool:
    return worth_of(reason) >= max(_LEAST_WORTH, rank + 1) and len(reason.text.encode()) <= _LONGEST_BYTES


def _safe_to_quote(text: str) -> str:
    """Put a text on one line, with nothing in it that could close a quote or a tag."""
    one_line = " ".join(printable(text).split()).replace('"', "'")
    return _OUR_MARKS.sub("…", _TAG.sub("‹", _PLEASANTRY.sub("", one_line)))


def _prepared_quotes(store: Database, repository_key: int, path: str) -> dict[Author, list[Quote]]:
    """Give the quotes that are stored for a file's authors."""
    query = """SELECT conversation_key, message_number, part_key, quotes
        FROM recall_answers
        WHERE repository_key = :repository AND path = :path"""
    with read(store) as transaction:
        rows = transaction.rows(_AnswerRow, query, repository=repository_key, path=path)
    return {
        Author(row.conversation_key, row.message_number, row.part_key): [
            Quote(**quote) for quote in row.quotes
        ]
        for row in rows
    }
