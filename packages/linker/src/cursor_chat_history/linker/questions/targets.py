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
from cursor_chat_history.readers import absolute_path
from cursor_chat_history.store import InvalidInputError
from cursor_chat_history.store.links import FileName
from cursor_chat_history.store.search import Scope
from cursor_chat_history.store.text import as_folder, is_within, storable

_LINES = re.compile(r"(.+):(\d{1,9})(?:-(\d{1,9}))?")


@dataclass(frozen=True)
class Target:
    """A file, some of its lines, or a commit."""

    name: str
    lines: tuple[int, int] | None
    asked_in: str
    """The folder that a relative name is taken from."""

    @classmethod
    def parse(cls, text: str, asked_in: str) -> Self:
        """Read `FILE`, `FILE:LINE`, `FILE:LINE-LINE` or `COMMIT`."""
        lines = _LINES.fullmatch(text)
        if lines is None or os.path.lexists(os.path.join(asked_in, text)):
            return cls(text, None, asked_in)
        return cls(lines[1], (int(lines[2]), int(lines[3] or lines[2])), asked_in)

    @property
    def may_be_commit(self) -> bool:
        return self.lines is None and not os.path.lexists(os.path.join(self.asked_in, self.name))

    @property
    def folder(self) -> str:
        """A folder of the repository that the question is about."""
        own = os.path.dirname(os.path.abspath(os.path.join(self.asked_in, self.name)))
        return own if checkout_of(own) else self.asked_in


def name_file(given: str, folder: str | None) -> FileName:
    """Work out which file a name means, and where that is in its repository."""
    given = storable(given)
    base = absolute_path(folder) or "/"
    location = absolute_path(os.path.expanduser(given), base)
    if not location:
        raise InvalidInputError(f"{given[:100]!r} is not a file's path.")
    if not os.path.lexists(location):
        location = _from_top(given, base) or location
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
