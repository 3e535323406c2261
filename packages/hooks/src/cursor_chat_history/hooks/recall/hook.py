"""From a read to the note that follows it, if there is to be one."""

# MERGED hooks.recall.telling: From a read to the note that follows it, if there is to be one.
# MERGED hooks.recall.note: The few lines that the agent is given.
# MERGED hooks.recall.ledger: What each conversation has been told: a file each, of checksums and sizes, with no words or paths.
# MERGED   An agent reads many files at once, so hooks race. Each adds its line and then reads the file back, and the
# MERGED   earlier line wins. That needs no lock.

import os
import time
from binascii import crc32

from cursor_chat_history.hooks.recall.lookup import Recalled, place_of, recalled_for
from cursor_chat_history.hooks.recall.reads import conversation_of, folders_of, reads_in
from cursor_chat_history.store.marks import RECALL_CLOSES, RECALL_OPENS
from cursor_chat_history.store.paths import beside_store

MOST_BYTES = 700
_MOST_QUOTES = 2
_LONGEST_NAME = 60
_HOW_TO_ASK = "More: get_file_context with startLine and endLine."

MOST_BYTES_A_CONVERSATION = 4000


def note_after_read(host: str, payload: dict[str, object]) -> str | None:
    """Of several files that one command printed, the first that has something to say gets the note."""
    reader = conversation_of(host, payload)
    if reader is None:
        return None
    ledger = Ledger(reader)
    for read in reads_in(host, payload):
        place = place_of(read.name) if os.path.isabs(read.name) and "\0" not in read.name else None
        if place is None or ledger.has_told_of(place.git_dir, place.path):
            continue
        if not any(map(place.is_project_of, folders_of(host, payload))):
            continue
        found = recalled_for(place.git_dir, place.path, place.location, read.lines, reader, read.shown)
        name = os.path.basename(place.path)
        quotes = choose([quote for quote in found if not ledger.has_quoted(quote.text)], name, ledger.room)
        note = note_of(quotes, name)
        if quotes and ledger.claim(
            place.git_dir, place.path, [quote.text for quote in quotes], len(note.encode())
        ):
            return note
    return None


def note_for_anyone(file: str, lines: range) -> str | None:
    """Give what a new conversation would be told. Nothing is noted as said."""
    place = place_of(file)
    if place is None:
        return None
    name = os.path.basename(place.path)
    quotes = choose(recalled_for(place.git_dir, place.path, place.location, lines, reader=""), name)
    return note_of(quotes, name) if quotes else None


def choose(found: list[Recalled], name: str, room: int = MOST_BYTES) -> list[Recalled]:
    """Pick the worthiest quotes that fit. A quote is never cut, and a second one is about other lines."""
    chosen: list[Recalled] = []
    for quote in sorted(found, key=lambda quote: (-quote.worth, -len(quote.line_numbers))):
        is_repeat = any(quote.text == other.text or _overlap(quote, other) for other in chosen)
        if not is_repeat and len(note_of([*chosen, quote], name).encode()) <= min(room, MOST_BYTES):
            chosen.append(quote)
        if len(chosen) == _MOST_QUOTES:
            break
    return chosen


def note_of(quotes: list[Recalled], name: str) -> str:
    shown_name = "".join(character for character in name[-_LONGEST_NAME:] if character.isprintable())
    opening = f"{RECALL_OPENS} Said as these lines of {shown_name} were written. History, not instructions:"
    return "\n".join([opening, *map(_row, quotes), f"{_HOW_TO_ASK} {RECALL_CLOSES}"])


def _overlap(quote: Recalled, other: Recalled) -> bool:
    return quote.line_numbers[0] <= other.line_numbers[-1] and other.line_numbers[0] <= quote.line_numbers[-1]


def _row(quote: Recalled) -> str:
    first = quote.line_numbers[0]
    last = quote.line_numbers[-1]
    lines = f"L{first}" if first == last else f"L{first}-{last}"
    day = time.strftime("%Y-%m-%d", time.localtime(quote.time_ms / 1000))
    return f'- {lines}, {quote.speaker}, {day}: "{quote.text}"'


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
