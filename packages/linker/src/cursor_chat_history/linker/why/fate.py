"""Deciding the fate of some work: what became of it, seen from one checkout.

Each kind of work has a rule of its own, and they need not agree:

- lines that are in a file now: `fate_of_lines`
- a teammate's work on a file: `fate_of_shared`
- a conversation's edits, or an attempt that it abandoned: `ConversationFates`, through `FateFinder`
  if the checkout is still to be chosen
- a single edit: `EditFates`
"""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from cursor_chat_history.linker.git.blame import committed_lines, read_lines
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.log import in_history
from cursor_chat_history.linker.linking.backlog import activity_spans
from cursor_chat_history.linker.linking.queries import has_unknown_commits, lines_of_files
from cursor_chat_history.linker.stored_repositories import find_repository, followed_repositories
from cursor_chat_history.linker.teammates import SharedPart
from cursor_chat_history.linker.why.results import LineOrigin
from cursor_chat_history.store import NotFoundError, Store
from cursor_chat_history.store.checksums import checksum_of, without_layout
from cursor_chat_history.store.code_lines import as_source
from cursor_chat_history.store.read.conversations import conversation_key
from cursor_chat_history.store.read.edits import IS_OWN, FileAction, edits_of_conversation
from cursor_chat_history.store.read.files import FileMatch
from cursor_chat_history.store.read.links import StoredLink, conversation_links
from cursor_chat_history.store.results import Fate
from cursor_chat_history.store.sqlite import Database, read

if TYPE_CHECKING:
    from cursor_chat_history.linker.why.attempts import AbandonedAttempt

# Committed work is still there while a tenth of it is. Without a commit, chance could explain that much.
_LEFT_OF_COMMITTED = 0.1
_LEFT_OF_UNPROVEN = 0.5
# A smaller share of one edit's lines could be there by chance.
_LEFT_OF_EDIT = 0.5

LARGEST_FILE = 8 * 2**20
"""In bytes. The lines of a larger file are not looked for."""


class EditFate(NamedTuple):
    """What became of one edit, and where its lines are now."""

    fate: Fate | None
    """None if it cannot be told."""
    lines_written: int
    lines_left: int
    """Lines such as `}` are not counted."""
    commit_hash: str | None
    path: str
    """The file's name now, or the edit's own if the file is gone."""
    line: int | None


class _CommittedLines(NamedTuple):
    commit_hash: str
    path: str
    checksums: list[str]


def fate_of_lines(origin: LineOrigin) -> Fate | None:
    """Give the fate of the work behind lines that are in the file now. None if that work is not known."""
    if origin.evidence not in ("wrote", "moved", "changed_file"):
        return None
    if origin.commit_hash is None:
        return "uncommitted"
    return "present"


def fate_of_shared(parts: Iterable[SharedPart], lines_present: int) -> Fate | None:
    """Give the fate of a teammate's work on a file. None if it left no lines to compare."""
    if lines_present:
        return "present"
    if any(part.checksums for part in parts):
        return "replaced"
    return None


class ConversationFates:
    """Decides what became of conversations' edits, seen from one checkout.

    It remembers what it has read, so make one for each question.
    """

    def __init__(self, store: Store, checkout: Checkout) -> None:
        self._store = store
        self._checkout = checkout
        self._git = Git.of(checkout)
        self._files = _CheckoutFiles(store, checkout)
        self._in_history: dict[str, bool] = {}

    def in_history(self, hashes: Collection[str]) -> set[str]:
        """Pick the commits that HEAD leads to."""
        unknown = set(hashes) - self._in_history.keys()
        found = in_history(self._git, unknown) if unknown else set()
        self._in_history |= {commit_hash: commit_hash in found for commit_hash in unknown}
        return {commit_hash for commit_hash in hashes if self._in_history[commit_hash]}

    def prefetch(self, conversation_keys: Iterable[int]) -> None:
        """Ask git about the commits of all these at once, and not once for each."""
        links = [link for key in conversation_keys for link in conversation_links(self._store, key)]
        with suppress(GitError):
            self.in_history({link.commit_hash for link in links})

    def of(self, conversation_key: int, paths: Collection[str] | None = None) -> Fate | None:
        """Tell the fate of its work on these files, or on all. None if it changed none that can be told."""
        with suppress(GitError):
            return self._fate(conversation_key, paths)
        return None

    def in_file(
        self, conversation_key: int, paths: Collection[str], lines_present: int | None
    ) -> Fate | None:
        """Tell the fate of its work on one file. That is not replaced while any of its lines is left."""
        fate = self.of(conversation_key, paths)
        if fate == "replaced" and lines_present:
            return "present"
        return fate

    def of_abandoned(self, attempt: "AbandonedAttempt", match: FileMatch) -> Fate:
        """Tell the fate of an attempt whose code no commit in this checkout was found to add or remove."""
        edit = attempt.main_edit
        key = edit.conversation_key
        checksums = set(map(checksum_of, attempt.lines))
        linked = lines_of_files(self._store, match.repository_key or 0, list(match.paths))
        commits = {
            lines.commit_hash
            for lines in linked
            if lines.conversation_key == key and not checksums.isdisjoint(lines.checksums)
        }
        if commits:
            return "replaced" if self.in_history(commits) else "unmerged"
        if attempt.remover and attempt.remover.conversation_key == key:
            return "discarded"
        whole = self.of(key, {own.path for own in attempt.edits})
        is_in_this_worktree = edit.location.startswith(f"{self._checkout.top}/{edit.path}")
        if whole == "uncommitted" and is_in_this_worktree:
            return "discarded"
        return whole if whole in ("unmerged", "uncommitted") else "discarded"

    def _fate(self, conversation_key: int, paths: Collection[str] | None) -> Fate | None:
        commits = [
            link.commit_hash
            for link in conversation_links(self._store, conversation_key)
            if paths is None or not link.files or set(link.files).intersection(paths)
        ]
        edits = self._edits(conversation_key, paths)
        left = self._share_left(edits, {edit.path: self._files.location_now(edit.path) for edit in edits})
        if self.in_history(commits):
            return "replaced" if left is not None and left < _LEFT_OF_COMMITTED else "present"
        if left is not None and left >= _LEFT_OF_UNPROVEN:
            return "uncommitted" if self._has_changes({edit.path for edit in edits}) else "present"
        if commits:
            return "unmerged"
        if left is None:
            return None
        left_in_own_worktree = self._share_left(edits, {edit.path: edit.location for edit in edits}) or 0
        if left_in_own_worktree >= _LEFT_OF_UNPROVEN:
            return "uncommitted"
        return "unmerged" if has_unknown_commits(self._store, conversation_key) else "discarded"

    def _edits(self, conversation_key: int, paths: Collection[str] | None) -> list[FileAction]:
        """List the conversation's edits of these files in this repository.

        If it has none here it worked in another clone, and the edits made there are taken.
        """
        made = edits_of_conversation(self._store, conversation_key)
        assigned = [edit for edit in made if edit.repository_key]
        edits = [edit for edit in assigned if edit.repository_key == self._files.repository_key] or assigned
        return [edit for edit in edits if paths is None or edit.path in paths]

    def _share_left(self, edits: list[FileAction], locations: dict[str, str]) -> float | None:
        """Give the share of the edits' lines that the files at `locations` have. None if they wrote none."""
        written = _final_lines(
            edit.seen_against(self._files.text(locations[edit.path])) for edit in reversed(edits)
        )
        total = sum(map(len, written.values()))
        if not total:
            return None
        found = 0
        for path, lines in written.items():
            present = without_layout(self._files.text(locations[path]))
            missing = lines.difference(present)
            joined = "".join(present)  # it may have been rewrapped, or be a part of a line
            found += len(lines) - sum(line not in joined for line in missing)
        return found / total

    def _has_changes(self, paths: set[str]) -> bool:
        """Tell whether any of the files is changed, untracked or ignored."""
        if self._git.folder != self._checkout.top:
            return True  # a workspace that git itself does not know
        changed = self._git.names(
            "status", "--porcelain", "-z", "--no-renames", "-uall", "--ignored=matching"
        )
        names = {entry[len("XY ") :] for entry in changed}
        ignored_folders = tuple(name for name in names if name.endswith("/"))
        return any(path in names or path.startswith(ignored_folders) for path in paths)


class FateFinder:
    """Chooses the checkout from which a conversation's fate is seen, and tells the fate there.

    It is the current one if the conversation worked in that repository, and otherwise its own.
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
        self._fates: dict[Checkout, ConversationFates] = {}

    def of(self, conversation_id: str, paths: Collection[str] | None = None) -> Fate | None:
        """Tell the fate of its work on these files, or on all. None if it cannot be told."""
        key = conversation_key(self._store, conversation_id)
        worked_in = [name for span in activity_spans(self._store, [key]) for name in span.repository_keys]
        edited = Counter(edit_counts_by_repository(self._store, key) if worked_in else {})
        worked_in = [name for name in worked_in if name in self._checkouts and (edited[name] or not edited)]
        if not worked_in:
            return None
        checkout = self._checkouts[max(worked_in, key=edited.__getitem__)]
        if self._current and self._current.git_dir in (self._checkouts[name].git_dir for name in worked_in):
            checkout = self._current
        if checkout not in self._fates:
            self._fates[checkout] = ConversationFates(self._store, checkout)
            self._fates[checkout].prefetch(self._expected)
        return self._fates[checkout].of(key, paths)


class EditFates:
    """Decides what became of each single edit of one conversation, seen from one checkout.

    It remembers what it has read, so make one for each question.
    """

    def __init__(self, store: Store, checkout: Checkout, conversation_key: int) -> None:
        self._store = store
        self._top = checkout.top
        self._git = Git.of(checkout)
        self._files = _CheckoutFiles(store, checkout)
        self._conversation_key = conversation_key
        self._numbers: dict[str, dict[str, int]] = {}
        self._joined_texts: dict[str, str] = {}
        self._at_head: dict[str, str] = {}

    def of(self, edit: FileAction) -> EditFate:
        """Tell what became of one of its edits. Raises `GitError` if git fails."""
        location = self._files.location_now(edit.path)
        path = location.removeprefix(f"{self._top}/")
        edit = edit.seen_against(self._files.text(location))
        written = edit.lines.added.distinctive
        left = self._found_in(location, written)
        commits = self._commits_with(edit)
        merged = [commit_hash for commit_hash in commits if commit_hash in self._merged]
        numbers = self._line_numbers(location) if left else {}
        lengths = {numbers[line]: len(line) for line in left if line in numbers}
        return EditFate(
            fate=self._fate(edit, path, is_merged=bool(merged), is_committed=bool(commits)),
            lines_written=len(written),
            lines_left=len(left),
            commit_hash=next(iter(merged or commits), None),
            path=path,
            line=max(sorted(lengths), key=lengths.__getitem__, default=None),
        )

    def _fate(self, edit: FileAction, path: str, *, is_merged: bool, is_committed: bool) -> Fate | None:
        share = _share_in_effect(edit, self._joined(f"{self._top}/{path}"))
        if share is None:
            return None
        if is_merged:
            return "present" if share else "replaced"
        if share >= _LEFT_OF_EDIT:
            share_at_head = _share_in_effect(edit, self._joined_at_head(path)) or 0
            return "uncommitted" if share_at_head < share else "present"
        if is_committed:
            return "unmerged"
        is_in_own_worktree = os.path.isfile(edit.location) and (
            (_share_in_effect(edit, self._joined(edit.location)) or 0) >= _LEFT_OF_EDIT
        )
        if is_in_own_worktree:
            return "uncommitted"
        # A commit that this machine lacks may hold it.
        return None if self._made_unknown_commits else "discarded"

    def _commits_with(self, edit: FileAction) -> list[str]:
        """List the commits that rest on this message, and those that have enough of its lines."""
        commits = [
            link.commit_hash
            for link in self._links
            if edit.path in link.files and edit.message_number in link.message_numbers
        ]
        written = set(map(checksum_of, edit.lines.added.distinctive))
        for commit_hash, checksums in self._committed[edit.path].items():
            if written and len(written & checksums) >= _LEFT_OF_EDIT * len(written):
                commits.append(commit_hash)
        return commits

    def _found_in(self, location: str, lines: Collection[str]) -> list[str]:
        joined = self._joined(location)
        return [line for line in lines if line in joined]

    def _line_numbers(self, location: str) -> dict[str, int]:
        """Give where each line first occurs, by the line without its layout."""
        if location not in self._numbers:
            numbered = list(enumerate(without_layout(self._files.text(location)), start=1))
            self._numbers[location] = {line: number for number, line in reversed(numbered)}
        return self._numbers[location]

    def _joined(self, location: str) -> str:
        """Give a file's lines as one text without layout.

        A line is looked for in that, since it may have been rewrapped or be a part of a line.
        """
        if location not in self._joined_texts:
            self._joined_texts[location] = "".join(without_layout(self._files.text(location)))
        return self._joined_texts[location]

    def _joined_at_head(self, path: str) -> str:
        if path not in self._at_head:
            text = as_source(path, "\n".join(committed_lines(self._git, "HEAD", path)))
            self._at_head[path] = "".join(without_layout(text))
        return self._at_head[path]

    @cached_property
    def _links(self) -> list[StoredLink]:
        return conversation_links(self._store, self._conversation_key)

    @cached_property
    def _merged(self) -> set[str]:
        hashes = {link.commit_hash for link in self._links}
        return hashes & in_history(self._git, hashes) if hashes else set()

    @cached_property
    def _committed(self) -> dict[str, dict[str, set[str]]]:
        """The checksums of the conversation's lines, by path and then by commit."""
        committed: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for lines in _linked_lines(self._store, self._conversation_key):
            committed[lines.path][lines.commit_hash].update(lines.checksums)
        return committed

    @cached_property
    def _made_unknown_commits(self) -> bool:
        return has_unknown_commits(self._store, self._conversation_key)


class _CheckoutFiles:
    """Reads files from disk, each once, and finds those of a checkout that have been renamed."""

    def __init__(self, store: Store, checkout: Checkout) -> None:
        self._store = store
        self._top = checkout.top
        self._texts: dict[str, str] = {}
        repository = find_repository(store, checkout.git_dir)
        self.repository_key = repository.key if repository else None

    def location_now(self, path: str) -> str:
        """Give the absolute path of a file, under a later name if it has been renamed."""
        names = [path]
        if self.repository_key and not os.path.exists(f"{self._top}/{path}"):
            names += _later_names(self._store, self.repository_key, path)
        locations = [f"{self._top}/{name}" for name in names]
        return next(filter(os.path.exists, locations), locations[0])

    def text(self, location: str) -> str:
        """Give a file's source. Empty if it is gone, too large or cannot be read."""
        if location not in self._texts:
            self._texts[location] = ""
            with suppress(NotFoundError, OSError):
                if os.path.isfile(location) and os.path.getsize(location) <= LARGEST_FILE:
                    self._texts[location] = as_source(location, "\n".join(read_lines(location)))
        return self._texts[location]


def _final_lines(edits: Iterable[FileAction]) -> dict[str, set[str]]:
    """Give each file's distinctive lines that the conversation did not take back. The edits come in order."""
    written: dict[str, set[str]] = defaultdict(set)
    for edit in edits:
        if edit.kind == "delete":
            written[edit.path].clear()
        written[edit.path] -= edit.lines.removed.all
        written[edit.path] |= edit.lines.added.distinctive
    return written


def _share_in_effect(edit: FileAction, joined: str) -> float | None:
    """Tell how much of an edit holds in a text: its lines are there or, if it only removed some, are not."""
    added = edit.lines.added.distinctive
    removed = edit.lines.removed.distinctive
    if edit.kind == "delete":
        return 0 if joined else 1
    if added:
        return sum(line in joined for line in added) / len(added)
    if removed and joined:
        return sum(line not in joined for line in removed) / len(removed)
    return None


def _later_names(store: Database, repository_key: int, path: str) -> list[str]:
    """List the names that commits have since given a file."""
    with read(store) as transaction:
        return transaction.column(
            str,
            """WITH RECURSIVE named (name) AS (
                VALUES (:path)
                UNION
                SELECT path
                FROM named
                CROSS JOIN commit_files ON old_path = name
                CROSS JOIN repository_commits USING (commit_key)
                WHERE repository_key = :repository)
            SELECT name FROM named WHERE name != :path""",
            path=path,
            repository=repository_key,
        )


def _linked_lines(store: Database, conversation_key: int) -> list[_CommittedLines]:
    """List the lines that linking credited to a conversation, oldest commit first."""
    with read(store) as transaction:
        return transaction.rows(
            _CommittedLines,
            """SELECT commit_hash, path, checksums
            FROM links
            CROSS JOIN link_lines ON link_key = links.key
            CROSS JOIN commits ON commits.key = commit_key
            WHERE conversation_key = :key
            ORDER BY committed_at""",
            key=conversation_key,
        )


def edit_counts_by_repository(store: Database, conversation_key: int) -> dict[int, int]:
    """Count a conversation's edits without reading their lines. Those in no repository are under 0."""
    query = f"""SELECT coalesce(files.repository_key, 0), count(*)
        FROM edits
        CROSS JOIN files ON file_key = files.key
        CROSS JOIN conversations ON conversations.key = conversation_key
        WHERE conversation_key = :key AND {IS_OWN}
        GROUP BY files.repository_key"""
    with read(store) as transaction:
        return transaction.mapping(int, int, query, key=conversation_key)
