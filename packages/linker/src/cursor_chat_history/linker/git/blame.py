"""Which commit last changed each line of a file."""

import os
import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import partial
from io import BytesIO
from typing import NamedTuple

from cursor_chat_history.linker.git.checkouts import Located
from cursor_chat_history.linker.git.commands import Git, GitError, MissingObjectError
from cursor_chat_history.linker.git.diff import unquoted
from cursor_chat_history.linker.git.log import existing_commits
from cursor_chat_history.linker.git.partial_clones import as_far_back_as_possible
from cursor_chat_history.store import InvalidInputError, NotFoundError
from cursor_chat_history.store.checksums import without_layout
from cursor_chat_history.store.code_lines import lines_of

LARGEST_FILE = 8 * 2**20
"""In bytes. The lines of a larger file are not looked for."""

_IGNORED_REVISIONS = ".git-blame-ignore-revs"
_LEADING_HASH = re.compile(r"^\s*([0-9a-fA-F]{4,64})\b", re.MULTILINE)
_MOST_IGNORED = 400  # as many as fit on a command line on Windows
_WORD = re.compile(r"[^\W_]+")
_MOST_NEW_WORDS = 0.25
NEIGHBOURS = 3
"""How far `why` looks on either side of a line."""
_MOST_RANGES = 150
# Not `-M`: it takes a block that repeats an older one for a copy of it. Moves are followed afterwards.
_BLAME = ("blame", "--line-porcelain", "--root", "--encoding=UTF-8", "--no-textconv", "--no-ignore-revs-file")


class BlameLocation(NamedTuple):
    """A line in a commit's version of a file."""

    commit_hash: str
    path: str
    number: int
    """0 if git keeps the file in another form, as LFS does."""
    is_cut: bool = False
    """Git cannot follow the line further back, so an earlier commit may have written it."""


class BlamedLine(NamedTuple):
    """A line of a file, and where it was last changed."""

    number: int
    text: str
    location: BlameLocation | None
    """None for a line that is not committed yet."""


class _BlameEntry(NamedTuple):
    """What `git blame` prints for one line."""

    location: BlameLocation | None
    text: str


def read_lines(file_location: str) -> list[str]:
    """Read a file on disk as the lines that git would see."""
    try:
        with open(file_location, "rb") as file:
            return lines_of(file.read().decode(errors="replace"))
    except OSError as error:
        raise NotFoundError(
            f"{file_location} cannot be read: {error.strerror}. Ask without lines for its history."
        ) from error


def blame(
    file_location: str, located: Located | None, texts: list[str], start: int, end: int
) -> list[BlamedLine]:
    """Blame the lines as they are on disk, with a few on either side, which tell whose a bare `}` is."""
    if not 1 <= start <= end:
        raise InvalidInputError(
            f"Lines are counted from 1 and a range runs forwards, so {start}-{end} is not one."
        )
    if start > len(texts):
        raise InvalidInputError(f"{file_location} has only {len(texts)} lines.")
    numbers = with_neighbours(start, end, len(texts))
    locations = _blame_on_disk(located, {number: texts[number - 1] for number in numbers}) if located else {}
    return [BlamedLine(number, texts[number - 1], locations.get(number)) for number in numbers]


def start_blame(located: Located, texts: list[str], start: int, end: int) -> None:
    """Have git begin the work that `blame` will ask of it for these lines."""
    numbers = with_neighbours(start, end, len(texts))
    if numbers:
        git = Git.of(located.checkout)
        git.start(*_BLAME, *_on_disk(git, located, numbers), "--", located.path)


def blame_in(git: Git, revision: str, path: str, numbers: Iterable[int]) -> dict[int, BlameLocation]:
    """Blame lines of a file as a commit has it."""
    return _committed_locations(_run_blame(git, ["-w", *_range_options(numbers)], path, revision))


def with_neighbours(start: int, end: int, line_count: int) -> range:
    """Give the numbers of these lines, and of a few on either side."""
    return range(max(1, start - NEIGHBOURS), min(line_count, end + NEIGHBOURS) + 1)


def last_touched(git: Git, path: str, numbers: Iterable[int]) -> dict[int, BlameLocation]:
    """Blame lines on disk, and count a change of indentation too."""
    try:
        return _committed_locations(_run_blame(git, _range_options(numbers), path))
    except GitError:  # a filter or a jj workspace keeps git from seeing them
        return {}


def lists_formatting_commits(git: Git) -> bool:
    """Tell whether the project lists commits to look past. A blamed line may then have read otherwise."""
    return os.path.isfile(os.path.join(git.folder, _IGNORED_REVISIONS))


def committed_lines(git: Git, revision: str, path: str) -> list[str]:
    """Read a file as a commit has it. Empty if it has none."""
    try:
        return lines_of(git.text("cat-file", "blob", f"{revision}:{path}") + "\n")
    except GitError:
        return []


def committed_files(git: Git, files: Iterable[tuple[str, str]]) -> dict[tuple[str, str], list[str]]:
    """Read many files in one process, each by its revision and path. Those that git lacks are left out."""
    asked = [(revision, path) for revision, path in files if path.isprintable()]
    found: dict[tuple[str, str], list[str]] = {}
    if not asked:
        return found
    with suppress(GitError):
        names = (f"{revision}:{path}" for revision, path in asked)
        output = BytesIO(git.output("cat-file", "--batch=%(objecttype) %(objectsize)", given=names))
        for file in asked:
            kind, _, size = output.readline().rstrip().rpartition(b" ")
            content = output.read(int(size) + 1)[:-1] if size.isdigit() else b""
            if kind == b"blob":
                found[file] = lines_of(content.decode(errors="replace"))
    return found


def _blame_on_disk(located: Located, texts: dict[int, str]) -> dict[int, BlameLocation | None]:
    git = Git.of(located.checkout)
    try:
        blamed = _run_blame(git, _on_disk(git, located, texts), located.path)
    except GitError as error:
        if "no such path" in error.said or "no such ref" in error.said:
            return {}  # never committed
        if "has only" not in error.said:
            raise
        blamed = {}
    seen = without_layout("\n".join(line.text for line in blamed.values()))
    if seen != without_layout("\n".join(texts.values())):
        return _blame_behind_filter(git, located.path, texts)
    return {number: line.location for number, line in blamed.items()}


def _on_disk(git: Git, located: Located, numbers: Collection[int]) -> list[str]:
    """Give the options that blame a stretch of the file on disk."""
    options = ["-w", f"-L{min(numbers)},{max(numbers)}"]
    if git.folder != located.checkout.top:  # a workspace that git itself does not know
        options += ["--contents", f"{located.checkout.top}/{located.path}"]
    return options


def _blame_behind_filter(git: Git, path: str, texts: dict[int, str]) -> dict[int, BlameLocation | None]:
    """Blame lines by their text, when a filter changes the file on its way into git.

    The filter may drop or alter some lines, encrypt them all, or keep only a pointer.
    """
    committed = committed_lines(git, "HEAD", path)
    numbers = {}
    for number, text in texts.items():
        same = [index for index, line in enumerate(committed, start=1) if line.strip() == text.strip()]
        if same and text.strip():
            numbers[number] = min(same, key=lambda index: abs(index - number))
    found = blame_in(git, "HEAD", path, numbers.values()) if numbers else {}
    hidden = None if len(numbers) == len(texts) else _last_change(git, path)
    return {number: found.get(numbers.get(number, 0), hidden) for number in texts}


def _last_change(git: Git, path: str) -> BlameLocation | None:
    """Give the last commit of a file whose lines git never saw. None if the file has changed since."""
    if git.text("status", "--porcelain", "--", path):
        return None
    try:
        commit_hash = git.text("rev-list", "-1", "HEAD", "--", path)
    except MissingObjectError:
        commit_hash = git.text("rev-parse", "HEAD")
    return BlameLocation(commit_hash, path, 0, is_cut=True)


def _range_options(numbers: Iterable[int]) -> list[str]:
    ordered = sorted(set(numbers))
    if len(ordered) > _MOST_RANGES:
        return [f"-L{ordered[0]},{ordered[-1]}"]
    return [f"-L{number},{number}" for number in ordered]


def _committed_locations(blamed: dict[int, _BlameEntry]) -> dict[int, BlameLocation]:
    return {number: line.location for number, line in blamed.items() if line.location}


def _run_blame(
    git: Git, options: list[str], path: str, revision: str | None = None
) -> dict[int, _BlameEntry]:
    """Run `git blame` on a revision or else on the disk, and give each line's entry by its number.

    It looks past the commits that the project lists as mere formatting, where that is what they did.
    """

    def entries(run: Callable[..., bytes]) -> dict[int, _BlameEntry]:
        def walk(*stop: str) -> bytes:
            return run(*options, *stop, *filter(None, [revision]), "--", path)

        return _parse_blame(as_far_back_as_possible(git, revision or "HEAD", path, walk), path)

    blamed = entries(partial(git.output, *_BLAME))
    if not lists_formatting_commits(git):
        return blamed
    earlier = entries(partial(_blame_past_formatting, git))
    passed = {
        number: entry.location
        for number, entry in earlier.items()
        if entry.location and entry != blamed.get(number)
    }
    files = committed_files(git, {(location.commit_hash, location.path) for location in passed.values()})
    for number, (commit_hash, old_path, old_number, _) in passed.items():
        around = files.get((commit_hash, old_path), [])[
            max(0, old_number - 1 - NEIGHBOURS) : old_number + NEIGHBOURS
        ]
        if _was_only_formatted(earlier[number].text, "\n".join(around)):
            blamed[number] = earlier[number]
    return blamed


def _was_only_formatted(line: str, before: str) -> bool:
    """Tell whether a line has no new number, and few new words. A linter may put `const` for `var`."""
    words = set(_WORD.findall(line.lower()))
    new = words.difference(_WORD.findall(before.lower()))
    return len(new) <= len(words) * _MOST_NEW_WORDS and not any(word[0].isdigit() for word in new)


def _parse_blame(output: bytes, path: str) -> dict[int, _BlameEntry]:
    blamed = {}
    header: list[str] = []
    is_cut = False
    for line in output.decode(errors="replace").split("\n"):
        header = header or line.split()
        if line == "boundary":
            is_cut = True
        elif line.startswith("filename "):
            path = unquoted(line.removeprefix("filename ").encode())
        elif line.startswith("\t"):
            commit, number_then, number_now = header[:3]
            location = BlameLocation(commit, path, int(number_then), is_cut) if commit.strip("0") else None
            blamed[int(number_now)] = _BlameEntry(location, line[1:])
            header = []
            is_cut = False
    return blamed


def _blame_past_formatting(git: Git, *arguments: str) -> bytes:
    try:
        return git.output(*_BLAME, "--ignore-revs-file", _IGNORED_REVISIONS, *arguments)
    except GitError as error:
        if "object name" not in error.said:  # git refuses the file for one line that is no whole hash
            raise
    ignored = [f"--ignore-rev={commit_hash}" for commit_hash in _commits_listed_in(git)]
    return git.output(*_BLAME, *ignored, *arguments)


def _commits_listed_in(git: Git) -> set[str]:
    """Give the commits whose hashes, whole or short, begin the lines of that list."""
    listing = os.path.join(git.folder, _IGNORED_REVISIONS)
    with suppress(OSError), open(listing, encoding="utf-8-sig", errors="replace") as file:
        return existing_commits(git, _LEADING_HASH.findall(file.read())[-_MOST_IGNORED:])
    return set()
