"""Checking a title against the lines that a turn changed in one folder, and in the others."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from math import sqrt

from cursor_chat_history.linker.observations.changes import (
    code_in,
    defined_names,
    importance,
    is_prose,
    is_test,
    lines_of,
    net_changes,
)
from cursor_chat_history.linker.observations.english import VAGUE_WORDS, is_about_tests
from cursor_chat_history.linker.observations.turns import TurnEdit, TurnFile, WorkTurn

_WORD = re.compile(r"[A-Z]?[a-z]{3,}+|[A-Z]{3,}(?![a-z])")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|s|e)$")
_STEM_LETTERS = 6
_CODE_NAME = re.compile(r"\b(?=\w*?(?:[a-z][A-Z]|[A-Za-z]_[A-Za-z]))\w++")
_FILE_NAME = re.compile(r"(?<![\w./\[\]-])[\w./\[\]-]+\.[a-z][a-z0-9]{0,4}\b(?![.(]\w)")
_SAYS_TESTS = re.compile(
    r"\b(?:tests?\b|specs?\b|coverage|e2e|assert)|_test\b|\btest[A-Z_]|\bTest[A-Z]", re.I
)
_SAYS_PROSE = re.compile(r"\b(?:doc|readme|changelog|guide|section)|\.mdx?\b", re.IGNORECASE)
_SAYS_NEW = ("Added ", "Created ", "Implemented ", "Introduced ", "Extracted ", "Exported ")
_SAYS_WHERE = re.compile(r" (?:in|to|from|inside) (?:the )?\w*(?:[a-z][A-Z]|_)|^\S+ (?:now|no longer) ")
_SAYS_OLD = re.compile(r"^(?:Fixed|Resolved|Updated|Changed|Removed|Replaced|Renamed) | (?:now|no longer) ")
_ONLY_IMPORTS = re.compile(r"\w+ed (?:\S+ ){0,3}imports?\b(?!-)")
_FEWEST_TERMS = 6
"""Lines with fewer can neither bear a title out nor contradict it."""


class Evidence:
    """What the edits show of a turn's work in one folder."""

    def __init__(self, turn: WorkTurn) -> None:
        self._turn = turn
        self._files = turn.modified
        self.changes = net_changes(turn.edits)
        self.is_only_folder = not turn.files_elsewhere

    def file_named(self, text: str) -> str | None:
        """Give the first of the folder's changed files that a text names."""
        return next((name for name in _FILE_NAME.findall(text) if _is_named(name, self._files)), None)

    def is_about_other_files(self, text: str) -> bool:
        """Tell whether a text names files that changed in other folders, and none that changed here."""
        elsewhere = self._turn.files_elsewhere
        return not self.file_named(text) and any(
            _is_named(name, elsewhere) for name in _FILE_NAME.findall(text)
        )

    def contradicts(self, title: str, *, is_about_here: bool) -> bool:
        """Tell whether a title is about files, names or a kind of work that are not this folder's."""
        return (
            self.is_about_other_files(title)
            or self._has_other_names(title, is_about_here)
            or (not is_about_here and self._is_of_another_kind(title))
        )

    def is_side_issue(self, title: str) -> bool:
        """Tell whether a title tells of tests, imports or a touch-up, when there was more to the work."""
        if not self.has_lines:
            return False
        main = self.changes[0]
        if main.action == "create" and _SAYS_OLD.search(title):
            return True
        if _ONLY_IMPORTS.match(title):
            return self._changes_code
        return is_about_tests(title) and not is_test(main.location)

    def is_only_tests_of(self, title: str) -> bool:
        """Tell whether only tests changed here, though a title says nothing of tests."""
        return all(is_test(file.location) for file in self._files) and not _SAYS_TESTS.search(title)

    def is_side_file(self, name: str) -> bool:
        """Tell whether a file holds tests or prose, beside a main change to code."""
        return bool(self.changes) and importance(name) < importance(self.changes[0].location)

    def support(self, title: str) -> float:
        """Give the share of a title's words that the lines have. Those of other folders count against it."""
        terms = _terms_of_title(title)
        if not terms or (self.is_only_folder and not self.has_lines):
            return float(self.is_only_folder)
        # A new file with next to nothing in it has only its name to go by.
        is_stub = not self.has_lines and any(change.action == "create" for change in self.changes)
        foreign = set() if is_stub else (terms - self._terms) & self._terms_elsewhere
        return (len(terms & self._terms) - len(foreign) / 2) / len(terms)

    def coverage(self, title: str) -> float:
        """Give the share of the folder's edits that a title has to do with."""
        terms = _terms_of_title(title) & self._terms
        needed = min(2, max(1, len(terms)))
        names = [name for name in _code_names(title) if name in self._text]
        covered = [
            edit
            for edit in self._turn.edits
            if len(_terms_of_edit(edit) & terms) >= needed
            and (not names or any(name in edit.added or name in edit.removed for name in names))
        ]
        return sum(map(_weight, covered)) / (sum(map(_weight, self._turn.edits)) or 1)

    @cached_property
    def is_main_folder(self) -> bool:
        """Tell whether most of the turn's work was here."""
        return sum(map(_weight, self._turn.edits)) > sum(map(_weight, self._turn.edits_elsewhere))

    def _has_other_names(self, title: str, is_about_here: bool) -> bool:
        names = _code_names(title)
        if title.startswith(_SAYS_NEW) and names & self._defined_elsewhere:
            return True
        missing = {name for name in (*names, *_FILE_NAME.findall(title)) if name not in self._text}
        missing = {name for name in missing if not _is_named(name, self._files)}
        if not missing or not self.has_lines:
            return False
        if any(name in edit.added for name in missing for edit in self._turn.edits_elsewhere):
            return True
        # A name that the lines lack may be that of the function which they are in, but not of what was added.
        return not is_about_here or (missing >= names and not _SAYS_WHERE.search(title))

    @cached_property
    def _changes_code(self) -> bool:
        return any(code_in(change.added + change.removed) for change in self.changes)

    def _is_of_another_kind(self, title: str) -> bool:
        if self.has_lines and not self._changes_code and not re.search("comment|import", title):
            return True
        for is_of_kind, says_so in ((is_test, _SAYS_TESTS), (is_prose, _SAYS_PROSE)):
            here = [is_of_kind(file.location) for file in self._files]
            there = [is_of_kind(file.location) for file in self._turn.files_elsewhere]
            if says_so.search(title):
                if any(there) and not any(here):
                    return True
            elif all(here):
                return True
        return False

    @cached_property
    def _text(self) -> str:
        lines = (line for change in self.changes for line in change.added + change.removed)
        return "\n".join([*lines, *map(_short_path, self._files)])

    @cached_property
    def _terms(self) -> frozenset[str]:
        return _terms_of(self._text)

    @cached_property
    def has_lines(self) -> bool:
        """Tell whether enough is known of the lines to check words against them."""
        return len(self._terms) >= _FEWEST_TERMS and any(change.size for change in self.changes)

    @cached_property
    def _terms_elsewhere(self) -> set[str]:
        return {term for edit in self._turn.edits_elsewhere for term in _terms_of_edit(edit)}

    @cached_property
    def _defined_elsewhere(self) -> set[str]:
        there = {name for edit in self._turn.edits_elsewhere for name in _defined_by(edit)}
        return there.difference(*map(_defined_by, self._turn.edits))


def without_file_names(title: str) -> str:
    return _FILE_NAME.sub("", title)


def _code_names(title: str) -> set[str]:
    return set(_CODE_NAME.findall(without_file_names(title)))


def _weight(edit: TurnEdit) -> float:
    return importance(edit.file.location) * sqrt(len(edit.added) + len(edit.removed))


def _is_named(name: str, files: Sequence[TurnFile]) -> bool:
    return any(f"/{file.location}".endswith(f"/{name.removeprefix('./')}") for file in files)


def _short_path(file: TurnFile) -> str:
    folder, name = posixpath.split(file.location)
    return f"{posixpath.basename(folder)}/{name}"


# Each of a turn's folders asks about the edits of all the others.
@lru_cache(maxsize=512)
def _terms_of_edit(edit: TurnEdit) -> frozenset[str]:
    return _terms_of("\n".join([*lines_of(edit.added), *lines_of(edit.removed), _short_path(edit.file)]))


@lru_cache(maxsize=512)
def _defined_by(edit: TurnEdit) -> list[str]:
    return defined_names(lines_of(edit.added))


@lru_cache(maxsize=64)
def _terms_of_title(title: str) -> frozenset[str]:
    verb, _, rest = title.partition(" ")
    return _terms_of(_FILE_NAME.sub(_without_extension, title if _CODE_NAME.match(verb) else rest))


def _without_extension(file_name: re.Match[str]) -> str:
    return posixpath.splitext(file_name[0])[0]


def _terms_of(text: str) -> frozenset[str]:
    return frozenset(_stems(set(_WORD.findall(text))))


def _stems(words: Iterable[str]) -> Iterable[str]:
    return (
        _ENDING.sub("", word)[:_STEM_LETTERS] for word in map(str.lower, words) if word not in VAGUE_WORDS
    )
