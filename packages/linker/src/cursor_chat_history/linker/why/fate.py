"""What became of a conversation's edits, seen from one checkout."""

# MERGED linker.lines.fates: What became of a conversation's edits, seen from one checkout.
# MERGED linker.lines.fate_finder: Choosing the checkout from which a conversation's fate is seen.
# MERGED linker.lines.presence: How many of a file's lines each conversation wrote, as the file is now. It needs no blame.
# MERGED store.links.file_names (part): Which stored files a name means: the file in every worktree, under every name that it has had.

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress

from cursor_chat_history.linker.git.blame import read_lines
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.log import in_history
from cursor_chat_history.linker.linking.backlog import activity_spans
from cursor_chat_history.linker.linking.queries import has_unknown_commits, lines_of_files
from cursor_chat_history.store import NotFoundError, Store
from cursor_chat_history.store.checksums import checksum_of, without_layout
from cursor_chat_history.store.code_lines import as_source, is_distinctive
from cursor_chat_history.store.read.conversations import conversation_key
from cursor_chat_history.store.read.edits import FileAction, edit_counts_by_repository, edits_of_conversation
from cursor_chat_history.store.read.files import FileMatch
from cursor_chat_history.store.read.links import conversation_links
from cursor_chat_history.store.read.repositories import find_repository, followed_repositories
from cursor_chat_history.store.results import Fate
from cursor_chat_history.store.sqlite import Database, read

# Committed work is still there while a tenth of it is. Without a commit, chance could explain that much.
_LEFT_OF_COMMITTED = 0.1
_LEFT_OF_UNPROVEN = 0.5
_LARGEST_FILE = 8 * 2**20

PresentLines = dict[int, dict[int, list[str]]]
"""The lines by their conversation's key, and then by the number of the message that wrote them."""


class Fates:
    """Remembers what it has read, so make one for each question."""

    def __init__(self, store: Store, checkout: Checkout) -> None:
        self._store = store
        self._checkout = checkout
        self._git = Git.of(checkout)
        repository = find_repository(store, checkout.git_dir)
        self._repository_key = repository.key if repository else None
        self._in_history: dict[str, bool] = {}
        self._texts: dict[str, str] = {}

    def in_history(self, hashes: Collection[str]) -> set[str]:
        """Pick the commits that HEAD leads to."""
        unknown = set(hashes) - self._in_history.keys()
        found = in_history(self._git, unknown) if unknown else set()
        self._in_history |= {commit_hash: commit_hash in found for commit_hash in unknown}
        return {commit_hash for commit_hash in hashes if self._in_history[commit_hash]}

    def expect(self, conversation_keys: Iterable[int]) -> None:
        """Ask git about the commits of all these at once, and not once for each."""
        links = [link for key in conversation_keys for link in conversation_links(self._store, key)]
        with suppress(GitError):
            self.in_history({link.commit_hash for link in links})

    def of(self, conversation_key: int, paths: Collection[str] | None = None) -> Fate | None:
        """Tell the fate of its work on these files, or on all. None if it changed none that can be told."""
        with suppress(GitError):
            return self._fate(conversation_key, paths)
        return None

    def _fate(self, conversation_key: int, paths: Collection[str] | None) -> Fate | None:
        commits = [
            link.commit_hash
            for link in conversation_links(self._store, conversation_key)
            if paths is None or not link.files or set(link.files).intersection(paths)
        ]
        edits = self._edits(conversation_key, paths)
        left = self._share_left(edits, {edit.path: self._location_now(edit.path) for edit in edits})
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
        """Those in this repository. A conversation that has none worked in another clone of it."""
        made = edits_of_conversation(self._store, conversation_key)
        placed = [edit for edit in made if edit.repository_key]
        edits = [edit for edit in placed if edit.repository_key == self._repository_key] or placed
        return [edit for edit in edits if paths is None or edit.path in paths]

    def _share_left(self, edits: list[FileAction], locations: dict[str, str]) -> float | None:
        written = _final_lines(
            edit.seen_against(self._text(locations[edit.path])) for edit in reversed(edits)
        )
        total = sum(map(len, written.values()))
        if not total:
            return None
        found = 0
        for path, lines in written.items():
            present = without_layout(self._text(locations[path]))
            missing = lines.difference(present)
            joined = "".join(present)  # it may have been rewrapped, or be a part of a line
            found += len(lines) - sum(line not in joined for line in missing)
        return found / total

    def _location_now(self, path: str) -> str:
        names = [path]
        if self._repository_key and not os.path.exists(f"{self._checkout.top}/{path}"):
            names += later_names(self._store, self._repository_key, path)
        locations = [f"{self._checkout.top}/{name}" for name in names]
        return next(filter(os.path.exists, locations), locations[0])

    def _text(self, location: str) -> str:
        if location not in self._texts:
            self._texts[location] = ""
            with suppress(NotFoundError, OSError):
                if os.path.isfile(location) and os.path.getsize(location) <= _LARGEST_FILE:
                    self._texts[location] = as_source(location, "\n".join(read_lines(location)))
        return self._texts[location]

    def _has_changes(self, paths: set[str]) -> bool:
        if self._git.folder != self._checkout.top:
            return True  # a workspace that git itself does not know
        changed = self._git.names(
            "status", "--porcelain", "-z", "--no-renames", "-uall", "--ignored=matching"
        )
        names = {entry[len("XY ") :] for entry in changed}
        ignored_folders = tuple(name for name in names if name.endswith("/"))
        return any(path in names or path.startswith(ignored_folders) for path in paths)


def _final_lines(edits: Iterable[FileAction]) -> dict[str, set[str]]:
    """Give each file's distinctive lines that the conversation did not take back. The edits come in order."""
    written: dict[str, set[str]] = defaultdict(set)
    for edit in edits:
        if edit.kind == "delete":
            written[edit.path].clear()
        written[edit.path] -= edit.lines.removed.all
        written[edit.path] |= edit.lines.added.distinctive
    return written


class FateFinder:
    """It is the current one if the conversation worked in that repository, and otherwise its own."""

    def __init__(self, store: Store, current: Checkout | None, expected: Collection[str] = ()) -> None:
        """`expected` are the conversations that will be asked about. Knowing them saves runs of git."""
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
        key = conversation_key(self._store, conversation_id)
        worked_in = [name for reach in activity_spans(self._store, [key]) for name in reach.repository_keys]
        edited = Counter(edit_counts_by_repository(self._store, key) if worked_in else {})
        worked_in = [name for name in worked_in if name in self._checkouts and (edited[name] or not edited)]
        if not worked_in:
            return None
        checkout = self._checkouts[max(worked_in, key=edited.__getitem__)]
        if self._current and self._current.git_dir in (self._checkouts[name].git_dir for name in worked_in):
            checkout = self._current
        if checkout not in self._fates:
            self._fates[checkout] = Fates(self._store, checkout)
            self._fates[checkout].expect(self._expected)
        return self._fates[checkout].of(key, paths)


def present_lines(
    store: Store, fates: Fates | None, match: FileMatch, texts: list[str], uncommitted: dict[str, FileAction]
) -> PresentLines:
    """A line goes to its latest writer in this checkout's history."""
    writers: dict[str, tuple[int, int]] = {}
    if fates and match.repository_key:
        linked = lines_of_files(store, match.repository_key, list(match.paths))
        merged = fates.in_history({lines.commit_hash for lines in linked})
        for lines in linked:
            if lines.commit_hash in merged:
                writers |= dict.fromkeys(lines.checksums, (lines.conversation_key, lines.message_number))
    for line, edit in uncommitted.items():
        writers[checksum_of(line)] = edit.conversation_key, edit.message_number or 0
    present: PresentLines = defaultdict(lambda: defaultdict(list))
    for text in filter(is_distinctive, texts):
        if checksum_of(text) in writers:
            key, number = writers[checksum_of(text)]
            present[key][number].append(text)
    return present


def later_names(store: Database, repository_key: int, path: str) -> list[str]:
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
