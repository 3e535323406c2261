"""The prepared quotes whose lines a file still has. The store is neither created, migrated nor written."""

import _sqlite3 as sqlite3  # without the adapters for dates, whose import the hook cannot spare
import json
import os

from cursor_chat_history.store.message_ids import NUMBER_BITS
from cursor_chat_history.store.paths import is_within, resolved, store_path

_WAIT_SECONDS = 0.05
_LARGEST_FILE = 2 * 2**20
_FEWEST_SEEN = 3
_LONGEST_GAP = 10
_LEAST_LEFT = 0.6
"""The share of an edit's lines that must be left. With fewer, its reason may be about those now gone."""

# A fork begins with the very message that its original does, and takes the original's work for its own.
_PREPARED_QUOTES = f"""
    WITH own AS (SELECT key FROM conversations WHERE conversation_id = :conversation_id)
    SELECT checksums, quotes, recall_answers.time
    FROM repositories
    CROSS JOIN recall_answers ON repository_key = repositories.key AND path = :path
    LEFT JOIN messages AS opening ON opening.id = (conversation_key << {NUMBER_BITS}) + 1
    WHERE git_dir = :git_dir AND quotes != '[]'
    AND NOT EXISTS (
        SELECT 1 FROM own
        LEFT JOIN messages ON id = (own.key << {NUMBER_BITS}) + 1
        WHERE own.key = conversation_key OR (messages.digest = opening.digest AND NOT opening.time_inferred))
    ORDER BY recall_answers.time DESC"""


class RecalledQuote:
    """A quote, and those of the lines that were read which it is about."""

    def __init__(self, quote: dict[str, object], time_ms: int, line_numbers: list[int]) -> None:
        self.text = str(quote["text"])
        self.speaker = str(quote["speaker"])
        self.worth = int(str(quote["worth"]))
        self.caveat = str(quote.get("caveat", ""))
        self.is_refusal = bool(quote.get("is_refusal"))
        self.refused = str(quote.get("refused", ""))
        self.time_ms = time_ms
        self.line_numbers = line_numbers
        """Empty for a refusal that left no lines, which is about the whole file."""


class RepositoryFile:
    """A file and the repository around it, named as the store names them.

    `location` is absolute, and `path` is from the top of the checkout.
    """

    def __init__(self, location: str, top: str, git_dir: str) -> None:
        self.location = location
        self.top = top
        self.git_dir = git_dir
        self.path = location[len(top) :].lstrip("/")

    def is_project_of(self, folder: str) -> bool:
        """Tell whether an agent that has this folder open is at work here: in a checkout, or just above."""
        if not os.path.isabs(folder):
            return False
        real = resolved(folder)
        around = locate(real)
        if around and around.git_dir == self.git_dir:
            return True
        return is_within(self.top, real) and not is_within(resolved(os.path.expanduser("~")), real)


def locate(name: str) -> RepositoryFile | None:
    """Find the repository around a path, or None if it is in none. A hook has no time to run git."""
    location = resolved(name)
    top = location
    while not os.path.lexists(f"{top}/.git"):
        top, _, passed = top.rpartition("/")
        if not (top and passed):
            return None
    own = _path_named_in(f"{top}/.git") or resolved(f"{top}/.git")
    return RepositoryFile(location, top, _path_named_in(f"{own}/commondir") or own)


def recalled_quotes(
    file: RepositoryFile, read: range, conversation_id: str, shown: str | None = None
) -> list[RecalledQuote]:
    """List the quotes that the conversation with this id may be given about these lines of a file.

    If `shown` is given, only the lines that are in it were read.
    """
    try:
        connection = sqlite3.connect(_store_uri(), uri=True, timeout=_WAIT_SECONDS, isolation_level=None)
    except sqlite3.Error:
        return []
    try:
        parameters = {"git_dir": file.git_dir, "path": file.path, "conversation_id": conversation_id}
        rows = connection.execute(_PREPARED_QUOTES, parameters).fetchall()
        found = _current_quotes(rows, file.location, read, shown) if rows else []
        if found:  # whoever is writing may be forgetting these very words
            connection.execute("BEGIN IMMEDIATE")
        return found
    except sqlite3.Error:  # it is locked or damaged, or an older release's. `doctor` tells of that.
        return []
    finally:
        connection.close()


def _current_quotes(
    rows: list[tuple[str, str, int]], location: str, read: range, shown: str | None
) -> list[RecalledQuote]:
    """Keep the quotes of the edits that are mostly still in the file, and whose lines were read."""
    from cursor_chat_history.store.checksums import checksums_of_lines

    text = _text_of(location)
    lines = text.split("\n")
    present = checksums_of_lines(text)
    everywhere = set(present)
    numbers: dict[str, list[int]] = {}
    for number in range(read.start, min(read.stop, len(lines) + 1)):
        if shown is None or lines[number - 1].strip() in shown:
            numbers.setdefault(present[number - 1], []).append(number)

    found = []
    claimed: set[str] = set()
    for checksums, quotes_json, time_ms in rows:
        written = set(json.loads(checksums))
        if len(written & everywhere) < _LEAST_LEFT * len(written):
            continue
        quotes = json.loads(quotes_json)
        seen = written & numbers.keys()
        if not quotes[0].get("is_refusal"):
            seen -= claimed  # rows come newest first, so a line goes to its latest writer
            claimed |= seen
        for quote in quotes:
            about = set(quote["about"])
            dropped = set(quote.get("dropped", ()))
            if not about <= everywhere or len(dropped & everywhere) > _LEAST_LEFT * len(dropped):
                continue
            meant = about or written & everywhere
            # Other code may well have one or two of a long edit's lines.
            if meant and len(meant & seen) >= min(_FEWEST_SEEN, len(meant)):
                run = _longest_run({checksum: numbers[checksum] for checksum in meant & seen})
                found.append(RecalledQuote(quote, time_ms, run))
            elif not written and read.start == 1 and numbers:
                found.append(RecalledQuote(quote, time_ms, []))
    return found


def _longest_run(seen: dict[str, list[int]]) -> list[int]:
    """Pick the longest stretch of these lines."""
    runs: list[list[int]] = []
    for number in sorted(number for numbers in seen.values() for number in numbers):
        if not runs or number - runs[-1][-1] > _LONGEST_GAP:
            runs.append([])
        runs[-1].append(number)
    return max(runs, key=len)


def _text_of(location: str) -> str:
    if not os.path.isfile(location) or os.path.getsize(location) > _LARGEST_FILE:
        return ""
    with open(location, "rb") as file:
        text = file.read().decode(errors="replace")
    if location.endswith(".ipynb"):
        from cursor_chat_history.store.code_lines import as_source

        return as_source(location, text)
    return text


def _store_uri() -> str:
    """Give the store's URI, without `urllib`, which takes as long to import as the whole hook does to run."""
    escaped = "".join(
        f"%{byte:02x}" for byte in os.fsencode(store_path().replace(os.sep, "/").removeprefix("/"))
    )
    return f"file:///{escaped}?mode=rw"


def _path_named_in(file: str) -> str | None:
    """Follow a file of git's that holds a path, such as a worktree's `.git`."""
    if not os.path.isfile(file):
        return None
    with open(file, encoding="utf-8") as opened:
        return resolved(
            os.path.join(os.path.dirname(file), opened.read(4096).removeprefix("gitdir:").strip())
        )
