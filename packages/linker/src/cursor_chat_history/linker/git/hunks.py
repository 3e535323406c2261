"""Changes with their line numbers: what one commit replaced, and what has happened to some lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.diffs import unquoted

_PLAIN = ("--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/")
_HEADER = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_COMMIT_MARK = "\x01"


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
