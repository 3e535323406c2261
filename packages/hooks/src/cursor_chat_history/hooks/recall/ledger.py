"""The notes that each agent has been given: a file of checksums and sizes, with no words or paths."""

import os
import time
from binascii import crc32

from cursor_chat_history.store.paths import beside_store

_MOST_BYTES = 4000
_COMPACTED = "compacted"
"""The line that a compaction adds. The agent no longer has the notes above it."""
_TAKEN_BACK = "taken-back "
"""Begins a line that cancels a note, whose token follows."""


class RecallTotals:
    """How many notes were given for one repository, to how many conversations, and when last."""

    def __init__(self) -> None:
        self.notes = 0
        self.conversations = 0
        self.size = 0
        self.last_at = 0


class _Entry:
    """One note that was given, read from its line in a ledger."""

    def __init__(self, line: str) -> None:
        self.token, seconds, size, self.repository, self.file, *quotes = line.split()
        self.seconds = int(seconds)
        self.size = int(size)
        self.quotes = set(quotes)


class Ledger:
    """The notes that one agent has in its context. Each subagent has a context, and so a ledger, of its own.

    An agent reads many files at once, so hooks race. Each adds its line and then reads the file back, and the
    earlier line wins. That needs no lock.
    """

    def __init__(self, conversation_id: str, subagent: str) -> None:
        name = _long_digest(conversation_id) + (f"-{_long_digest(subagent)}" if subagent else "")
        self._file = os.path.join(_folder(), name)
        self._entries = _entries_by_context(self._file)[-1]

    @property
    def room(self) -> int:
        """How many more bytes of notes the agent may be given."""
        return _MOST_BYTES - sum(entry.size for entry in self._entries)

    def has_note_for(self, git_dir: str, path: str) -> bool:
        return any(entry.file == _digest(f"{git_dir}/{path}") for entry in self._entries)

    def has_quoted(self, text: str) -> bool:
        return any(_digest(text) in entry.quotes for entry in self._entries)

    def claim(self, git_dir: str, path: str, quotes: list[str], size: int, call: str = "") -> bool:
        """Enter a note that is about to be given. Returns False if another hook has got in first.

        `call` is the id of the tool call that it answers.
        """
        token = _digest(call) + os.urandom(6).hex()
        digests = [_digest(git_dir), _digest(f"{git_dir}/{path}")]
        self._add(" ".join([token, str(int(time.time())), str(size), *digests, *map(_digest, quotes)]))
        return any(entry.token == token for entry in self._entries)

    def take_back(self, call: str) -> None:
        """Count the note that answered the tool call with this id, if one did, as never given."""
        for entry in self._entries:
            if entry.token.startswith(_digest(call)):
                self._add(_TAKEN_BACK + entry.token)

    def start_again(self) -> None:
        """Count the notes so far as gone from the agent's context. The totals still have them."""
        if self._entries:
            self._add(_COMPACTED)

    def _add(self, line: str) -> None:
        os.makedirs(_folder(), 0o700, exist_ok=True)
        descriptor = os.open(self._file, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        with open(descriptor, "wb", buffering=0) as file:
            file.write(f"\n{line}\n".encode())  # on a line of its own, even after one that was cut short
        self._entries = _entries_by_context(self._file)[-1]


def recall_totals(git_dir: str) -> RecallTotals:
    """Add up the notes of one repository, over every ledger."""
    totals = RecallTotals()
    conversations = set()
    for name in os.listdir(_folder()) if os.path.isdir(_folder()) else ():
        for context in _entries_by_context(os.path.join(_folder(), name)):
            for entry in context:
                if entry.repository == _digest(git_dir):
                    conversations.add(name.partition("-")[0])
                    totals.notes += 1
                    totals.size += entry.size
                    totals.last_at = max(totals.last_at, entry.seconds)
    totals.conversations = len(conversations)
    return totals


def _entries_by_context(file: str) -> list[list[_Entry]]:
    """Read a ledger, cut at each compaction, without the lines that are damaged or that lost a race."""
    contexts: list[list[_Entry]] = [[]]
    if not os.path.isfile(file):
        return contexts
    with open(file, "rb") as opened:
        lines = opened.read().decode(errors="replace").split("\n")
    for line in lines:
        if line == _COMPACTED:
            contexts.append([])
            continue
        if line.startswith(_TAKEN_BACK):
            contexts[-1] = [entry for entry in contexts[-1] if line != _TAKEN_BACK + entry.token]
            continue
        try:
            entry = _Entry(line)
        except ValueError:
            continue
        valid = contexts[-1]
        is_repeat = any(entry.file == other.file or entry.quotes & other.quotes for other in valid)
        if not is_repeat and entry.size + sum(other.size for other in valid) <= _MOST_BYTES:
            valid.append(entry)
    return contexts


def _digest(text: str) -> str:
    return f"{crc32(text.encode(errors='replace')):08x}"


def _long_digest(text: str) -> str:
    return _digest(text) + _digest(text[::-1])


def _folder() -> str:
    return beside_store("told")
