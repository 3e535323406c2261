"""The edits of a file whose lines are no longer in it, each with the edit that took them out."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from cursor_chat_history.linker.file_kinds import is_prose, is_test
from cursor_chat_history.linker.linking.evidence import is_import
from cursor_chat_history.store.checksums import without_layout
from cursor_chat_history.store.code_lines import StoredLines
from cursor_chat_history.store.marks import has_mark
from cursor_chat_history.store.read.edits import FileAction

_MOST_LEFT = 0.4
"""The share of an edit's lines that may be left of an attempt. Some always are, by chance."""
_LEAST_REMOVED = 0.3
_ALIKE = 0.6
"""The share of their words that two lines have in common when one is the other, touched up."""
_MOST_COMPARED = 60
_FEWEST_WORDS_COMPARED = 3
_FEWEST_LINES = 2
_FEWEST_NAMES = 3
_LINES_THAT_ARE_ENOUGH = 6
_LINES_OF_A_LARGE_ONE = 15

_WORD = re.compile(r"\w+")
_WORD_OF_LETTERS = re.compile(r"\b[^\W\d]\w*")
_NAME = re.compile(r"[a-z][A-Z]|[^\W_]_[^\W_]")
_COMMENT = re.compile(r"\s*(?://|#\s|/?\*|\{/\*|<!--|--\s|\"\"\")")
_BLOCK_COMMENT = re.compile(r'^[ \t]*(?:\{?/\*.*?\*/|""".*?"""|<!--.*?-->)', re.DOTALL | re.MULTILINE)
_SENTENCE = re.compile(r"""[^"'`#=/]{0,200}?(?:\b[a-z]+,? ){6}""")  # an edit may begin inside a comment
_DEFINES = re.compile(r"\b(?:def|class|func|function|fn|fun|type|interface|struct|enum)\b")
_DEBUGS = re.compile(r"debug|console\.log|breakpoint\(|\bprint(?:f|ln)?\(|\.stderr\b", re.IGNORECASE)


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
    outlived_remover: set[str] = field(default_factory=set)
    """The lines, without their indents, that its remover left. What was said then is not about them."""

    @property
    def main_edit(self) -> FileAction:
        """The edit that wrote the most of the lines."""
        return max(self.edits, key=lambda edit: len(edit.lines.added.distinctive & self.lines.keys()))

    @property
    def as_one_edit(self) -> FileAction:
        """An edit that stands for it, and has only the lines that are gone."""
        return replace(
            self.main_edit, added=StoredLines("\n".join(self.lines.values())), removed=StoredLines()
        )

    @property
    def was_taken_back(self) -> bool:
        """Its own conversation took its lines out."""
        return bool(self.remover and self.remover.conversation_key == self.edits[0].conversation_key)

    @cached_property
    def code(self) -> list[str]:
        """The lines other than comments and imports, without their indents."""
        blocks = (block for edit in self.edits for block in _BLOCK_COMMENT.findall(edit.added.text))
        comments = {line for block in blocks for line in without_layout(block)}
        return [
            text.strip()
            for line, text in self.lines.items()
            if not (line in comments or _COMMENT.match(text) or _SENTENCE.match(text) or is_import(line))
        ]

    @property
    def is_large(self) -> bool:
        """It was a whole function or class, and no small one."""
        defining = (text for text in self.code if _DEFINES.search(text))
        words = {word for text in defining for word in _WORD.findall(text)}
        return len(self.code) >= _LINES_OF_A_LARGE_ONE and not words.isdisjoint(self.own_words())

    @property
    def is_slight(self) -> bool:
        """It is too little to be called an approach, or it is only the wording of a document."""
        if len(self.code) < _FEWEST_LINES or is_prose(self.edits[0].path):
            return True
        return len(self.code) < _LINES_THAT_ARE_ENOUGH and len(self.own_words()) < _FEWEST_NAMES

    @property
    def is_test(self) -> bool:
        return is_test(self.edits[0].path)

    @property
    def is_for_debugging(self) -> bool:
        return sum(bool(_DEBUGS.search(text)) for text in self.code) * 3 > len(self.code)

    def own_words(self) -> list[str]:
        """List the lost words that its code brought in. What it defines comes first, and then other names."""
        own: set[str] = set()
        for edit in reversed(self.edits):
            own.update(self.lost_words.intersection(_WORD.findall(edit.added.text)))
            own.difference_update(_WORD.findall(edit.removed.text))
        counts = Counter(word for text in self.code for word in _WORD.findall(text) if word in own)
        defined = {word for text in self.code if _DEFINES.search(text) for word in _WORD.findall(text)}

        def rank(word: str) -> tuple[bool, bool, int]:
            return not is_name(word), word not in defined, -counts[word]

        return sorted((word for word in counts if len(word) > 3 and not word[0].isdigit()), key=rank)

    def line_with(self, word: str) -> str:
        """Give the line of code that defines a word, or else the first that has it."""
        having = [text for text in self.code if word in _WORD.findall(text)]
        assigns = re.compile(rf"\b{re.escape(word)}\s*:?=(?!=)")
        return max(having, key=lambda text: (bool(_DEFINES.search(text)), bool(assigns.search(text))))

    def key_lines(self, count: int) -> list[str]:
        """Pick the lines of code that have the most of what was lost."""
        return sorted(self.code, key=lambda text: -len(self.lost_words.intersection(_WORD.findall(text))))[
            :count
        ]

    def lives_on_in(self, other: str) -> bool:
        """Tell whether most of its lines are in some other code, as they were or touched up."""
        own = [set(_WORD_OF_LETTERS.findall(text)) for text in self.key_lines(_MOST_COMPARED)]
        own = [words for words in own if len(words) >= _FEWEST_WORDS_COMPARED] or own
        every_word = set().union(*own)
        near = [
            words for words in _words_by_line(other) if len(words & every_word) >= _ALIKE * len(words) > 0
        ]
        kept = sum(
            any(len(words & theirs) >= _ALIKE * max(len(words), len(theirs)) for theirs in near)
            for words in own
        )
        return kept * 2 > len(own)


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
        if remover:
            left = (text for line, text in gone.items() if chief not in removers.get(line, ()))
            attempt.outlived_remover.update(text.strip() for text in left)
        attempt.lost_words |= set(_WORD.findall("\n".join(gone.values()))) - words_now
    return [attempt for attempt in attempts.values() if attempt.own_words() and not attempt.is_for_debugging]


def is_name(word: str) -> bool:
    """Tell whether a word is made of several, as names in code are."""
    return bool(_NAME.search(word))


@lru_cache(maxsize=4)  # each of a file's attempts is compared with that file
def _words_by_line(text: str) -> list[set[str]]:
    return [set(_WORD_OF_LETTERS.findall(line)) for line in set(text.split("\n"))]


def _lines_as_written(edit: FileAction) -> dict[str, str]:
    """Give an edit's distinctive lines, by the line without its layout.

    Redacted ones are left out, since we cannot tell whether they are still there.
    """
    side = edit.lines.added
    pairs = side.as_written.items()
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
