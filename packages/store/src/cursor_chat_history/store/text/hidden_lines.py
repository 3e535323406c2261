"""The lines of an edit as they are stored: redacted, yet still recognisable in a commit.

A line that redaction changed leaves a checksum. It is long enough to pick the line out of a diff, and too
short to single out a secret among all that it could have been.
"""

from hashlib import sha256
from typing import NamedTuple

from cursor_chat_history.store.text.code_lines import without_layout
from cursor_chat_history.store.text.marks import MARK, has_mark

_CHECKSUM_DIGITS = 6


class StoredLines(NamedTuple):
    text: str = ""
    checksums: tuple[str, ...] = ()
    """Of the lines that were hidden."""


def revealed(stored: StoredLines, real_text: str) -> str:
    """Give the stored lines, with the hidden ones taken from a real text. The result is never stored."""
    if not stored.checksums:
        return stored.text
    # A line that is not found still counts as one that the edit wrote.
    lines = {checksum: f"{MARK} {checksum}" for checksum in stored.checksums}
    for line in real_text.split("\n"):
        checksum = checksum_of(line)
        if checksum in lines:
            lines[checksum] = line
    visible = [line for line in stored.text.split("\n") if not has_mark(line)]
    return "\n".join([*visible, *lines.values()])


def checksum_of(line: str) -> str:
    return sha256(without_layout(line)[0].encode()).hexdigest()[:_CHECKSUM_DIGITS]
