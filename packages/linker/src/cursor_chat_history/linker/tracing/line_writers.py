"""Following a line back to the very edit that wrote it.

`LineWriters` goes from blamed lines to edits, for `why`. `written_in` and `moved_in` name the same edits
for the lines that a commit adds.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import groupby
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import (
    BlamedLine,
    BlameLocation,
    blame,
    blame_in,
    committed_lines,
    last_touched,
    with_neighbours,
)
from cursor_chat_history.linker.git.checkouts import Checkout, Located
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.log import committed_at, in_history, shallow_commits
from cursor_chat_history.linker.linking.adjustments import adjustments, word_run
from cursor_chat_history.linker.stored_repositories import commits_changing
from cursor_chat_history.linker.teammates import SharedPart
from cursor_chat_history.linker.tracing.checkout_files import FileLines, FileVersion
from cursor_chat_history.linker.tracing.commands import Command
from cursor_chat_history.linker.tracing.commit_writers import CommitWriters
from cursor_chat_history.linker.tracing.moves import ON_DISK, MoveTracer
from cursor_chat_history.linker.tracing.put_back import PutBackTracer
from cursor_chat_history.linker.tracing.shared_writers import SharedWriters
from cursor_chat_history.linker.tracing.unlinked_lines import (
    Writer,
    WritersByLine,
    uncommitted_writers,
    writers_before_cut,
)
from cursor_chat_history.store import Store
from cursor_chat_history.store.checksums import (
    checksum_of,
    line_without_layout,
    without_layout,
)
from cursor_chat_history.store.code_lines import Lines, as_source, is_distinctive
from cursor_chat_history.store.read.edits import (
    FileAction,
    edits_where,
    hunks_of_edit,
)
from cursor_chat_history.store.read.files import FileMatch
from cursor_chat_history.store.sqlite import Database, Sql, read

_MOST_STEPS_BACK = 8
_LINES_AROUND = 3


@dataclass
class Attribution:
    """Who wrote one line, and where, as far as that is known."""

    location: BlameLocation | None
    """Where the line was written. None if it is not committed, or if the history is cut."""
    edit: FileAction | None = None
    carried_by: list[str] = field(default_factory=list)
    """The commits that moved, reformatted or restored it since, newest first."""
    was_there_before: bool = False
    """The edit wrote it again in moving or indenting it, and its first writer was not found."""
    shared: SharedPart | None = None
    """The teammate's work that wrote it, if none of the user's edits did."""
    adjusted: Writer | None = None
    """The edit that wrote it in another form, if none wrote it as it is."""
    command: Command | None = None
    """A command that changed its file for the commit, if no edit is known."""
    is_cut: bool = False
    """It is at least as old as the commit at which a shallow or partial clone ends."""

    @property
    def is_known(self) -> bool:
        """Whether a writer was found."""
        return bool(self.edit or self.shared or self.adjusted)

    @property
    def own_edit(self) -> FileAction | None:
        """The user's edit that wrote it, as it is or in another form."""
        return self.adjusted.edit if self.adjusted else self.edit

    @property
    def is_committed(self) -> bool:
        return self.is_cut or self.location is not None


class LinesOfEdit(NamedTuple):
    """The lines of a commit that one edit accounts for."""

    edit: FileAction
    numbers: list[int]
    """Those of the lines, as the commit has the file."""


class LineWriters:
    """Finds who wrote the lines of one version of a file."""

    def __init__(
        self,
        store: Store,
        checkout: Checkout | None,
        match: FileMatch,
        path: str,
        version: FileVersion,
        shared: SharedWriters | None = None,
        *,
        follows_moves: bool = True,
        neighbours: int | None = None,
        tracer: MoveTracer | None = None,
    ) -> None:
        """Take a file by its path in the checkout or, if it is in none, by its absolute path.

        `follows_moves` looks past commits that only moved a line, which runs git a few times for each.
        `neighbours` limits how many lines away a line such as `}` looks for a distinctive one.
        A `tracer` may be shared by the files of one question.
        """
        self._store = store
        self._git = Git.of(checkout) if checkout else None
        self._shallow = shallow_commits(checkout.git_dir) if checkout else frozenset()
        self._tracer = tracer or (MoveTracer(self._git) if self._git and follows_moves else None)
        self._put_back = (
            PutBackTracer(store, self._git, self._tracer, match, version.revision or "HEAD")
            if self._git and self._tracer
            else None
        )
        self._match = match
        self._path = path
        self._checkout = checkout
        self._texts, self._revision = version
        self._file = FileLines(path, version)
        self._shared = shared
        self._neighbours = neighbours
        self._commits: dict[tuple[str, str], CommitWriters] = {}
        self._edits_of = cache(partial(_edits_of_file, store))
        self._before_cut: dict[tuple[str, str], WritersByLine] = {}

    def blame(self, start: int, end: int) -> list[BlamedLine]:
        """Blame some lines, with a few on either side."""
        if self._checkout is None:
            return blame(self._path, None, self._texts, start, end)
        if self._revision is None:
            located = Located(self._checkout, self._path)
            return blame(f"{self._checkout.top}/{self._path}", located, self._texts, start, end)
        numbers = with_neighbours(start, end, len(self._texts))
        locations = blame_in(Git.of(self._checkout), self._revision, self._path, numbers)
        return [BlamedLine(number, self._texts[number - 1], locations.get(number)) for number in numbers]

    def attribute(
        self, blamed: Sequence[BlamedLine], wanted: Container[int] | None = None
    ) -> dict[int, Attribution]:
        """Find who wrote each line, by its number.

        Lines that are not `wanted` only guide those that are.
        """
        asked = [line for line in blamed if wanted is None or line.number in wanted]
        guides = self._guides_of_plain_lines(blamed)
        needed = {number for line in asked for number in guides.get(line.number, [line.number])}
        distinctive = [line for line in blamed if line.number in needed]
        attributions = self.first_writers(distinctive)
        if self._tracer and self._git and self._revision is None:  # it blames the file on disk
            self._credit_rewriting(self._git, distinctive, attributions)
        for line in asked:
            if line.number in guides:
                nearest = [attributions[number] for number in guides[line.number]]
                attributions[line.number] = self._attribute_plain(line, nearest)
        return {line.number: self._completed(attributions[line.number], line) for line in asked}

    def first_writers(self, blamed: Sequence[BlamedLine]) -> dict[int, Attribution]:
        """Find only the edits that first wrote some distinctive lines, which is quicker."""
        attributions = {line.number: Attribution(line.location) for line in blamed}
        for line in blamed:
            self._find_writer(attributions[line.number], line.text, line.number)
        if self._tracer:
            self._follow_moves(self._tracer, attributions)
        return attributions

    def _writers_in(self, location: BlameLocation) -> CommitWriters:
        file = location.commit_hash, location.path
        if file not in self._commits:
            self._commits[file] = CommitWriters(self._store, *file)
        return self._commits[file]

    @cached_property
    def uncommitted(self) -> WritersByLine:
        """The edit behind each distinctive line that is not committed."""
        return uncommitted_writers(self._store, self._git, self._match, self._path, self._texts, self._tracer)

    def _writers_before_cut(self, git: Git, location: BlameLocation) -> WritersByLine:
        commit_hash, path = file = location.commit_hash, location.path
        if file not in self._before_cut:
            time = committed_at(git, commit_hash)
            texts = committed_lines(git, commit_hash, path)
            self._before_cut[file] = writers_before_cut(
                self._store, self._match, commit_hash, time, path, texts
            )
        return self._before_cut[file]

    def _guides_of_plain_lines(self, blamed: Sequence[BlamedLine]) -> dict[int, list[int]]:
        """For each line such as `}`, give the nearest distinctive ones from the same commit."""
        guides = {}
        for _, group in groupby(blamed, key=lambda line: line.location and line.location.commit_hash):
            run = list(group)
            distinctive = [line.number for line in run if is_distinctive(self._source(line.text))]
            for number in {line.number for line in run}.difference(distinctive):
                guides[number] = _nearest(distinctive, number, self._neighbours)
        return guides

    def _find_writer(self, attribution: Attribution, text: str, number: int) -> None:
        """Fill in the edit, or the teammate's work, that wrote a line at the attribution's location."""
        text = self._source(text)
        location = attribution.location
        if location is None:
            self._credit_weighed(attribution, self.uncommitted, text, number)
        elif not location.number:
            self._find_hidden(attribution, location, text)
        else:
            around = self._around(number)
            writers = self._writers_in(location)
            edit = writers.of_distinctive(text, around)
            attribution.edit = self._writer_of_copy(edit, writers.edits, number) if edit else None
            if self._shared and not attribution.edit:
                attribution.shared = self._shared.of_line(location.commit_hash, location.path, text, around)
            if not attribution.is_known:
                attribution.adjusted = writers.of_adjusted(text)
            attribution.is_cut = self._is_cut(location) and not attribution.own_edit
            if self._git and attribution.is_cut:
                self._credit_weighed(attribution, self._writers_before_cut(self._git, location), text, number)

    def _find_hidden(self, attribution: Attribution, last: BlameLocation, text: str) -> None:
        """Find the writer of a line that a filter keeps from git, from the file's last commit back."""
        for commit_hash in (last.commit_hash, *self._earlier_commits):
            location = last._replace(commit_hash=commit_hash)
            edit = self._writers_in(location).of_hidden(text)
            if edit:
                attribution.location = location
                attribution.edit = edit
                return

    @cached_property
    def _earlier_commits(self) -> list[str]:
        """The stored commits of this version's history that changed the file, newest first."""
        hashes = [change.commit_hash for change in reversed(commits_changing(self._store, [self._path], 0))]
        here = in_history(self._git, hashes, [self._revision or "HEAD"]) if self._git else set()
        return [commit_hash for commit_hash in hashes if commit_hash in here]

    def _is_cut(self, location: BlameLocation | None) -> bool:
        """Tell whether git stopped at a commit only for want of the history before it."""
        return bool(
            location and location.number and (location.is_cut or location.commit_hash in self._shallow)
        )

    def _credit_weighed(
        self, attribution: Attribution, writers: WritersByLine, text: str, number: int
    ) -> None:
        writer = writers.get(line_without_layout(text))
        if writer and writer.wrote_as:
            attribution.adjusted = writer
        elif writer:
            attribution.edit = self._writer_of_copy(
                writer.edit, (other.edit for other in writers.values()), number
            )

    def _writer_of_copy(
        self, edit: FileAction, rivals: Iterable[FileAction], number: int
    ) -> FileAction | None:
        """Tell which edit wrote this very copy of a line, by its neighbours. `edit` wrote some copy.

        None if all that the edits wrote stand elsewhere, so that somebody typed this one.
        """
        line = self._file.bare[number - 1]
        copies = self._file.numbers[line]
        if len(copies) == 1:
            return edit
        holders = [other for other in dict.fromkeys([edit, *rivals]) if line in other.lines.added.all]

        def neighbours_in(holder: FileAction, copy: int) -> int:
            around = self._file.bare[max(0, copy - 1 - _LINES_AROUND) : copy + _LINES_AROUND]
            return len(holder.lines.added.distinctive.intersection(around) - {line})

        best = max(holders, key=lambda holder: neighbours_in(holder, number), default=edit)
        if not holders or neighbours_in(best, number):
            return best
        by_context = self._holder_by_context(edit, number)
        if by_context:
            return by_context
        for holder in holders:
            placed = sum(neighbours_in(holder, copy) > 0 for copy in copies)
            if placed < without_layout(holder.lines.added.text).count(line):
                return holder
        return None

    def _holder_by_context(self, edit: FileAction, number: int) -> FileAction | None:
        """Pick, of a conversation's edits that added a line, the one whose context stands around this copy.

        A link names only the last of them.
        """
        line = self._file.bare[number - 1]
        own = self._edits_of(edit.conversation_key, edit.location)
        holders = [other for other in own if other.time <= edit.time and line in other.lines.added.all]
        if len(holders) < 2:
            return None
        around = set(self._file.bare[max(0, number - 1 - _LINES_AROUND) : number + _LINES_AROUND])
        counts = []
        for holder in holders:
            context = (
                line[1:] for hunk in hunks_of_edit(self._store, holder) for line in hunk if line[0] == " "
            )
            counts.append(len(around.intersection(map(line_without_layout, filter(is_distinctive, context)))))
        return holders[counts.index(max(counts))] if counts.count(max(counts)) == 1 else None

    def _follow_moves(self, tracer: MoveTracer, attributions: dict[int, Attribution]) -> None:
        """Follow each line with no known writer back through the changes that only moved it."""
        tracer.note_on_disk(self._path, self._texts)
        locations = {
            number: attribution.location or BlameLocation(ON_DISK, self._path, number)
            for number, attribution in attributions.items()
        }
        for _ in range(_MOST_STEPS_BACK):
            tracer.prefetch(locations[number] for number in locations if not attributions[number].is_known)
            for number in locations:
                self._find_as_it_read(tracer, attributions[number], number)
            pending = {
                number: location
                for number, location in locations.items()
                if location.number and not attributions[number].is_known
            }
            texts = {location: self._source(self._texts[number - 1]) for number, location in pending.items()}
            earlier = tracer.earlier_locations(texts, partial(self._source_if_put_back, texts))
            locations = {
                number: earlier[location] for number, location in pending.items() if location in earlier
            }
            for number, location in locations.items():
                attribution = attributions[number]
                if attribution.location:
                    attribution.carried_by.append(attribution.location.commit_hash)
                attribution.location = location

    def _source_if_put_back(
        self, texts: Mapping[BlameLocation, str], location: BlameLocation
    ) -> BlameLocation | None:
        return self._put_back.source_of(location, texts[location]) if self._put_back else None

    def _find_as_it_read(self, tracer: MoveTracer, attribution: Attribution, number: int) -> None:
        """Look for a missing writer again, by the line as its commit has it. That may differ."""
        location = attribution.location
        if attribution.is_known or not (location and location.number):
            return
        if self._shared or self._is_cut(location) or self._writers_in(location).has_lines:
            self._find_writer(attribution, tracer.text_at(location), number)

    def _credit_rewriting(
        self, git: Git, blamed: list[BlamedLine], attributions: dict[int, Attribution]
    ) -> None:
        """Credit a line whose first writer is unknown to whoever moved or indented it.

        That conversation can still tell why the line is there.
        """
        unknown = {
            line.number: line
            for line in blamed
            if line.location and not attributions[line.number].is_known and self._may_be_rewritten(line.text)
        }
        if not unknown:
            return
        indented = last_touched(git, self._path, unknown)
        for number, line in unknown.items():
            for location in filter(None, (indented.get(number), line.location)):
                rewritten = Attribution(
                    location, self._writers_in(location).of_rewritten(line.text), was_there_before=True
                )
                if self._shared and not rewritten.edit:
                    rewritten.shared = self._shared.of_line(
                        location.commit_hash, location.path, line.text, (), is_moved=True
                    )
                is_from_earlier = attributions[number].location != location
                if rewritten.is_known and is_from_earlier:
                    attributions[number] = rewritten
                    break

    def _may_be_rewritten(self, text: str) -> bool:
        is_shared = self._shared and self._shared.holders_of(self._path, text)
        return bool(is_shared) or is_in_some_edit(self._store, self._match.files, text.strip())

    def _attribute_plain(self, line: BlamedLine, nearest: list[Attribution]) -> Attribution:
        """Give a line that anybody might write to the writer of one nearby, if that edit has it too."""
        text = self._source(line.text)
        for attribution in nearest:
            edit = attribution.own_edit
            if edit and _has_plain_line(edit, text):
                return replace(attribution, edit=edit, adjusted=None)
            if attribution.shared and (
                not line_without_layout(text) or checksum_of(text) in attribution.shared.checksums
            ):
                return attribution
        for attribution in nearest:
            edit = attribution.own_edit
            wrote_as = (
                self._plain_line_as_written(edit, line) if edit and not attribution.carried_by else None
            )
            if edit and wrote_as:
                return Attribution(line.location, adjusted=Writer(edit, wrote_as))
        if nearest and all(attribution.carried_by for attribution in nearest):
            return Attribution(nearest[0].location, None, nearest[0].carried_by)
        if line.location and not nearest:
            return Attribution(line.location, self._writers_in(line.location).of_plain(text))
        return Attribution(line.location)

    def _plain_line_as_written(self, edit: FileAction, line: BlamedLine) -> str | None:
        """Give the line that an edit has in this one's place, such as `return 7` for `return 10`."""
        if self._is_cut(line.location):
            return None
        around = Lines("\n".join(self._around(line.number)), "")
        missing = edit.lines.added.all - edit.lines.added.distinctive - around.added.all
        own = line_without_layout(self._source(line.text))
        found = adjustments(edit.lines, missing, around, [own], only_in_place=True)
        return edit.lines.added.as_written[found[own]] if found else None

    def _completed(self, attribution: Attribution, line: BlamedLine) -> Attribution:
        """Take out a commit that only seems to have added the line, or add a command that may have."""
        location = attribution.location
        if attribution.is_cut or (self._is_cut(location) and not attribution.is_known):
            return replace(attribution, location=None, is_cut=True)
        if not (location and self._tracer) or attribution.is_known:
            return attribution
        commands = self._writers_in(location).commands
        if not commands:
            return attribution
        hunk = self._tracer.hunk_at(location)
        return replace(attribution, command=commands.behind(line.text, hunk.removed.values() if hunk else ()))

    def _around(self, number: int) -> list[str]:
        return list(
            map(self._source, self._texts[max(0, number - 1 - _LINES_AROUND) : number + _LINES_AROUND])
        )

    def _source(self, text: str) -> str:
        return as_source(self._path, text)


def written_in(store: Store, commit_hash: str, path: str, added: Mapping[int, str]) -> list[LinesOfEdit]:
    """List the edits behind the lines that a commit adds to a file, just as `why` would name them."""
    texts = [added.get(number, "") for number in range(1, max(added, default=0) + 1)]
    writers = LineWriters(store, None, FileMatch({}, {}, None), path, FileVersion(texts))
    numbers: dict[FileAction, list[int]] = defaultdict(list)
    for run in consecutive(sorted(added)):
        blamed = [
            BlamedLine(number, added[number], BlameLocation(commit_hash, path, number)) for number in run
        ]
        for number, attribution in writers.attribute(blamed).items():
            if attribution.edit:
                numbers[attribution.edit].append(number)
    return [LinesOfEdit(edit, sorted(own)) for edit, own in numbers.items()]


def moved_in(
    store: Store, commit_hash: str, path: str, added: Mapping[int, str], written: Sequence[LinesOfEdit]
) -> list[LinesOfEdit]:
    """Give the edits that only moved or indented some of the other lines."""
    writers = CommitWriters(store, commit_hash, path)
    taken = {number for own in written for number in own.numbers}
    numbers: dict[FileAction, list[int]] = defaultdict(list)
    for number, text in added.items():
        edit = writers.of_rewritten(text) if number not in taken and is_distinctive(text) else None
        if edit:
            numbers[edit].append(number)
    return [LinesOfEdit(edit, own) for edit, own in numbers.items()]


def consecutive(numbers: list[int]) -> list[list[int]]:
    """Split rising numbers where they jump."""
    runs = groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])
    return [[number for _, number in run] for _, run in runs]


def _edits_of_file(store: Database, conversation_key: int, location: str) -> list[FileAction]:
    is_own = Sql("location = :location AND conversation_key = :key", location=location, key=conversation_key)
    return edits_where(store, is_own)


def _has_plain_line(edit: FileAction, text: str) -> bool:
    written = edit.lines.added
    line = line_without_layout(text)
    return line in written.all or (line in written.joined and word_run(text) in word_run(written.text))


def _nearest(numbers: list[int], number: int, within: int | None) -> list[int]:
    """Pick the two of some rising numbers that are closest to this one, at most `within` away."""
    index = bisect(numbers, number)
    around = numbers[max(0, index - 2) : index + 2]
    if within is not None:
        around = [other for other in around if abs(other - number) <= within]
    return sorted(around, key=lambda other: (abs(other - number), other))[:2]


def is_in_some_edit(store: Database, file_keys: Collection[int], text: str) -> bool:
    """Tell whether an edit of one of these files added the text."""
    with read(store) as transaction:
        query = "SELECT 1 FROM edits WHERE file_key IN :files AND instr(added, :text)"
        return transaction.exists(query, files=list(file_keys), text=text)
