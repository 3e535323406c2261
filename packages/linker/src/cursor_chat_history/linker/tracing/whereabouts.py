"""Following some work forward to where its lines are now, through renames, moves and formatting.

Its lines are looked for by their text. Those that are found are then followed back as `why` follows them, so
the two directions agree. Lines that plainly stand where they were written need no following.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, pairwise

from cursor_chat_history.linker.git.blame import BlamedLine, BlameLocation, lists_formatting_commits
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.log import shallow_commits
from cursor_chat_history.linker.linking.evidence import CLOCK_SLACK_MS, is_import
from cursor_chat_history.linker.linking.moved_lines import rewrapped_by
from cursor_chat_history.linker.linking.queries import (
    LinkedLines,
    lines_of_files,
    text_added_to,
    times_first_written,
)
from cursor_chat_history.linker.tracing.checkout_files import CheckoutFiles, FileLines
from cursor_chat_history.linker.tracing.line_writers import Attribution, LineWriters
from cursor_chat_history.linker.tracing.moves import ON_DISK, MoveTracer
from cursor_chat_history.store import Store
from cursor_chat_history.store.checksums import checksums_of_lines, without_layout
from cursor_chat_history.store.code_lines import PART_LENGTH, is_distinctive
from cursor_chat_history.store.dates import END_OF_TIME_MS
from cursor_chat_history.store.read.edits import FileAction
from cursor_chat_history.store.read.files import FileMatch, FileName, match_file
from cursor_chat_history.store.sqlite import read

_DESTINATIONS_TRIED = 3
_FILES_SEARCHED_CLOSELY = 20
"""Looking for adjusted or rewrapped lines in every file would take too long."""
_LINES_TO_A_NEIGHBOUR = 3
_LINES_BEYOND_CHANCE = 3
_MOSTLY = 0.6


@dataclass
class Work:
    """Some edits of one conversation, with what linking knows of them."""

    conversation_key: int
    commits: Sequence[str]
    """The hashes of the commits that they went into."""
    linked: Sequence[LinkedLines]
    """Their lines in those commits."""
    read_edits: Callable[[], Sequence[FileAction]]
    """Gives the edits in order of time. Most fates are told without them."""

    @cached_property
    def edits(self) -> Sequence[FileAction]:
        return self.read_edits()

    @cached_property
    def written(self) -> set[str]:
        """Every distinctive line that they added, without its layout."""
        return {line for edit in self.edits for line in edit.lines.added.distinctive}

    @cached_property
    def rewrapped(self) -> set[str]:
        """The lines that they made only by breaking or joining others."""
        return {line for edit in self.edits for line in rewrapped_by(edit.lines)}

    def stands_in(self, file: FileLines, line: str) -> bool:
        """Tell whether a file has one of their lines, however it is broken, unless that was the work."""
        return line in file.numbers or (file.holds(line) and line not in self.rewrapped)


class Whereabouts:
    """Finds lines in one checkout, in both directions. It remembers what it has read."""

    def __init__(self, store: Store, checkout: Checkout, repository_key: int | None) -> None:
        self.files = CheckoutFiles(store, checkout, repository_key)
        self._store = store
        self._checkout = checkout
        self._linked_in = cache(lambda path: lines_of_files(store, repository_key or 0, [path]))
        self._tracer = MoveTracer(Git.of(checkout))
        self._writers: dict[str, LineWriters] = {}
        self._blamed: dict[str, dict[int, BlamedLine]] = defaultdict(dict)
        self._attributions: dict[str, dict[int, Attribution]] = defaultdict(dict)

    def attribute(self, file: FileLines, numbers: Collection[int]) -> dict[int, Attribution]:
        """Follow some distinctive lines of a file back to the edits that wrote them."""
        known = self._attributions[file.path]
        blamed = self._blamed[file.path]
        new = sorted(set(numbers) - known.keys())
        unblamed = [number for number in new if number not in blamed]
        if unblamed:
            blamed |= {line.number: line for line in self._writers_of(file).blame(unblamed[0], unblamed[-1])}
        if new:
            known |= {number: Attribution(blamed[number].location) for number in new}
            known |= self._writers_of(file).first_writers(self._recent([blamed[number] for number in new]))
        return {number: known[number] for number in numbers}

    def attribute_whole(self, file: FileLines, numbers: Sequence[int]) -> dict[int, Attribution]:
        """Do as `attribute` does for all of a file's distinctive lines.

        Following costs a diff of each commit, so it is spared for lines that nobody is known to have written.
        """
        blamed = {line.number: line for line in self._writers_of(file).blame(1, len(file.version.texts))}
        self._blamed[file.path] |= blamed
        lines = [blamed[number] for number in numbers]
        spared = () if lists_formatting_commits(Git.of(self._checkout)) else self._never_written(file, lines)
        commits = {line.number: line.location.commit_hash for line in spared if line.location}
        found = self.attribute(file, [number for number in numbers if number not in commits])
        # What came from another file together with somebody's lines may have been rewrapped there.
        carriers = {name for each in found.values() if each.own_edit for name in each.carried_by}
        found |= self.attribute(file, [number for number, name in commits.items() if name in carriers])
        return {number: found.get(number) or Attribution(blamed[number].location) for number in numbers}

    def of_committed(self, work: Work, linked: Sequence[LinkedLines]) -> FileLines | None:
        """Find a file that still has one of the lines that these commits took from the work."""
        # The latest are the likeliest to stand.
        for lines in reversed(linked):
            if self._plainly_stands(lines):
                return self.files.file(lines.path)
        in_place = [
            (file, checksums)
            for path, checksums in checksums_by_path(linked).items()
            for file in self.files.successors(path)
        ]
        for file, checksums in in_place:
            if self._has_line_of(work, file, file.numbers_of(checksums)):
                return file
        for file, _ in in_place:
            if self._has_line_of(work, file, where_rewrapped(work.written, file)):
                return file
        tried = {lines.path for lines in linked} | {file.path for file, _ in in_place}
        since = min(lines.committed_at for lines in linked) - CLOCK_SLACK_MS
        for file, numbers in _likeliest(work, self.files.destinations(tried, since)):
            if self._has_line_of(work, file, numbers):
                return file
        return None

    def of_uncommitted(self, work: Work) -> FileLines | None:
        """Find a file in which a line of the work is not committed yet."""
        paths = {edit.path for edit in work.edits}
        own = [file for path in sorted(paths) for file in self.files.successors(path)]
        others = (self.files.file(path) for path in self.files.uncommitted_paths() if path not in paths)
        edit_keys = {edit.edit_key for edit in work.edits}
        for file in [*own, *(file for file, _ in _likeliest(work, others))]:
            if self._uncommitted_lines(edit_keys, file):
                return file
        return None

    def uncommitted_place(self, edit: FileAction, file: FileLines) -> int | None:
        """Give the first line that is not committed, and that an edit wrote in any form."""
        own = self._uncommitted_lines([edit.edit_key], file)
        return min((number for line in own for number in file.numbers.get(line, ())), default=None)

    def written_later(
        self, work: Work, file: FileLines, in_history: Callable[[Collection[str]], set[str]]
    ) -> set[str]:
        """Give the lines of a file that other conversations are known to have written since some work."""

        def is_later(conversation_key: int, time: int) -> bool:
            return conversation_key != work.conversation_key and time > work.edits[0].time

        linked = [own for own in self._linked_in(file.path) if is_later(own.conversation_key, own.edited_at)]
        here = in_history({own.commit_hash for own in linked})
        lines = file.lines_with(line for own in linked if own.commit_hash in here for line in own.checksums)
        writers = self._writers_of(file).uncommitted if self.files.is_changed(file.path) else {}
        return lines | {
            line for line, (edit, _) in writers.items() if is_later(edit.conversation_key, edit.time)
        }

    def _plainly_stands(self, lines: LinkedLines) -> bool:
        """Tell whether most of what a message gave a commit's file is still there, and is nobody else's."""
        needed = max(_LINES_BEYOND_CHANCE, len(lines.checksums) * _MOSTLY)
        if len(lines.checksums) < needed:
            return False
        file = self.files.file(lines.path)
        own = file.checksums.keys() & lines.checksums
        for other in self._linked_in(lines.path) if len(own) >= needed else ():
            if other.conversation_key != lines.conversation_key:
                own.difference_update(other.checksums, other.adjusted)
        if len(own) < needed:
            return False
        # If it copied lines of the file, those that are left may be the originals.
        copies_then = Counter(self.files.at(lines.commit_hash, lines.path).bare)
        return sum(copies_then[line] == 1 for line in file.lines_with(own)) >= needed

    def _uncommitted_lines(self, edit_keys: Collection[int | None], file: FileLines) -> list[str]:
        """List the lines of these edits that a file has and its last commit lacks, without their layout."""
        writers = self._writers_of(file).uncommitted if self.files.is_changed(file.path) else {}
        return [line for line, writer in writers.items() if writer.edit.edit_key in edit_keys]

    def _recent(self, lines: Sequence[BlamedLine]) -> list[BlamedLine]:
        """Leave out the lines whose commits are older than every conversation. Sync has not stored those."""
        stored = self._commit_times(lines)
        return [line for line in lines if not line.location or line.location.commit_hash in stored]

    def _never_written(self, file: FileLines, lines: Sequence[BlamedLine]) -> Iterator[BlamedLine]:
        """Pick the committed lines that no edit had written before their commit, however they were broken."""
        checksums = checksums_of_lines(file.source)
        first_written = times_first_written(self._store, checksums)
        added = text_added_to(self._store, self._match_of(file).files)
        rewrapped = set(where_rewrapped(set(without_layout(added)), file))
        times = self._commit_times(lines)
        shallow = shallow_commits(self._checkout.git_dir)
        for line in lines:
            commit_hash, _, number, is_cut = line.location or BlameLocation(ON_DISK, file.path, 0)
            if is_cut or not number or commit_hash in shallow or line.number in rewrapped:
                continue
            written_at = first_written.get(checksums[line.number - 1], END_OF_TIME_MS)
            if written_at > times.get(commit_hash, 0) + CLOCK_SLACK_MS:
                yield line

    def _commit_times(self, lines: Sequence[BlamedLine]) -> dict[str, int]:
        """Give the time of each of the lines' commits that is stored."""
        hashes = {line.location.commit_hash for line in lines if line.location}
        with read(self._store) as transaction:
            query = "SELECT commit_hash, committed_at FROM commits WHERE commit_hash IN :hashes"
            return transaction.mapping(str, int, query, hashes=hashes)

    def _has_line_of(self, work: Work, file: FileLines, numbers: Collection[int]) -> bool:
        # One line nearly always settles it, and git blames one sooner than many.
        for tried in (sorted(numbers)[len(numbers) // 2 :][:1], numbers):
            edits = (attribution.own_edit for attribution in self.attribute(file, tried).values())
            if any(edit and edit.conversation_key == work.conversation_key for edit in edits):
                return True
        return False

    def _writers_of(self, file: FileLines) -> LineWriters:
        if file.path not in self._writers:
            self._writers[file.path] = LineWriters(
                self._store,
                self._checkout,
                self._match_of(file),
                file.path,
                file.version,
                tracer=self._tracer,
            )
        return self._writers[file.path]

    def _match_of(self, file: FileLines) -> FileMatch:
        location = f"{self._checkout.top}/{file.path}"
        return match_file(
            self._store, FileName(location, location, self._checkout.git_dir, file.path, exists=True)
        )


def checksums_by_path(linked: Iterable[LinkedLines]) -> dict[str, set[str]]:
    """Gather the checksums of linked lines, with those that were adjusted before their commit."""
    checksums: dict[str, set[str]] = defaultdict(set)
    for lines in linked:
        checksums[lines.path].update(lines.checksums, lines.adjusted)
    return checksums


def where_rewrapped(lines: Iterable[str], file: FileLines) -> list[int]:
    """Give the lines that hold those of some lines that a formatter has broken or joined."""
    missing = (line for line in lines if len(line) >= PART_LENGTH and line not in file.numbers)
    spans = [(start, start + len(line) - 1) for line in missing if (start := file.joined.find(line)) >= 0]
    ends = list(accumulate(map(len, file.bare))) if spans else []
    numbers = (
        index + 1 for first, last in spans for index in range(bisect(ends, first), bisect(ends, last) + 1)
    )
    return [number for number in numbers if is_distinctive(file.version.texts[number - 1])]


def _likeliest(work: Work, files: Iterable[FileLines]) -> Iterator[tuple[FileLines, list[int]]]:
    """Give the few files that have the most of the work's lines, each with their numbers.

    A line counts if it has another near it, or if no other file has it. Common lines are everywhere.
    """
    lines = {line for line in work.written if not is_import(line)}
    adjusted = {checksum for linked in work.linked for checksum in linked.adjusted}
    found = {file: lines.intersection(file.bare) for file in files} if lines else {}
    for position, (file, own) in enumerate(found.items()):
        if adjusted and (own or position < _FILES_SEARCHED_CLOSELY):
            own.update(file.lines_with(adjusted))
        if position < _FILES_SEARCHED_CLOSELY:
            own.update(file.bare[number - 1] for number in where_rewrapped(lines, file))
    homes: dict[str, int] = defaultdict(int)
    for own in found.values():
        for line in own:
            homes[line] += 1
    ranked = []
    for file, own in found.items():
        numbers = sorted(number for line in own for number in file.numbers[line])
        pairs = (pair for pair in pairwise(numbers) if pair[1] - pair[0] <= _LINES_TO_A_NEIGHBOUR)
        telling = {number for pair in pairs for number in pair}
        telling.update(number for number in numbers if homes[file.bare[number - 1]] == 1)
        if telling:
            ranked.append((sum(1 / homes[line] for line in own), file, sorted(telling)))
    ranked.sort(key=lambda entry: -entry[0])
    return ((file, numbers) for _, file, numbers in ranked[:_DESTINATIONS_TRIED])
