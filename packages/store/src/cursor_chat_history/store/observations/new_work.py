"""What a conversation has done since it was last observed. Times are epoch milliseconds."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.message_ids import LAST_NUMBER, message_range, messages_of, number_of
from cursor_chat_history.store.database.reading import Reading, read
from cursor_chat_history.store.database.sql import Sql
from cursor_chat_history.store.times.instants import now_ms

# Beside a repository's own files, an agent's plans and scratch files are not work.
_IS_IN_PROJECT = (
    "(files.path NOT NULL OR (SELECT repository_key FROM conversations WHERE key = :key) IS NULL)"
)
_BEGINS_TURN = "(role IN ('user', 'notice') AND tool IS NULL AND subagent IS NULL)"


class ObservedSoFar(NamedTuple):
    key: int
    """The conversation's."""
    title: str | None
    active_at: int
    turn_ended_at: int
    closing_words: str | None
    observed_until: int
    observed_count: int
    inherited_count: int


class TurnFile(NamedTuple):
    key: int
    location: str
    repository_key: int | None


class TurnEdit(NamedTuple):
    key: int
    file: TurnFile
    action: str
    added: str
    removed: str
    time: int
    is_observed: bool


@dataclass(slots=True)
class Step:
    """A message with what it did."""

    number: int
    role: str
    """`user` for whatever begins a turn."""
    time: int
    text: str
    delegates: bool
    """It hands a subagent the task in `text`."""
    undone: bool
    edits: list[TurnEdit] = field(default_factory=list)
    touches: list[tuple[TurnFile, str]] = field(default_factory=list)
    """Each with its kind."""
    commit_subjects: list[str] = field(default_factory=list)


class CommittedWork(NamedTuple):
    """A commit that holds lines of the conversation."""

    subject: str
    message_numbers: list[int]
    is_mostly_its_own: bool


class NewWork(NamedTuple):
    steps: list[Step]
    """In order, from the prompt of the first turn that may hold something new."""
    hooked_edits: list[TurnEdit]
    """New edits that only a hook has told of."""
    commits: list[CommittedWork]
    """Oldest first."""
    first_private_number: int | None
    """That of the first prompt that had a `<private>` passage."""


class _Message(NamedTuple):
    id: int
    role: str
    time: int
    text: str
    delegates: bool
    undone: bool


class _Edit(NamedTuple):
    message_id: int | None
    key: int
    file_key: int
    location: str
    repository_key: int | None
    action: str
    added: str
    removed: str
    time: int
    is_observed: bool


class _Touch(NamedTuple):
    message_id: int
    kind: str
    file_key: int
    location: str
    repository_key: int | None


class _Subject(NamedTuple):
    message_id: int
    subject: str


def observed_so_far(store: Database, conversation_keys: Collection[int]) -> list[ObservedSoFar]:
    # After the clock was put back, the latest time is not that of the last message.
    last_said = f"""SELECT time FROM messages WHERE {messages_of("position", "conversations.key")}
        ORDER BY position DESC LIMIT 1"""
    with read(store) as reading:
        return reading.rows(
            ObservedSoFar,
            f"""SELECT key, title,
                iif(updated_at > :now, coalesce(({last_said}), updated_at), updated_at) AS active_at,
                coalesce(turn_ended_at, 0) AS turn_ended_at, closing_words,
                coalesce(observed_until, 0) AS observed_until, observed_count, inherited_count
            FROM conversations
            WHERE key IN :keys""",
            now=now_ms(),
            keys=list(conversation_keys),
        )


def read_new_work(store: Database, conversation: ObservedSoFar) -> NewWork:
    key = conversation.key
    with read(store) as reading:
        steps = _steps(reading, conversation)
        if steps:
            _add_actions(reading, key, steps)
        hooked = _edits(reading, key, Sql("message_id IS NULL AND observation_key IS NULL"))
        return NewWork(
            steps=list(steps.values()),
            hooked_edits=sorted(map(_turn_edit, hooked), key=lambda edit: edit.time),
            commits=_committed_work(reading, key),
            first_private_number=_first_private_number(reading, key),
        )


def _steps(reading: Reading, conversation: ObservedSoFar) -> dict[int, Step]:
    first, last = message_range(conversation.key)
    last_observed, _ = message_range(conversation.key, max(1, conversation.observed_count))
    turn_start = reading.value(
        int,
        f"""SELECT position
        FROM messages
        WHERE {_BEGINS_TURN} AND position BETWEEN :first AND (
            SELECT min(+position) FROM messages WHERE id BETWEEN :last_observed AND :last)
        ORDER BY position DESC
        LIMIT 1""",
        first=first,
        last_observed=last_observed,
        last=last,
    )
    messages = reading.each(
        _Message,
        f"""SELECT id,
            CASE WHEN {_BEGINS_TURN} THEN 'user' WHEN tool IS NULL AND subagent IS NULL THEN role
                ELSE 'tool' END AS role,
            time,
            iif(role IN ('user', 'notice', 'assistant') OR tool_kind = 'delegate', text, '') AS text,
            tool_kind IS 'delegate' AS delegates, undone
        FROM messages
        WHERE position BETWEEN :start AND :last AND id & {LAST_NUMBER} > :inherited
        ORDER BY position""",
        start=turn_start or first,
        last=last,
        inherited=conversation.inherited_count,
    )
    return {
        row.id: Step(number_of(row.id), row.role, row.time, row.text, row.delegates, row.undone)
        for row in messages
    }


def _add_actions(reading: Reading, key: int, steps: dict[int, Step]) -> None:
    is_within = Sql("message_id BETWEEN :first AND :last", first=min(steps), last=max(steps))
    for edit in _edits(reading, key, is_within):
        if edit.message_id in steps:
            steps[edit.message_id].edits.append(_turn_edit(edit))
    touches = reading.each(
        _Touch,
        f"""SELECT message_id, kind, file_key, location, repository_key
        FROM touches
        CROSS JOIN files ON files.key = file_key
        WHERE :is_within AND {_IS_IN_PROJECT}""",
        is_within=is_within,
        key=key,
    )
    for touch in touches:
        if touch.message_id in steps:
            file = TurnFile(touch.file_key, touch.location, touch.repository_key)
            steps[touch.message_id].touches.append((file, touch.kind))
    claims = reading.each(
        _Subject,
        """SELECT message_id, subject
        FROM commit_claims
        WHERE conversation_key = :key AND :is_within AND subject NOT NULL""",
        is_within=is_within,
        key=key,
    )
    for claim in claims:
        if claim.message_id in steps:
            steps[claim.message_id].commit_subjects.append(claim.subject)


def _edits(reading: Reading, key: int, condition: Sql) -> list[_Edit]:
    return reading.rows(
        _Edit,
        f"""SELECT message_id, edits.key, file_key, location, repository_key, action, added, removed, time,
            observation_key NOT NULL AS is_observed
        FROM edits INDEXED BY edits_by_conversation
        CROSS JOIN files ON files.key = file_key
        WHERE conversation_key = :key AND :condition AND {_IS_IN_PROJECT}""",
        key=key,
        condition=condition,
    )


def _turn_edit(row: _Edit) -> TurnEdit:
    file = TurnFile(row.file_key, row.location, row.repository_key)
    return TurnEdit(row.key, file, row.action, row.added, row.removed, row.time, row.is_observed)


def _first_private_number(reading: Reading, key: int) -> int | None:
    first, last = message_range(key)
    query = f"SELECT min(id) & {LAST_NUMBER} FROM messages WHERE id BETWEEN :first AND :last AND saw_private"
    return reading.value(int, query, first=first, last=last)


def _committed_work(reading: Reading, key: int) -> list[CommittedWork]:
    return reading.rows(
        CommittedWork,
        """SELECT substr(message, 1, instr(message || char(10), char(10)) - 1) AS subject, message_numbers,
            matched_lines * 2 > total_lines AS is_mostly_its_own
        FROM links
        CROSS JOIN commits ON commits.key = commit_key
        WHERE conversation_key = :key AND matched_lines
        ORDER BY committed_at, commit_hash""",
        key=key,
    )
