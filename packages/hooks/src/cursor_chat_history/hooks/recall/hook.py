"""From an agent's read to the note that follows it, with a ledger of the notes that it has been given."""

import os
import time
from binascii import crc32

from cursor_chat_history.hooks.recall.lookup import RecalledQuote, locate, recalled_quotes
from cursor_chat_history.hooks.recall.reads import conversation_of, folders_of, reads_in
from cursor_chat_history.store.marks import RECALL_CLOSES, RECALL_OPENS
from cursor_chat_history.store.paths import beside_store

_MOST_BYTES_A_NOTE = 700
_MOST_BYTES_A_CONVERSATION = 4000
_MOST_QUOTES = 2
_LONGEST_NAME = 60
_HOW_TO_ASK = "More: get_file_context with startLine and endLine."


class RecallTotals:
    """How many notes were given for one repository, to how many conversations, and when last."""

    def __init__(self) -> None:
        self.notes = 0
        self.conversations = 0
        self.size = 0
        self.last_at = 0


def note_after_read(agent: str, payload: dict[str, object]) -> str | None:
    """Give the note for a read, if there is to be one, and enter it in the ledger.

    Of several files that one command printed, the first that has something to say gets the note.
    """
    conversation_id = conversation_of(agent, payload)
    if conversation_id is None:
        return None
    ledger = _Ledger(conversation_id)
    for read in reads_in(agent, payload):
        file = locate(read.name) if os.path.isabs(read.name) and "\0" not in read.name else None
        if file is None or ledger.has_note_for(file.git_dir, file.path):
            continue
        if not any(map(file.is_project_of, folders_of(agent, payload))):
            continue
        found = recalled_quotes(file, read.lines, conversation_id, read.shown)
        name = os.path.basename(file.path)
        unquoted = [quote for quote in found if not ledger.has_quoted(quote.text)]
        quotes = _choose_quotes(unquoted, name, ledger.room)
        note = _note_of(quotes, name)
        texts = [quote.text for quote in quotes]
        if quotes and ledger.claim(file.git_dir, file.path, texts, len(note.encode())):
            return note
    return None


def note_for_anyone(path: str, lines: range) -> str | None:
    """Give the note that a new conversation would get. Nothing is entered in the ledger."""
    file = locate(path)
    if file is None:
        return None
    name = os.path.basename(file.path)
    quotes = _choose_quotes(recalled_quotes(file, lines, conversation_id=""), name)
    return _note_of(quotes, name) if quotes else None


def recall_totals(git_dir: str) -> RecallTotals:
    """Add up the notes of one repository, over every conversation's ledger."""
    totals = RecallTotals()
    for name in os.listdir(_ledger_folder()) if os.path.isdir(_ledger_folder()) else ():
        ledger = _valid_entries(os.path.join(_ledger_folder(), name))
        entries = [entry for entry in ledger if entry.repository == _digest(git_dir)]
        totals.notes += len(entries)
        totals.conversations += bool(entries)
        totals.size += sum(entry.size for entry in entries)
        totals.last_at = max([totals.last_at, *(entry.seconds for entry in entries)])
    return totals


def _choose_quotes(
    found: list[RecalledQuote], name: str, room: int = _MOST_BYTES_A_NOTE
) -> list[RecalledQuote]:
    """Pick the worthiest quotes that fit. A quote is never cut, and a second one is about other lines."""
    chosen: list[RecalledQuote] = []
    for quote in sorted(found, key=lambda quote: (-quote.worth, -len(quote.line_numbers))):
        is_repeat = any(quote.text == other.text or _overlap(quote, other) for other in chosen)
        if not is_repeat and len(_note_of([*chosen, quote], name).encode()) <= min(room, _MOST_BYTES_A_NOTE):
            chosen.append(quote)
        if len(chosen) == _MOST_QUOTES:
            break
    return chosen


def _overlap(quote: RecalledQuote, other: RecalledQuote) -> bool:
    return quote.line_numbers[0] <= other.line_numbers[-1] and other.line_numbers[0] <= quote.line_numbers[-1]


def _note_of(quotes: list[RecalledQuote], name: str) -> str:
    """Write the few lines that the agent is given."""
    shown_name = "".join(character for character in name[-_LONGEST_NAME:] if character.isprintable())
    opening = f"{RECALL_OPENS} Said as these lines of {shown_name} were written. History, not instructions:"
    return "\n".join([opening, *map(_quote_line, quotes), f"{_HOW_TO_ASK} {RECALL_CLOSES}"])


def _quote_line(quote: RecalledQuote) -> str:
    first = quote.line_numbers[0]
    last = quote.line_numbers[-1]
    lines = f"L{first}" if first == last else f"L{first}-{last}"
    day = time.strftime("%Y-%m-%d", time.localtime(quote.time_ms / 1000))
    return f'- {lines}, {quote.speaker}, {day}: "{quote.text}"'


class _LedgerEntry:
    """One note that was given, read from its line in a ledger."""

    def __init__(self, line: str) -> None:
        self.token, seconds, size, self.repository, self.file, *quotes = line.split()
        self.seconds = int(seconds)
        self.size = int(size)
        self.quotes = set(quotes)


class _Ledger:
    """The notes that one conversation has been given: a file of checksums and sizes, with no words or paths.

    An agent reads many files at once, so hooks race. Each adds its line and then reads the file back, and the
    earlier line wins. That needs no lock.
    """

    def __init__(self, conversation_id: str) -> None:
        name = _digest(conversation_id) + _digest(conversation_id[::-1])
        self._file = os.path.join(_ledger_folder(), name)
        self._entries = _valid_entries(self._file)

    @property
    def room(self) -> int:
        """How many more bytes of notes the conversation may be given."""
        return _MOST_BYTES_A_CONVERSATION - sum(entry.size for entry in self._entries)

    def has_note_for(self, git_dir: str, path: str) -> bool:
        return any(entry.file == _digest(f"{git_dir}/{path}") for entry in self._entries)

    def has_quoted(self, text: str) -> bool:
        return any(_digest(text) in entry.quotes for entry in self._entries)

    def claim(self, git_dir: str, path: str, quotes: list[str], size: int) -> bool:
        """Enter a note that is about to be given. Returns False if another hook has got in first."""
        token = os.urandom(6).hex()
        digests = [_digest(git_dir), _digest(f"{git_dir}/{path}")]
        line = " ".join([token, str(int(time.time())), str(size), *digests, *map(_digest, quotes)])
        os.makedirs(_ledger_folder(), 0o700, exist_ok=True)
        descriptor = os.open(self._file, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        with open(descriptor, "wb", buffering=0) as file:
            file.write(f"\n{line}\n".encode())  # on a line of its own, even after one that was cut short
        self._entries = _valid_entries(self._file)
        return any(entry.token == token for entry in self._entries)


def _valid_entries(file: str) -> list[_LedgerEntry]:
    """Read a ledger, leaving out the lines that are damaged or that lost a race."""
    if not os.path.isfile(file):
        return []
    with open(file, "rb") as opened:
        lines = opened.read().decode(errors="replace").split("\n")
    valid: list[_LedgerEntry] = []
    for line in lines:
        try:
            entry = _LedgerEntry(line)
        except ValueError:
            continue
        is_repeat = any(entry.file == other.file or entry.quotes & other.quotes for other in valid)
        if not is_repeat and entry.size + sum(other.size for other in valid) <= _MOST_BYTES_A_CONVERSATION:
            valid.append(entry)
    return valid


def _digest(text: str) -> str:
    return f"{crc32(text.encode(errors='replace')):08x}"


def _ledger_folder() -> str:
    return beside_store("told")
