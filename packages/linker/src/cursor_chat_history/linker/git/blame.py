"""Which commit last wrote each line of a file."""

import os
from typing import NamedTuple

from cursor_chat_history.linker.git.checkouts import Located
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.diffs import unquoted
from cursor_chat_history.readers.formats import lines_of
from cursor_chat_history.store import InvalidInputError, NotFoundError

_IGNORED_REVISIONS = ".git-blame-ignore-revs"
_NEIGHBOURS = 3


class BlamedLine(NamedTuple):
    number: int
    text: str
    commit_hash: str | None
    """None for a line that is not committed yet."""
    path: str | None
    """The file's name in that commit."""


def blame(location: str, located: Located | None, start: int, end: int) -> list[BlamedLine]:
    """Blame the lines as they are on disk, with a few on either side, which tell whose a bare `}` is."""
    try:
        with open(location, "rb") as file:
            texts = lines_of(file.read().decode(errors="replace"))
    except OSError as error:
        raise NotFoundError(
            f"{location} cannot be read: {error.strerror}. Ask without lines for its history."
        ) from error
    if not 1 <= start <= end:
        raise InvalidInputError(
            f"Lines are counted from 1 and a range runs forwards, so {start}-{end} is not one."
        )
    if start > len(texts):
        raise InvalidInputError(f"{location} has only {len(texts)} lines.")
    numbers = range(max(1, start - _NEIGHBOURS), min(len(texts), end + _NEIGHBOURS) + 1)
    origins = _origins(located, numbers) if located else {}
    return [BlamedLine(number, texts[number - 1], *origins.get(number, (None, None))) for number in numbers]


def _origins(located: Located, numbers: range) -> dict[int, tuple[str, str]]:
    git = Git.of(located.checkout)
    options = [
        "--incremental",
        "--encoding=UTF-8",
        "-w",
        "-M",
        "--no-textconv",
        "--no-ignore-revs-file",
        f"-L{numbers[0]},{numbers[-1]}",
    ]
    if os.path.isfile(os.path.join(git.folder, _IGNORED_REVISIONS)):
        options += ["--ignore-revs-file", _IGNORED_REVISIONS]
    if git.folder != located.checkout.top:  # a workspace that git itself does not know
        options += ["--contents", f"{located.checkout.top}/{located.path}"]
    try:
        output = git.text("blame", *options, "--", located.path)
    except GitError as error:
        if "no such path" in str(error) or "no such ref" in str(error):
            return {}  # never committed
        raise
    origins: dict[int, tuple[str, str]] = {}
    header: list[str] = []
    for line in lines_of(output):
        header = header or line.split()
        if line.startswith("filename "):
            commit, _, first, count = header
            if commit.strip("0"):
                path = unquoted(line.removeprefix("filename ").encode())
                origins |= dict.fromkeys(range(int(first), int(first) + int(count)), (commit, path))
            header = []
    return origins
