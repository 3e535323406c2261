"""Finding the very edit that wrote a line. Linking has decided that, and this looks it up.

`LineWriters` goes from blamed lines to edits, for `why`. `written_in` and `moved_in` name the same edits
for the lines that a commit adds.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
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
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.log import committed_at, shallow_commits
from cursor_chat_history.linker.linking.adjustments import adjustments, word_run
from cursor_chat_history.linker.linking.queries import lines_of_commit
from cursor_chat_history.linker.teammates import SharedPart
from cursor_chat_history.linker.why.checkout_files import FileLines, FileVersion
from cursor_chat_history.linker.why.command_lines import Command, FileCommands
from cursor_chat_history.linker.why.moves import ON_DISK, MoveTracer
from cursor_chat_history.linker.why.teammates import SharedWriters
from cursor_chat_history.linker.why.unlinked_lines import (
    Writer,
    WritersByLine,
    uncommitted_writers,
    writers_before_cut,
)
from cursor_chat_history.store import Store
from cursor_chat_history.store.checksums import (
    checksum_of,
    checksums_of_lines,
    line_without_layout,
    without_layout,
)
from cursor_chat_history.store.code_lines import Lines, as_source, is_distinctive
from cursor_chat_history.store.read.edits import (
    FileAction,
    edits_of_conversation,
)
from cursor_chat_history.store.read.files import FileMatch
from cursor_chat_history.store.read.links import StoredLink, links_of_commit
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
    """It is at least as old as the oldest commit of a shallow clone."""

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
        self._match = match
        self._path = path
        self._checkout = checkout
        self._texts, self._revision = version
        self._file = FileLines(path, version)
        self._shared = shared
        self._neighbours = neighbours
        self._commits: dict[tuple[str, str], CommitWriters] = {}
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

    def _writers_in(self, location: BlameLocation) -> "CommitWriters":
        file = location.commit_hash, location.path
        if file not in self._commits:
            self._commits[file] = CommitWriters(self._store, *file)
        return self._commits[file]

    @cached_property
    def uncommitted(self) -> WritersByLine:
        """The edit behind each distinctive line that is not committed."""
        committed = committed_lines(self._git, "HEAD", self._path) if self._git else []
        return uncommitted_writers(self._store, self._match, self._path, self._texts, committed)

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
            attribution.edit = self._writers_in(location).of_hidden(text)
        elif self._git and location.commit_hash in self._shallow:
            self._credit_weighed(attribution, self._writers_before_cut(self._git, location), text, number)
        else:
            around = self._around(number)
            writers = self._writers_in(location)
            edit = writers.of_distinctive(text, around)
            attribution.edit = self._writer_of_copy(edit, writers.edits, number) if edit else None
            if self._shared and not attribution.edit:
                attribution.shared = self._shared.of_line(location.commit_hash, location.path, text, around)
            if not attribution.is_known:
                attribution.adjusted = writers.of_adjusted(text)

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
        for holder in holders:
            placed = sum(neighbours_in(holder, copy) > 0 for copy in copies)
            if placed < without_layout(holder.lines.added.text).count(line):
                return holder
        return None

    def _follow_moves(self, tracer: MoveTracer, attributions: dict[int, Attribution]) -> None:
        """Follow each line with no known writer back through the changes that only moved it."""
        tracer.note_on_disk(self._path, self._texts)
        locations = {
            number: attribution.location or BlameLocation(ON_DISK, self._path, number)
            for number, attribution in attributions.items()
        }
        for _ in range(_MOST_STEPS_BACK):
            for number in locations:
                self._find_as_it_read(tracer, attributions[number], number)
            pending = {
                number: location
                for number, location in locations.items()
                if location.number and not attributions[number].is_known
            }
            earlier = tracer.earlier_locations(pending.values())
            locations = {
                number: earlier[location] for number, location in pending.items() if location in earlier
            }
            for number, location in locations.items():
                attribution = attributions[number]
                if attribution.location:
                    attribution.carried_by.append(attribution.location.commit_hash)
                attribution.location = location

    def _find_as_it_read(self, tracer: MoveTracer, attribution: Attribution, number: int) -> None:
        """Look for a missing writer again, by the line as its commit has it. That may differ."""
        location = attribution.location
        if attribution.is_known or not (location and location.number):
            return
        if self._shared or self._shallow or self._writers_in(location).has_lines:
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
        if line.location and line.location.commit_hash in self._shallow:
            return None
        around = Lines("\n".join(self._around(line.number)), "")
        missing = edit.lines.added.all - edit.lines.added.distinctive - around.added.all
        own = line_without_layout(self._source(line.text))
        found = adjustments(edit.lines, missing, around, [own], only_in_place=True)
        return edit.lines.added.as_written[found[own]] if found else None

    def _completed(self, attribution: Attribution, line: BlamedLine) -> Attribution:
        """Take out a commit that only seems to have added the line, or add a command that may have."""
        location = attribution.location
        if location and location.commit_hash in self._shallow:
            return replace(attribution, location=None, is_cut=True)
        if not (location and self._tracer) or attribution.is_known:
            return attribution
        commands = self._writers_in(location).commands
        if not commands:
            return attribution
        hunk = None
        with suppress(GitError):
            hunk = self._tracer.hunk_at(location)
        return replace(attribution, command=commands.behind(line.text, hunk.removed.values() if hunk else ()))

    def _around(self, number: int) -> list[str]:
        return list(
            map(self._source, self._texts[max(0, number - 1 - _LINES_AROUND) : number + _LINES_AROUND])
        )

    def _source(self, text: str) -> str:
        return as_source(self._path, text)


class CommitWriters:
    """Finds the edits behind the lines of one file in one commit."""

    def __init__(self, store: Store, commit_hash: str, path: str) -> None:
        self._store = store
        self._commit_hash = commit_hash
        self._path = path
        self._rows = lines_of_commit(store, commit_hash, path)
        self._by_checksum = {checksum: row for row in self._rows for checksum in row.checksums}

    @property
    def has_lines(self) -> bool:
        return bool(self._rows)

    @cached_property
    def commands(self) -> FileCommands:
        return FileCommands(self._store, self._links, self._path)

    def of_distinctive(self, text: str, around: Sequence[str] = ()) -> FileAction | None:
        """Find the edit that linking credited with a distinctive line.

        If its conversation wrote the line more than once, the lines around it tell which time this was.
        """
        row = self._by_checksum.get(checksum_of(text))
        if row is None:
            return None
        own = [edit for edit in self.edits if edit.conversation_key == row.conversation_key]
        line = line_without_layout(text)
        neighbours = set(map(line_without_layout, around))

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

    def of_adjusted(self, text: str) -> Writer | None:
        """Find the edit that linking found to have written a line in another form."""
        checksum = checksum_of(text)
        for row in self._rows:
            if checksum not in row.adjusted:
                continue
            for edit in self.edits:
                written = edit.lines.added.text
                lines = dict(zip(checksums_of_lines(written), written.split("\n"), strict=True))
                is_named = (edit.conversation_key, edit.message_number or 0) == row.author
                if is_named and row.adjusted[checksum] in lines:
                    return Writer(edit, lines[row.adjusted[checksum]])
        return None

    def of_plain(self, text: str) -> FileAction | None:
        """Find an edit that has a line such as `}`, for one with no distinctive line near it."""
        return next((edit for edit in self.edits if line_without_layout(text) in edit.lines.added.all), None)

    def of_rewritten(self, text: str) -> FileAction | None:
        """Find the edit that wrote a line again, for one that the commit only moved or indented."""
        return self._by_any_line.get(line_without_layout(text))

    def of_removed(self, text: str) -> FileAction | None:
        """Find the edit that took a line out."""
        return next(
            (edit for edit in self.edits if line_without_layout(text) in edit.lines.removed.distinctive), None
        )

    def of_hidden(self, text: str) -> FileAction | None:
        """Find the edit that wrote a line of a file whose lines git never saw.

        Only conversations that are linked for that file can be meant.
        """
        return next(
            (edit for edit in self.edits if line_without_layout(text) in edit.lines.added.distinctive), None
        )

    @cached_property
    def _by_any_line(self) -> dict[str, FileAction]:
        return {line: edit for edit in reversed(self.edits) for line in without_layout(edit.added.text)}

    @cached_property
    def _links(self) -> list[StoredLink]:
        return links_to(self._store, self._commit_hash)

    @cached_property
    def edits(self) -> list[FileAction]:
        """The edits that the commit's links rest on, newest first. The file may have been renamed since."""
        found = []
        for link in self._links:
            numbers = {
                row.message_number for row in self._rows if row.conversation_key == link.conversation_key
            }
            if not numbers and self._path not in link.files:
                continue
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


def links_to(store: Database, commit_hash: str) -> list[StoredLink]:
    """List the links of this very commit, strongest first."""
    with read(store) as transaction:
        key = Sql("SELECT key FROM commits WHERE commit_hash = :hash", hash=commit_hash)
        return links_of_commit(transaction, key)
