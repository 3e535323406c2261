"""Checking a title against the lines that a turn changed in one folder, and in the others."""

import posixpath
import re
from collections.abc import Sequence
from functools import lru_cache
from math import sqrt

from cursor_chat_history.linker.file_kinds import is_prose, is_test, weight_of
from cursor_chat_history.linker.observations.changes import (
    READ_CHARACTERS,
    changed_lines,
    does_something,
    lines_gained,
)
from cursor_chat_history.linker.observations.english import VAGUE_WORDS, is_about_tests
from cursor_chat_history.linker.observations.turns import TurnEdit, TurnFile, WorkTurn
from cursor_chat_history.store.patterns import lazy_regex

_WORD = lazy_regex(r"[A-Z]?[a-z]{3,}+|[A-Z]{3,}(?![a-z])")
_ENDING = lazy_regex(r"(?<=...)(?:ing|ed|es|s|e)$")
_STEM_LETTERS = 6
_CODE_NAME = lazy_regex(r"\b(?=\w*?(?:[a-z][A-Z]|[A-Za-z]_[A-Za-z]))\w++")
_FILE_NAME = lazy_regex(r"(?<![\w./\[\]-])[\w./\[\]-]+\.[a-z][a-z0-9]{0,4}\b(?![.(]\w)")
_BEFORE_A_PLACE = lazy_regex(r"(?:^\w*|\b(?:in|inside|within|into|to))\W*$")
"""What stands before the name of a file that is said to have changed."""
_DATA_ENDINGS = (".json", ".toml", ".yaml", ".yml", ".ini", ".xml", ".csv")
_SAYS_TESTS = lazy_regex(r"(?i:\b(?:test(?:s|ing)?\b|specs?\b|coverage|e2e)|_test\b)|\b[Tt]est[A-Z_]")
_SAYS_PROSE = lazy_regex(r"\b(?:doc|readme|changelog|guide|section|comment|import)|\.mdx?\b", re.IGNORECASE)
_PART_BREAK = lazy_regex(r"[,;] | (?:and|[&+—–]) ")
_DIRECTIONS = {"Added": 1, "Created": 1, "Implemented": 1, "Introduced": 1, "Removed": -1, "Deleted": -1}
_SAYS_LESS = lazy_regex(
    r"\b(?:remov|delet|drop|revert|mov|extract|split|replac|simplif|consolidat|dedup|unif|shar|refactor|clean)",
    re.IGNORECASE,
)
_LARGE_DELETION = 30
_FAIR_SHARE = 0.4
"""Of a turn's work. With less, words about all of that tell mostly of other folders."""
_FEWEST_TERMS = 6
"""Lines with fewer can neither bear a title out nor contradict it."""


class Evidence:
    """What the edits show of a turn's work in one folder."""

    def __init__(self, turn: WorkTurn) -> None:
        self._turn = turn
        self._lines = changed_lines(turn.edits)
        self._text = "\n".join([*self._lines, *map(_short_path, turn.modified)])
        self._terms = _terms_of(self._text)
        self.has_lines = bool(turn.edits) and len(self._terms) >= _FEWEST_TERMS
        self.is_only_folder = not turn.files_elsewhere
        self.has_tests = any(is_test(file.location) for file in turn.modified)
        self.size = sum(map(_size, turn.edits))
        # Words about a change that was made alike in several folders are true of each.
        unlike = (
            edit for edit in turn.edits_elsewhere if not lines_gained(edit).keys() <= self._lines.keys()
        )
        size_elsewhere = sum(map(_size, unlike))
        self.is_main_folder = self.size > size_elsewhere
        self._has_no_code = bool(self._lines) and not any(map(does_something, self._lines))
        self._makes_file = any(edit.action == "create" for edit in turn.edits)
        # A new file with next to nothing in it has only its name to go by.
        self._is_stub = self._makes_file and not self.has_lines
        self.is_minor_folder = self.size < (self.size + size_elsewhere) * _FAIR_SHARE and not self._is_stub
        gained = sum(count for count in self._lines.values() if count > 0)
        self._is_deletion = -sum(self._lines.values()) > max(gained * 4, _LARGE_DELETION)
        self.is_trivial = self._has_no_code and not self.is_only_folder and not self._makes_file

    def names_file_here(self, text: str) -> bool:
        return _names_any(text, self._turn.modified)

    def names_file_elsewhere(self, text: str) -> bool:
        return any(map(self.is_about_other_files, _FILE_NAME.findall(text)))

    def names_untouched_file(self, title: str) -> bool:
        """Tell whether a title puts the work in a file that the turn did not change.

        A file of data, or one that the changed lines name, may be what the code reads or writes.
        """
        return any(
            _BEFORE_A_PLACE.search(title[: name.start()])
            and not name[0].endswith(_DATA_ENDINGS)
            and not _names_any(name[0], [*self._turn.modified, *self._turn.files_elsewhere])
            and not any(name[0] in edit.added or name[0] in edit.removed for edit in self._turn.edits)
            for name in _FILE_NAME.finditer(title)
        )

    def is_about_other_files(self, text: str) -> bool:
        """Tell whether a text names files that changed in other folders, and none that changed here."""
        return _names_any(text, self._turn.files_elsewhere) and not self.names_file_here(text)

    def has_other_names(self, title: str) -> bool:
        """Tell whether a title names code that changed only elsewhere, or none that changed here."""
        names = _code_names(title)
        missing = {name for name in names if name not in self._text}
        if not missing or not self.has_lines:
            return False
        return missing == names or any(
            name in edit.added for name in missing for edit in self._turn.edits_elsewhere
        )

    def is_only_tests_of(self, title: str) -> bool:
        """Tell whether only tests changed here, though a title says nothing of tests."""
        return all(is_test(file.location) for file in self._turn.modified) and not _SAYS_TESTS.search(title)

    def is_of_another_kind(self, title: str) -> bool:
        """Tell whether a title is about code where only tests or prose changed, or the other way round."""
        if self.is_only_tests_of(title):
            return not self.is_only_folder
        if all(is_prose(file.location) for file in self._turn.modified):
            return not self.is_only_folder and not _SAYS_PROSE.search(title)
        if self._has_no_code and not self._makes_file:
            return not _SAYS_PROSE.search(title)
        in_tests = sum(_size(edit) for edit in self._turn.edits if is_test(edit.file.location))
        return is_about_tests(title) and in_tests * 2 < self.size

    def goes_the_other_way(self, title: str) -> bool:
        """Tell whether a title takes removing for adding or the reverse, or passes over a large deletion."""
        verb = title.partition(" ")[0]
        if self._is_deletion and not _SAYS_LESS.search(title):
            return True
        if verb not in _DIRECTIONS or not self.has_lines:
            return False
        terms = _terms_of_title(title)
        counts = [count for line, count in self._lines.items() if terms & _terms_of(line)]
        agreeing = sum(count * _DIRECTIONS[verb] > 0 for count in counts)
        return agreeing * 4 < len(counts)

    def lacks_a_part(self, title: str) -> bool:
        """Tell whether one of the things that a title lists has left no trace in the lines."""
        if not self.has_lines:
            return False
        listed = title.partition(" ")[2]
        # With no other folder for a part to be about, one word of each will do.
        if self.is_only_folder:
            parts = map(_terms_of, listed.split(" and "))
            return any(terms and not terms & self._terms for terms in parts)
        parts = map(_terms_of, _PART_BREAK.split(listed))
        return any(len(terms & self._terms) * 2 < len(terms) for terms in parts)

    def support(self, title: str) -> float:
        """Give the share of a title's words that the lines have. Those of other folders count against it."""
        terms = _terms_of_title(title)
        if not terms or (self.is_only_folder and not self.has_lines):
            return float(self.is_only_folder)
        elsewhere = [] if self._is_stub else map(_terms_of_edit, self._turn.edits_elsewhere)
        foreign = {term for own in elsewhere for term in terms & own} - self._terms
        return (len(terms & self._terms) - len(foreign) / 2) / len(terms)

    def coverage(self, title: str) -> float:
        """Give the share of the folder's edits that a title has to do with."""
        if not self.has_lines:
            return 1
        terms = _terms_of_title(title) & self._terms
        needed = min(2, max(1, len(terms)))
        names = [name for name in _code_names(title) if name in self._text]
        covered = [
            edit
            for edit in self._turn.edits
            if len(_terms_of_edit(edit) & terms) >= needed
            and (not names or any(name in edit.added or name in edit.removed for name in names))
        ]
        return sum(sqrt(_size(edit)) for edit in covered) / (
            sum(sqrt(_size(edit)) for edit in self._turn.edits) or 1
        )


def without_file_names(title: str) -> str:
    return _FILE_NAME.sub("", title)


@lru_cache(maxsize=512)
def _size(edit: TurnEdit) -> float:
    lines = sum(map(does_something, lines_gained(edit)))
    return weight_of(edit.file.location) * (lines + 0.1)


@lru_cache(maxsize=512)
def _terms_of_edit(edit: TurnEdit) -> frozenset[str]:
    texts = (edit.added[:READ_CHARACTERS], edit.removed[:READ_CHARACTERS], _short_path(edit.file))
    return _terms_of("\n".join(texts))


def _code_names(title: str) -> set[str]:
    return set(_CODE_NAME.findall(without_file_names(title)))


def _names_any(text: str, files: Sequence[TurnFile]) -> bool:
    endings = tuple(f"/{name.removeprefix('./')}" for name in _FILE_NAME.findall(text))
    return any(f"/{file.location}".endswith(endings) for file in files)


def _short_path(file: TurnFile) -> str:
    return f"{posixpath.basename(file.folder)}/{file.name}"


def _terms_of_title(title: str) -> frozenset[str]:
    verb, _, rest = title.partition(" ")
    text = title if _CODE_NAME.match(verb) else rest
    return _terms_of(_FILE_NAME.sub(lambda name: posixpath.splitext(name[0])[0], text))


def _terms_of(text: str) -> frozenset[str]:
    words = set(map(str.lower, _WORD.findall(text))) - VAGUE_WORDS
    return frozenset(map(_stem_of, words))


@lru_cache(maxsize=8192)
def _stem_of(word: str) -> str:
    return _ENDING.sub("", word)[:_STEM_LETTERS]
