"""What became of each single edit, and where its lines are now."""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import committed_lines
from cursor_chat_history.linker.git.commands import GitError
from cursor_chat_history.linker.lines.fates import Fates
from cursor_chat_history.linker.viewing.listings import Listing
from cursor_chat_history.linker.viewing.projects import Project
from cursor_chat_history.store import Store
from cursor_chat_history.store.answers import Fate
from cursor_chat_history.store.links import (
    FileAction,
    StoredLink,
    conversation_links,
    edits_of_conversation,
    has_unknown_commits,
)
from cursor_chat_history.store.overviews import committed_lines_of
from cursor_chat_history.store.repositories import followed_repositories
from cursor_chat_history.store.text import as_source, checksum_of, without_layout

# A smaller share of an edit's lines could be there by chance.
_ENOUGH = 0.5


class EditName(NamedTuple):
    message_number: int
    """0 for an edit that only a hook told of."""
    place: int
    """Which of that message's edits it is, from 0."""


class EditFate(NamedTuple):
    fate: Fate | None
    """None if it cannot be told."""
    lines_written: int
    lines_left: int
    """Lines such as `}` are not counted."""
    commit_hash: str | None
    project: Project
    path: str | None
    """The file's name now. None if it is gone, or may not be shown."""
    line: int | None


def edit_fates(
    store: Store, projects: Sequence[Project], conversation_key: int, message_numbers: Collection[int]
) -> dict[EditName, EditFate]:
    """Tell the fate of these messages' edits, other than those in no repository that is still there."""
    by_git_dir = {project.git_dir: project for project in projects if project.exists}
    judges = {
        repository.key: _EditFates(store, by_git_dir[repository.git_dir], conversation_key)
        for repository in followed_repositories(store)
        if repository.git_dir in by_git_dir
    }
    by_message = defaultdict(list)
    edits = edits_of_conversation(store, conversation_key, message_numbers)
    for edit in sorted(edits, key=lambda edit: edit.edit_key or 0):
        by_message[edit.message_number or 0].append(edit)
    fates = {}
    for number, own_edits in by_message.items():
        for place, edit in enumerate(own_edits):
            if edit.repository_key in judges:
                with suppress(GitError):
                    fates[EditName(number, place)] = judges[edit.repository_key].of_edit(edit)
    return fates


class _EditFates(Fates):
    """Sees one conversation's edits from one checkout."""

    def __init__(self, store: Store, project: Project, conversation_key: int) -> None:
        super().__init__(store, project.checkout)
        self._project = project
        self._conversation_key = conversation_key
        self._numbers: dict[str, dict[str, int]] = {}
        self._joined_texts: dict[str, str] = {}
        self._at_head: dict[str, str] = {}

    def of_edit(self, edit: FileAction) -> EditFate:
        location = self._location_now(edit.path)
        path = location.removeprefix(f"{self._project.top}/")
        edit = edit.seen_against(self._text(location))
        written = edit.lines.added.distinctive
        left = self._found_in(location, written)
        commits = self._commits_with(edit)
        merged = [commit_hash for commit_hash in commits if commit_hash in self._merged]
        numbers = [self._line_numbers(location).get(line) for line in sorted(left, key=len, reverse=True)]
        return EditFate(
            fate=self._fate_of_edit(edit, path, is_merged=bool(merged), is_committed=bool(commits)),
            lines_written=len(written),
            lines_left=len(left),
            commit_hash=next(iter(merged or commits), None),
            project=self._project,
            path=path if path in self._shown_paths and os.path.isfile(location) else None,
            line=next(filter(None, numbers), None),
        )

    def _fate_of_edit(
        self, edit: FileAction, path: str, *, is_merged: bool, is_committed: bool
    ) -> Fate | None:
        share = _share_in_effect(edit, self._joined(f"{self._project.top}/{path}"))
        if share is None:
            return None
        if is_merged:
            return "present" if share else "replaced"
        if share >= _ENOUGH:
            share_at_head = _share_in_effect(edit, self._joined_at_head(path)) or 0
            return "uncommitted" if share_at_head < share else "present"
        if is_committed:
            return "unmerged"
        is_in_own_worktree = os.path.isfile(edit.location) and (
            (_share_in_effect(edit, self._joined(edit.location)) or 0) >= _ENOUGH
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
            if written and len(written & checksums) >= _ENOUGH * len(written):
                commits.append(commit_hash)
        return commits

    def _found_in(self, location: str, lines: Collection[str]) -> list[str]:
        joined = self._joined(location)
        return [line for line in lines if line in joined]

    def _line_numbers(self, location: str) -> dict[str, int]:
        """Give where each line first occurs, by the line without its layout."""
        if location not in self._numbers:
            numbered = list(enumerate(without_layout(self._text(location)), start=1))
            self._numbers[location] = {line: number for number, line in reversed(numbered)}
        return self._numbers[location]

    def _joined(self, location: str) -> str:
        """A line may have been rewrapped, or be a part of a line, so it is looked for in them all as one."""
        if location not in self._joined_texts:
            self._joined_texts[location] = "".join(without_layout(self._text(location)))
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
        return self.in_history([link.commit_hash for link in self._links])

    @cached_property
    def _committed(self) -> dict[str, dict[str, set[str]]]:
        """The checksums of the conversation's lines, by path and then by commit."""
        committed: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for lines in committed_lines_of(self._store, self._conversation_key):
            committed[lines.path][lines.commit_hash].update(lines.checksums)
        return committed

    @cached_property
    def _made_unknown_commits(self) -> bool:
        return has_unknown_commits(self._store, self._conversation_key)

    @cached_property
    def _shown_paths(self) -> set[str]:
        return set(Listing(self._store, self._project).paths())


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
