"""What became of each single edit, and where its lines are now."""

# MERGED linker.viewing.edit_fates: What became of each single edit, and where its lines are now.
# MERGED store.overviews.outlines: Finding one's way in a conversation that is too long to read at once.

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import committed_lines
from cursor_chat_history.linker.git.commands import GitError
from cursor_chat_history.linker.linking.queries import has_unknown_commits
from cursor_chat_history.linker.why.fate import Fates
from cursor_chat_history.store import NotFoundError, Store
from cursor_chat_history.store.checksums import checksum_of, without_layout
from cursor_chat_history.store.code_lines import as_source
from cursor_chat_history.store.message_ids import LAST_NUMBER, message_id, message_range
from cursor_chat_history.store.read.edits import FileAction, edits_of_conversation
from cursor_chat_history.store.read.links import StoredLink, conversation_links
from cursor_chat_history.store.read.messages import standing_commits
from cursor_chat_history.store.read.repositories import followed_repositories
from cursor_chat_history.store.results import Fate
from cursor_chat_history.store.sqlite import Database, ReadTransaction, read
from cursor_chat_history.web.data.overview import committed_lines_of
from cursor_chat_history.web.data.projects import Listing, Project

# A smaller share of an edit's lines could be there by chance.
_ENOUGH = 0.5

_STOP_CHARACTERS = 200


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


class Part(NamedTuple):
    """Some messages that follow one another. Each is named by its number, which need not tell its place."""

    first: int
    last: int
    skipped: int
    """How many come before `first`."""
    earlier: int | None
    later: int | None
    """The messages just outside the part."""
    final: int
    """The conversation's last message."""


class Stop(NamedTuple):
    """A prompt, or a commit at the last message that went into it."""

    position: int
    number: int
    text: str
    undone: bool
    commit_hash: str | None


class Outline(NamedTuple):
    stops: list[Stop]
    earlier: int | None
    later: int | None
    """The numbers of the nearest prompts that were left out."""


def part_holding(store: Database, conversation_key: int, number: int | None, size: int) -> Part | None:
    """Cut a conversation into parts of `size` messages, and find the one with this message, or the first.

    None if it has no messages.
    """
    first, last = message_range(conversation_key)
    with read(store) as transaction:
        here = first if number is None else _position_of(transaction, conversation_key, number)
        query = "SELECT count(*) FROM messages WHERE position >= :first AND position < :here"
        skipped = transaction.count(query, first=first, here=here) // size * size
        before = min(skipped, 1)
        in_order = f"SELECT id & {LAST_NUMBER} FROM messages WHERE position BETWEEN :first AND :last"
        numbers = transaction.column(
            int,
            f"{in_order} ORDER BY position LIMIT :limit OFFSET :offset",
            first=first,
            last=last,
            limit=before + size + 1,
            offset=skipped - before,
        )
        final = transaction.count(f"{in_order} ORDER BY position DESC LIMIT 1", first=first, last=last)
    if not numbers:
        return None
    inside = numbers[before : before + size]
    return Part(
        first=inside[0],
        last=inside[-1],
        skipped=skipped,
        earlier=numbers[0] if before else None,
        later=numbers[-1] if numbers[-1] != inside[-1] else None,
        final=final,
    )


def outline_around(store: Database, conversation_key: int, number: int | None, reach: int) -> Outline:
    """List up to `reach` prompts on either side of a message, with the commits among them."""
    first, last = message_range(conversation_key)
    with read(store) as transaction:
        here = first if number is None else _position_of(transaction, conversation_key, number)
        before = _prompts(transaction, first, here - 1, "DESC", reach + 1)
        after = _prompts(transaction, here, last, "ASC", reach + 1)
        commits = _commits(transaction, conversation_key)
    earlier = before.pop() if len(before) > reach else None
    later = after.pop() if len(after) > reach else None
    if earlier:
        commits = [stop for stop in commits if stop.position > earlier.position]
    if later:
        commits = [stop for stop in commits if stop.position < later.position]
    return Outline(
        stops=sorted([*before, *after, *commits], key=lambda stop: stop.position),
        earlier=earlier.number if earlier else None,
        later=later.number if later else None,
    )


def _position_of(transaction: ReadTransaction, conversation_key: int, number: int) -> int:
    position = None
    if 0 < number <= LAST_NUMBER:
        query = "SELECT position FROM messages WHERE id = :id"
        position = transaction.value(int, query, id=message_id(conversation_key, number))
    if position is None:
        raise NotFoundError(f"This conversation has no message {number}.")
    return position


def _prompts(transaction: ReadTransaction, start: int, end: int, direction: str, limit: int) -> list[Stop]:
    return transaction.rows(
        Stop,
        f"""SELECT position, id & {LAST_NUMBER} AS number, substr(text, 1, :longest) AS text, undone,
            NULL AS commit_hash
        FROM messages
        WHERE position BETWEEN :start AND :end AND role = 'user' AND tool IS NULL AND subagent IS NULL
        ORDER BY position {direction}
        LIMIT :limit""",
        longest=_STOP_CHARACTERS,
        start=start,
        end=end,
        limit=limit,
    )


def _commits(transaction: ReadTransaction, conversation_key: int) -> list[Stop]:
    """One that was linked by hand names no message, and comes last."""
    first, last = message_range(conversation_key, first=0)
    return transaction.rows(
        Stop,
        f"""SELECT coalesce(position, :last) AS position, coalesce(id & {LAST_NUMBER}, 0) AS number,
            substr(message, 1, instr(message || char(10), char(10)) - 1) AS text, 0 AS undone, commit_hash
        FROM links
        CROSS JOIN commits ON commits.key = commit_key
        LEFT JOIN messages ON id = :first + (SELECT max(value) FROM json_each(message_numbers))
        WHERE conversation_key = :key AND commit_key IN :standing
        ORDER BY authored_at""",
        first=first,
        last=last,
        key=conversation_key,
        standing=list(standing_commits(transaction, conversation_key)),
    )
