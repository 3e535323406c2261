"""The lines that commits added and removed."""

import codecs
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, TypeAlias

from cursor_chat_history.hooks.git.commands import Git, GitError
from cursor_chat_history.store.text.code_lines import Lines
from cursor_chat_history.store.timeline_marks import may_hold_timeline, without_timeline

Diff: TypeAlias = dict[str, Lines]
"""By path. A file that is binary, too large or missing from the clone is left out."""

MAX_DIFF_BYTES = 8 * 2**20

# Plumbing, which ignores the settings that change how `git diff` looks.
_DIFF = (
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
_HASH = re.compile(rb"[0-9a-f]{40,64}\n")


def read_diffs(git: Git, hashes: Sequence[str]) -> dict[str, Diff]:
    """One process for them all. When git stops for want of an object, it goes on from the next commit."""
    diffs: dict[str, Diff] = {}
    while pending := [commit for commit in hashes if commit not in diffs]:
        with suppress(GitError), git.stream(*_DIFF, given=pending) as output:
            for commit, lines in _by_commit(output):
                diffs[commit] = dict(_by_file(lines))
        if failed := next((commit for commit in pending if commit not in diffs), None):
            diffs[failed] = {}
    return diffs


def unquoted(name: bytes) -> str:
    """A path as git prints it in a header."""
    name = name.removesuffix(b"\n").removesuffix(b"\t")
    return (codecs.escape_decode(name[1:-1])[0] if name.startswith(b'"') else name).decode(errors="replace")


def _by_commit(output: IO[bytes]) -> Iterator[tuple[str, list[bytes]]]:
    commit, size, file_start = "", 0, 0
    lines: list[bytes] = []
    for line in output:
        if line[0] not in b"+-@" and _HASH.fullmatch(line):
            yield from [(commit, lines)] if commit else []
            commit, lines, size = line.decode().strip(), [], 0
        elif size <= MAX_DIFF_BYTES:
            file_start = len(lines) if line.startswith(b"diff --") else file_start
            lines.append(line)
            size += len(line)
            if size > MAX_DIFF_BYTES:
                del lines[file_start:]
    yield from [(commit, lines)] if commit else []


def _by_file(lines: list[bytes]) -> Iterator[tuple[str, Lines]]:
    starts = [index for index, line in enumerate(lines) if line.startswith(b"diff --")]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        hunks = next((index for index in range(start, end) if lines[index].startswith(b"@@")), None)
        names = [
            unquoted(line[4:])
            for line in lines[start : hunks or start]
            if line.startswith((b"--- ", b"+++ "))
        ]
        if hunks is None or not names:
            continue
        # A merge has a column for each parent. Only a line that differs from all of them is its own.
        columns = lines[hunks].index(b" ") - 1
        added, removed = (
            b"".join(line[columns:] for line in lines[hunks:end] if line.startswith(mark)).decode(
                errors="replace"
            )
            for mark in (b"+" * columns, b"-" * columns)
        )
        path = (names[0] if names[-1] == "/dev/null" else names[-1])[2:]
        if may_hold_timeline(path):
            added, removed = without_timeline(added), without_timeline(removed)
        yield path, Lines(added, removed)
