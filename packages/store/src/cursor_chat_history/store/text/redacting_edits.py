"""Redacting the lines of an edit."""

from collections.abc import Callable, Sequence

from cursor_chat_history.store.text.code_lines import is_distinctive
from cursor_chat_history.store.text.hidden_lines import StoredLines
from cursor_chat_history.store.text.layout import checksum_of
from cursor_chat_history.store.text.marks import MARK, PRIVATE_MARK, has_mark
from cursor_chat_history.store.text.redaction import redact_lines
from cursor_chat_history.store.text.secrets.files import is_secret_file
from cursor_chat_history.store.text.words import storable


def stored_lines(
    path: str,
    lines: Sequence[str],
    surroundings: Sequence[str] = (),
    is_private: Callable[[str], bool] | None = None,
) -> StoredLines:
    """Redact lines of a file. `surroundings` is the text around them, which may be what shows them secret.

    `is_private` picks more lines to hide, when the file is known to have a private passage.
    """
    if not lines:
        return StoredLines()
    text = storable("\n".join(lines))
    if is_secret_file(path):
        written = text.split("\n")
        return _with_checksums(written, [MARK if line.strip() else line for line in written])

    redacted = redact_lines(text)
    changes = _changes_in(surroundings) if len(surroundings) > len(lines) else {}
    if redacted == text and not changes and not is_private:
        return StoredLines(text)
    written = text.split("\n")
    pairs = zip(written, redacted.split("\n"), strict=True)
    kept = [changes.get(line, alone) for line, alone in pairs]
    for index, line in enumerate(written):
        if is_private and PRIVATE_MARK not in kept[index] and is_private(line):
            kept[index] = PRIVATE_MARK
    return _with_checksums(written, kept)


def _with_checksums(written: list[str], kept: list[str]) -> StoredLines:
    hidden = [line for line, shown in zip(written, kept, strict=True) if line != shown]
    checksums = (checksum_of(line) for line in hidden if is_distinctive(line) and not has_mark(line))
    return StoredLines("\n".join(kept), tuple(dict.fromkeys(checksums)))


def _changes_in(surroundings: Sequence[str]) -> dict[str, str]:
    text = storable("\n".join(surroundings))
    redacted = redact_lines(text)
    if redacted == text:
        return {}
    pairs = zip(text.split("\n"), redacted.split("\n"), strict=True)
    return {line: shown for line, shown in pairs if line != shown and line.strip()}
