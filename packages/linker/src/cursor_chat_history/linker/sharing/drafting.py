"""Working out what a push would publish."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.hunks import AddedLines
from cursor_chat_history.linker.lines.runs import moved_in, written_in
from cursor_chat_history.linker.questions.explaining import explain_edit, explain_message
from cursor_chat_history.linker.reasons import Subject
from cursor_chat_history.linker.sharing.format import (
    LARGEST_NOTE,
    NAME_PATTERN,
    VERSION,
    Note,
    Part,
    Quote,
    Record,
    label_of,
)
from cursor_chat_history.linker.sharing.quotes import Publishable
from cursor_chat_history.store import AmbiguousError, NotFoundError, Reason, Store, Turn
from cursor_chat_history.store.links import StoredLink, edits_of_conversation, last_action_on
from cursor_chat_history.store.text import as_source, checksum_of

_MOST_QUOTES = 2
_LINES_EXPLAINED_TOGETHER = 30
_MOST_PIECES = 10


@dataclass(frozen=True)
class Draft:
    """All that a push would add to the remote."""

    remote: str
    ref: str
    writer: str
    records: Mapping[str, Sequence[Record]]
    """By commit, oldest first."""
    subjects: Mapping[str, str]
    waiting: int
    """How many linked commits the remote does not have yet."""
    is_shallow: bool
    offers_again: bool
    """It may hold what the user once dropped or retracted."""
    dropped: frozenset[str] = field(default_factory=frozenset)

    def names(self) -> set[str]:
        """Name everything in it that can be dropped: commits, conversations and quotes."""
        records = [record for own in self.records.values() for record in own]
        labels = {label_of(record.id, quote) for record in records for quote in record.quotes}
        return {*self.records, *(record.id for record in records), *labels}

    def without(self, given: Collection[str]) -> Self:
        """Drop some items, each by the start of its name."""
        names = self.names()
        chosen = frozenset(name_meant(name, names) for name in given)
        return replace(self, records=without_names(self.records, chosen), dropped=self.dropped | chosen)


def name_meant(given: str, names: Collection[str]) -> str:
    meant = sorted(name for name in names if given and f":{given}" in f":{name}")
    if given in meant:
        return given
    if not meant:
        raise NotFoundError(f"{given[:80]!r} is no quote, conversation or commit among these reasons.")
    if len(meant) > 1:
        raise AmbiguousError(f"{given!r} is ambiguous: it fits {', '.join(meant[:4])}. Give more of it.")
    return meant[0]


def without_names(records: Mapping[str, Sequence[Record]], names: Collection[str]) -> dict[str, list[Record]]:
    kept = {}
    for commit_hash, own in records.items():
        left = list(filter(None, (record.without(names) for record in own if record.id not in names)))
        if left and commit_hash not in names:
            kept[commit_hash] = left
    return kept


class _Piece(NamedTuple):
    path: str
    turn: Turn | None
    reasons: list[Reason]
    lines: Sequence[str] = ()
    is_moved: bool = False


class Drafter:
    def __init__(self, store: Store, checkout: Checkout) -> None:
        self._store = store
        self._checkout = checkout
        self._publishable: dict[str, Publishable] = {}

    def records(self, links: Sequence[StoredLink], subject: str, added: AddedLines) -> list[Record]:
        """Describe what some of a commit's conversations did for it, as far as a note has room."""
        pieces: dict[int, list[_Piece]] = {
            link.conversation_key: [] for link in links if self._may_share(link)
        }
        for path in sorted({path for link in links for path in link.files if path in added}):
            for key, piece in self._with_lines(links[0].commit_hash, path, added[path], pieces):
                pieces[key].append(piece)
        records: list[Record] = []
        for link in links:
            if link.conversation_key in pieces:
                own = pieces[link.conversation_key]
                own += self._without_lines(link, subject, {piece.path for piece in own})
                record = self._record(link.conversation_id, own)
                if record.parts and len(Note(VERSION, [*records, record]).encoded()) <= LARGEST_NOTE:
                    records.append(record)
        return records

    def _may_share(self, link: StoredLink) -> bool:
        name = link.conversation_id
        if name not in self._publishable:
            self._publishable[name] = Publishable(self._store, self._checkout, name)
        publishable = self._publishable[name]
        has_plain_names = all(re.match(NAME_PATTERN, word) for word in (name, publishable.agent))
        return publishable.is_of_this_project and has_plain_names

    def _with_lines(
        self, commit_hash: str, path: str, added: Mapping[int, str], keys: Collection[int]
    ) -> Iterator[tuple[int, _Piece]]:
        """Give those of the conversations with these keys, each with its key."""
        written = written_in(self._store, commit_hash, path, added)
        moved = moved_in(self._store, commit_hash, path, added, written)
        for is_moved, (edit, numbers) in [
            *((False, own) for own in written),
            *((True, own) for own in moved),
        ]:
            if edit.conversation_key in keys:
                for lines in _in_pieces([as_source(path, added[number]) for number in numbers]):
                    turn, reasons = explain_edit(self._store, edit, lines)
                    yield edit.conversation_key, _Piece(path, turn, reasons, lines, is_moved)

    def _without_lines(self, link: StoredLink, subject: str, explained: Collection[str]) -> Iterator[_Piece]:
        """It may have changed a file with a command, or only have removed lines from it."""
        paths = [path for path in link.files if path not in explained]
        edits = (
            edits_of_conversation(self._store, link.conversation_key, link.message_numbers) if paths else []
        )
        for path in paths:
            number = last_action_on(self._store, link, path)
            removal = next((edit for edit in edits if edit.path == path and edit.lines.removed.all), None)
            if number:
                about = Subject(number, path, subject, "")
                yield _Piece(path, *explain_message(self._store, link.conversation_key, about))
            elif removal:
                yield _Piece(path, *explain_edit(self._store, removal, [subject]))

    def _record(self, conversation_id: str, pieces: Sequence[_Piece]) -> Record:
        publishable = self._publishable[conversation_id]
        quotes: dict[Quote, int] = {}
        checksums: dict[tuple[str, tuple[int, ...], bool], set[str]] = defaultdict(set)
        times = {}
        for path, turn, reasons, lines, is_moved in pieces:
            fit = publishable.reasons(reasons)[:_MOST_QUOTES]
            if not fit or turn is None or turn.undone:  # what the user took back is not for others
                continue
            chosen = [Quote(reason.speaker, reason.message_number, reason.text) for reason in fit]
            places = tuple(quotes.setdefault(quote, len(quotes)) for quote in chosen)
            checksums[path, places, is_moved].update(checksum_of(text) for text in lines if text.strip())
            times[path, places, is_moved] = turn.time.replace(microsecond=0)
        parts = [
            Part(path, times[path, places, is_moved], " ".join(sorted(own)), list(places), is_moved)
            for (path, places, is_moved), own in checksums.items()
        ]
        return Record(conversation_id, publishable.agent, list(quotes), parts)


def _in_pieces(lines: list[str]) -> list[list[str]]:
    """A long edit does several things, each for its own reason."""
    count = min(_MOST_PIECES, -(-len(lines) // _LINES_EXPLAINED_TOGETHER))
    size = -(-len(lines) // count)
    return [lines[start : start + size] for start in range(0, len(lines), size)]
