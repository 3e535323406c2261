"""Deciding the fate of some work: what became of it, seen from one checkout.

`Fates._decide` is the one rule. It serves a whole conversation, its work on some files, and a single edit.
Work is present while any of its committed lines is left, so what is true of a line is true of its file, its
commit and its conversation too.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Literal, NamedTuple, TypeAlias

from cursor_chat_history.linker.git.blame import committed_lines
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git, GitError, WorkTree
from cursor_chat_history.linker.git.log import in_history, last_commit_before
from cursor_chat_history.linker.linking.backlog import activity_spans
from cursor_chat_history.linker.linking.evidence import CLOCK_SLACK_MS, SURE_LINES, WINDOW_MS
from cursor_chat_history.linker.linking.queries import LinkedLines, has_unknown_commits, lines_of_conversation
from cursor_chat_history.linker.side_by_side import each_side_by_side
from cursor_chat_history.linker.stored_repositories import find_repository, followed_repositories
from cursor_chat_history.linker.tracing.checkout_files import FileLines, FileVersion, file_on_disk
from cursor_chat_history.linker.tracing.edit_places import EditPlacer
from cursor_chat_history.linker.tracing.placing import (
    place_of_block,
)
from cursor_chat_history.linker.tracing.whereabouts import Whereabouts, Work, checksums_by_path
from cursor_chat_history.store import Store
from cursor_chat_history.store.checksums import checksum_of, without_layout
from cursor_chat_history.store.read.conversations import conversation_key
from cursor_chat_history.store.read.edits import IS_OWN, FileAction, edits_of_conversation, hunks_of_edit
from cursor_chat_history.store.read.links import conversation_links
from cursor_chat_history.store.results import Fate
from cursor_chat_history.store.sqlite import Database, read

_MOSTLY = 0.5
"""Where no commit proves whose lines they are, a smaller share of them could be there by chance."""

_FATES_WORTH_A_THREAD = 4

_FileReader: TypeAlias = Callable[[str], FileLines]
"""Gives one version of the file that an edit's path means."""


class EditFate(NamedTuple):
    """What became of one edit, and where its lines are now."""

    fate: Fate | None
    """None if it cannot be told."""
    lines_written: int
    lines_left: int
    """Lines such as `}` are not counted."""
    commit_hash: str | None
    path: str
    """The file that has its lines now or, if none has, what became of its own."""
    line: int | None


class _Outcome(NamedTuple):
    fate: Fate | None
    file: FileLines | None = None
    """One in which lines of the work were found."""


class Fates:
    """Decides what became of conversations' edits, seen from one checkout.

    It remembers what it has read, so make one for each question.
    """

    def __init__(self, store: Store, checkout: Checkout) -> None:
        repository = find_repository(store, checkout.git_dir)
        self._repository_key = repository.key if repository else None
        self.whereabouts = Whereabouts(store, checkout, self._repository_key)
        self._files = self.whereabouts.files
        self._store = store
        self._top = checkout.top
        self._git = Git.of(checkout)
        self._in_history: dict[str, bool] = {}
        self._links = cache(partial(conversation_links, store))
        self._linked = cache(partial(lines_of_conversation, store))
        self._has_unknown_commits = cache(partial(has_unknown_commits, store))

    def in_history(self, hashes: Collection[str]) -> set[str]:
        """Pick the commits that HEAD leads to."""
        unknown = set(hashes) - self._in_history.keys()
        found = in_history(self._git, unknown) if unknown else set()
        self._in_history |= {commit_hash: commit_hash in found for commit_hash in unknown}
        return {commit_hash for commit_hash in hashes if self._in_history[commit_hash]}

    def prefetch(self, conversation_keys: Iterable[int]) -> None:
        """Ask git about the commits of all these at once, and not once for each."""
        with suppress(GitError):
            self.in_history({link.commit_hash for key in conversation_keys for link in self._links(key)})

    def of(self, conversation_key: int, paths: Collection[str] | None = None) -> Fate | None:
        """Tell the fate of its work on these files, or on all. None if it changed none that can be told."""
        linked = [lines for lines in self._linked(conversation_key) if paths is None or lines.path in paths]
        commits = [
            link.commit_hash
            for link in self._links(conversation_key)
            if paths is None or not link.files or set(link.files).intersection(paths)
        ]
        edits = partial(self._edits, conversation_key, paths, linked)
        with suppress(GitError):
            return self._decide(Work(conversation_key, commits, linked, edits)).fate
        return None

    def of_edit(self, edit: FileAction) -> EditFate:
        """Tell what became of one edit. Raises `GitError` if git fails."""
        self.prefetch([edit.conversation_key])
        edit = self._revealed(edit)
        work = self._work_of(edit)
        fate, found = self._decide(work)
        file = found or self._now(edit.path)
        merged = self.in_history(work.commits)
        if fate in ("present", "uncommitted") and _is_taken_back(edit, file):
            fate = "replaced" if merged else "discarded"
        is_here = fate in ("present", "uncommitted")
        return EditFate(
            # A commit that this machine lacks may hold the conversation's work, and not this edit.
            fate=None if fate == "unmerged" and not work.commits else fate,
            lines_written=len(work.written),
            lines_left=sum(map(file.holds, work.written)) if is_here else 0,
            commit_hash=min(work.commits, key=lambda name: name not in merged, default=None),
            path=file.path,
            line=self._place_of(work, file) if is_here or not fate else place_of_block(edit, file),
        )

    def of_lost_lines(self, edit: FileAction, was_taken_back: bool) -> Fate | None:
        """Tell the fate of some lines that their file lacks. `edit` stands for them, and has no others."""
        checksums = set(map(checksum_of, edit.lines.added.distinctive))
        own = (
            lines.among(checksums) for lines in self._linked(edit.conversation_key) if lines.path == edit.path
        )
        linked = [lines for lines in own if lines.checksums or lines.adjusted]
        commits = [lines.commit_hash for lines in linked]
        if was_taken_back and not commits:
            return "discarded"
        return self._decide(Work(edit.conversation_key, commits, linked, lambda: [edit])).fate

    def arrival(self, edit: FileAction) -> Literal["committed", "uncommitted"] | None:
        """Tell how an edit came into this checkout, though it may since have gone. None if it never did."""
        self.prefetch([edit.conversation_key])
        work = self._work_of(self._revealed(edit))
        if self.in_history(work.commits):
            return "committed"
        outcome = self._unmerged_work_here(work)
        if outcome is None:
            return None
        return "uncommitted" if outcome.fate == "uncommitted" else "committed"

    def _place_of(self, work: Work, file: FileLines) -> int | None:
        hunks = hunks_of_edit(self._store, work.edits[0])
        return EditPlacer(self._git, self.whereabouts, work, hunks, file).line()

    def _decide(self, work: Work) -> _Outcome:
        merged = self.in_history({*work.commits, *(lines.commit_hash for lines in work.linked)})
        committed = [lines for lines in work.linked if lines.commit_hash in merged]
        if committed:
            file = self.whereabouts.of_committed(work, committed)
            if file:
                return _Outcome("present", file)
            file = self.whereabouts.of_uncommitted(work)
            return _Outcome("uncommitted" if file else "replaced", file)
        share = self._share_in_effect(work, self._now)
        if merged:  # it only removed lines, or left none to compare
            return _Outcome("replaced" if share is not None and share < _MOSTLY else "present")
        return self._unmerged_work_here(work) or _Outcome(
            self._fate_elsewhere(work, is_known=share is not None)
        )

    def _unmerged_work_here(self, work: Work) -> _Outcome | None:
        """Look for work that no commit of this history is linked to. A commit may have it all the same."""
        file = self.whereabouts.of_uncommitted(work)
        if file:
            return _Outcome("uncommitted", file)
        if not self._is_mostly_in(work, self._now):
            # Another file may have taken the name of the one that has it.
            renamed = self._renamed(work.edits[0].path) if len(work.edits) == 1 and work.written else None
            is_there = renamed and self._is_mostly_in(work, lambda _: renamed)
            return _Outcome("present", renamed) if is_there else None
        share, share_at_head = (
            self._share_in_effect(work, file_of) or 0 for file_of in (self._now, self._at_head)
        )
        return _Outcome("uncommitted" if share_at_head < share else "present")

    def _is_mostly_in(self, work: Work, file_of: _FileReader) -> bool:
        """Tell whether most of some work is in the files, not counting lines that they had before it.

        An edit that writes a whole file anew has those lines too.
        """
        if (self._share_in_effect(work, file_of) or 0) < _MOSTLY:
            return False
        found = self._new_lines_found(work, file_of)
        return sum(found) >= _MOSTLY * len(found)

    def _new_lines_found(self, work: Work, file_of: _FileReader) -> list[bool]:
        """Tell of each line that was new to its file whether it is there, and is no later writer's."""
        added, _ = _net_lines(work.edits)
        if not added or work.edits[0].undated:
            return []
        before = None if work.linked else last_commit_before(self._git, work.edits[0].time - CLOCK_SLACK_MS)
        found: list[bool] = []
        for file, lines in _with_files(added, file_of):
            older = committed_lines(self._git, before, file.path) if before else []
            new = lines.difference(without_layout("\n".join(older)))
            if work.linked:  # its commits have told which lines were new, and enough of those are here
                new = set(filter(file.holds, new))
            is_here = new and file is self._now(file.path)
            taken = self.whereabouts.written_later(work, file, self.in_history) if is_here else ()
            found += (file.holds(line) and line not in taken for line in new)
        return found

    def _fate_elsewhere(self, work: Work, *, is_known: bool) -> Fate | None:
        """Tell the fate of work that this checkout has never had. If not `is_known`, it has no lines."""
        if work.commits:
            return "unmerged"
        if not is_known:
            return self._fate_of_undone(work) if work.written else None
        locations = {edit.path: edit.location for edit in work.edits}
        has_worktree = all(os.path.isdir(location.removesuffix(path)) for path, location in locations.items())

        def where_made(path: str) -> FileLines:
            is_here = locations[path] == f"{self._top}/{path}"
            return self._now(path) if is_here else file_on_disk(locations[path], path)

        if has_worktree and self._is_mostly_in(work, where_made):
            return "uncommitted"  # in the worktree where it was made
        if any(
            self._is_mostly_in(work, partial(self._files.stashed, stash)) for stash in self._files.stashes
        ):
            return "uncommitted"
        if self._has_unknown_commits(work.conversation_key):
            return "unmerged"
        return self._fate_if_moved(work) or "discarded"

    def _fate_if_moved(self, work: Work) -> Fate | None:
        """Tell the fate of work that a person moved to an older file before any commit, if anybody did."""
        if len(work.written) < SURE_LINES:
            return None
        needed = max(SURE_LINES, _MOSTLY * len(work.written))

        def has_work(file: FileLines) -> bool:
            has_lines = len(work.written.intersection(file.bare)) >= needed
            return has_lines and sum(self._new_lines_found(work, lambda _: file)) >= needed

        paths = {edit.path for edit in work.edits}
        files = self._files.destinations(paths, work.edits[0].time, work.edits[-1].time + WINDOW_MS)
        file = next(filter(has_work, files), None)
        if file is None:
            return None
        now, at_head = (sum(map(version.holds, work.written)) for version in (file, self._at_head(file.path)))
        return "uncommitted" if at_head < now else "present"

    def _fate_of_undone(self, work: Work) -> Fate | None:
        """Tell the fate of edits that undo one another: a draft that was taken back, or a move in a file."""
        if not all(
            edit.lines.added.distinctive <= self._now(edit.path).numbers.keys() for edit in work.edits
        ):
            return "discarded"
        paths = {edit.path for edit in work.edits}
        is_pending = any(_is_reordered(self._at_head(path), self._now(path)) for path in paths)
        # With no link, a move that was committed looks like one that was thrown away.
        return "uncommitted" if is_pending else None

    def _share_in_effect(self, work: Work, file_of: _FileReader) -> float | None:
        """Tell how much of some work holds: its lines are there or, if it only removed some, are not.

        None if it left nothing to tell by.
        """
        checksums = checksums_by_path(work.linked)
        added, removed = _net_lines(work.edits)
        deleted = {edit.path: edit.kind == "delete" for edit in work.edits}
        if checksums:  # unlike an edit that writes a whole file anew, these are only the lines that were new
            found = [
                checksum in file_of(path).checksums for path, own in checksums.items() for checksum in own
            ]
        elif added:
            found = [work.stands_in(file, line) for file, own in _with_files(added, file_of) for line in own]
        else:
            found = [line not in file.numbers for file, own in _with_files(removed, file_of) for line in own]
            found += [
                file_of(path).path != path or not file_of(path).joined
                for path, is_gone in deleted.items()
                if is_gone and not work.written
            ]
        return sum(found) / len(found) if found else None

    def _work_of(self, edit: FileAction) -> Work:
        """Gather the commits that rest on an edit, and those that have most of its lines from a later one."""
        key = edit.conversation_key
        checksums = set(map(checksum_of, edit.lines.added.distinctive))
        linked = []
        for lines in self._linked(key):
            own = lines.among(checksums)
            is_its_message = lines.message_number == (edit.message_number or 0)
            if is_its_message and (own.checksums or own.adjusted):
                linked.append(own)
            elif lines.path != edit.path or not edit.lines.added.all:
                continue
            elif (
                is_its_message and edit.message_number
            ):  # a formatter changed them, or they are parts of lines
                linked.append(lines)
            elif checksums and len(own.checksums) >= _MOSTLY * len(checksums):
                linked.append(own)
        resting = (
            link.commit_hash
            for link in self._links(key)
            if edit.path in link.files and edit.message_number in link.message_numbers
        )
        commits = list(dict.fromkeys([*(lines.commit_hash for lines in linked), *resting]))
        return Work(key, commits, linked, lambda: [edit])

    def _edits(
        self, key: int, paths: Collection[str] | None, linked: Sequence[LinkedLines]
    ) -> list[FileAction]:
        """List the conversation's edits of these files in this repository, in order of time.

        If it has none here it worked in another clone, and the edits made there are taken.
        """
        made = edits_of_conversation(self._store, key)[::-1]
        assigned = [edit for edit in made if edit.repository_key]
        edits = [edit for edit in assigned if edit.repository_key == self._repository_key] or assigned
        if paths is not None:
            named = {edit.message_number for edit in edits if edit.path in paths}
            renamed = {lines.message_number for lines in linked} - named
            edits = [edit for edit in edits if edit.path in paths or edit.message_number in renamed]
        return list(map(self._revealed, edits))

    def _revealed(self, edit: FileAction) -> FileAction:
        return edit.seen_against(self._now(edit.path).source) if edit.added.checksums else edit

    def _now(self, path: str) -> FileLines:
        """Give a file as it is now, under a later name if it has been renamed."""
        return next(iter(self._files.successors(path)), None) or FileLines(path, FileVersion([]))

    def _renamed(self, path: str) -> FileLines | None:
        return next((file for file in self._files.successors(path) if file.path != path), None)

    def _at_head(self, path: str) -> FileLines:
        file = self._now(path)
        return self._files.at("HEAD", file.path) if self._files.is_changed(file.path) else file


class FateFinder:
    """Chooses the checkout from which a conversation's fate is seen, and tells the fate there.

    It is the current one if the conversation worked or has a commit in that repository, or else its own.
    """

    def __init__(self, store: Store, current: Checkout | None, expected: Collection[str] = ()) -> None:
        """Take the current checkout, and the ids of the conversations that will be asked about.

        Knowing those in advance saves runs of git.
        """
        self._expected = [conversation_key(store, conversation_id) for conversation_id in expected]
        self._store = store
        self._current = current
        self._checkouts = {
            repository.key: Checkout(repository.top, repository.git_dir)
            for repository in followed_repositories(store)
            if os.path.isdir(repository.top)
        }
        self._fates: dict[Checkout, Fates] = {}

    def of(self, conversation_id: str, paths: Collection[str] | None = None) -> Fate | None:
        """Tell the fate of its work on these files, or on all. None if it cannot be told."""
        key = conversation_key(self._store, conversation_id)
        worked_in = [name for span in activity_spans(self._store, [key]) for name in span.repository_keys]
        edited = Counter(_edit_counts_by_repository(self._store, key) if worked_in else {})
        worked_in = [name for name in worked_in if name in self._checkouts and (edited[name] or not edited)]
        linked_in = [name for name in _repositories_linked_to(self._store, key) if name in self._checkouts]
        if not (worked_in or linked_in):
            return None
        checkout = self._checkouts[max(worked_in or linked_in, key=edited.__getitem__)]
        known_in = (self._checkouts[name].git_dir for name in (*worked_in, *linked_in))
        if self._current and self._current.git_dir in known_in:
            checkout = self._current
        if checkout not in self._fates:
            self._fates[checkout] = Fates(self._store, checkout)
            self._fates[checkout].prefetch(self._expected)
        return self._fates[checkout].of(key, paths)


class WorkTreeWithFates(WorkTree):
    """A work tree that also tells what became of edits in it, as timelines need."""

    def __init__(self, store: Store, checkout: Checkout) -> None:
        super().__init__(checkout)
        self._store = store

    def fates(self) -> Fates:
        return Fates(self._store, Checkout(self.top, self.git_dir))


def fates_side_by_side(
    store: Store, current: Checkout | None, conversation_ids: Sequence[str]
) -> dict[str, Fate | None]:
    """Tell the fates of several conversations. Most of the time is git's, so a few are told at once."""

    def fates_of(some: Sequence[str]) -> dict[str, Fate | None]:
        finder = FateFinder(store, current, some)
        return {name: finder.of(name) for name in some}

    count = max(1, min(os.cpu_count() or 1, len(conversation_ids) // _FATES_WORTH_A_THREAD))
    parts = each_side_by_side(fates_of, [conversation_ids[start::count] for start in range(count)])
    return {name: fate for part in parts for name, fate in part.items()}


def _is_taken_back(edit: FileAction, file: FileLines) -> bool:
    """Tell whether an edit only cut lines short, and those are whole again."""
    back = [line for line in edit.lines.removed.distinctive if line in file.numbers]
    held = list(filter(file.holds, edit.lines.added.distinctive))
    return bool(held) and all(line not in file.numbers and any(line in old for old in back) for line in held)


def _is_reordered(old: FileLines, new: FileLines) -> bool:
    """Tell whether the lines that stand once in both versions of a file have changed their order."""
    single = (line for line in old.bare if len(old.numbers[line]) == len(new.numbers.get(line, ())) == 1)
    numbers = [new.numbers[line][0] for line in single]
    return numbers != sorted(numbers)


def _net_lines(edits: Iterable[FileAction]) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    """Give, by path, the distinctive lines that some edits added and removed, less what they took back."""
    added: dict[str, set[str]] = defaultdict(set)
    removed: dict[str, set[str]] = defaultdict(set)
    for edit in edits:
        if edit.kind == "delete":
            added[edit.path].clear()
        removed[edit.path] |= edit.lines.removed.distinctive - added[edit.path]
        added[edit.path] -= edit.lines.removed.all
        added[edit.path] |= edit.lines.added.distinctive - removed[edit.path]
        removed[edit.path] -= edit.lines.added.all
    return {path: own for path, own in added.items() if own}, removed


def _with_files(lines: dict[str, set[str]], file_of: _FileReader) -> list[tuple[FileLines, set[str]]]:
    return [(file_of(path), own) for path, own in lines.items() if own]


def _repositories_linked_to(store: Database, conversation_key: int) -> list[int]:
    query = """SELECT DISTINCT member.repository_key
        FROM links CROSS JOIN repository_commits AS member USING (commit_key)
        WHERE conversation_key = :key"""
    with read(store) as transaction:
        return transaction.column(int, query, key=conversation_key)


def _edit_counts_by_repository(store: Database, conversation_key: int) -> dict[int, int]:
    """Count a conversation's edits without reading their lines. Those in no repository are under 0."""
    query = f"""SELECT coalesce(files.repository_key, 0), count(*)
        FROM edits
        CROSS JOIN files ON file_key = files.key
        CROSS JOIN conversations ON conversations.key = conversation_key
        WHERE conversation_key = :key AND {IS_OWN}
        GROUP BY files.repository_key"""
    with read(store) as transaction:
        return transaction.mapping(int, int, query, key=conversation_key)
