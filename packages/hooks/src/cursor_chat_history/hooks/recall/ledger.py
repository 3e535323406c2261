"""What each conversation has been told: a file each, of checksums and sizes, with no words or paths.

An agent reads many files at once, so hooks race. Each adds its line and then reads the file back, and the
earlier line wins. That needs no lock.
"""

import os
import time
from binascii import crc32

from cursor_chat_history.store.disk import beside_store

MOST_BYTES_A_CONVERSATION = 4000


class _Entry:
    def __init__(self, line: str) -> None:
        self.token, seconds, size, self.repository, self.file, *quotes = line.split()
        self.seconds = int(seconds)
        self.size = int(size)
        self.quotes = set(quotes)


class Ledger:
    def __init__(self, conversation_id: str) -> None:
        name = _digest(conversation_id) + _digest(conversation_id[::-1])
        self._file = os.path.join(_folder(), name)
        self._told = _entries_that_stand(self._file)

    @property
    def room(self) -> int:
        return MOST_BYTES_A_CONVERSATION - sum(entry.size for entry in self._told)

    def has_told_of(self, git_dir: str, path: str) -> bool:
        return any(entry.file == _digest(f"{git_dir}/{path}") for entry in self._told)

    def has_quoted(self, text: str) -> bool:
        return any(_digest(text) in entry.quotes for entry in self._told)

    def claim(self, git_dir: str, path: str, quotes: list[str], size: int) -> bool:
        """Note what is about to be said. Returns False if another hook has got in first."""
        token = os.urandom(6).hex()
        place = [_digest(git_dir), _digest(f"{git_dir}/{path}")]
        line = " ".join([token, str(int(time.time())), str(size), *place, *map(_digest, quotes)])
        os.makedirs(_folder(), 0o700, exist_ok=True)
        with open(
            os.open(self._file, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb", buffering=0
        ) as file:
            file.write(f"\n{line}\n".encode())  # on a line of its own, even after one that was cut short
        self._told = _entries_that_stand(self._file)
        return any(entry.token == token for entry in self._told)


class Spoken:
    def __init__(self) -> None:
        self.notes = 0
        self.conversations = 0
        self.size = 0
        self.last_at = 0


def spoken_so_far(git_dir: str) -> Spoken:
    """Add up what was said of one repository."""
    spoken = Spoken()
    for name in os.listdir(_folder()) if os.path.isdir(_folder()) else ():
        told = _entries_that_stand(os.path.join(_folder(), name))
        entries = [entry for entry in told if entry.repository == _digest(git_dir)]
        spoken.notes += len(entries)
        spoken.conversations += bool(entries)
        spoken.size += sum(entry.size for entry in entries)
        spoken.last_at = max([spoken.last_at, *(entry.seconds for entry in entries)])
    return spoken


def _digest(text: str) -> str:
    return f"{crc32(text.encode(errors='replace')):08x}"


def _entries_that_stand(file: str) -> list[_Entry]:
    if not os.path.isfile(file):
        return []
    with open(file, "rb") as opened:
        lines = opened.read().decode(errors="replace").split("\n")
    standing: list[_Entry] = []
    for line in lines:
        try:
            entry = _Entry(line)
        except ValueError:
            continue
        is_repeat = any(entry.file == other.file or entry.quotes & other.quotes for other in standing)
        if not is_repeat and entry.size + sum(other.size for other in standing) <= MOST_BYTES_A_CONVERSATION:
            standing.append(entry)
    return standing


def _folder() -> str:
    return beside_store("told")
