"""A conversation turn by turn: which turns are this project's, and which had their work committed.

Both follow from the files and folders that each message used. The queries for those are here too.
"""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from cursor_chat_history.linker.disclosure.boundary import ProjectBoundary
from cursor_chat_history.store import Store
from cursor_chat_history.store.message_ids import LAST_NUMBER, NUMBER_BITS, message_id, message_range
from cursor_chat_history.store.read.messages import IS_PROMPT
from cursor_chat_history.store.sqlite import Database, ReadTransaction, read


class PathUse(NamedTuple):
    """A file or a folder that a message edited, read, named or ran in."""

    message_number: int | None
    """An edit that only a hook reported goes with the last message before it, if there is one."""
    kind: str
    """`edit`, `folder` or a kind of touch."""
    location: str
    repository_key: int | None
    path: str | None
    has_lines: bool
    """It is an edit whose added lines a commit could be seen to hold."""


class MessageFlags(NamedTuple):
    """What the rule needs to know of a message, apart from its text."""

    number: int
    is_prompt: bool
    is_spoken: bool
    undone: bool
    saw_private: bool


class ConversationWork(NamedTuple):
    """A conversation's messages, and where each of them worked."""

    messages: list[MessageFlags]
    """In the conversation's order."""
    path_uses: list[PathUse]
    workspace: str | None
    repository_key: int | None
    """The key of the workspace's repository."""
    inherited_count: int
    """How many opening messages it copied, if it is a fork."""
    visited: list[str]
    """Every path that it went to or had attached, whether or not it is known which message did."""


class LinkedFile(NamedTuple):
    """A file of a commit that a conversation is linked to."""

    commit_hash: str
    path: str
    writers: list[int]
    """The messages whose lines it holds. 0 stands for the edits that only a hook reported."""
    evidence: list[int]
    """The messages that the link rests on."""


@dataclass
class _Turn:
    """A prompt and all that follows it up to the next, with where it worked."""

    numbers: list[int] = field(default_factory=list)
    """The numbers of its messages that were not rewound."""
    worked_here: bool = False
    worked_elsewhere: bool = False
    edits: list[PathUse] = field(default_factory=list)
    """Its edits of this project's files that were not rewound."""


class _ConversationColumns(NamedTuple):
    workspace_root: str | None
    repository_key: int | None
    inherited_count: int


class Turns:
    """One conversation as one project sees it. Messages are given by their numbers."""

    def __init__(self, store: Store, project: ProjectBoundary, conversation_key: int) -> None:
        work = read_work(store, conversation_key)
        self._turns = _split_into_turns(work, project)
        self.current = {number for turn in self._turns for number in turn.numbers}
        """The messages that were not rewound."""
        self.own_and_current: set[int] = set()
        """Those of them that are this project's."""
        if _belongs_to(project, conversation_key, work):
            self.own_and_current = _own_messages(self._turns)
        before = takewhile(lambda message: not message.saw_private, work.messages)
        self.before_private = {message.number for message in before}
        """Those that came before any private passage. The agent may repeat one from then on."""
        self.spoken = {message.number for message in work.messages if message.is_spoken}
        """The prompts, the replies and the subagents' tasks."""
        self.inherited_count = work.inherited_count
        self.has_rewind = any(message.undone for message in work.messages)

    def turn_of(self, number: int) -> list[int]:
        """Give the current messages of the turn that has this one."""
        return next((turn.numbers for turn in self._turns if number in turn.numbers), [number])

    def committed(self, files: Sequence[LinkedFile], originals_files: Sequence[LinkedFile]) -> set[int]:
        """Pick the turns whose edits reached these files. One with none goes with the next that edits.

        The turns that a fork copied are linked to their commits only in the original.
        """
        by_path = defaultdict(list)
        for file in files:
            by_path[file.path].append(file)
        proven = {number for file in files for number in (*file.writers, *file.evidence)}
        proven.update(
            number for file in originals_files for number in file.writers if number <= self.inherited_count
        )
        numbers = set()
        is_committed = True
        for turn in reversed(self._turns):
            if not proven.isdisjoint(turn.numbers):
                is_committed = True
            elif turn.edits:
                is_committed = any(
                    _may_be_committed_in(edit, by_path[edit.path or ""]) for edit in turn.edits
                )
            if is_committed:
                numbers.update(turn.numbers)
        return numbers


def _split_into_turns(work: ConversationWork, project: ProjectBoundary) -> list[_Turn]:
    """Group the messages by prompt, and note where each turn worked."""
    turns = [_Turn()]
    turn_of: dict[int | None, _Turn] = {None: turns[0]}
    undone = set()
    for message in work.messages:
        if message.is_prompt:
            turns.append(_Turn())
        turn_of[message.number] = turns[-1]
        if message.undone:
            undone.add(message.number)
        else:
            turns[-1].numbers.append(message.number)
    for use in work.path_uses:
        if use.kind == "open":
            continue  # the editor had it open, which is no work
        turn = turn_of[use.message_number]
        owner = project.owner_of(_folder_of(use), use.repository_key, is_work=use.kind == "edit")
        turn.worked_here |= owner == "this project"
        turn.worked_elsewhere |= owner == "another project"
        if owner == "this project" and use.kind == "edit" and use.message_number not in undone:
            turn.edits.append(use)
    return turns


def _folder_of(use: PathUse) -> str:
    return use.location if use.kind == "folder" else posixpath.dirname(use.location)


def _belongs_to(project: ProjectBoundary, conversation_key: int, work: ConversationWork) -> bool:
    """Tell whether any of the conversation can be known to be this project's."""
    if not project.has_conversation(conversation_key, work.repository_key):
        return False
    if (
        work.repository_key
        and project.owner_of(work.workspace or "", work.repository_key, is_work=True) == "another project"
    ):
        return False
    # Earlier releases did not note which turn ran a command elsewhere, and the source may be gone.
    known_tops = {project.top_of(use.repository_key) for use in work.path_uses}
    return known_tops.issuperset(filter(None, map(project.other_repository_at, work.visited)))


def _own_messages(turns: list[_Turn]) -> set[int]:
    """Give the numbers of the messages in this project's turns.

    A turn of mere talk may be about the work before it or after it, so both must be this project's.
    """
    foreign = set()
    for order in (range(len(turns)), reversed(range(len(turns)))):
        is_elsewhere = False
        for index in order:
            turn = turns[index]
            if turn.worked_here or turn.worked_elsewhere:
                is_elsewhere = turn.worked_elsewhere
            if is_elsewhere:
                foreign.add(index)
    return {number for index, turn in enumerate(turns) if index not in foreign for number in turn.numbers}


def _may_be_committed_in(edit: PathUse, files: list[LinkedFile]) -> bool:
    """Tell whether an edit may be in one of these files. With no lines to compare, any of them will do."""
    return any(not (edit.has_lines and file.writers) for file in files)


def read_work(store: Database, conversation_key: int) -> ConversationWork:
    """Read a conversation's messages, and the files and folders that they used."""
    first, last = message_range(conversation_key)
    with read(store) as transaction:
        messages = transaction.rows(
            MessageFlags,
            f"""SELECT id & {LAST_NUMBER} AS number, {IS_PROMPT} AS is_prompt,
                role IN ('user', 'notice', 'assistant') OR tool_kind IS 'delegate' AS is_spoken,
                undone, saw_private
            FROM messages
            WHERE position BETWEEN :first AND :last
            ORDER BY position""",
            first=first,
            last=last,
        )
        query = "SELECT workspace_root, repository_key, inherited_count FROM conversations WHERE key = :key"
        conversation = transaction.only(_ConversationColumns, query, key=conversation_key)
        visited = transaction.column(
            str,
            """SELECT location FROM visits WHERE conversation_key = :key
            UNION
            SELECT location FROM conversation_files CROSS JOIN files ON files.key = file_key
            WHERE conversation_key = :key AND kind IN ('attached', 'folder')""",
            key=conversation_key,
        )
        return ConversationWork(
            messages=messages,
            path_uses=_read_path_uses(transaction, conversation_key),
            workspace=conversation.workspace_root,
            repository_key=conversation.repository_key,
            inherited_count=conversation.inherited_count,
            visited=visited,
        )


def _read_path_uses(transaction: ReadTransaction, conversation_key: int) -> list[PathUse]:
    first, last = message_range(conversation_key)
    return transaction.rows(
        PathUse,
        f"""SELECT message_id & {LAST_NUMBER} AS message_number, kind,
            location, repository_key, path, has_lines
        FROM (
            SELECT
                coalesce(message_id, (
                    SELECT id FROM messages
                    WHERE position BETWEEN :first AND :last AND messages.time <= edits.time
                    ORDER BY position DESC LIMIT 1)) AS message_id,
                'edit' AS kind, file_key, message_id NOT NULL AND added != '' AS has_lines
            FROM edits WHERE conversation_key = :key
            UNION ALL
            SELECT message_id, kind, file_key, 0 FROM touches WHERE message_id BETWEEN :first AND :last
            UNION ALL
            SELECT message_id, 'folder', file_key, 0
            FROM message_folders WHERE message_id BETWEEN :first AND :last)
        CROSS JOIN files ON files.key = file_key""",
        key=conversation_key,
        first=first,
        last=last,
    )


def message_text(store: Database, conversation_key: int, number: int) -> str:
    with read(store) as transaction:
        query = "SELECT text FROM messages WHERE id = :id"
        return transaction.value(str, query, id=message_id(conversation_key, number)) or ""


def given_title(store: Database, conversation_key: int) -> str:
    with read(store) as transaction:
        query = "SELECT title FROM conversations WHERE key = :key"
        return transaction.value(str, query, key=conversation_key) or ""


def linked_files(store: Database, conversation_key: int) -> list[LinkedFile]:
    """List the files of every commit that a conversation is linked to."""
    with read(store) as transaction:
        return transaction.rows(
            LinkedFile,
            """SELECT commit_hash, link_files.path,
                (SELECT json_group_array(message_number) FROM link_lines
                    WHERE link_lines.link_key = links.key AND link_lines.path = link_files.path) AS writers,
                message_numbers AS evidence
            FROM links
            CROSS JOIN commits ON commits.key = commit_key
            CROSS JOIN link_files ON link_files.link_key = links.key
            WHERE conversation_key = :key""",
            key=conversation_key,
        )


def forks_of(store: Database, conversation_key: int) -> dict[str, int]:
    """Give the id and the key of each other conversation that has one of this one's prompts.

    It finds more than the store's own search for forks, since one that is missed could publish what was
    dropped: it takes any agent's conversations, and those whose times are not known.
    """
    first, last = message_range(conversation_key)
    with read(store) as transaction:
        return transaction.mapping(
            str,
            int,
            f"""SELECT DISTINCT conversation_id, key
            FROM messages AS own
            CROSS JOIN messages AS other ON other.digest = own.digest AND other.role IN ('user', 'notice')
            CROSS JOIN conversations ON key = other.id >> {NUMBER_BITS}
            WHERE own.id BETWEEN :first AND :last AND own.role IN ('user', 'notice') AND key != :key
            -- With no clock, any two chats share a "go on". Only the opening tells of a fork then.
            AND (NOT own.time_inferred OR own.position = :first)""",
            first=first,
            last=last,
            key=conversation_key,
        )


def messages_shared_with(store: Database, conversation_key: int, other_keys: Collection[int]) -> set[int]:
    """Give the numbers of the messages that one of these other conversations has too."""
    first, last = message_range(conversation_key)
    shared: set[int] = set()
    with read(store) as transaction:
        for other in other_keys:
            shared.update(
                transaction.column(
                    int,
                    f"""SELECT id & {LAST_NUMBER} FROM messages
                    WHERE id BETWEEN :first AND :last
                    AND text IN (SELECT text FROM messages WHERE id BETWEEN :start AND :end)""",
                    first=first,
                    last=last,
                    start=message_id(other, 1),
                    end=message_id(other, LAST_NUMBER),
                )
            )
    return shared
