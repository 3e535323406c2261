"""Finding the very edit that wrote a line. Linking has decided that, and this looks it up.

`LineWriters` goes from blamed lines to edits, for `why`. `written_in` and `moved_in` name the same edits
for the lines that a commit adds. Lines that are not committed yet are weighed as a commit's would be.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import BlamedLine, BlameLocation, committed_lines, last_touched
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.linking.evidence import EarlierChange, FileCase, writers
from cursor_chat_history.linker.linking.queries import lines_of_commit, lines_of_files
from cursor_chat_history.linker.teammates import SharedPart
from cursor_chat_history.linker.why.moves import MoveTracer
from cursor_chat_history.linker.why.teammates import SharedWriters
from cursor_chat_history.store import Store
from cursor_chat_history.store.checksums import checksum_of, line_without_layout, without_layout
from cursor_chat_history.store.code_lines import Lines, as_source, is_distinctive
from cursor_chat_history.store.dates import END_OF_TIME_MS
from cursor_chat_history.store.message_ids import LAST_NUMBER, message_id
from cursor_chat_history.store.read.edits import (
    CHANGING_TOUCHES,
    IS_OWN,
    FileAction,
    edits_of_conversation,
    edits_where,
)
from cursor_chat_history.store.read.files import FileMatch
from cursor_chat_history.store.read.links import StoredLink, links_of_commit
from cursor_chat_history.store.sqlite import Database, Sql, read

_MOST_STEPS_BACK = 8
_LINES_AROUND = 3

_EDITS_TRIED = 200


@dataclass
class Attribution:
    """Who wrote one line, and where, as far as that is known."""

    location: BlameLocation | None
    """Where the line was written. None if it is not committed."""
    edit: FileAction | None = None
    carried_by: list[str] = field(default_factory=list)
    """The commits that moved, reformatted or restored it since, newest first."""
    was_there_before: bool = False
    """The edit wrote it again in moving or indenting it, and its first writer was not found."""
    shared: SharedPart | None = None
    """The teammate's work that wrote it, if none of the user's edits did."""

    @property
    def is_known(self) -> bool:
        """Whether a writer was found."""
        return bool(self.edit or self.shared)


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
        git: Git | None,
        match: FileMatch,
        path: str,
        texts: list[str],
        shared: SharedWriters | None = None,
        *,
        revision: str | None = None,
        follows_moves: bool = True,
        neighbours: int | None = None,
    ) -> None:
        """Take a file's lines: those on disk, or those of the commit `revision`.

        `follows_moves` looks past commits that only moved a line, which runs git a few times for each.
        `neighbours` limits how many lines away a line such as `}` looks for a distinctive one.
        """
        self._store = store
        self._git = git
        self._match = match
        self._path = path
        self._texts = texts
        self._shared = shared
        self._revision = revision
        self._follows_moves = follows_moves
        self._neighbours = neighbours
        self._commits: dict[tuple[str, str], CommitWriters] = {}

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
        attributions = {line.number: Attribution(line.location) for line in distinctive}
        for line in distinctive:
            self._find_writer(attributions[line.number], line.text, line.number)
        if self._git and self._follows_moves:
            self._follow_moves(self._git, attributions)
            if self._revision is None:  # it blames the file on disk
                self._credit_rewriting(self._git, distinctive, attributions)
        for line in asked:
            if line.number in guides:
                nearest = [attributions[number] for number in guides[line.number]]
                attributions[line.number] = self._attribute_plain(line, nearest)
        return {line.number: attributions[line.number] for line in asked}

    def _writers_in(self, location: BlameLocation) -> "CommitWriters":
        file = location.commit_hash, location.path
        if file not in self._commits:
            self._commits[file] = CommitWriters(self._store, *file)
        return self._commits[file]

    @cached_property
    def uncommitted(self) -> dict[str, FileAction]:
        """The edit behind each distinctive line that is not committed, by the line without layout."""
        committed = committed_lines(self._git, "HEAD", self._path) if self._git else []
        return _uncommitted_writers(self._store, self._match, self._path, self._texts, committed)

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
            attribution.edit = self.uncommitted.get(line_without_layout(text))
        elif not location.number:
            attribution.edit = self._writers_in(location).of_hidden(text)
        else:
            around = list(
                map(self._source, self._texts[max(0, number - 1 - _LINES_AROUND) : number + _LINES_AROUND])
            )
            attribution.edit = self._writers_in(location).of_distinctive(text, around)
            if self._shared and not attribution.edit:
                attribution.shared = self._shared.of_line(location.commit_hash, location.path, text, around)

    def _follow_moves(self, git: Git, attributions: dict[int, Attribution]) -> None:
        """Follow each line with no known writer back through the commits that only moved it."""
        tracer = MoveTracer(git)
        pending = {
            number: attribution.location
            for number, attribution in attributions.items()
            if attribution.location and attribution.location.number
        }
        for _ in range(_MOST_STEPS_BACK):
            for number, location in pending.items():
                attributions[number].location = location
                if not attributions[number].is_known:  # the line may have read otherwise then
                    self._find_writer(attributions[number], tracer.text_at(location), number)
            pending = {
                number: location for number, location in pending.items() if not attributions[number].is_known
            }
            earlier = tracer.earlier_locations(pending.values())
            for number, location in pending.items():
                if location in earlier:
                    attributions[number].carried_by.append(location.commit_hash)
            pending = {
                number: earlier[location] for number, location in pending.items() if location in earlier
            }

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
            if attribution.edit and line_without_layout(text) in attribution.edit.lines.added.joined:
                return attribution
            if attribution.shared and (
                not line_without_layout(text) or checksum_of(text) in attribution.shared.checksums
            ):
                return attribution
        if nearest and all(attribution.carried_by for attribution in nearest):
            return Attribution(nearest[0].location, None, nearest[0].carried_by)
        if line.location and not nearest:
            return Attribution(line.location, self._writers_in(line.location).of_plain(text))
        return Attribution(line.location)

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
    def edits(self) -> list[FileAction]:
        """The edits that the commit's links rest on, newest first. The file may have been renamed since."""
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


def written_in(store: Store, commit_hash: str, path: str, added: Mapping[int, str]) -> list[LinesOfEdit]:
    """List the edits behind the lines that a commit adds to a file, just as `why` would name them."""
    texts = [added.get(number, "") for number in range(1, max(added, default=0) + 1)]
    writers = LineWriters(store, None, FileMatch({}, {}, None), path, texts)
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


def _uncommitted_writers(
    store: Store, match: FileMatch, path: str, on_disk: Sequence[str], committed: Sequence[str]
) -> dict[str, FileAction]:
    """Give the edit behind each distinctive line that the last commit lacks, by its text without layout."""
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


def latest_edits(
    store: Database, file_keys: Collection[int], conversation_key: int | None = None, limit: int = -1
) -> list[FileAction]:
    """List the edits of these files by one conversation, or by any, newest first."""
    condition = Sql(
        f"{IS_OWN} AND files.key IN :files AND coalesce(conversation_key = :conversation, 1)",
        files=list(file_keys),
        conversation=conversation_key,
    )
    return edits_where(store, condition, newest_first=True, limit=limit)


def last_action_on(store: Database, link: StoredLink, path: str) -> int | None:
    """Give the last of a link's messages that changed the file and left no lines."""
    if path not in link.files:
        return None
    with read(store) as transaction:
        return transaction.value(
            int,
            f"""SELECT max(message_id) & {LAST_NUMBER}
            FROM (
                SELECT message_id, file_key FROM touches
                WHERE message_id IN :ids AND kind IN {CHANGING_TOUCHES}
                UNION ALL
                SELECT message_id, file_key FROM edits
                WHERE conversation_key = :key AND message_id IN :ids AND added = '' AND removed = '')
            CROSS JOIN files ON files.key = file_key
            WHERE path = :path""",
            ids=[message_id(link.conversation_key, number) for number in link.message_numbers],
            key=link.conversation_key,
            path=path,
        )
