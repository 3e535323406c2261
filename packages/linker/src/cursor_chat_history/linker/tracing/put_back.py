"""Following a line that left in one commit and came back in another."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, partial

from cursor_chat_history.linker.git.blame import BlameLocation
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.log import in_history
from cursor_chat_history.linker.linking.evidence import SURE_LINES, WINDOW_MS, is_import
from cursor_chat_history.linker.linking.moved_lines import is_put_back
from cursor_chat_history.linker.linking.queries import (
    FileChange,
    LinkedLines,
    change_to,
    deletions_around,
    lines_of_files,
    paths_changed_with,
)
from cursor_chat_history.linker.tracing.moves import ON_DISK, STEPS_TO_NEIGHBOURS, MoveTracer, parent_of
from cursor_chat_history.store.checksums import checksum_of, without_layout
from cursor_chat_history.store.code_lines import is_distinctive
from cursor_chat_history.store.dates import END_OF_TIME_MS
from cursor_chat_history.store.read.files import FileMatch
from cursor_chat_history.store.sqlite import Database

_MOST_FILES_TRIED = 100


class _Version:
    """The lines of one version of a file, without their layout. Only distinctive ones are ever given."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._bare = without_layout("\n".join(texts)) if texts else []
        self._as_written = dict(zip(self._bare, texts, strict=True))
        self.counts = Counter(self._bare)

    @cached_property
    def size(self) -> int:
        return len(self.code_among(self.counts))

    def code_among(self, lines: Iterable[str]) -> set[str]:
        """Pick those of its lines that are distinctive, and no imports."""
        return {line for line in lines if is_distinctive(self._as_written[line]) and not is_import(line)}

    def line(self, number: int) -> str | None:
        is_given = 1 <= number <= len(self._texts) and is_distinctive(self._texts[number - 1])
        return self._bare[number - 1] if is_given else None

    def copies(self, line: str) -> list[int]:
        return [number for number, same in enumerate(self._bare, start=1) if same == line]

    def near(self, number: int) -> set[str]:
        return set(filter(None, (self.line(number + step) for step in STEPS_TO_NEIGHBOURS)))


class PutBackTracer:
    """Finds where a line was, if it left in one commit and came in another.

    That is work which was put back by hand, or a file whose old name went before or after its new one came.
    Git is asked only about a line that the store knows a conversation to have written before.
    """

    def __init__(self, store: Database, git: Git, moves: MoveTracer, match: FileMatch, tip: str) -> None:
        """Take a file, and the revision from which it is seen."""
        self._store = store
        self._moves = moves
        self._repository_key = match.repository_key or 0
        self._names = tuple(match.paths)
        self._tip = tip
        self._is_in_history = cache(lambda commit_hash, tip: bool(in_history(git, [commit_hash], [tip])))
        self._change = cache(partial(change_to, store))
        self._deletions = cache(partial(deletions_around, store, self._repository_key, within_ms=WINDOW_MS))
        self._changed_with = cache(partial(paths_changed_with, store, self._repository_key))
        self._linked = cache(self._read_linked)
        self._version = cache(lambda revision, path: _Version(moves.texts_of(revision, path)))
        self._came_back = cache(self._find_came_back)

    def source_of(self, location: BlameLocation, text: str) -> BlameLocation | None:
        """Find the line in an earlier version. `text` is how it reads now."""
        is_on_disk = location.commit_hash == ON_DISK
        change = FileChange(END_OF_TIME_MS, True) if is_on_disk else self._change(*location[:2])
        if change is None:
            return None
        checksum = checksum_of(text)

        def linked_before(*paths: str) -> Iterator[LinkedLines]:
            holders = reversed(self._linked(paths).get(checksum, []))
            return (lines for lines in holders if lines.committed_at <= change.committed_at)

        for lines in linked_before(location.path, *self._names):
            source = self._in_own_file(location, lines) if lines.commit_hash != location.commit_hash else None
            if source and self._is_in_history(lines.commit_hash, location.commit_hash or self._tip):
                paths = self._changed_with(lines.path, lines.committed_at, change.committed_at)
                return None if self._stands_in_one_of(paths[:_MOST_FILES_TRIED], location, source) else source
        for path, deleted_in in self._deletions(change.committed_at) if change.is_new else ():
            source = (
                self._in_whole_file(location, f"{deleted_in}^", path) if any(linked_before(path)) else None
            )
            if source and self._is_in_history(deleted_in, self._tip):
                return source
        return None

    def _in_own_file(self, location: BlameLocation, lines: LinkedLines) -> BlameLocation | None:
        """Find a line that came back with its file, with its neighbours, or with most of its edit."""
        source = self._in_whole_file(location, lines.commit_hash, lines.path)
        back = self._came_back(*location[:2], lines.commit_hash, lines.path)
        if source or len(back) < SURE_LINES:
            return source
        source = self._copy_in(location, lines.commit_hash, lines.path)
        versions = (self._moves.texts_of(*file) for file in ((lines.commit_hash, lines.path), location[:2]))
        if source is None or not is_put_back(back, versions):
            return None
        neighbours = self._near(location) & self._near(source) & back
        of_edit = set(map(checksum_of, back)).intersection(lines.checksums)
        is_most_of_edit = len(of_edit) >= SURE_LINES and len(of_edit) * 2 > len(lines.checksums)
        return source if neighbours or is_most_of_edit else None

    def _stands_in_one_of(self, paths: list[str], location: BlameLocation, source: BlameLocation) -> bool:
        """Tell whether a line had only gone to another file and is still there, so that this is a copy."""
        back = self._came_back(*location[:2], *source[:2])
        line = self._version(*location[:2]).line(location.number) or ""
        revision = location.commit_hash or "HEAD"
        self._moves.read_files((revision, path) for path in paths)
        for path in set(paths) - {location.path}:
            now = self._version(revision, path).counts
            has_block = line in now and len(back & now.keys()) >= min(SURE_LINES, len(back))
            if has_block and now[line] > self._version(source.commit_hash, path).counts[line]:
                return True
        return False

    def _in_whole_file(self, location: BlameLocation, revision: str, path: str) -> BlameLocation | None:
        """Find a line in an earlier file, if most of that file came back as most of this one."""
        back = self._came_back(*location[:2], revision, path)
        if not back:
            return None
        files = self._version(*location[:2]), self._version(revision, path)
        is_most = all(len(back) * 2 > file.size for file in files)
        return self._copy_in(location, revision, path) if is_most else None

    def _copy_in(self, location: BlameLocation, revision: str, path: str) -> BlameLocation | None:
        """Find the same line in an earlier file. None if it had not gone, so that this is one more copy."""
        line = self._version(*location[:2]).line(location.number)
        old = self._version(revision, path)
        parent = self._version(parent_of(location.commit_hash), location.path)
        if not line or old.counts[line] <= parent.counts[line]:
            return None
        copies = (BlameLocation(revision, path, number) for number in old.copies(line))
        return max(copies, key=lambda copy: len(self._near(copy) & self._near(location)))

    def _find_came_back(self, commit_hash: str, path: str, revision: str, old_path: str) -> set[str]:
        """Give the lines other than imports that a commit added to a file, and that an earlier one had."""
        self._moves.read_files([(commit_hash, path), (parent_of(commit_hash), path), (revision, old_path)])
        new = self._version(commit_hash, path)
        before = self._version(parent_of(commit_hash), path).counts
        old = self._version(revision, old_path).counts
        return new.code_among(
            line for line, count in new.counts.items() if min(count, old[line]) > before[line]
        )

    def _near(self, location: BlameLocation) -> set[str]:
        return self._version(*location[:2]).near(location.number)

    def _read_linked(self, paths: tuple[str, ...]) -> dict[str, list[LinkedLines]]:
        """Give the linked lines of some files by checksum, oldest first."""
        by_checksum = defaultdict(list)
        for lines in lines_of_files(self._store, self._repository_key, paths):
            for checksum in (*lines.checksums, *lines.adjusted):
                by_checksum[checksum].append(lines)
        return by_checksum
