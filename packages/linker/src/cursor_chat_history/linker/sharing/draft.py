"""A draft of a push: the quotes that it offers for each commit, as the user drops some and puts some in."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import NamedTuple, Self

from cursor_chat_history.linker.disclosure.rule import Disclosure
from cursor_chat_history.linker.disclosure.withheld import WithheldNames, label_of
from cursor_chat_history.linker.git.diff import AddedLines
from cursor_chat_history.linker.reasons.explain import explain
from cursor_chat_history.linker.reasons.passed_over import passed_over
from cursor_chat_history.linker.reasons.subject import Subject, stored_message, subject_of_edit
from cursor_chat_history.linker.sharing.notes import (
    LARGEST_NOTE,
    NAME_PATTERN,
    VERSION,
    Note,
    NotePart,
    NoteQuote,
    NoteRecord,
    RecordsByCommit,
    filter_quotes,
    is_withheld,
    quotes_in,
    resolve_name,
)
from cursor_chat_history.linker.sharing.withdraw import Withdrawal, WithdrawalRule
from cursor_chat_history.linker.tracing.commands import changing_messages
from cursor_chat_history.linker.tracing.line_writers import moved_in, written_in
from cursor_chat_history.store import InvalidInputError, Reason, Store, Turn
from cursor_chat_history.store.checksums import checksum_of
from cursor_chat_history.store.code_lines import as_source
from cursor_chat_history.store.read.edits import edits_of_conversation
from cursor_chat_history.store.read.links import StoredLink
from cursor_chat_history.store.read.messages import outline_conversation

_LINES_EXPLAINED_TOGETHER = 30
_MOST_PIECES = 10
_REASONS_CONSIDERED = 8
"""More than may leave, so that a passage which is barred takes no other's place."""


class ListedQuote(NamedTuple):
    """A quote as the user is shown it, under the first commit and conversation that have it."""

    commit_hash: str
    record: NoteRecord
    label: str
    speaker: str
    text: str
    concern: str | None
    """Why it is or was held back."""


class _EditPiece(NamedTuple):
    """Some lines of one edit, or a change with no lines to show, with the reasons for it."""

    path: str
    turn: Turn | None
    reasons: list[Reason]
    subject: Subject
    lines: Sequence[str] = ()
    is_moved: bool = False


@dataclass(frozen=True, kw_only=True)
class Draft:
    """All that a push would publish and withdraw. Each change to it gives a new draft."""

    remote: str
    address: str
    ref: str
    writer: str
    candidates: RecordsByCommit
    """The records on offer, oldest commit first. They include the quotes that are held back."""
    concerns: Mapping[str, str]
    """The text of each quote that is held back, with the cause."""
    explained: Sequence[Subject]
    """What the quotes were sought for, so that `--ask` can put the same questions to a model."""
    published: RecordsByCommit
    """The user's own records on the remote, under all of their addresses."""
    withdrawal_rule: WithdrawalRule
    subjects: Mapping[str, str]
    waiting: int
    """How many linked commits the remote does not have yet."""
    left_out: Mapping[str, int]
    """How many quotes are not offered, by the rule's outcome."""
    withheld_links: int
    """How many links were passed over because their commit or conversation was dropped or retracted."""
    is_shallow: bool
    offers_again: bool
    """It may hold what the user once dropped or retracted."""
    replaces: bool
    """Its records replace those that the remote has for the same commit and conversation."""
    dropped: WithheldNames = field(default_factory=WithheldNames)
    """What the user has dropped from this draft."""
    put_in: frozenset[str] = frozenset()
    """The texts of the held-back quotes that the user wants published."""

    @cached_property
    def records(self) -> dict[str, list[NoteRecord]]:
        """All that would be added to the remote."""
        return filter_quotes(
            self.candidates,
            lambda commit_hash, record, quote: (
                not self._is_held_back(quote.text)
                and not is_withheld(self.dropped, commit_hash, record, quote)
            ),
        )

    @cached_property
    def quotes(self) -> list[ListedQuote]:
        """Each quote of `records`, once."""
        return self._listed(self.records, held_back=False)

    @cached_property
    def held_back(self) -> list[ListedQuote]:
        """Each quote that stays here unless the user puts it in, once."""
        return self._listed(self.candidates, held_back=True)

    @cached_property
    def withdrawals(self) -> list[Withdrawal]:
        """All that would be taken off the remote."""
        return self.withdrawal_rule.withdrawals(self.published)

    @property
    def is_empty(self) -> bool:
        return not (self.records or self.withdrawals)

    def dropping(self, names: Collection[str]) -> Self:
        """Give the draft without these names. What the remote has of them is then withdrawn."""
        withdrawal_rule = replace(self.withdrawal_rule, dropped_now=self.dropped | names)
        return replace(self, dropped=self.dropped | names, withdrawal_rule=withdrawal_rule)

    def including(self, given: str) -> Self:
        """Give the draft with a held-back quote put in, by the start of its label."""
        texts = {
            label_of(record.id, quote.text): quote.text for _, record, quote in quotes_in(self.candidates)
        }
        label = resolve_name(given, texts)
        included = replace(self, put_in=self.put_in | {texts[label]})
        if all(quote.text != texts[label] for quote in included.quotes):
            raise InvalidInputError(f"{label} has been dropped. `--again` offers it again.")
        return included

    def _is_held_back(self, text: str) -> bool:
        return text in self.concerns and text not in self.put_in

    def _listed(self, records: RecordsByCommit, *, held_back: bool) -> list[ListedQuote]:
        listed: dict[str, ListedQuote] = {}
        for commit_hash, record, quote in quotes_in(records):
            text = quote.text
            if text in listed or self._is_held_back(text) != held_back:
                continue
            if not is_withheld(self.dropped, commit_hash, record, quote):
                label = label_of(record.id, text)
                listed[text] = ListedQuote(
                    commit_hash, record, label, quote.speaker, text, self.concerns.get(text)
                )
        return list(listed.values())


class Drafter:
    """Chooses the quotes for each commit, and keeps count of those that the rule holds back or bars."""

    def __init__(self, store: Store, rule: Disclosure) -> None:
        self._store = store
        self._rule = rule
        self._agent_of = cache(lambda name: outline_conversation(store, name).agent)
        self.concerns: dict[str, str] = {}
        """The text of each quote that is held back, with the cause."""
        self.left_out: dict[str, set[str]] = defaultdict(set)
        """The texts of those that are not offered, by the rule's outcome."""
        self.explained: list[Subject] = []

    def records(self, links: Sequence[StoredLink], subject: str, added: AddedLines) -> list[NoteRecord]:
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
            self.explained.append(subject)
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
                self.left_out[decision.outcome].add(reason.text)
            if decision.concern:
                self.concerns[decision.text] = decision.concern
        return quotes


def _in_pieces(lines: list[str]) -> list[list[str]]:
    """Split an edit's lines evenly, since a long edit does several things, each for its own reason."""
    count = min(_MOST_PIECES, -(-len(lines) // _LINES_EXPLAINED_TOGETHER))
    size = -(-len(lines) // count)
    return [lines[start : start + size] for start in range(0, len(lines), size)]
