"""From a blamed line to the very edit that wrote it. Linking has decided that, and this looks it up."""

# MERGED linker.lines.writers: From a blamed line to the very edit that wrote it. Linking has decided that, and this looks it up.
# MERGED linker.lines.uncommitted: Who wrote the lines that are not committed yet. They are weighed as a commit's would be.
# MERGED linker.lines.runs: The lines that a commit adds, with the edit behind each, just as `why` would name it.

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import BlamedLine, BlameLocation, committed_lines, last_touched
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.linking.evidence import EarlierChange, FileCase, writers
from cursor_chat_history.linker.linking.queries import lines_of_commit, lines_of_files
from cursor_chat_history.linker.teammates import SharedPart
from cursor_chat_history.linker.why.moves import Tracer
from cursor_chat_history.linker.why.teammates import SharedWriters
from cursor_chat_history.store import Store
from cursor_chat_history.store.checksums import checksum_of, without_layout
from cursor_chat_history.store.code_lines import Lines, as_source, is_distinctive
from cursor_chat_history.store.dates import END_OF_TIME_MS
from cursor_chat_history.store.read.edits import (
    FileAction,
    edits_of_conversation,
    is_in_some_edit,
    latest_edits,
)
from cursor_chat_history.store.read.files import FileMatch
from cursor_chat_history.store.read.links import links_to

_MOST_STEPS_BACK = 8
_AROUND = 3

_EDITS_TRIED = 200


@dataclass
class Origin:
    place: BlameLocation | None
    """Where the line was written. None if it is not committed."""
    edit: FileAction | None = None
    carried_by: list[str] = field(default_factory=list)
    """The commits that moved, reformatted or restored it since, newest first."""
    was_there_before: bool = False
    """The edit wrote it again in moving or indenting it, and its first writer was not found."""
    shared: SharedPart | None = None
    """A teammate's, if no edit of ours wrote it."""

    @property
    def is_known(self) -> bool:
        return bool(self.edit or self.shared)


class CommitWriters:
    """The edits behind the lines of one file in one commit."""

    def __init__(self, store: Store, commit_hash: str, path: str) -> None:
        self._store = store
        self._commit_hash = commit_hash
        self._path = path
        self._rows = lines_of_commit(store, commit_hash, path)
        self._by_checksum = {checksum: row for row in self._rows for checksum in row.checksums}

    def of_distinctive(self, text: str, around: Sequence[str] = ()) -> FileAction | None:
        """If its conversation wrote the line more than once, the lines around it tell which time this was."""
        row = self._by_checksum.get(checksum_of(text))
        if row is None:
            return None
        own = [edit for edit in self.edits if edit.conversation_key == row.conversation_key]
        line = _bare(text)
        neighbours = set(map(_bare, around))

        def fit(edit: FileAction) -> tuple[int, bool, bool]:
            written = edit.seen_against("\n".join([text, *around])).lines.added
            is_named = (edit.message_number or 0) == row.message_number
            return len(neighbours & written.distinctive), is_named, line in written.joined

        possible = (
            edit
            for edit in own
            if (edit.message_number or 0) == row.message_number or line in edit.lines.added.all
        )
        return max(possible, key=fit, default=None)

    def of_plain(self, text: str) -> FileAction | None:
        """For a line such as `}` with no distinctive one near it."""
        return next((edit for edit in self.edits if _bare(text) in edit.lines.added.all), None)

    def of_rewritten(self, text: str) -> FileAction | None:
        """For a line that the commit only moved or indented."""
        return self._by_any_line.get(_bare(text))

    def of_removed(self, text: str) -> FileAction | None:
        return next((edit for edit in self.edits if _bare(text) in edit.lines.removed.distinctive), None)

    def of_hidden(self, text: str) -> FileAction | None:
        """For a file whose lines git never saw. Only conversations that are linked for it can be meant."""
        return next((edit for edit in self.edits if _bare(text) in edit.lines.added.distinctive), None)

    @cached_property
    def _by_any_line(self) -> dict[str, FileAction]:
        return {line: edit for edit in reversed(self.edits) for line in without_layout(edit.added.text)}

    @cached_property
    def edits(self) -> list[FileAction]:
        """Those that the commit's links rest on, newest first. The file may have had another name then."""
        found = []
        for link in links_to(self._store, self._commit_hash):
            if self._path not in link.files:
                continue
            numbers = {
                row.message_number for row in self._rows if row.conversation_key == link.conversation_key
            }
            edits = edits_of_conversation(
                self._store, link.conversation_key, {*numbers, *link.message_numbers}
            )
            named = {edit.message_number or 0 for edit in edits if edit.path == self._path}
            found += [
                edit
                for edit in edits
                if edit.path == self._path or (edit.message_number or 0) in numbers - named
            ]
        return sorted(found, key=lambda edit: (edit.time, edit.message_number or 0), reverse=True)


class LineWriters:
    """Answers for one file on disk."""

    def __init__(
        self,
        store: Store,
        git: Git | None,
        match: FileMatch,
        path: str,
        texts: list[str],
        shared: SharedWriters | None = None,
    ) -> None:
        self._store = store
        self._git = git
        self._match = match
        self._path = path
        self._texts = texts
        self._shared = shared
        self._commits: dict[tuple[str, str], CommitWriters] = {}

    def origins(
        self, blamed: Sequence[BlamedLine], wanted: Container[int] | None = None
    ) -> dict[int, Origin]:
        """Give each line's origin, by its number. Lines that are not `wanted` only guide those that are."""
        asked = [line for line in blamed if wanted is None or line.number in wanted]
        guides = self._guides_of_plain_lines(blamed)
        needed = {number for line in asked for number in guides.get(line.number, [line.number])}
        distinctive = [line for line in blamed if line.number in needed]
        origins = {line.number: Origin(line.place) for line in distinctive}
        for line in distinctive:
            self._find_writer(origins[line.number], line.text, line.number)
        if self._git:
            self._trace(self._git, origins)
            self._credit_rewriting(self._git, distinctive, origins)
        for line in asked:
            if line.number in guides:
                nearest = [origins[number] for number in guides[line.number]]
                origins[line.number] = self._origin_of_plain(line, nearest)
        return {line.number: origins[line.number] for line in asked}

    def of_commit(self, place: BlameLocation) -> CommitWriters:
        file = place.commit_hash, place.path
        if file not in self._commits:
            self._commits[file] = CommitWriters(self._store, *file)
        return self._commits[file]

    @cached_property
    def uncommitted(self) -> dict[str, FileAction]:
        committed = committed_lines(self._git, "HEAD", self._path) if self._git else []
        return uncommitted_writers(self._store, self._match, self._path, self._texts, committed)

    def _guides_of_plain_lines(self, blamed: Sequence[BlamedLine]) -> dict[int, list[int]]:
        """For each line such as `}`, give the nearest distinctive ones from the same commit."""
        guides = {}
        for _, group in groupby(blamed, key=lambda line: line.place and line.place.commit_hash):
            run = list(group)
            distinctive = [line.number for line in run if is_distinctive(self._source(line.text))]
            for number in {line.number for line in run}.difference(distinctive):
                guides[number] = _nearest(distinctive, number)
        return guides

    def _find_writer(self, origin: Origin, text: str, number: int) -> None:
        text = self._source(text)
        place = origin.place
        if place is None:
            origin.edit = self.uncommitted.get(_bare(text))
        elif not place.number:
            origin.edit = self.of_commit(place).of_hidden(text)
        else:
            around = list(map(self._source, self._texts[max(0, number - 1 - _AROUND) : number + _AROUND]))
            origin.edit = self.of_commit(place).of_distinctive(text, around)
            if self._shared and not origin.edit:
                origin.shared = self._shared.of_line(place.commit_hash, place.path, text, around)

    def _trace(self, git: Git, origins: dict[int, Origin]) -> None:
        tracer = Tracer(git)
        pending = {
            number: origin.place for number, origin in origins.items() if origin.place and origin.place.number
        }
        for _ in range(_MOST_STEPS_BACK):
            for number, place in pending.items():
                origins[number].place = place
                if not origins[number].is_known:  # the line may have read otherwise then
                    self._find_writer(origins[number], tracer.text_at(place), number)
            pending = {number: place for number, place in pending.items() if not origins[number].is_known}
            earlier = tracer.earlier_places(pending.values())
            for number, place in pending.items():
                if place in earlier:
                    origins[number].carried_by.append(place.commit_hash)
            pending = {number: earlier[place] for number, place in pending.items() if place in earlier}

    def _credit_rewriting(self, git: Git, blamed: list[BlamedLine], origins: dict[int, Origin]) -> None:
        """With its first writer unknown, whoever moved or indented a line can still tell why it is there."""
        unknown = {
            line.number: line
            for line in blamed
            if line.place and not origins[line.number].is_known and self._may_be_rewritten(line.text)
        }
        if not unknown:
            return
        indented = last_touched(git, self._path, unknown)
        for number, line in unknown.items():
            for place in filter(None, (indented.get(number), line.place)):
                rewritten = Origin(
                    place, self.of_commit(place).of_rewritten(line.text), was_there_before=True
                )
                if self._shared and not rewritten.edit:
                    rewritten.shared = self._shared.of_line(
                        place.commit_hash, place.path, line.text, (), is_moved=True
                    )
                is_from_earlier = origins[number].place != place
                if rewritten.is_known and is_from_earlier:
                    origins[number] = rewritten
                    break

    def _may_be_rewritten(self, text: str) -> bool:
        is_shared = self._shared and self._shared.holders_of(self._path, text)
        return bool(is_shared) or is_in_some_edit(self._store, self._match.files, text.strip())

    def _origin_of_plain(self, line: BlamedLine, nearest: list[Origin]) -> Origin:
        """A line that anybody might write goes with a distinctive one nearby, if that edit has it too."""
        text = self._source(line.text)
        for origin in nearest:
            if origin.edit and _bare(text) in origin.edit.lines.added.joined:
                return origin
            if origin.shared and (not _bare(text) or checksum_of(text) in origin.shared.checksums):
                return origin
        if nearest and all(origin.carried_by for origin in nearest):
            return Origin(nearest[0].place, None, nearest[0].carried_by)
        if line.place and not nearest:
            return Origin(line.place, self.of_commit(line.place).of_plain(text))
        return Origin(line.place)

    def _source(self, text: str) -> str:
        return as_source(self._path, text)


def _nearest(numbers: list[int], number: int) -> list[int]:
    """Pick the two of some rising numbers that are closest to this one."""
    place = bisect(numbers, number)
    return sorted(numbers[max(0, place - 2) : place + 2], key=lambda other: (abs(other - number), other))[:2]


def _bare(line: str) -> str:
    return without_layout(line)[0]


def uncommitted_writers(
    store: Store, match: FileMatch, path: str, on_disk: Sequence[str], committed: Sequence[str]
) -> dict[str, FileAction]:
    """Give the edit behind each distinctive line that the last commit lacks, by the line without layout."""
    new = Counter(on_disk) - Counter(committed)
    if not new:
        return {}
    added = "\n".join(line for line in on_disk if line in new)
    removed = "\n".join(Counter(committed) - Counter(on_disk))
    own_files = [key for key, is_direct in match.files.items() if is_direct]
    edits = [edit.seen_against(added, removed) for edit in latest_edits(store, own_files, limit=_EDITS_TRIED)]
    linked = lines_of_files(store, match.repository_key, [path]) if match.repository_key else []
    earlier = [
        EarlierChange(lines.committed_at, Lines.in_file(path, "\n".join(committed), ""))
        for lines in linked[-1:]
    ]
    file = FileCase(path, False, Lines.in_file(path, added, removed), edits, earlier)
    return {line: edit for edit, share in writers(file, END_OF_TIME_MS).items() for line in share.added}


class Written(NamedTuple):
    edit: FileAction
    numbers: list[int]
    """As the commit has the file."""


def written_in(store: Store, commit_hash: str, path: str, added: Mapping[int, str]) -> list[Written]:
    texts = [added.get(number, "") for number in range(1, max(added, default=0) + 1)]
    writers = LineWriters(store, None, FileMatch({}, {}, None), path, texts)
    numbers: dict[FileAction, list[int]] = defaultdict(list)
    for run in consecutive(sorted(added)):
        blamed = [
            BlamedLine(number, added[number], BlameLocation(commit_hash, path, number)) for number in run
        ]
        for number, origin in writers.origins(blamed).items():
            if origin.edit:
                numbers[origin.edit].append(number)
    return [Written(edit, sorted(own)) for edit, own in numbers.items()]


def moved_in(
    store: Store, commit_hash: str, path: str, added: Mapping[int, str], written: Sequence[Written]
) -> list[Written]:
    """Give the edits that only moved or indented some of the other lines."""
    writers = CommitWriters(store, commit_hash, path)
    taken = {number for own in written for number in own.numbers}
    numbers: dict[FileAction, list[int]] = defaultdict(list)
    for number, text in added.items():
        edit = writers.of_rewritten(text) if number not in taken and is_distinctive(text) else None
        if edit:
            numbers[edit].append(number)
    return [Written(edit, own) for edit, own in numbers.items()]


def consecutive(numbers: list[int]) -> list[list[int]]:
    """Split rising numbers where they jump."""
    runs = groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])
    return [[number for _, number in run] for _, run in runs]
