"""Recall's answers for one file: who wrote its lines, and what there is to tell of them.

They hold for any checkout, since the hook looks at which lines it has. Lines that HEAD replaced get none.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from cursor_chat_history.linker.disclosure.rule import Disclosure
from cursor_chat_history.linker.git.blame import read_lines
from cursor_chat_history.linker.git.checkouts import Checkout, registered_worktrees
from cursor_chat_history.linker.git.commands import GitError
from cursor_chat_history.linker.linking.queries import lines_of_files
from cursor_chat_history.linker.reasons.choices import stored_choice
from cursor_chat_history.linker.reasons.explain import explain
from cursor_chat_history.linker.reasons.subject import Subject, stored_message, subject_of_edit
from cursor_chat_history.linker.recall.blocks import Blocks, Text, written_by
from cursor_chat_history.linker.recall.quotes import (
    Quote,
    quote_of_reason,
    quote_of_refusal,
    quote_of_teammate,
    repeats_among,
    with_context,
)
from cursor_chat_history.linker.recall.refusals import refusals_in
from cursor_chat_history.linker.recall.settings import RecallSettings
from cursor_chat_history.linker.recall.worth import LEAST_WORTH, Candidate, Measurer, is_chosen, worth_of
from cursor_chat_history.linker.teammates import quotes_of, shared_parts
from cursor_chat_history.linker.tracing.checkout_files import FileVersion
from cursor_chat_history.linker.tracing.line_writers import LineWriters
from cursor_chat_history.store import NotFoundError, Reason, Store
from cursor_chat_history.store.checksums import checksum_of, checksums_of_lines
from cursor_chat_history.store.code_lines import as_source
from cursor_chat_history.store.patterns import lazy_regex
from cursor_chat_history.store.read.edits import edits_of_conversation
from cursor_chat_history.store.read.files import FileName, match_file
from cursor_chat_history.store.sqlite import Database, read

_LARGEST_FILE = 2 * 2**20
_REASONS_A_BLOCK = 6
_LEAST_LEFT = 0.6
"""The hook tells nothing of an edit that has a smaller share of its lines left."""
_NAME = lazy_regex(r"\b\w*?(?:[a-z][A-Z]|[^\W_]_[^\W_])\w*")
_NEVER_TOLD = ("thinking", "rewound", "another project")
"""The other bars are on what goes to other people."""


class Author(NamedTuple):
    """What wrote some lines: a message of one of our conversations, or a part that a teammate shared."""

    conversation_key: int | None
    message_number: int
    part_key: int | None = None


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
    time: int
    checksums: list[str]
    quotes: list[dict[str, Any]]


class FileAnswers:
    """Prepares one file's answers. Quotes are chosen again only for the messages that are `outdated`."""

    def __init__(
        self,
        store: Store,
        settings: RecallSettings,
        rule: Disclosure,
        path: str,
        outdated: Container[Author],
        merged: Container[str],
    ) -> None:
        """Take as `merged` the linked commits that HEAD has."""
        self._merged = merged
        self._on_disk: set[str] = set()
        self._store = store
        self._settings = settings
        self._rule = rule
        self._path = path
        name = FileName(f"{settings.top}/{path}", path, settings.git_dir, path, exists=True)
        self._match = match_file(store, name)
        stored = _stored_answers(store, settings.repository_key, [path])
        self._known = {answer.author: answer.quotes for answer in stored if answer.author not in outdated}
        self._commits: dict[Author, list[str]] = defaultdict(list)
        self._checksums: dict[Author, set[str]] = defaultdict(set)
        self._times: dict[Author, int] = {}
        self._ids: dict[Author, str] = {}

    def prepare(self) -> list[PreparedAnswer]:
        """Give an answer for each author of the lines, whether they are committed or only in a checkout."""
        self._note_committed()
        for top in {self._settings.top, *registered_worktrees(self._settings.git_dir)}:
            with suppress(GitError, NotFoundError, OSError):
                self._note_uncommitted(Checkout(top, self._settings.git_dir))
        answers = [
            PreparedAnswer(author, self._times[author], checksums, self._quotes(author))
            for author, checksums in self._checksums.items()
            if checksums and self._is_in_project(author) and not self._is_replaced(author)
        ]
        shared = self._shared() if self._settings.with_shared else ()
        return _without_repeats([*answers, *self._refusals(), *shared])

    def _note_committed(self) -> None:
        for lines in lines_of_files(self._store, self._settings.repository_key, list(self._match.paths)):
            author = Author(lines.conversation_key, lines.message_number)
            self._checksums[author].update(lines.checksums)
            self._times[author] = lines.edited_at
            self._ids[author] = lines.conversation_id
            self._commits[author].append(lines.commit_hash)

    def _note_uncommitted(self, checkout: Checkout) -> None:
        texts = _lines_on_disk(f"{checkout.top}/{self._path}")
        if not texts:
            return
        self._on_disk.update(checksums_of_lines(as_source(self._path, "\n".join(texts))))
        writers = LineWriters(self._store, checkout, self._match, self._path, FileVersion(texts))
        for line, (edit, wrote_as) in writers.uncommitted.items():
            if wrote_as:  # its reasons are for a value that the line does not have
                continue
            author = Author(edit.conversation_key, edit.message_number or 0)
            self._checksums[author].add(checksum_of(line))
            self._times[author] = edit.time
            self._ids[author] = edit.conversation_id

    def _is_in_project(self, author: Author) -> bool:
        return self._rule.project.has_conversation(author.conversation_key or 0, repository_key=None)

    def _is_replaced(self, author: Author) -> bool:
        """Tell whether HEAD took an author's lines, and no checkout has enough left for a note.

        Asking `Fates` would double the time, and it calls work present while a single line is left.
        """
        checksums = self._checksums[author]
        is_gone = len(checksums & self._on_disk) < _LEAST_LEFT * len(checksums)
        return is_gone and any(name in self._merged for name in self._commits[author])

    def _quotes(self, author: Author) -> Sequence[Quote]:
        quotes = self._known[author] if author in self._known else self._worth_telling(author)
        return [quote for quote in quotes if not self._is_overtaken(author, quote)]

    def _is_overtaken(self, author: Author, quote: Quote) -> bool:
        """Tell whether a quote would be read as true of today's code, and names what a later edit removed."""
        names = [] if quote.caveat else [name for name in _NAME.findall(quote.text) if name not in self._text]
        if not names:
            return False
        query = """SELECT 1 FROM edits CROSS JOIN :names AS named
            WHERE file_key IN :files AND time > :time AND instr(removed, named.value)"""
        with read(self._store) as transaction:
            return transaction.exists(
                query, names=names, files=list(self._match.files), time=self._times[author]
            )

    def _worth_telling(self, author: Author) -> list[Quote]:
        """Word the reasons that are worth telling, each passage for the block that it suits best."""
        best: dict[str, Quote] = {}
        chosen = []
        for candidate in self.candidates(author):
            reason, block, _ = candidate
            worth = 1 if is_chosen(reason) else worth_of(candidate, self._text)
            if worth < LEAST_WORTH or not self._may_tell(author, reason, block):
                continue
            quote = quote_of_reason(reason, block, worth)
            if is_chosen(reason):
                chosen.append(quote)
            elif quote.worth > best.setdefault(reason.passage, quote).worth:
                best[reason.passage] = quote
        return [*chosen, *best.values()]

    def candidates(self, author: Author) -> list[Candidate]:
        """List the reasons for an author's edit as they would be told."""
        edits = edits_of_conversation(self._store, author.conversation_key or 0, [author.message_number])
        own = [edit for edit in edits if edit.path in self._match.paths] or edits
        if not own:
            return []
        edit = max(own, key=lambda edit: len(edit.added.text))
        lines = [line for line in written_by(edit) if checksum_of(line) in self._checksums[author]]
        commits = [stored_message(self._store, name) for name in self._commits[author]] or [None]
        subjects = [subject_of_edit(self._store, edit, lines, commit=commit) for commit in commits]
        blocks = Blocks(subjects, self._text)
        found = []
        for block in blocks.to_explain(self._store):
            turn, reasons, _ = explain(self._store, block, most=_REASONS_A_BLOCK)
            if turn and turn.undone:
                return []
            for reason in reasons:
                if is_chosen(reason):
                    found.append((reason, block))
                else:
                    closest = blocks.closest(reason.text, block)
                    found.append((with_context(reason, closest), closest))
        if not found:
            return []
        measurer = Measurer(self._store, subjects[0], self._text)
        return [Candidate(reason, block, measurer.measure(reason, block)) for reason, block in found]

    @cached_property
    def _text(self) -> Text:
        """The file as the main checkout has it."""
        return Text(_lines_on_disk(f"{self._settings.top}/{self._path}"))

    def _may_tell(self, author: Author, reason: Reason, block: Subject) -> bool:
        if not is_chosen(reason) and stored_choice(self._store, block) is not None:
            return False  # a model has the last word on those lines
        return self._rule.decide(self._ids[author], reason).outcome not in _NEVER_TOLD

    def _refusals(self) -> list[PreparedAnswer]:
        """Give the refusals that are stored for the file, under any name that it has had."""
        stored = _stored_answers(self._store, self._settings.repository_key, {self._path, *self._match.paths})
        refusals = (answer for answer in stored if any(quote.is_refusal for quote in answer.quotes))
        return list({answer.author: answer for answer in refusals}.values())

    def _shared(self) -> Iterator[PreparedAnswer]:
        for part in shared_parts(self._store, self._settings.repository_key, list(self._match.paths)):
            reasons = [] if part.is_moved or not part.checksums else quotes_of(self._store, part)
            spoken = (reason for reason in reasons if reason.speaker != "thinking")
            quotes = [quote_of_teammate(reason, part.shared_by) for reason in spoken]
            yield PreparedAnswer(Author(None, 0, part.key), part.time, part.checksums, quotes)


def refusal_answers(
    store: Store, settings: RecallSettings, rule: Disclosure, conversation_key: int, conversation_id: str
) -> Iterator[tuple[str, PreparedAnswer]]:
    """Give an answer for each thing that the user turned down in a conversation, with its file's path."""
    for refusal in refusals_in(store, conversation_key, settings.repository_key):
        if rule.is_own_and_current(conversation_id, refusal.message_number):
            author = Author(conversation_key, refusal.message_number)
            checksums = set(map(checksum_of, refusal.written))
            yield refusal.path, PreparedAnswer(author, refusal.time, checksums, [quote_of_refusal(refusal)])


def _without_repeats(answers: Sequence[PreparedAnswer]) -> list[PreparedAnswer]:
    """Leave out each of a file's quotes that has a sentence of a worthier one."""
    repeats = repeats_among(quote for answer in answers for quote in answer.quotes)
    return [
        answer._replace(quotes=[quote for quote in answer.quotes if quote.text not in repeats])
        for answer in answers
    ]


def _lines_on_disk(location: str) -> list[str]:
    with suppress(NotFoundError, OSError):
        if os.path.isfile(location) and os.path.getsize(location) <= _LARGEST_FILE:
            return read_lines(location)
    return []


def _stored_answers(store: Database, repository_key: int, paths: Collection[str]) -> list[PreparedAnswer]:
    query = """SELECT conversation_key, message_number, part_key, time, checksums, quotes
        FROM recall_answers
        WHERE repository_key = :repository AND path IN :paths"""
    with read(store) as transaction:
        rows = transaction.rows(_AnswerRow, query, repository=repository_key, paths=paths)
    return [
        PreparedAnswer(
            Author(row.conversation_key, row.message_number, row.part_key),
            row.time,
            row.checksums,
            [Quote(**quote) for quote in row.quotes],
        )
        for row in rows
    ]
