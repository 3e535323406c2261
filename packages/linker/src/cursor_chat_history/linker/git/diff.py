"""Reading git's patches: the lines that commits added and removed.

`parse_patch` is the one parser. Linking takes only the text of each side from it, since a first sync reads
thousands of commits. Questions and the page take hunks, whose lines are numbered.
"""

import codecs
import re
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from itertools import pairwise
from typing import IO, NamedTuple, TypeAlias

from cursor_chat_history.linker.git.commands import Git, GitError, MissingObjectError
from cursor_chat_history.linker.git.filters import CleanFilters
from cursor_chat_history.linker.git.partial_clones import as_far_back_as_possible
from cursor_chat_history.store.code_lines import Lines

Diff: TypeAlias = dict[str, Lines]
"""A commit's changes, by path, without files that are binary, too large, missing or hidden by a filter."""

AddedLines: TypeAlias = dict[str, dict[int, str]]
"""The lines that a commit added, by path and then by number."""

HunkLine: TypeAlias = tuple[str, str, int | None, int | None]
"""A line's mark (`+`, `-` or a space), its text, and its old and new numbers. A plain tuple, for speed."""

# Plumbing, which ignores the settings that change how `git diff` looks.
_DIFF_TREE = ("diff-tree", "-r", "-p", "-U0", "-M", "-l1000")
_EACH_COMMIT = ("--stdin", "--always", "--format=%H", "--encoding=UTF-8")
_DIFF_EACH_COMMIT = (*_DIFF_TREE, *_EACH_COMMIT, "--root", "--cc")
_PLAIN_OUTPUT = ("--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/")

_MAX_PATCH_BYTES = 8 * 2**20
_COMMITS_AT_ONCE = 100
_PREFETCHED_BYTES = 2**20
"""The most that Linux lets a pipe hold. Other systems choose for themselves."""

_COMMIT_MARK = "\x01"
_NO_FILE = "/dev/null"
_HASH_LINE = re.compile(rb"[0-9a-f]{40,64}\n")
_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)")
_OPENS_A_HUNK = ord("@")
_ANY_HUNK_HEADER = re.compile(rb"@@+ [-\d, ]+\+(\d+)")


@dataclass
class Hunk:
    """A run of changed lines in one file, with any unchanged lines that git prints around them."""

    old_path: str
    path: str
    heading: str
    """What git prints after the numbers, such as the function that the lines are in."""
    lines: list[HunkLine]
    removed: dict[int, str]
    """The text of the removed lines, by old number."""
    added: dict[int, str]
    """The text of the added lines, by new number."""


class LinesChanged(NamedTuple):
    """What one commit did to a range of lines."""

    commit_hash: str
    hunks: list[Hunk]


class FilePatch(NamedTuple):
    """One file's part of a patch. Its body stays as bytes until something is asked of it."""

    old_name: str
    """As git prints it: a path after `a/`, or `/dev/null`."""
    new_name: str
    body: list[bytes]
    """The lines from its first hunk's header on."""

    @property
    def old_path(self) -> str:
        """The file's path before the change. A new file has only its new one."""
        return _without_prefix(self.new_name if self.old_name == _NO_FILE else self.old_name)

    @property
    def path(self) -> str:
        """The file's path after the change. A deleted file has only its old one."""
        return _without_prefix(self.old_name if self.new_name == _NO_FILE else self.new_name)

    @property
    def _columns(self) -> int:
        """A merge has a column of marks for each parent. A line that differs from all of them is its own."""
        return self.body[0].index(b" ") - 1

    def text_marked(self, sign: bytes) -> str:
        """Join the lines that were added (`+`) or removed (`-`), without numbering them."""
        columns = self._columns
        mark = sign * columns
        lines = [line[columns:] for line in self.body if line.startswith(mark)]
        return b"".join(lines).decode(errors="replace")

    def added(self) -> dict[int, str]:
        """Give the lines that were added, by their new number."""
        columns = self._columns
        added = {}
        number = 0
        for line in self.body:
            marks = line[:columns]
            if marks[0] == _OPENS_A_HUNK and (header := _ANY_HUNK_HEADER.match(line)):
                number = int(header[1])
            elif not marks.strip(b"+ "):
                if b" " not in marks:
                    added[number] = line[columns:].removesuffix(b"\n").decode(errors="replace")
                number += 1
        return added

    def hunks(self) -> Iterator[Hunk]:
        """Read the hunks, and number their lines. A merge's combined diff gives none."""
        old_path = _without_prefix(self.old_name)
        path = _without_prefix(self.new_name)
        rows = iter(b"".join(self.body).decode(errors="replace").split("\n"))
        for row in rows:
            header = _HUNK_HEADER.match(row)
            if header:
                yield _read_hunk(old_path, path, header, rows)


class DiffPrefetcher:
    """Has git work out commits' diffs on another core, while linking weighs those that came before.

    One process serves many batches: each new one would unpack the same old versions of the files again.
    Take the diffs in the order of `hashes`, and then close it.
    """

    def __init__(self, git: Git, hashes: Sequence[str]) -> None:
        self._positions = {commit: position for position, commit in enumerate(hashes)}
        self._reached = -1
        self._diffs = _complete_diffs(git, hashes)

    def take(self, hashes: Collection[str]) -> dict[str, Diff]:
        """Give the diffs up to the last of these. Any that git had trouble with are left for `read_diffs`."""
        last = max((self._positions.get(commit, -1) for commit in hashes), default=-1)
        taken = {}
        while self._reached < last and (found := next(self._diffs, None)):
            commit, diff = found
            self._reached = self._positions.get(commit, self._reached)
            taken[commit] = diff
        return taken

    def close(self) -> None:
        self._diffs.close()


def read_diffs(git: Git, hashes: Sequence[str]) -> dict[str, Diff]:
    """Read the commits' diffs in one process. If git stops for want of an object, go on from the next."""
    diffs: dict[str, Diff] = {}
    filters = CleanFilters(git)
    pending = list(hashes)
    while pending:
        with suppress(GitError), git.without_attributes.stream(*_DIFF_EACH_COMMIT, given=pending) as output:
            diffs.update(_diffs_in(output, filters))
        diffs.setdefault(pending[0], {})
        pending = [commit for commit in pending if commit not in diffs]
    return diffs


def replacing_hunks(git: Git, hashes: Sequence[str]) -> Iterator[tuple[str, list[Hunk]]]:
    """Give each commit, in order, with its changes to the files that were there before it.

    A merge has none, and nor has a commit whose files a partial clone lacks.
    """
    for commit_hash, files in _commit_patches(git, hashes, (*_DIFF_TREE, *_EACH_COMMIT, "--diff-filter=MDR")):
        yield commit_hash, [hunk for file in files for hunk in file.hunks()]


def added_lines(git: Git, hashes: Sequence[str]) -> Iterator[tuple[str, AddedLines]]:
    """Give each commit, in order, with the lines that it adds.

    A merge adds those that no parent had. Files that a partial clone lacks are left out.
    """
    for commit_hash, files in _commit_patches(git, hashes, _DIFF_EACH_COMMIT):
        yield commit_hash, {file.path: added for file in files if (added := file.added())}


def uncommitted_hunks(git: Git) -> list[Hunk]:
    """List the changes on disk to the files that HEAD has."""
    options = ("-p", "-U0", "--diff-filter=MD", "--ignore-submodules", *_PLAIN_OUTPUT)
    return _hunks_in(git.output("diff-index", *options, "HEAD", "--"))


def changes_to_lines(
    git: Git, revision: str, path: str, start: int, end: int, limit: int
) -> list[LinesChanged]:
    """List the commits that changed these lines of a revision, newest first, as far as the clone goes."""
    options = (f"--format={_COMMIT_MARK}%H", "--no-show-signature", "--no-notes", "--no-merges", f"-n{limit}")
    command = ("-c", "log.follow=false", "log", *options, *_PLAIN_OUTPUT, f"-L{start},{end}:{path}", revision)
    log = as_far_back_as_possible(git, revision, path, partial(git.output, *command))
    changes = []
    for entry in (b"\n" + log).split(f"\n{_COMMIT_MARK}".encode())[1:]:
        commit_hash, _, patch = entry.partition(b"\n")
        changes.append(LinesChanged(commit_hash.decode(), _hunks_in(patch)))
    return changes


def parse_patch(lines: list[bytes]) -> Iterator[FilePatch]:
    """Split a patch, whose lines keep their line feeds, into its files. One with no hunk is left out."""
    starts = [index for index, line in enumerate(lines) if line.startswith(b"diff --")]
    for start, end in pairwise([*starts, len(lines)]):
        first_hunk = next((index for index in range(start, end) if lines[index].startswith(b"@@")), start)
        # Only the header is searched for names, since a removed line may look like one.
        header = lines[start:first_hunk]
        names = [unquoted(line[len("--- ") :]) for line in header if line.startswith((b"--- ", b"+++ "))]
        if names:
            yield FilePatch(names[0], names[-1], lines[first_hunk:end])


def unquoted(name: bytes) -> str:
    """Read a path as git prints it in a header."""
    name = name.removesuffix(b"\n").removesuffix(b"\t")
    if name.startswith(b'"'):
        name = codecs.escape_decode(name[1:-1])[0]
    return name.decode(errors="replace")


def _commit_patches(
    git: Git, hashes: Sequence[str], command: Sequence[str]
) -> Iterator[tuple[str, Iterator[FilePatch]]]:
    patches: dict[str, list[bytes]] = {}
    for position, commit_hash in enumerate(hashes):
        if commit_hash not in patches:
            batch = hashes[position : position + _COMMITS_AT_ONCE]
            output = _available_patch(git, *command, *_PLAIN_OUTPUT, given=batch)
            patches = dict(_patches_by_commit(BytesIO(output)))
        yield commit_hash, parse_patch(patches.get(commit_hash, []))


def _available_patch(git: Git, *arguments: str, given: Sequence[str] = ()) -> bytes:
    """Give what git prints of a patch, up to the first object that a partial clone lacks."""
    try:
        return git.without_attributes.output(*arguments, given=given)
    except MissingObjectError as error:
        return error.output


def _complete_diffs(git: Git, hashes: Sequence[str]) -> Generator[tuple[str, Diff], None, None]:
    """Stream the diffs, each once it is known to be complete: by the next one, or by git's success."""
    previous = None
    with suppress(GitError, OSError):
        plain = git.without_attributes
        with plain.stream(*_DIFF_EACH_COMMIT, given=hashes, pipe_bytes=_PREFETCHED_BYTES) as output:
            for found in _diffs_in(output, CleanFilters(git)):
                if previous:
                    yield previous
                previous = found
        if previous:
            yield previous


def _diffs_in(output: IO[bytes], filters: CleanFilters) -> Iterator[tuple[str, Diff]]:
    for commit, patch in _patches_by_commit(output):
        files = {file.path: file for file in parse_patch(patch)}
        filters.look_up(list(files))
        diff: Diff = {}
        for path, file in files.items():
            added = file.text_marked(b"+")
            if not filters.hides(path, added):
                diff[path] = Lines.in_file(path, added, file.text_marked(b"-"))
        yield commit, diff


def _patches_by_commit(output: IO[bytes]) -> Iterator[tuple[str, list[bytes]]]:
    """Split what `diff-tree --stdin` prints. A commit's files past the size limit are left out."""
    commit = ""
    lines: list[bytes] = []
    size = 0
    file_start = 0
    for line in output:
        if line[0] not in b"+-@" and _HASH_LINE.fullmatch(line):
            if commit:
                yield commit, lines
            commit = line.decode().strip()
            lines = []
            size = 0
        elif size <= _MAX_PATCH_BYTES:
            if line.startswith(b"diff --"):
                file_start = len(lines)
            lines.append(line)
            size += len(line)
            if size > _MAX_PATCH_BYTES:
                del lines[file_start:]
    if commit:
        yield commit, lines


def _hunks_in(patch: bytes) -> list[Hunk]:
    return [hunk for file in parse_patch(BytesIO(patch).readlines()) for hunk in file.hunks()]


def _read_hunk(old_path: str, path: str, header: re.Match[str], rows: Iterator[str]) -> Hunk:
    """Read as many rows as the header counts. An empty one may be an unchanged line, or follow the patch."""
    old_number = int(header[1])
    new_number = int(header[3])
    old_end = old_number + int(header[2] or 1)
    new_end = new_number + int(header[4] or 1)
    lines: list[HunkLine] = []
    removed = {}
    added = {}
    for row in rows:
        mark = row[:1]
        text = row[1:]
        if mark == "+":
            lines.append((mark, text, None, new_number))
            added[new_number] = text
            new_number += 1
        elif mark == "-":
            lines.append((mark, text, old_number, None))
            removed[old_number] = text
            old_number += 1
        elif mark != "\\":  # which begins "No newline at end of file"
            lines.append((" ", text, old_number, new_number))
            old_number += 1
            new_number += 1
        if old_number >= old_end and new_number >= new_end:
            break
    return Hunk(old_path, path, header[5], lines, removed, added)


def _without_prefix(name: str) -> str:
    return name[len("a/") :]
