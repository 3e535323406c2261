"""The edits of a file whose lines are no longer in it, each with the edit that took them out."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from cursor_chat_history.store.checksums import without_layout
from cursor_chat_history.store.marks import has_mark
from cursor_chat_history.store.read.edits import FileAction

_MOST_LEFT = 0.4
"""The share of an edit's lines that may be left of an attempt. Some always are, by chance."""
_LEAST_REMOVED = 0.3
_WORD = re.compile(r"\w+")
_NAME = re.compile(r"[a-z][A-Z]|\w_\w")
_DEBUGS = re.compile(r"debug|console\.log|breakpoint\(", re.IGNORECASE)


@dataclass
class AbandonedAttempt:
    """Edits of one conversation whose lines are gone, and went in the same way."""

    remover: FileAction | None
    """The edit that took their lines out, if one did."""
    edits: list[FileAction] = field(default_factory=list)
    lines: dict[str, str] = field(default_factory=dict)
    """The lines that are gone, as they were written, by the line without its layout."""
    lost_words: set[str] = field(default_factory=set)
    """The names and values in them that the file no longer has. A line that was only touched up has few."""

    @property
    def main_edit(self) -> FileAction:
        """The edit that wrote the most of the lines."""
        return max(self.edits, key=lambda edit: len(edit.lines.added.distinctive & self.lines.keys()))

    @property
    def opening_line(self) -> str:
        """The first line that has a lost name from the code, which is mostly where that is defined."""
        names = {word for word in self.lost_words if _NAME.search(word)} or self.lost_words
        return next(text for text in self.lines.values() if not names.isdisjoint(_WORD.findall(text)))

    @property
    def is_for_debugging(self) -> bool:
        return sum(bool(_DEBUGS.search(text)) for text in self.lines.values()) * 2 > len(self.lines)

    def key_lines(self, count: int) -> list[str]:
        """Pick the lines that have the most of what was lost."""
        texts = (text.strip() for text in self.lines.values())
        return sorted(texts, key=lambda text: -len(self.lost_words.intersection(_WORD.findall(text))))[:count]


def attempts_in(edits: Sequence[FileAction], text_now: str) -> list[AbandonedAttempt]:
    """Find the attempts among a file's edits, which must come in order of time."""
    joined = "".join(without_layout(text_now))  # a line may have been rewrapped
    words_now = set(_WORD.findall(text_now))
    removers = _removers_by_line(edits)
    attempts: dict[tuple[int, FileAction | None], AbandonedAttempt] = {}
    for index, edit in enumerate(edits):
        written = _lines_as_written(edit)
        gone = {line: text for line, text in written.items() if line not in joined}
        if not gone or len(written) - len(gone) > _MOST_LEFT * len(written):
            continue
        later = Counter(
            next((other for other in removers[line] if other > index), None)
            for line in gone
            if line in removers
        )
        del later[None]
        chief = max(later, key=later.__getitem__, default=None)
        remover = edits[chief] if chief is not None and later[chief] >= _LEAST_REMOVED * len(gone) else None
        attempt = attempts.setdefault((edit.conversation_key, remover), AbandonedAttempt(remover))
        attempt.edits.append(edit)
        attempt.lines |= gone
        attempt.lost_words |= set(_WORD.findall("\n".join(gone.values()))) - words_now
    return [attempt for attempt in attempts.values() if attempt.lost_words and not attempt.is_for_debugging]


def _lines_as_written(edit: FileAction) -> dict[str, str]:
    """Give an edit's distinctive lines, by the line without its layout.

    Redacted ones are left out, since we cannot tell whether they are still there.
    """
    side = edit.lines.added
    pairs = zip(without_layout(side.text), side.text.split("\n"), strict=True)
    return {line: text for line, text in pairs if line in side.distinctive and not has_mark(text)}


def _removers_by_line(edits: Sequence[FileAction]) -> dict[str, list[int]]:
    """Give the indexes of the edits that removed each line. Writing a file anew removes all that it lacks."""
    removers = defaultdict(list)
    current: set[str] = set()
    for index, edit in enumerate(edits):
        removed = edit.lines.removed.all
        if edit.kind != "update" and not removed:
            removed = frozenset(current - edit.lines.added.all)
        for line in removed:
            removers[line].append(index)
        current -= removed
        current |= edit.lines.added.distinctive
    return removers
