"""The lines of an edit as they are stored: redacted, yet still recognisable in a commit.

A line that redaction changed leaves a checksum. It is long enough to pick the line out of a diff, and too
short to single out a secret among all that it could have been.
"""

from typing import NamedTuple

from cursor_chat_history.store.text.layout import checksum_of
from cursor_chat_history.store.text.marks import MARK, has_mark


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
