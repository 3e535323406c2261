"""The lines of an edit as they are stored: redacted, yet still recognisable in a commit.

A line that redaction changed leaves a checksum. It is long enough to pick the line out of a diff, and too
short to single out a secret among all that it could have been.
"""

from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from cursor_chat_history.store.text.code_lines import essences, is_telling
from cursor_chat_history.store.text.redaction import MARK, has_mark, redact_lines, storable
from cursor_chat_history.store.text.secrets.files import is_secret_file

_CHECKSUM_DIGITS = 6


class StoredLines(NamedTuple):
    text: str = ""
    checksums: str = ""
    """Of the lines that were hidden, separated by spaces."""


def stored_lines(path: str, lines: Sequence[str], surroundings: Sequence[str] = ()) -> StoredLines:
    """`surroundings` is the text that the lines were picked from, which may be all that shows them secret."""
    if not lines:
        return StoredLines()
    written = storable("\n".join(lines)).split("\n")
    if is_secret_file(path):
        kept = [MARK if line.strip() else line for line in written]
    else:
        changes = _changes_in(surroundings) if len(surroundings) > len(lines) else {}
        kept = [changes.get(line, alone) for line, alone in zip(written, redact_lines(written), strict=True)]
    if kept == written:
        return StoredLines("\n".join(kept))
    hidden = [line for line, shown in zip(written, kept, strict=True) if line != shown]
    checksums = (_checksum(line) for line in hidden if is_telling(line) and not has_mark(line))
    return StoredLines("\n".join(kept), " ".join(dict.fromkeys(checksums)))


def revealed(stored: StoredLines, real_text: str) -> str:
    """The stored lines, with the hidden ones taken from a real text that has them. It is never stored."""
    if not stored.checksums:
        return stored.text
    # A line that is not found still counts as one that the edit wrote.
    lines = {checksum: f"{MARK} {checksum}" for checksum in stored.checksums.split()}
    for line in real_text.split("\n"):
        checksum = _checksum(line)
        if checksum in lines:
            lines[checksum] = line
    visible = [line for line in stored.text.split("\n") if not has_mark(line)]
    return "\n".join([*visible, *lines.values()])


def _changes_in(surroundings: Sequence[str]) -> dict[str, str]:
    written = storable("\n".join(surroundings)).split("\n")
    pairs = zip(written, redact_lines(written), strict=True)
    return {line: shown for line, shown in pairs if line != shown and line.strip()}


def _checksum(line: str) -> str:
    return sha256(essences(line)[0].encode(errors="replace")).hexdigest()[:_CHECKSUM_DIGITS]
