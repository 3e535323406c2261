"""Choosing the quotes that a push offers for each commit."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from cursor_chat_history.linker.disclosure.rule import Disclosure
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
)
from cursor_chat_history.store import Reason, Store, Turn
from cursor_chat_history.store.conversations import outline_conversation
from cursor_chat_history.store.links import StoredLink, edits_of_conversation, last_action_on
from cursor_chat_history.store.text import as_source, checksum_of

_LINES_EXPLAINED_TOGETHER = 30
_MOST_PIECES = 10


class _Piece(NamedTuple):
    path: str
    turn: Turn | None
    reasons: list[Reason]
    lines: Sequence[str] = ()
    is_moved: bool = False


class Drafter:
    def __init__(self, store: Store, rule: Disclosure) -> None:
        self._store = store
        self._rule = rule
        self._agent_of = cache(lambda name: outline_conversation(store, name).agent)
        self.concerns: dict[str, str] = {}
        """The text of each quote that is held back, with the cause."""
        self.left_out: dict[str, set[str]] = defaultdict(set)
        """The texts of those that are not offered, by the rule's outcome."""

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
        return all(re.match(NAME_PATTERN, word) for word in (name, self._agent_of(name)))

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
        quotes: dict[Quote, int] = {}
        checksums: dict[tuple[str, tuple[int, ...], bool], set[str]] = defaultdict(set)
        times = {}
        for path, turn, reasons, lines, is_moved in pieces:
            if turn is None or turn.undone:  # what the user took back is not for others
                continue
            chosen = self._quotes(conversation_id, reasons)
            if not chosen:
                continue
            places = tuple(quotes.setdefault(quote, len(quotes)) for quote in chosen)
            checksums[path, places, is_moved].update(checksum_of(text) for text in lines if text.strip())
            times[path, places, is_moved] = turn.time.replace(microsecond=0)
        parts = [
            Part(path, times[path, places, is_moved], " ".join(sorted(own)), list(places), is_moved)
            for (path, places, is_moved), own in checksums.items()
        ]
        return Record(conversation_id, self._agent_of(conversation_id), list(quotes), parts)

    def _quotes(self, conversation_id: str, reasons: Sequence[Reason]) -> list[Quote]:
        """Pick the best that may leave, and any better ones that are held back."""
        quotes = []
        for reason, decision in self._rule.decide_on_best(conversation_id, reasons):
            if decision.outcome in ("leaves", "held back"):
                quotes.append(Quote(reason.speaker, reason.message_number, decision.text))
            else:
                self.left_out[decision.outcome].add(reason.text)
            if decision.concern:
                self.concerns[decision.text] = decision.concern
        return quotes


def _in_pieces(lines: list[str]) -> list[list[str]]:
    """A long edit does several things, each for its own reason."""
    count = min(_MOST_PIECES, -(-len(lines) // _LINES_EXPLAINED_TOGETHER))
    size = -(-len(lines) // count)
    return [lines[start : start + size] for start in range(0, len(lines), size)]
