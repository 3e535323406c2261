"""What the page shows of a conversation besides its messages.

That is what became of each edit, and the pages and the outline for finding one's way in a conversation
that is too long to read at once. The fates themselves are decided in `linker.tracing.fate`.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from cursor_chat_history.linker.git.commands import GitError
from cursor_chat_history.linker.stored_repositories import followed_repositories
from cursor_chat_history.linker.tracing.fate import Fates
from cursor_chat_history.store import NotFoundError, Store
from cursor_chat_history.store.message_ids import LAST_NUMBER, message_id, message_range
from cursor_chat_history.store.read.edits import FileAction, edits_of_conversation
from cursor_chat_history.store.read.messages import current_commits
from cursor_chat_history.store.results import Fate
from cursor_chat_history.store.sqlite import Database, ReadTransaction, read
from cursor_chat_history.web.data.projects import FileListing, Project

_STOP_CHARACTERS = 200

# The prompts with which Claude Code and Cursor start on a plan that the user approved.
_HANDS_OVER_PLAN = """(text GLOB 'Implement the following plan:*'
    OR instr(text, 'Implement the plan as specified, it is attached for your reference.')
    OR instr(text, 'Implement the following to-dos from the plan (the plan is attached'))"""
_STOP_KIND = f"""CASE
    WHEN refused THEN 'refusal'
    WHEN subagent NOT NULL THEN NULL
    WHEN role = 'user' THEN iif(tool IS NULL, 'prompt', 'answer')
    WHEN role != 'notice' THEN NULL
    WHEN {_HANDS_OVER_PLAN} THEN 'plan'
    WHEN position = :opening THEN 'opening'
    END"""
"""What a message is in the outline. `:opening` is the position of the first that is more than a command."""

StopKind: TypeAlias = Literal["prompt", "plan", "opening", "answer", "refusal", "commit"]
"""An `opening` is a notice that began the conversation, such as the task that another agent gave."""


class EditName(NamedTuple):
    """Names one edit within its conversation."""

    message_number: int
    """0 for an edit that only a hook told of."""
    position: int
    """Which of that message's edits it is, from 0."""


class ShownEditFate(NamedTuple):
    """An `EditFate`, with what the page needs to link to the file."""

    fate: Fate | None
    lines_written: int
    lines_left: int
    commit_hash: str | None
    project: Project
    path: str | None
    """The file's name now. None if it is gone, or may not be shown."""
    line: int | None
    texts: list[str]
    """The file's lines, which `line` counts."""


class MessagePage(NamedTuple):
    """Some messages that follow one another. Each is named by its number, which need not tell the order."""

    first: int
    last: int
    skipped: int
    """How many come before `first`."""
    earlier: int | None
    later: int | None
    """The messages just outside the page."""
    final: int
    """The conversation's last message."""


class OutlineStop(NamedTuple):
    """An entry of an outline: what the user said or refused, or a commit at the last message that went in."""

    kind: StopKind
    position: int
    number: int
    text: str
    undone: bool
    tool: str | None
    commit_hash: str | None


class PromptOutline(NamedTuple):
    """The prompts and commits around one message, in order."""

    stops: list[OutlineStop]
    earlier: int | None
    later: int | None
    """The numbers of the nearest prompts that were left out."""

    @property
    def requests(self) -> dict[int, StopKind]:
        """The notices that set the agent to work, by their numbers."""
        return {stop.number: stop.kind for stop in self.stops if stop.kind in ("plan", "opening")}


def edit_fates(
    store: Store, projects: Sequence[Project], conversation_key: int, message_numbers: Collection[int]
) -> dict[EditName, ShownEditFate]:
    """Tell the fate of these messages' edits, other than those in no repository that is still there."""
    by_git_dir = {project.git_dir: project for project in projects if project.exists}
    by_repository = {
        repository.key: _ProjectFates(store, by_git_dir[repository.git_dir])
        for repository in followed_repositories(store)
        if repository.git_dir in by_git_dir
    }
    by_message = defaultdict(list)
    edits = edits_of_conversation(store, conversation_key, message_numbers)
    for edit in sorted(edits, key=lambda edit: edit.edit_key or 0):
        by_message[edit.message_number or 0].append(edit)
    fates = {}
    for number, own_edits in by_message.items():
        for position, edit in enumerate(own_edits):
            if edit.repository_key in by_repository:
                with suppress(GitError):
                    fates[EditName(number, position)] = by_repository[edit.repository_key].of(edit)
    return fates


def page_holding(store: Database, conversation_key: int, number: int | None, size: int) -> MessagePage | None:
    """Cut a conversation into pages of `size` messages, and find the one with this message, or the first.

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
    return MessagePage(
        first=inside[0],
        last=inside[-1],
        skipped=skipped,
        earlier=numbers[0] if before else None,
        later=numbers[-1] if numbers[-1] != inside[-1] else None,
        final=final,
    )


def outline_around(
    store: Database, conversation_key: int, number: int | None, behind: int, ahead: int
) -> PromptOutline:
    """List up to so many of the user's messages before one and from it on, with the commits among them."""
    first, last = message_range(conversation_key)
    with read(store) as transaction:
        here = first if number is None else _position_of(transaction, conversation_key, number)
        opening = _opening_position(transaction, first, last)
        before = _user_stops(transaction, (first, here - 1), opening, "DESC", behind + 1)
        after = _user_stops(transaction, (here, last), opening, "ASC", ahead + 1)
        commits = _commit_stops(transaction, conversation_key)
    earlier = before.pop() if len(before) > behind else None
    later = after.pop() if len(after) > ahead else None
    if earlier:
        commits = [stop for stop in commits if stop.position > earlier.position]
    if later:
        commits = [stop for stop in commits if stop.position < later.position]
    return PromptOutline(
        stops=sorted([*before, *after, *commits], key=lambda stop: stop.position),
        earlier=earlier.number if earlier else None,
        later=later.number if later else None,
    )


class _ProjectFates:
    """The fates of a conversation's edits in one project, with only the paths that the page may show."""

    def __init__(self, store: Store, project: Project) -> None:
        self._store = store
        self._project = project
        self._fates = Fates(store, project.checkout)

    def of(self, edit: FileAction) -> ShownEditFate:
        found = self._fates.of_edit(edit)
        is_shown = found.path in self._shown_paths and os.path.isfile(f"{self._project.top}/{found.path}")
        return ShownEditFate(
            fate=found.fate,
            lines_written=found.lines_written,
            lines_left=found.lines_left,
            commit_hash=found.commit_hash,
            project=self._project,
            path=found.path if is_shown else None,
            line=found.line,
            texts=self._fates.whereabouts.files.file(found.path).version.texts,
        )

    @cached_property
    def _shown_paths(self) -> set[str]:
        return set(FileListing(self._store, self._project).paths())


def _position_of(transaction: ReadTransaction, conversation_key: int, number: int) -> int:
    position = None
    if 0 < number <= LAST_NUMBER:
        query = "SELECT position FROM messages WHERE id = :id"
        position = transaction.value(int, query, id=message_id(conversation_key, number))
    if position is None:
        raise NotFoundError(f"This conversation has no message {number}.")
    return position


def _opening_position(transaction: ReadTransaction, first: int, last: int) -> int | None:
    return transaction.value(
        int,
        """SELECT position FROM messages
        WHERE position BETWEEN :first AND :last AND tool IS NOT 'file-history'
            AND NOT (role = 'notice' AND text GLOB '/*')
        ORDER BY position
        LIMIT 1""",
        first=first,
        last=last,
    )


def _user_stops(
    transaction: ReadTransaction, positions: tuple[int, int], opening: int | None, direction: str, limit: int
) -> list[OutlineStop]:
    return transaction.rows(
        OutlineStop,
        f"""SELECT {_STOP_KIND} AS kind, position, id & {LAST_NUMBER} AS number,
            substr(text, 1, :longest) AS text, undone, tool, NULL AS commit_hash
        FROM messages
        WHERE position BETWEEN :start AND :end AND kind NOT NULL
        ORDER BY position {direction}
        LIMIT :limit""",
        longest=_STOP_CHARACTERS,
        start=positions[0],
        end=positions[1],
        opening=opening,
        limit=limit,
    )


def _commit_stops(transaction: ReadTransaction, conversation_key: int) -> list[OutlineStop]:
    """List the conversation's commits. One that was linked by hand names no message, and comes last."""
    first, last = message_range(conversation_key, first=0)
    return transaction.rows(
        OutlineStop,
        f"""SELECT 'commit' AS kind, coalesce(position, :last) AS position,
            coalesce(id & {LAST_NUMBER}, 0) AS number,
            substr(message, 1, instr(message || char(10), char(10)) - 1) AS text, 0 AS undone,
            NULL AS tool, commit_hash
        FROM links
        CROSS JOIN commits ON commits.key = commit_key
        LEFT JOIN messages ON id = :first + (SELECT max(value) FROM json_each(message_numbers))
        WHERE conversation_key = :key AND commit_key IN :current
        ORDER BY authored_at""",
        first=first,
        last=last,
        key=conversation_key,
        current=list(current_commits(transaction, conversation_key)),
    )
