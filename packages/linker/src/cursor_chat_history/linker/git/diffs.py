"""The lines that commits added and removed."""

import codecs
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import IO, TypeAlias

from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.store.text import Lines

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
