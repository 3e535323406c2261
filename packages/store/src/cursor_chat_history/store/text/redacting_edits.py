"""Redacting the lines of an edit."""

from collections.abc import Sequence

from cursor_chat_history.store.text.code_lines import is_distinctive
from cursor_chat_history.store.text.hidden_lines import StoredLines
from cursor_chat_history.store.text.layout import checksum_of
from cursor_chat_history.store.text.marks import MARK, has_mark
from cursor_chat_history.store.text.redaction import redact_lines
from cursor_chat_history.store.text.secrets.files import is_secret_file
from cursor_chat_history.store.text.words import storable


def stored_lines(path: str, lines: Sequence[str], surroundings: Sequence[str] = ()) -> StoredLines:
    """Redact lines of a file. `surroundings` is the text around them, which may be what shows them secret."""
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
    checksums = (checksum_of(line) for line in hidden if is_distinctive(line) and not has_mark(line))
    return StoredLines("\n".join(kept), tuple(dict.fromkeys(checksums)))


def _changes_in(surroundings: Sequence[str]) -> dict[str, str]:
    written = storable("\n".join(surroundings)).split("\n")
    pairs = zip(written, redact_lines(written), strict=True)
    return {line: shown for line, shown in pairs if line != shown and line.strip()}
