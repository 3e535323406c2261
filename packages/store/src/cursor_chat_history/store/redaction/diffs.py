"""Redacting an edit's hunks. A few lines seldom show that they are secret, so their file is asked too."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cursor_chat_history.store.code_lines import lines_of
from cursor_chat_history.store.hunks import Hunk, joined, new_side, old_side
from cursor_chat_history.store.marks import MARK, PRIVATE_MARK
from cursor_chat_history.store.redaction.files import LineTest, is_secret_file
from cursor_chat_history.store.redaction.redact import changes_in
from cursor_chat_history.store.transcript import Edit
from cursor_chat_history.store.words import storable

_LARGEST_FILE = 2**19
_SHORTEST_SECRET_LINE = 4
_END_OF_A_KEY = re.compile(r"-----END [A-Z ]*PRIVATE KEY")
_PART_OF_A_KEY = re.compile(r"[A-Za-z0-9+/=]+")


def stored_hunks(edit: Edit, is_private: LineTest | None = None) -> str:
    """Redact an edit's hunks. A line is hidden if any text that it stands in shows it to be secret."""
    if not edit.hunks:
        return ""
    hunks = [storable("\n".join(hunk)).split("\n") for hunk in edit.hunks]
    is_all_secret = is_secret_file(edit.path)
    hidden = {} if is_all_secret else _secret_lines(edit, hunks)
    if not (hidden or is_all_secret or is_private):
        return joined(hunks)
    texts = {line[1:].strip() for hunk in hunks for line in hunk} - {""}
    if is_all_secret:
        hidden = dict.fromkeys(texts, MARK)
    for text in filter(is_private, texts) if is_private else ():
        if PRIVATE_MARK not in hidden.get(text, ""):
            hidden[text] = PRIVATE_MARK
    if hidden.keys() & texts:
        hunks = [[line[0] + _with_hidden(line[1:], hidden) for line in hunk] for hunk in hunks]
    return joined(hunks)


def _secret_lines(edit: Edit, hunks: Sequence[Hunk]) -> dict[str, str]:
    """Map each line that has a secret to what is shown of it, both without their indentation."""
    sides = [side(hunk) for hunk in hunks for side in (old_side, new_side)]
    hidden = {
        **_secret_lines_on_disk(edit.path),
        **_among((edit.added, edit.removed, *sides, edit.before, edit.after)),
    }
    for hunk in hunks:
        if _END_OF_A_KEY.search("\n".join(hunk)):
            texts = (line[1:].strip() for line in hunk)
            hidden |= dict.fromkeys(filter(_PART_OF_A_KEY.fullmatch, texts), MARK)
        if not hidden:
            continue
        # What replaces a secret, under the same name, is one too.
        for shown in {hidden.get(line[1:].strip(), "") for line in hunk if line[0] == "-"}:
            name = shown.partition(MARK)[0] if MARK in shown else ""
            renewed = (line[1:].strip() for line in hunk if line[0] == "+")
            hidden |= {
                text: name + MARK for text in renewed if name and text.startswith(name) and text not in hidden
            }
    return hidden


def _among(texts: Iterable[Sequence[str]]) -> dict[str, str]:
    return {line.strip(): shown.strip() for lines in texts for line, shown in changes_in(lines).items()}


def _secret_lines_on_disk(path: str) -> dict[str, str]:
    with suppress(OSError, ValueError):
        status = os.stat(path)
        if os.path.isfile(path) and status.st_size <= _LARGEST_FILE:
            return _secret_lines_of_version(path, status.st_mtime_ns, status.st_size)
    return {}


@lru_cache(maxsize=1024)  # an agent edits the same files over and over
def _secret_lines_of_version(path: str, _changed_at: int, _size: int) -> dict[str, str]:
    """Find a file's secrets. Its private passages have rules of their own, in `files`."""
    found = _among([lines_of(Path(path).read_text(encoding="utf-8", errors="replace"))])
    return {
        line: shown for line, shown in found.items() if MARK in shown and len(line) >= _SHORTEST_SECRET_LINE
    }


def _with_hidden(line: str, hidden: dict[str, str]) -> str:
    """Give a line as it is to be shown, with its own indentation."""
    words = line.strip()
    return line.replace(words, hidden[words]) if words in hidden else line
