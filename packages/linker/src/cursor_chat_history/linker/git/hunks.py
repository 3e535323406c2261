"""Changes with their line numbers: what one commit replaced, and what has happened to some lines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from typing import NamedTuple, TypeAlias

from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.diffs import by_commit, unquoted

_PLAIN = ("--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/")
_HEADER = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_COMMIT_MARK = "\x01"
_COMMITS_AT_ONCE = 100

AddedLines: TypeAlias = dict[str, dict[int, str]]
"""By path, and then by number."""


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
