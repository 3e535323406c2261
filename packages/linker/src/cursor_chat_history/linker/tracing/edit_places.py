"""Choosing the line to which a link from an edit leads. No line is better than one of other code."""

from collections.abc import Sequence
from functools import cached_property

from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.log import last_commit_before
from cursor_chat_history.linker.tracing.checkout_files import FileLines
from cursor_chat_history.linker.tracing.placing import (
    has_singular_line_near,
    lines_near,
    place_of_block,
    place_of_context,
    place_of_hunks,
    place_of_remains,
    place_since,
    undoing,
)
from cursor_chat_history.linker.tracing.whereabouts import Whereabouts, Work
from cursor_chat_history.store.code_lines import is_distinctive
from cursor_chat_history.store.hunks import Hunk, one_sided
from cursor_chat_history.store.read.edits import FileAction

_MOSTLY = 0.6
_ENOUGH_NEAR = 3
"""With so many of an edit's lines and their context around it, a line is the edit's."""


class EditPlacer:
    """Finds where one edit stands in the file that has its lines now."""

    def __init__(
        self, git: Git, whereabouts: Whereabouts, work: Work, hunks: Sequence[Hunk], file: FileLines
    ) -> None:
        """Take the edit as some `work`, with its hunks if those are known."""
        self._git = git
        self._whereabouts = whereabouts
        self._work = work
        self._edit: FileAction = work.edits[0]
        self._hunks = hunks
        self._file = file

    def line(self) -> int | None:
        """Give the line. The ways that need no git come first."""
        if not self._file.version.texts:
            return None
        if not self._work.written:
            return self._among_context() or self._of_block() or self._of_removal()
        ways = (self._among_context, self._by_its_lines, self._since_its_commit, self._beside_context)
        numbers = filter(None, (way() for way in ways))
        return next((number for number in numbers if not self._is_boilerplate(number)), None)

    def _among_context(self) -> int | None:
        is_whole_file = self._edit.kind == "create" and not self._hunks
        hunks = [one_sided("+", self._edit.added.text.split("\n"))] if is_whole_file else self._hunks
        return place_of_hunks(hunks, self._file)

    def _of_block(self) -> int | None:
        return None if self._has_context else place_of_block(self._edit, self._file)

    def _by_its_lines(self) -> int | None:
        number = (
            place_of_block(self._edit, self._file)
            or place_of_remains(self._edit, self._file, self._work.linked)
            or self._whereabouts.uncommitted_place(self._edit, self._file)
        )
        if not self._has_context:
            return number
        # Its context is not there, so a line that only reads the same must not be taken for it.
        copies = {copy for line in self._work.written for copy in self._file.numbers.get(line, ())}
        if number and is_distinctive(self._file.version.texts[number - 1]):
            copies.add(number)
        support = lines_near(self._hunks, self._file, sorted(copies))
        most = max(support.values(), default=0)
        best = [copy for copy, count in support.items() if count == most]
        if len(best) == 1 and support[best[0]] >= _ENOUGH_NEAR:
            return best[0]
        writers = self._whereabouts.attribute(self._file, list(support)) if support else {}
        own = [
            copy
            for copy, found in writers.items()
            if found.own_edit and found.own_edit.edit_key == self._edit.edit_key
        ]
        likely = own or [
            copy for copy in support if support[copy] >= _ENOUGH_NEAR or self._is_only_copy(copy)
        ]
        return max(likely, key=support.__getitem__, default=None)

    def _since_its_commit(self) -> int | None:
        if not (self._work.commits and self._hunks):
            return None
        return place_since(
            self._hunks, self._whereabouts.files.at(self._work.commits[0], self._edit.path), self._file
        )

    def _beside_context(self) -> int | None:
        return place_of_context(self._hunks, self._file)

    def _of_removal(self) -> int | None:
        if not (self._edit.removed.text or self._hunks):
            return None
        commits = self._work.commits
        before = f"{commits[0]}^" if commits else last_commit_before(self._git, self._edit.time)
        if before is None:
            return None
        hunks = self._hunks or [one_sided("-", self._edit.removed.text.split("\n"))]
        return place_since(undoing(hunks), self._whereabouts.files.at(before, self._edit.path), self._file)

    def _is_boilerplate(self, number: int) -> bool:
        """Tell whether a line may only read like one of the edit or of its context.

        Unless most of the edit is left, a line that the file repeats must stand near one that it does not.
        Git's blame is no help there, since a diff keeps such lines for whatever code comes next.
        """
        written = self._work.written
        line = self._file.bare[number - 1]
        if line in written and len(written & self._file.numbers.keys()) >= _MOSTLY * len(written):
            return False
        is_repeated = len(self._file.numbers.get(line, ())) > 1
        if is_repeated and self._hunks and not has_singular_line_near(self._hunks, self._file, number):
            return True
        writer = (
            self._whereabouts.attribute(self._file, [number])[number].own_edit if line in written else None
        )
        return writer is not None and writer.conversation_key != self._edit.conversation_key

    def _is_only_copy(self, number: int) -> bool:
        line = self._file.bare[number - 1]
        return line in self._work.written and len(self._file.numbers[line]) == 1

    @cached_property
    def _has_context(self) -> bool:
        return any(line[0] == " " and is_distinctive(line) for hunk in self._hunks for line in hunk)
