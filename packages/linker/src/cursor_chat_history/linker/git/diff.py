"""The lines that commits added and removed."""

# MERGED linker.git.diffs: The lines that commits added and removed.
# MERGED linker.git.hunks: Changes with their line numbers: what one commit replaced, and what has happened to some lines.
# MERGED linker.git.diffs_ahead: Having git work out commits' diffs on another core, while we weigh those that came before.
# MERGED   One process does many batches: each new one would unpack the same old versions of the files again.

import codecs
import re
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from itertools import pairwise
from typing import IO, NamedTuple, TypeAlias

from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.store.code_lines import Lines

Diff: TypeAlias = dict[str, Lines]
"""By path. A file that is binary, kept in LFS, too large or missing from the clone is left out."""

MAX_DIFF_BYTES = 8 * 2**20

# Plumbing, which ignores the settings that change how `git diff` looks.
DIFF = (
    "diff-tree",
    "--stdin",
    "--always",
    "--root",
    "-r",
    "-p",
    "--cc",
    "-U0",
    "-M",
    "-l1000",
    "--format=%H",
    "--encoding=UTF-8",
)
_LFS_POINTER = re.compile(r"(?:version https://\S+\n)?oid sha256:[0-9a-f]+\n(?:size \d+\n)?")
_HASH = re.compile(rb"[0-9a-f]{40,64}\n")

_PLAIN = ("--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/")
_HEADER = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_COMMIT_MARK = "\x01"
_COMMITS_AT_ONCE = 100

AddedLines: TypeAlias = dict[str, dict[int, str]]
"""By path, and then by number."""

_BYTES_AHEAD = 2**20
"""The most that Linux lets a pipe hold. Other systems choose for themselves."""


def read_diffs(git: Git, hashes: Sequence[str]) -> dict[str, Diff]:
    """Read them all in one process. When git stops for want of an object, go on from the next commit."""
    diffs: dict[str, Diff] = {}
    pending = list(hashes)
    while pending:
        with suppress(GitError), git.stream(*DIFF, given=pending) as output:
            diffs.update(diffs_in(output))
        pending = [commit for commit in pending if commit not in diffs]
        if pending:
            diffs[pending.pop(0)] = {}
    return diffs


def diffs_in(output: IO[bytes]) -> Iterator[tuple[str, Diff]]:
    for commit, lines in by_commit(output):
        yield commit, dict(_by_file(lines))


def unquoted(name: bytes) -> str:
    """Read a path as git prints it in a header."""
    name = name.removesuffix(b"\n").removesuffix(b"\t")
    if name.startswith(b'"'):
        name = codecs.escape_decode(name[1:-1])[0]
    return name.decode(errors="replace")


def by_commit(output: IO[bytes]) -> Iterator[tuple[str, list[bytes]]]:
    """Split what `diff-tree --stdin` prints. A commit's files past the limit are left out."""
    commit = ""
    lines: list[bytes] = []
    size = 0
    file_start = 0
    for line in output:
        if line[0] not in b"+-@" and _HASH.fullmatch(line):
            if commit:
                yield commit, lines
            commit = line.decode().strip()
            lines = []
            size = 0
        elif size <= MAX_DIFF_BYTES:
            if line.startswith(b"diff --"):
                file_start = len(lines)
            lines.append(line)
            size += len(line)
            if size > MAX_DIFF_BYTES:
                del lines[file_start:]
    if commit:
        yield commit, lines


def _by_file(lines: list[bytes]) -> Iterator[tuple[str, Lines]]:
    starts = [index for index, line in enumerate(lines) if line.startswith(b"diff --")]
    for start, end in pairwise([*starts, len(lines)]):
        first_hunk = next((index for index in range(start, end) if lines[index].startswith(b"@@")), start)
        names = [
            unquoted(line[4:]) for line in lines[start:first_hunk] if line.startswith((b"--- ", b"+++ "))
        ]
        if not names:
            continue
        name = names[0] if names[-1] == "/dev/null" else names[-1]
        # A merge has a column for each parent. Only a line that differs from all of them is its own.
        columns = lines[first_hunk].index(b" ") - 1
        hunks = lines[first_hunk:end]
        path = name[len("b/") :]
        added = _marked(hunks, b"+" * columns)
        if not _LFS_POINTER.fullmatch(added):
            yield path, Lines.in_file(path, added, _marked(hunks, b"-" * columns))


def _marked(hunks: list[bytes], mark: bytes) -> str:
    return b"".join(line[len(mark) :] for line in hunks if line.startswith(mark)).decode(errors="replace")


@dataclass
class Hunk:
    """Its lines are given by their numbers, before and after."""

    old_path: str
    path: str
    removed: dict[int, str] = field(default_factory=dict)
    added: dict[int, str] = field(default_factory=dict)


class LinesChanged(NamedTuple):
    commit_hash: str
    hunks: list[Hunk]


def replacing_hunks(git: Git, commit_hash: str) -> list[Hunk]:
    """List a commit's changes to the files that were there before it. A merge has none."""
    options = ("-r", "-p", "-U0", "-M", "-l1000", "--diff-filter=MDR", "--no-commit-id")
    return list(_hunks(git.text("diff-tree", *options, *_PLAIN, commit_hash)))


def added_lines(git: Git, hashes: Sequence[str]) -> Iterator[tuple[str, AddedLines]]:
    """Give each commit, in order, with the lines that it adds. A merge adds none."""
    options = ("--stdin", "--always", "--root", "-r", "-p", "-U0", "-M", "-l1000", "--format=%H", *_PLAIN)
    for start in range(0, len(hashes), _COMMITS_AT_ONCE):
        batch = hashes[start : start + _COMMITS_AT_ONCE]
        patches = dict(by_commit(BytesIO(git.output("diff-tree", *options, given=batch))))
        for commit_hash in batch:
            added: AddedLines = {}
            for hunk in _hunks(b"".join(patches.get(commit_hash, ())).decode(errors="replace")):
                if hunk.added:
                    added.setdefault(hunk.path, {}).update(hunk.added)
            yield commit_hash, added


def changes_to_lines(
    git: Git, revision: str, path: str, start: int, end: int, limit: int
) -> list[LinesChanged]:
    """List the commits that changed these lines of a revision, newest first."""
    options = (f"--format={_COMMIT_MARK}%H", "--no-show-signature", "--no-notes", "--no-merges", f"-n{limit}")
    log = git.text("-c", "log.follow=false", "log", *options, *_PLAIN, f"-L{start},{end}:{path}", revision)
    commits = (entry.partition("\n") for entry in f"\n{log}".split(f"\n{_COMMIT_MARK}")[1:])
    return [LinesChanged(commit_hash, list(_hunks(patch))) for commit_hash, _, patch in commits]


def _hunks(patch: str) -> Iterator[Hunk]:
    names = ["", ""]
    lines = iter(patch.split("\n"))
    for line in lines:
        header = _HEADER.match(line)
        if line.startswith(("--- ", "+++ ")):
            names[line[0] == "+"] = unquoted(line[4:].encode())[len("a/") :]
        elif header:
            yield _read_hunk(Hunk(names[0], names[1]), header, lines)


def _read_hunk(hunk: Hunk, header: re.Match[str], lines: Iterator[str]) -> Hunk:
    """The header's counts tell where it ends, since a removed line may look like a file's name."""
    old_number = int(header[1])
    new_number = int(header[3])
    old_end = old_number + int(header[2] or 1)
    new_end = new_number + int(header[4] or 1)
    for line in lines:
        if line.startswith("-"):
            hunk.removed[old_number] = line[1:]
        elif line.startswith("+"):
            hunk.added[new_number] = line[1:]
        if not line.startswith(("+", "\\")):
            old_number += 1
        if not line.startswith(("-", "\\")):
            new_number += 1
        if old_number >= old_end and new_number >= new_end:
            break
    return hunk


class DiffsAhead:
    """Take the diffs in the order of `hashes`, and then close it."""

    def __init__(self, git: Git, hashes: Sequence[str]) -> None:
        self._places = {commit: place for place, commit in enumerate(hashes)}
        self._reached = -1
        self._diffs = _whole_diffs(git, hashes)

    def take(self, hashes: Collection[str]) -> dict[str, Diff]:
        """Give all up to the last of these. Any that git had trouble with are left for `read_diffs`."""
        last = max((self._places.get(commit, -1) for commit in hashes), default=-1)
        taken = {}
        while self._reached < last and (found := next(self._diffs, None)):
            commit, diff = found
            self._reached = self._places.get(commit, self._reached)
            taken[commit] = diff
        return taken

    def close(self) -> None:
        self._diffs.close()


def _whole_diffs(git: Git, hashes: Sequence[str]) -> Generator[tuple[str, Diff], None, None]:
    """Each is given only once it is known to be whole: by the next one, or by git's success."""
    held = None
    with suppress(GitError, OSError):
        with git.stream(*DIFF, given=hashes, pipe_bytes=_BYTES_AHEAD) as output:
            for found in diffs_in(output):
                if held:
                    yield held
                held = found
        if held:
            yield held
