"""What somebody asks about, as they typed it."""

import os
import re
from dataclasses import dataclass
from typing import Self

from cursor_chat_history.linker.git.checkouts import (
    Checkouts,
    as_spelt_on_disk,
    checkout_at,
    checkout_of,
    real_path,
)
from cursor_chat_history.linker.git.ranges import is_range
from cursor_chat_history.readers import absolute_path
from cursor_chat_history.store import InvalidInputError, Store
from cursor_chat_history.store.links import FileName, location_here
from cursor_chat_history.store.search import Scope
from cursor_chat_history.store.text import as_folder, is_within, storable

# An editor or a compiler adds a column, and sometimes a last colon.
_LINES = re.compile(r"(.+?):(\d{1,9})(?:-(\d{1,9})|:\d{1,9})?:?")
_FUNCTION = re.compile(r"(..+?):+((?:[^\W\d]|\$)[\w$.:#!?]*)(?:\(\))?")


@dataclass(frozen=True)
class Target:
    """A file, some of its lines, a commit or a range of them."""

    name: str
    lines: tuple[int, int] | str | None
    """The first and the last, or the name of a function."""
    asked_in: str
    """The folder that a relative name is taken from."""

    @classmethod
    def parse(cls, text: str, asked_in: str) -> Self:
        """Read `FILE`, `FILE:LINE[-LINE]`, `FILE:LINE:COLUMN`, `FILE:FUNCTION`, `COMMIT` or `A..B`."""
        if os.path.lexists(os.path.join(asked_in, text)):
            return cls(text, None, asked_in)
        lines = _LINES.fullmatch(text)
        if lines:
            return cls(lines[1], (int(lines[2]), int(lines[3] or lines[2])), asked_in)
        function = _FUNCTION.fullmatch(text)
        if function:
            return cls(function[1], function[2], asked_in)
        return cls(text, None, asked_in)

    @property
    def may_be_commit(self) -> bool:
        return self.lines is None and not os.path.lexists(os.path.join(self.asked_in, self.name))

    @property
    def is_range(self) -> bool:
        return self.may_be_commit and is_range(self.name)

    @property
    def folder(self) -> str:
        """A folder of the repository that the question is about."""
        own = os.path.dirname(os.path.abspath(os.path.join(self.asked_in, self.name)))
        return own if checkout_of(own) else self.asked_in


def name_file(store: Store, given: str, folder: str | None) -> FileName:
    """Work out which file a name means, and where that is in its repository."""
    given = storable(given)
    base = absolute_path(folder) or "/"
    location = absolute_path(os.path.expanduser(given), base)
    if not location:
        raise InvalidInputError(f"{given[:100]!r} is not a file's path.")
    if not os.path.lexists(location):
        location = _from_top(given, base) or _from_lost_checkout(store, location) or location
    location = as_spelt_on_disk(location)
    located = Checkouts().locate(location)
    return FileName(
        location=location,
        given=location if absolute_path(given) else given,
        git_dir=located.checkout.git_dir if located else None,
        path=located.path if located else None,
        exists=os.path.lexists(location),
    )


def scope_of(folder: str | None) -> Scope | None:
    """Give the project that a folder is in. None for the home folder, which says nothing of one."""
    # An editor with no folder open starts us in the home folder, or above it.
    home = real_path(os.path.expanduser("~"))
    if folder is None or is_within(home, real_path(folder)):
        return None
    checkout = checkout_of(folder)
    if checkout and not is_within(home, checkout.top):
        return Scope(checkout.top, checkout.git_dir)
    return Scope(as_folder(folder) or folder)


def _from_top(given: str, base: str) -> str | None:
    """Stored paths are relative to the repository's top, and get pasted in from any folder of it."""
    checkout = checkout_at(base)
    location = absolute_path(given, checkout.top) if checkout else None
    return location if location and os.path.lexists(location) else None


def _from_lost_checkout(store: Store, location: str) -> str | None:
    """An agent in a container, or in a worktree that is gone, knows a file by a path that is not here."""
    if Checkouts().locate(location):
        return None
    return location_here(store, location)
