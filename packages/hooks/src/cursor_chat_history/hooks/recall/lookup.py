"""The prepared quotes whose lines a file still has. The store is neither created, migrated nor written."""

# MERGED store.recall_lookup.standing: The prepared quotes whose lines a file still has. The store is neither created, migrated nor written.
# MERGED hooks.recall.places: The repository around a file, named as the store names it. A hook has no time to run git.

import _sqlite3 as sqlite3
import json
import os

from cursor_chat_history.store.message_ids import NUMBER_BITS
from cursor_chat_history.store.paths import store_path

_WAIT_SECONDS = 0.05
_LARGEST_FILE = 2 * 2**20
_FEWEST_SEEN = 3
_LONGEST_GAP = 10
_LEAST_LEFT = 0.6
"""Of an edit's lines. With fewer, its reason may be about those that have gone."""

# A fork begins with the very message that its original does, and takes the original's work for its own.
_ANSWERS = f"""
    WITH own AS (SELECT key FROM conversations WHERE conversation_id = :reader)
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


class Recalled:
    """A quote, and those of the lines that were read which it is about."""

    def __init__(self, quote: dict[str, object], time_ms: int, line_numbers: list[int]) -> None:
        self.text = str(quote["text"])
        self.speaker = str(quote["speaker"])
        self.worth = int(str(quote["worth"]))
        self.time_ms = time_ms
        self.line_numbers = line_numbers


def recalled_for(
    git_dir: str, path: str, location: str, read: range, reader: str, shown: str | None = None
) -> list[Recalled]:
    """List what may be said of these lines of the file at `location`, to the conversation with this id.

    If `shown` is given, only the lines that are in it were read.
    """
    try:
        connection = sqlite3.connect(_uri(), uri=True, timeout=_WAIT_SECONDS, isolation_level=None)
    except sqlite3.Error:
        return []
    try:
        rows = connection.execute(_ANSWERS, {"git_dir": git_dir, "path": path, "reader": reader}).fetchall()
        found = _standing(rows, location, read, shown) if rows else []
        if found:  # whoever is writing may be forgetting these very words
            connection.execute("BEGIN IMMEDIATE")
        return found
    except sqlite3.Error:  # it is locked or damaged, or an older release's. `doctor` tells of that.
        return []
    finally:
        connection.close()


def _standing(
    rows: list[tuple[str, str, int]], location: str, read: range, shown: str | None
) -> list[Recalled]:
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
    for checksums, quotes, time_ms in rows:
        written = set(json.loads(checksums))
        if len(written & everywhere) < _LEAST_LEFT * len(written):
            continue
        seen = {
            checksum: numbers.pop(checksum) for checksum in written & numbers.keys()
        }  # the latest writer's
        for quote in json.loads(quotes) if seen else ():
            # Other code may well have one or two of a long edit's lines.
            was_read = (
                len(seen) >= min(_FEWEST_SEEN, len(written & everywhere)) or seen.keys() & quote["about"]
            )
            if was_read and everywhere.issuperset(quote["about"]):
                found.append(Recalled(quote, time_ms, _main_run(seen)))
    return found


def _main_run(seen: dict[str, list[int]]) -> list[int]:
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


def _uri() -> str:
    """`urllib` takes as long to import as the whole hook does to run."""
    escaped = "".join(
        f"%{byte:02x}" for byte in os.fsencode(store_path().replace(os.sep, "/").removeprefix("/"))
    )
    return f"file:///{escaped}?mode=rw"


class Place:
    def __init__(self, location: str, top: str, git_dir: str) -> None:
        self.location = location
        self.top = top
        self.git_dir = git_dir
        self.path = location[len(top) :].lstrip("/")

    def is_project_of(self, folder: str) -> bool:
        """Tell whether an agent that has this folder open is at work here: in a checkout, or just above."""
        if not os.path.isabs(folder):
            return False
        real = _real(folder)
        around = place_of(real)
        if around and around.git_dir == self.git_dir:
            return True
        return _is_within(self.top, real) and not _is_within(_real(os.path.expanduser("~")), real)


def place_of(name: str) -> Place | None:
    location = _real(name)
    top = location
    while not os.path.lexists(f"{top}/.git"):
        top, _, passed = top.rpartition("/")
        if not (top and passed):
            return None
    own = _pointer(f"{top}/.git") or _real(f"{top}/.git")
    return Place(location, top, _pointer(f"{own}/commondir") or own)


def _pointer(file: str) -> str | None:
    if not os.path.isfile(file):
        return None
    with open(file, encoding="utf-8") as opened:
        return _real(os.path.join(os.path.dirname(file), opened.read(4096).removeprefix("gitdir:").strip()))


def _real(name: str) -> str:
    real = os.path.realpath(name).replace(os.sep, "/")
    return real[0].lower() + real[1:] if real[1:2] == ":" else real


def _is_within(location: str, folder: str) -> bool:
    return f"{location}/".startswith(f"{folder.rstrip('/')}/")
