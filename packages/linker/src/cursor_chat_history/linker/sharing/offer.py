"""Choosing the quotes that a push offers for each commit."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache, partial
from typing import NamedTuple

from cursor_chat_history.linker.disclosure.rule import Disclosure
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.diff import AddedLines, added_lines
from cursor_chat_history.linker.reasons.explain import explain
from cursor_chat_history.linker.reasons.passed_over import passed_over
from cursor_chat_history.linker.reasons.subject import Subject, stored_message, subject_of_edit
from cursor_chat_history.linker.results import Progress
from cursor_chat_history.linker.sharing.notes import (
    LARGEST_NOTE,
    NAME_PATTERN,
    VERSION,
    Note,
    NotePart,
    NoteQuote,
    NoteRecord,
)
from cursor_chat_history.linker.tracing.commands import changing_messages
from cursor_chat_history.linker.tracing.line_writers import moved_in, written_in
from cursor_chat_history.linker.workers import results_of
from cursor_chat_history.store import Reason, Store, Turn
from cursor_chat_history.store.checksums import checksum_of
from cursor_chat_history.store.code_lines import as_source
from cursor_chat_history.store.read.edits import edits_of_conversation
from cursor_chat_history.store.read.links import StoredLink
from cursor_chat_history.store.read.messages import outline_conversation

_COMMITS_AT_ONCE = 4
_LINES_EXPLAINED_TOGETHER = 30
_MOST_PIECES = 10
_REASONS_CONSIDERED = 8
"""More than may leave, so that a passage which is barred takes no other's place."""


class CommitToShare(NamedTuple):
    """A commit, with those of its links that are to be shared."""

    commit_hash: str
    subject: str
    links: Sequence[StoredLink]


@dataclass
class Offer:
    """The records for some commits, with the quotes that the rule holds back or bars."""

    records: dict[str, list[NoteRecord]] = field(default_factory=dict)
    concerns: dict[str, str] = field(default_factory=dict)
    """The text of each quote that is held back, with the cause."""
    left_out: set[tuple[str, str]] = field(default_factory=set)
    """The rule's outcome and the text, for each quote that is not offered."""
    explained: list[Subject] = field(default_factory=list)

    def add(self, other: "Offer") -> None:
        self.records |= other.records
        self.concerns |= other.concerns
        self.left_out |= other.left_out
        self.explained += other.explained


class _EditPiece(NamedTuple):
    """Some lines of one edit, or a change with no lines to show, with the reasons for it."""

    path: str
    turn: Turn | None
    reasons: list[Reason]
    subject: Subject
    lines: Sequence[str] = ()
    is_moved: bool = False


def offer_for(
    store: Store,
    checkout: Checkout,
    commits: Sequence[CommitToShare],
    make_rule: Callable[[], Disclosure],
    progress: Progress,
) -> Offer:
    """Choose the quotes for these commits. Each worker that helps makes a rule of its own."""
    batches = [
        commits[start : start + _COMMITS_AT_ONCE] for start in range(0, len(commits), _COMMITS_AT_ONCE)
    ]
    whole = Offer()
    with closing(results_of(partial(_Drafter, store, checkout, make_rule), batches)) as parts:
        for part in parts:
            whole.add(part)
            progress("Choosing reasons", len(whole.records), len(commits))
    return whole


class _Drafter:
    """Makes the offer for one batch of commits after another."""

    def __init__(self, store: Store, checkout: Checkout, make_rule: Callable[[], Disclosure]) -> None:
        self._store = store
        self._git = Git.of(checkout)
        self._rule = make_rule()
        self._agent_of = cache(lambda name: outline_conversation(store, name).agent)
        self._offer = Offer()

    def __call__(self, commits: Sequence[CommitToShare]) -> Offer:
        self._offer = Offer()
        added = dict(added_lines(self._git, [commit.commit_hash for commit in commits]))
        for commit_hash, subject, links in commits:
            self._offer.records[commit_hash] = self._records(links, subject, added[commit_hash])
        return self._offer

    def _records(self, links: Sequence[StoredLink], subject: str, added: AddedLines) -> list[NoteRecord]:
        """Describe what some of a commit's conversations did for it, as far as a note has room."""
        pieces: dict[int, list[_EditPiece]] = {
            link.conversation_key: [] for link in links if self._may_share(link)
        }
        for path in sorted({path for link in links for path in link.files if path in added}):
            for key, piece in self._pieces_with_lines(links[0].commit_hash, path, added[path], pieces):
                pieces[key].append(piece)
        records: list[NoteRecord] = []
        for link in links:
            if link.conversation_key in pieces:
                own = pieces[link.conversation_key]
                own += self._pieces_without_lines(link, subject, {piece.path for piece in own})
                record = self._record(link.conversation_id, own)
                if record.parts and len(Note(VERSION, [*records, record]).encoded()) <= LARGEST_NOTE:
                    records.append(record)
        return records

    def _may_share(self, link: StoredLink) -> bool:
        """Tell whether a note can hold the conversation's id and its agent's name."""
        name = link.conversation_id
        return all(re.match(NAME_PATTERN, word) for word in (name, self._agent_of(name)))

    def _pieces_with_lines(
        self, commit_hash: str, path: str, added: Mapping[int, str], keys: Collection[int]
    ) -> Iterator[tuple[int, _EditPiece]]:
        """Explain the lines that these conversations wrote or moved. Each piece comes with its key."""
        message = stored_message(self._store, commit_hash)
        written = written_in(self._store, commit_hash, path, added)
        moved = moved_in(self._store, commit_hash, path, added, written)
        for is_moved, edits in ((False, written), (True, moved)):
            for edit, numbers in edits:
                if edit.conversation_key not in keys:
                    continue
                for lines in _in_pieces([as_source(path, added[number]) for number in numbers]):
                    subject = subject_of_edit(self._store, edit, lines, commit=message)
                    turn, reasons = self._explain(subject)
                    yield edit.conversation_key, _EditPiece(path, turn, reasons, subject, lines, is_moved)

    def _pieces_without_lines(
        self, link: StoredLink, subject: str, explained: Collection[str]
    ) -> Iterator[_EditPiece]:
        """Explain the link's other files, which it changed with a command or only removed lines from."""
        paths = [path for path in link.files if path not in explained]
        edits = (
            edits_of_conversation(self._store, link.conversation_key, link.message_numbers) if paths else []
        )
        message = stored_message(self._store, link.commit_hash) if paths else None
        for path in paths:
            number = max(changing_messages(self._store, link, path), default=None)
            removal = next((edit for edit in edits if edit.path == path and edit.lines.removed.all), None)
            if number:
                about = Subject(path, (subject,), (), message, link.conversation_key, number)
            elif removal:
                about = subject_of_edit(self._store, removal, [subject], commit=message)
            else:
                continue
            yield _EditPiece(path, *self._explain(about), about)

    def _explain(self, subject: Subject) -> tuple[Turn | None, list[Reason]]:
        """Give the turn and the conversation's reasons. A teammate has the commit's message already."""
        found = explain(self._store, subject._replace(quotes_commit=False), most=_REASONS_CONSIDERED)
        if found.turn and not found.turn.undone:
            self._offer.explained.append(subject)
        return found.turn, found.reasons

    def _record(self, conversation_id: str, pieces: Sequence[_EditPiece]) -> NoteRecord:
        """Make a conversation's record, with one part for each file's lines that share their quotes."""
        quotes: dict[NoteQuote, int] = {}
        checksums: dict[tuple[str, tuple[int, ...], bool], set[str]] = defaultdict(set)
        times = {}
        for path, turn, reasons, subject, lines, is_moved in pieces:
            if turn is None or turn.undone:  # what the user took back is not for others
                continue
            chosen = self._choose_quotes(conversation_id, reasons, subject)
            if not chosen:
                continue
            indexes = tuple(quotes.setdefault(quote, len(quotes)) for quote in chosen)
            checksums[path, indexes, is_moved].update(checksum_of(text) for text in lines if text.strip())
            times[path, indexes, is_moved] = turn.time.replace(microsecond=0)
        parts = [
            NotePart(path, times[path, indexes, is_moved], " ".join(sorted(own)), list(indexes), is_moved)
            for (path, indexes, is_moved), own in checksums.items()
        ]
        return NoteRecord(conversation_id, self._agent_of(conversation_id), list(quotes), parts)

    def _choose_quotes(
        self, conversation_id: str, reasons: Sequence[Reason], subject: Subject
    ) -> list[NoteQuote]:
        """Pick the best that may leave, and any better ones that are held back."""
        quotes = []
        instead = passed_over(self._store, subject._replace(quotes_commit=False)) if reasons else ()
        for reason, decision in self._rule.decide_on_best(conversation_id, reasons, instead):
            if reason.speaker == "commit" or reason.message_number is None:
                continue
            if decision.outcome in ("leaves", "held back"):
                quotes.append(NoteQuote(reason.speaker, reason.message_number, decision.text))
            else:
                self._offer.left_out.add((decision.outcome, reason.text))
            if decision.concern:
                self._offer.concerns[decision.text] = decision.concern
        return quotes


def _in_pieces(lines: list[str]) -> list[list[str]]:
    """Split an edit's lines evenly, since a long edit does several things, each for its own reason."""
    count = min(_MOST_PIECES, -(-len(lines) // _LINES_EXPLAINED_TOGETHER))
    size = -(-len(lines) // count)
    return [lines[start : start + size] for start in range(0, len(lines), size)]
