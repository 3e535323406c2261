"""What somebody asks about, as they typed it, and the file, lines or commit that this means."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple, Self

from cursor_chat_history.linker.git.blame import LARGEST_FILE, read_lines, start_blame
from cursor_chat_history.linker.git.checkouts import (
    Checkout,
    Checkouts,
    checkout_at,
    checkout_of,
    real_path,
)
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.log import is_range, resolve
from cursor_chat_history.linker.stored_repositories import (
    commits_changing,
    find_commit,
    find_repository,
    followed_repositories,
    stored_commit,
)
from cursor_chat_history.readers import absolute_path
from cursor_chat_history.store import AmbiguousError, HistoryError, InvalidInputError, NotFoundError, Store
from cursor_chat_history.store.paths import as_folder, as_spelt_on_disk, is_within
from cursor_chat_history.store.query import Scope
from cursor_chat_history.store.read.exclusions import is_excluded
from cursor_chat_history.store.read.files import FileName
from cursor_chat_history.store.sqlite import Database, read
from cursor_chat_history.store.words import storable

# An editor or a compiler adds a column, and sometimes a last colon.
_FILE_AND_LINES = re.compile(r"(.+?):(\d{1,9})(?:-(\d{1,9})|:\d{1,9})?:?")
# As a link to GitHub or GitLab ends.
_FILE_AND_ANCHOR = re.compile(r"(.+?)#L(\d{1,9})(?:C\d+)?(?:-L?(\d{1,9})(?:C\d+)?)?")
_FILE_AND_FUNCTION = re.compile(r"(..+?):+((?:[^\W\d]|\$)[\w$.:#!?]*)(?:\(\))?")

_MOST_CANDIDATES = 10

_DEFINING_KEYWORDS = (
    r"def|defp|class|function\*?|func|fun|fn|sub|proc|"
    r"interface|struct|enum|trait|impl|type|module|object|record"
)
_NOT_A_TYPE = r"(?!(?:return|await|new|throw|else|yield|go|defer|if|while|for|switch|case|assert|not)\b)"
_CLOSES_BLOCK = re.compile(r"[)\]}>]|end\b|\{$")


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
        """Read `FILE`, `FILE:LINE[-LINE]`, `FILE#L1[-L2]`, `FILE:FUNCTION`, `COMMIT` or `A..B`."""
        if os.path.lexists(os.path.join(asked_in, text)):
            return cls(text, None, asked_in)
        lines = _FILE_AND_LINES.fullmatch(text) or _FILE_AND_ANCHOR.fullmatch(text)
        if lines:
            return cls(lines[1], (int(lines[2]), int(lines[3] or lines[2])), asked_in)
        function = _FILE_AND_FUNCTION.fullmatch(text)
        if function:
            return cls(function[1], function[2], asked_in)
        return cls(text, None, asked_in)

    @property
    def may_be_commit(self) -> bool:
        """Whether the name may be a revision: it has no lines, and no file on disk has it."""
        return self.lines is None and not os.path.lexists(os.path.join(self.asked_in, self.name))

    @property
    def is_range(self) -> bool:
        return self.may_be_commit and is_range(self.name)

    @property
    def folder(self) -> str:
        """A folder of the repository that the question is about."""
        own = os.path.dirname(os.path.abspath(os.path.join(self.asked_in, self.name)))
        return own if checkout_of(own) else self.asked_in

    def start_blaming(self) -> None:
        """Have git blame the lines while the rest of a command is loaded. Mistakes are reported later."""
        location = os.path.join(self.asked_in, self.name)
        is_readable = os.path.isfile(location) and os.path.getsize(location) <= LARGEST_FILE
        located = Checkouts().locate(real_path(location)) if is_readable else None
        if located:
            with suppress(HistoryError):
                texts = read_lines(location)
                lines = self.lines or (1, len(texts))
                start, end = lines_of_definition(texts, lines, self.name) if isinstance(lines, str) else lines
                start_blame(located, texts, start, end)


class ResolvedCommit(NamedTuple):
    """The commit that a revision means."""

    hash: str
    unstored_in: Checkout | None
    """The checkout that has it, if the store does not."""


def name_file(store: Store, given: str, folder: str | None) -> FileName:
    """Work out which file a name means, and where that is in its repository."""
    given = storable(given)
    base = absolute_path(folder) or "/"
    expanded = os.path.expanduser(given)
    location = _with_backslash(store, expanded, base) or absolute_path(expanded, base)
    if not location:
        raise InvalidInputError(f"{given[:100]!r} is not a file's path.")
    if not os.path.lexists(location):
        location = _from_top(given, base) or _from_lost_checkout(store, location) or location
    location = as_spelt_on_disk(location, ignores_case=True)
    located = Checkouts().locate(location)
    return FileName(
        location=location,
        given=location if absolute_path(given) else given,
        git_dir=located.checkout.git_dir if located else None,
        path=located.path if located else None,
        exists=os.path.lexists(location),
    )


def find_file(store: Store, given: str, folder: str | None, *, must_exist: bool) -> FileName:
    """Do as `name_file` does, and also take the name alone, or the end of the path, of a checkout's file.

    Unless the file `must_exist`, a deleted one that had this very path comes first.
    """
    name = name_file(store, given, folder)
    checkout = checkout_of(folder)
    if name.exists or checkout is None or name.given == name.location:
        return name
    if not must_exist and _was_committed(store, name):
        return name
    paths = _paths_ending_in(store, checkout, name.given)
    if len(paths) > 1:
        more = f", and {len(paths) - _MOST_CANDIDATES} more" if len(paths) > _MOST_CANDIDATES else ""
        listed = ", ".join(paths[:_MOST_CANDIDATES]) + more
        raise AmbiguousError(f"{name.given} could be any of {listed}. Give more of its path.")
    return name_file(store, f"./{paths[0]}", checkout.top)._replace(given=paths[0]) if paths else name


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


def resolve_commit(store: Store, revision: str, current: Checkout | None) -> ResolvedCommit:
    """Find the commit that a revision means, whether the store has it or not.

    A hash may be of any repository that we follow. A name such as HEAD is the current one's.
    """
    try:
        return ResolvedCommit(find_commit(store, revision).hash, None)
    except NotFoundError as error:
        unknown = error
    checkouts = [current] if current else []
    if len(revision) >= 7 and not revision.lower().strip("0123456789abcdef"):
        checkouts += [
            Checkout(repository.top, repository.git_dir) for repository in followed_repositories(store)
        ]
    for checkout in checkouts:
        with suppress(NotFoundError, GitError):
            commit_hash = resolve(Git.of(checkout), revision)
            refuse_excluded(store, checkout)
            return ResolvedCommit(commit_hash, None if stored_commit(store, commit_hash) else checkout)
    raise unknown


def lines_of_definition(texts: list[str], name: str, file_name: str) -> tuple[int, int]:
    """Give the first and last line of the function or class `name`, or of `Class.name`.

    It goes by layout, so it suits most languages.
    """
    *owners, own = re.split(r"\.|::|#", name)
    starts = _definitions(texts, own)
    for owner in owners:
        spans = [range(start, _last_line(texts, start)) for start in _definitions(texts, owner)]
        # A method may also name its type on its own line, as in Go and C++.
        starts = [
            start
            for start in starts
            if any(start in span for span in spans)
            or re.search(rf"\b{re.escape(owner)}\b.*{own}", texts[start])
        ]
    if not starts:
        raise NotFoundError(f"{file_name} has no function or class {name}. Give its lines as FILE:LINE-LINE.")
    if len(starts) > 1:
        numbers = ", ".join(str(start + 1) for start in starts[:10])
        raise AmbiguousError(f"{file_name} defines {name} at lines {numbers}. Give a line, or CLASS.{own}.")
    return starts[0] + 1, _last_line(texts, starts[0])


def refuse_excluded(store: Store, checkout: Checkout) -> None:
    """Raise `InvalidInputError` if the user has excluded the checkout."""
    if is_excluded(store, checkout.top, checkout.main_top):
        raise excluded_error(checkout)


def excluded_error(checkout: Checkout) -> InvalidInputError:
    """Make the error for a question about an excluded checkout."""
    return InvalidInputError(f"{checkout.top} is excluded. `exclude --lift` on it lets it in again.")


def indent_of(text: str) -> int:
    return len(text) - len(text.lstrip())


def _was_committed(store: Store, name: FileName) -> bool:
    repository = find_repository(store, name.git_dir or "")
    commits = commits_changing(store, [name.path or ""], since=0)
    return repository is not None and any(commit.repository_key == repository.key for commit in commits)


def _paths_ending_in(store: Store, checkout: Checkout, ending: str) -> list[str]:
    """List the checkout's files whose paths end so. Another letter case counts if none has the very one."""
    endings = (f"/{ending}", "/" + ending.replace("\\", "/"))
    folded = tuple(map(str.casefold, endings))
    try:
        listed = Git.of(checkout).names("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    except GitError:
        return []
    alike = {
        path
        for path in listed
        if f"/{path}".casefold().endswith(folded)
        and os.path.lexists(f"{checkout.top}/{path}")
        and not is_excluded(store, f"{checkout.top}/{path}", f"{checkout.main_top}/{path}")
    }
    return sorted([path for path in alike if f"/{path}".endswith(endings)] or alike)


def _with_backslash(store: Database, given: str, base: str) -> str | None:
    """Find a file that has, or had, a backslash in its name. In any other path, one parts folders."""
    if "\\" not in given:
        return None
    checkout = checkout_at(base)
    for folder in filter(None, (base, checkout and checkout.top)):
        location = absolute_path(os.path.join(folder, given))
        with read(store) as transaction:
            is_stored = transaction.exists(
                "SELECT 1 FROM files WHERE location = :location", location=location
            )
        if location and (is_stored or os.path.lexists(location)):
            return location
    return None


def _from_top(given: str, base: str) -> str | None:
    """Find a file by its path from the repository's top.

    Stored paths are relative to that, and get pasted in from any folder of it.
    """
    checkout = checkout_at(base)
    location = absolute_path(given, checkout.top) if checkout else None
    return location if location and os.path.lexists(location) else None


def _from_lost_checkout(store: Store, location: str) -> str | None:
    """Find a file that is named by a path which is not here.

    An agent in a container, or in a worktree that is gone, knows it by such a path.
    """
    if Checkouts().locate(location):
        return None
    return _location_in_repository(store, location)


def _location_in_repository(store: Database, location: str) -> str | None:
    """Find a file in its repository, if it is named by a checkout that is gone or elsewhere."""
    with read(store) as transaction:
        return transaction.value(
            str,
            """SELECT top || substr(:location, length(checkout) + 1)
            FROM files
            CROSS JOIN repositories ON repositories.key = repository_key
            WHERE location IN :around AND substr(:location || '/', 1, length(checkout) + 1) = checkout || '/'
            ORDER BY length(checkout) DESC""",
            location=location,
            around=[location, *map(str, PurePosixPath(location).parents)],
        )


def _definitions(texts: list[str], name: str) -> list[int]:
    """List the indexes of the lines that define it, in the surest of the forms that any line has."""
    word = re.escape(name)
    forms = (
        rf"(?:[\w()]+ )*(?:{_DEFINING_KEYWORDS}) +(?:\([^)]*\) *|self\.)?{word}(?![\w$.])",
        rf"(?:\w+ )*(?:const|let|var|val) +{word}(?![\w$])[^=]*=.*(?:=>|function|[({{\[]$)",
        rf"{_NOT_A_TYPE}(?:[\w<>\[\],.?*&:]+ +)*(?:[*&]|\w+::)?{word} *(?:<.*>)?\(.*\{{$",
        rf"{_NOT_A_TYPE}(?:[\w<>\[\],.?*&:]+ +)+(?:[*&]|\w+::)?{word} *\([^;]*$",
    )
    naming = {index: text.strip() for index, text in enumerate(texts) if name in text and len(text) < 500}
    for form in forms:
        found = [index for index, text in naming.items() if re.match(form, text)]
        if found:
            return found
    return []


def _last_line(texts: list[str], start: int) -> int:
    """Give the number of the last line of the definition at index `start`.

    Its body is what is indented further, and the brackets that close or open a part of it.
    """
    depth = indent_of(texts[start])
    last = start
    for index in range(start + 1, len(texts)):
        text = texts[index].strip()
        if not text:
            continue
        is_inside = indent_of(texts[index]) > depth
        if not is_inside and not (indent_of(texts[index]) == depth and _CLOSES_BLOCK.match(text)):
            break
        last = index
    return last + 1
