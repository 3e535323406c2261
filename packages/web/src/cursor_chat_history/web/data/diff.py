"""What a commit or a range changed, with the message that wrote each added line."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from typing import Literal, NamedTuple, TypeAlias

from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.diff import Hunk, parse_patch
from cursor_chat_history.linker.linking.queries import lines_of_commit
from cursor_chat_history.linker.why.commits import shared_writers
from cursor_chat_history.store import NotFoundError, Store
from cursor_chat_history.store.checksums import checksum_of
from cursor_chat_history.store.code_lines import as_source, is_distinctive
from cursor_chat_history.store.words import shortened
from cursor_chat_history.web.data.file import shared_label
from cursor_chat_history.web.data.overview import Label, labels_of
from cursor_chat_history.web.data.projects import Project, ignored_among, not_excluded

Omission: TypeAlias = Literal["binary", "withheld", "long"]

_LINES_ON_A_PAGE = 400
_FILES_ON_A_PAGE = 40
_LINES_OF_ONE_FILE = 20_000
_DIFF = ("diff-tree", "-r", "-M", "-l1000", "--no-ext-diff", "--no-textconv", "--no-color")


class LineWriter(NamedTuple):
    """The conversation and the message that wrote a line."""

    label: Label
    message_number: int | None


class ShownLine(NamedTuple):
    """A line of a diff, as the page shows it."""

    mark: str
    """`+`, `-` or a space."""
    text: str
    old_number: int | None
    new_number: int | None
    written_by: LineWriter | None = None


class ShownHunk(NamedTuple):
    """A hunk, as the page shows it."""

    heading: str
    lines: list[ShownLine]


@dataclass
class FileDiff:
    """A changed file, with its hunks if they are shown."""

    path: str
    old_path: str
    status: str
    """Git's letter, such as `A`, `D` or `R`."""
    added: int = 0
    removed: int = 0
    omitted: Omission | None = None
    """Why it has no hunks. A file that is ignored or excluded is `withheld`."""
    hunks: list[ShownHunk] = field(default_factory=list)


class ShownDiff(NamedTuple):
    """The difference between two commits, as the page shows it."""

    base: str | None
    """None before a first commit."""
    tip: str
    files: list[FileDiff]


def read_changes(
    store: Store, project: Project, base: str | None, tip: str, commits: Sequence[str], only: str | None
) -> ShownDiff:
    """Compare two commits. `commits` are those between them, oldest first, and `only` picks one file."""
    git = project.git
    sides = (base or git.text("hash-object", "-t", "tree", "--stdin"), tip)
    files = _changed_files(git, sides)
    if only is not None:
        files = [file for file in files if file.path == only]
        if not files:
            raise NotFoundError(f"{shortened(only, 200)} is not among the changed files.")
    _withhold(store, project, files)
    shown = _fit_on_page(files, _LINES_ON_A_PAGE if only is None else _LINES_OF_ONE_FILE)
    _add_hunks(git, sides, shown)
    _add_writers(_WriterIndex(store, project, commits, {file.path for file in shown}), shown)
    return ShownDiff(base, tip, files)


def _changed_files(git: Git, sides: tuple[str, str]) -> list[FileDiff]:
    """List the changed files. Git gives every status, and then every file's counts in the same order."""
    fields = iter(git.text(*_DIFF, "-z", "--raw", "--numstat", *sides).split("\0")[:-1])
    files: list[FileDiff] = []
    uncounted = iter(files)
    for entry in fields:
        if entry.startswith(":"):
            status = entry.split()[-1][0]
            old_path = next(fields)
            files.append(FileDiff(next(fields) if status == "R" else old_path, old_path, status))
            continue
        file = next(uncounted)
        added, removed, _ = entry.split("\t", 2)
        if file.status == "R":
            next(fields)
            next(fields)
        if added == "-":
            file.omitted = "binary"
        else:
            file.added = int(added)
            file.removed = int(removed)
    return files


def _withhold(store: Store, project: Project, files: list[FileDiff]) -> None:
    """Mark the files that are ignored or excluded, under either of their names."""
    paths = {path for file in files for path in (file.path, file.old_path)}
    allowed = set(not_excluded(store, project, paths)) - ignored_among(project.git, paths)
    for file in files:
        if not {file.path, file.old_path} <= allowed:
            file.omitted = "withheld"


def _fit_on_page(files: list[FileDiff], room: int) -> list[FileDiff]:
    """Pick the files whose lines fit on the page, and mark the rest as too long."""
    fitting: list[FileDiff] = []
    for file in files:
        size = file.added + file.removed
        if file.omitted or not size:
            continue
        if size > room or len(fitting) == _FILES_ON_A_PAGE:
            file.omitted = "long"
        else:
            fitting.append(file)
            room -= size
    return fitting


def _add_hunks(git: Git, sides: tuple[str, str], files: list[FileDiff]) -> None:
    """Give the files their hunks. Patches are matched by name, as a path also selects what is below it."""
    if not files:
        return
    by_names = {(file.old_path, file.path): file for file in files}
    paths = {path for names in by_names for path in names}
    output = git.output(*_DIFF, "-p", *sides, "--", *paths)
    for patch in parse_patch(BytesIO(output).readlines()):
        file = by_names.get((patch.old_path, patch.path))
        if file:
            file.hunks += map(_shown_hunk, patch.hunks())


def _shown_hunk(hunk: Hunk) -> ShownHunk:
    lines = [
        ShownLine(mark, text.removesuffix("\r"), old_number, new_number)
        for mark, text, old_number, new_number in hunk.lines
    ]
    return ShownHunk(hunk.heading, lines)


class _WriterIndex:
    """Looks up who wrote the lines that some commits add, as linking and sharing have decided it."""

    def __init__(
        self, store: Store, project: Project, commits: Sequence[str], paths: Collection[str]
    ) -> None:
        """Index the commits, oldest first. A line goes to its latest writer, and ours before theirs."""
        self._writers: dict[tuple[str, str], LineWriter] = {}
        shared = shared_writers(store, project.checkout)
        for commit_hash in commits:
            for theirs in shared.in_commit(commit_hash, paths) if shared else ():
                self._note(theirs.part.path, theirs.checksums, LineWriter(shared_label(theirs.part), None))
            own = [lines for lines in lines_of_commit(store, commit_hash) if lines.path in paths]
            labels = labels_of(store, {lines.conversation_id for lines in own}) if own else {}
            for lines in own:
                writer = LineWriter(labels[lines.conversation_id], lines.message_number or None)
                self._note(lines.path, lines.checksums, writer)

    def of(self, path: str, text: str) -> LineWriter | None:
        """Give a line's writer. None also for a line such as `}`, which anybody might have written."""
        source = as_source(path, text)
        return self._writers.get((path, checksum_of(source))) if is_distinctive(source) else None

    def _note(self, path: str, checksums: Collection[str], writer: LineWriter) -> None:
        for checksum in checksums:
            self._writers[path, checksum] = writer


def _add_writers(writers: _WriterIndex, files: list[FileDiff]) -> None:
    for file in files:
        for hunk in file.hunks:
            for index, line in enumerate(hunk.lines):
                if line.mark == "+":
                    hunk.lines[index] = line._replace(written_by=writers.of(file.path, line.text))
