"""Checking that an attempt's code has really gone, and finding the commit that took it out.

Code that was moved, renamed or touched up was not given up.
"""

import posixpath
from collections.abc import Collection, Sequence
from functools import cache, partial
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import committed_lines
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.diff import added_lines
from cursor_chat_history.linker.git.log import last_to_add_or_remove, lines_found_under
from cursor_chat_history.linker.why.attempts import AbandonedAttempt
from cursor_chat_history.store import Store
from cursor_chat_history.store.read.edits import edits_of_conversation

_LINES_SOUGHT = 6
_WORDS_SOUGHT = 5
_FOLDERS_UP = 3
"""How far from its file code is looked for. All of a large repository would take seconds."""
_MESSAGES_AROUND = 30
"""Code that an agent moves is written to its new place within so many messages of its removal."""


class Loss(NamedTuple):
    """How an attempt's code went."""

    line: str
    """A line that stands for it, with a name that is nowhere now."""
    was_committed: bool
    removed_in: str | None
    """The hash of the commit that took it out."""


class Losses:
    """Tells how the attempts in one file went. Make one for each question."""

    def __init__(self, store: Store, git: Git, paths: Sequence[str], text_now: str, tip: str | None) -> None:
        """Take the file's names, the present one first, and its text at `tip` or else on disk."""
        self._store = store
        self._git = git
        self._paths = paths
        self._text_now = text_now
        self._tip = tip
        self._added_by = cache(partial(_text_added_by, git))

    def of(self, attempt: AbandonedAttempt, commits: Collection[str]) -> Loss | None:
        """Tell how an attempt went, given the commits that may have held it.

        None if it lives on, or if we cannot tell what took it out. Raises `GitError` if git fails.
        """
        replacement = self._written_with_removal(attempt)
        if attempt.lives_on_in(self._text_now) or attempt.lives_on_in(replacement):
            return None
        name = self._name_that_went(attempt, replacement)
        if name is None:
            return None
        line = attempt.line_with(name)
        last = last_to_add_or_remove(self._git, commits, self._paths, name)
        if last is None:
            return Loss(line, was_committed=False, removed_in=None)
        after = self._text_at(last)
        went_with_it = line not in after and line in self._text_at(f"{last}^")  # then git need not search
        if not (went_with_it or last_to_add_or_remove(self._git, commits, self._paths, line)):
            return None  # the name was committed in other code, so that commit did not take this out
        if name in after:  # then a merge took it out, or it has gone only from the disk
            is_only_on_disk = self._tip is None and name in self._text_at("HEAD")
            return Loss(line, was_committed=True, removed_in=None) if is_only_on_disk else None
        if name in self._added_by(last) or attempt.lives_on_in(f"{after}\n{self._added_by(last)}"):
            return None
        return Loss(line, was_committed=True, removed_in=last)

    def _written_with_removal(self, attempt: AbandonedAttempt) -> str:
        """Give what was written in its place: by the edit that took it out, and to other files about then."""
        remover = attempt.remover
        if remover is None:
            return ""
        at = remover.message_number or 0
        around = range(max(1, at - _MESSAGES_AROUND), at + _MESSAGES_AROUND)
        edits = edits_of_conversation(self._store, remover.conversation_key, around)
        since = attempt.edits[-1].time
        others = [
            edit
            for edit in edits
            if edit.time > since and (edit.path != remover.path or edit.time > remover.time)
        ]
        return "\n".join(edit.added.text for edit in (remover, *others))

    def _name_that_went(self, attempt: AbandonedAttempt, replacement: str) -> str | None:
        """Give the most telling of its names that no file nearby has. None if its code is in one."""
        lines = attempt.key_lines(_LINES_SOUGHT)
        words = attempt.own_words()[:_WORDS_SOUGHT]
        folder = self._paths[0]
        for _ in range(_FOLDERS_UP):
            folder = posixpath.dirname(folder)
        found = lines_found_under(self._git, folder, [*lines, *words], self._tip)
        if len(found.intersection(lines)) * 3 >= len(lines):
            return None
        gone = (word for word in words if word not in found)
        return next((word for word in gone if word not in replacement and word not in self._text_now), None)

    def _text_at(self, revision: str) -> str:
        return "\n".join(text for path in self._paths for text in committed_lines(self._git, revision, path))


def _text_added_by(git: Git, commit_hash: str) -> str:
    ((_, added),) = added_lines(git, [commit_hash])
    return "\n".join(text for lines in added.values() for text in lines.values())
