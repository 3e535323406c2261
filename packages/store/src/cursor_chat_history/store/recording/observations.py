"""Saving observations, and reading the turns that they are made from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cursor_chat_history.store.database import AMONG, Transaction, listed
from cursor_chat_history.store.schema.instants import from_ms, now, to_ms
from cursor_chat_history.store.schema.message_ids import LAST_NUMBER, message_id, message_range, messages_of
from cursor_chat_history.store.text.redaction import PRIVATE_MARK
from cursor_chat_history.store.timeline_marks import TIMELINE_FILES

# Beside a repository's own files, an agent's plans and scratch files are not work.
_IN_PROJECT = "(files.path NOT NULL OR (SELECT repository_key FROM conversations WHERE key = ?1) IS NULL)"
_EDITS = f"""edits.key, file_key, location, repository_key, action, added, removed, time,
        observation_key NOT NULL
    FROM edits CROSS JOIN files ON files.key = file_key WHERE conversation_key = ?1 AND {_IN_PROJECT}"""


class Unobserved(NamedTuple):
    """Times are epoch milliseconds."""

    key: int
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
    subject: str
    message_numbers: set[int]
    is_mostly_its_own: bool


class NewObservation(NamedTuple):
    time: int
    type: str
    title: str
    last_number: int
    files: Mapping[int, bool]
    """Says of each file's key whether it was modified or only read."""
    edit_keys: Iterable[int]


def unobserved(transaction: Transaction) -> list[Unobserved]:
    # After the clock was put back, the latest time is not that of the last message.
    last_said = f"""SELECT time FROM messages WHERE {messages_of("position", "conversations.key")}
        ORDER BY position DESC LIMIT 1"""
    rows = transaction.rows(
        f"""SELECT key, title, iif(updated_at > ?, coalesce(({last_said}), updated_at), updated_at),
            coalesce(turn_ended_at, 0), closing_words, coalesce(observed_until, 0), observed_count,
            inherited_count
        FROM conversations INDEXED BY conversations_to_observe WHERE unobserved""",
        (to_ms(now()),),
    )
    return [Unobserved(*row) for row in rows]


def steps_since_observed(transaction: Transaction, conversation: Unobserved) -> list[Step]:
    """In order, from the prompt of the first turn that may hold something new."""
    first, last = message_range(conversation.key)
    earliest_new = transaction.value(
        "SELECT min(position) FROM messages WHERE id BETWEEN ? AND ?",
        message_range(conversation.key, max(1, conversation.observed_count)),
    )
    start = transaction.value(
        """SELECT position FROM messages WHERE position BETWEEN ? AND ? AND role = 'user'
        ORDER BY position DESC LIMIT 1""",
        (first, earliest_new),
    )
    rows = transaction.rows(
        f"""SELECT id, id & {LAST_NUMBER}, iif(subagent IS NULL, role, 'tool'), time,
            iif(role IN ('user', 'assistant') OR tool_kind = 'delegate', text, ''),
            tool_kind IS 'delegate', undone
        FROM messages WHERE position BETWEEN ? AND ? AND id & {LAST_NUMBER} > ? ORDER BY position""",
        (start or first, last, conversation.inherited_count),
    )
    steps = {row[0]: Step(*row[1:]) for row in rows}
    if steps:
        _add_deeds(transaction, conversation.key, steps)
    return list(steps.values())


def _add_deeds(transaction: Transaction, conversation_key: int, steps: dict[int, Step]) -> None:
    span = (conversation_key, min(steps), max(steps))
    within = "message_id BETWEEN ?2 AND ?3"
    for id_, *edit in transaction.rows(f"SELECT message_id, {_EDITS} AND {within}", span):
        if id_ in steps:
            steps[id_].edits.append(_turn_edit(*edit))
    for id_, kind, *file in transaction.rows(
        f"""SELECT message_id, kind, file_key, location, repository_key
        FROM touches CROSS JOIN files ON files.key = file_key WHERE {_IN_PROJECT} AND {within}""",
        span,
    ):
        if id_ in steps:
            steps[id_].touches.append((TurnFile(*file), kind))
    query = f"""SELECT message_id, subject FROM commit_claims
        WHERE conversation_key = ?1 AND {within} AND subject NOT NULL"""
    for id_, subject in transaction.rows(query, span):
        if id_ in steps:
            steps[id_].commit_subjects.append(subject)


def _turn_edit(key: int, file_key: int, location: str, repository_key: int | None, *rest: Any) -> TurnEdit:
    return TurnEdit(key, TurnFile(file_key, location, repository_key), *rest)


def first_private_number(transaction: Transaction, conversation_key: int) -> int | None:
    """Of the first prompt that had a `<private>` passage."""
    number: int | None = transaction.value(
        f"""SELECT min(id) & {LAST_NUMBER} FROM messages
        WHERE id BETWEEN ? AND ? AND role = 'user' AND instr(text, ?)""",
        (*message_range(conversation_key), PRIVATE_MARK),
    )
    return number


def committed_work(transaction: Transaction, conversation_key: int) -> list[CommittedWork]:
    """Each commit that holds lines of the conversation, the oldest first."""
    rows = transaction.rows(
        """SELECT message, message_numbers, matched_lines * 2 > total_lines
        FROM links CROSS JOIN commits ON commits.key = commit_key
        WHERE conversation_key = ? AND matched_lines ORDER BY committed_at, commit_hash""",
        (conversation_key,),
    )
    return [
        CommittedWork(message.partition("\n")[0], set(map(int, numbers.split())), bool(is_own))
        for message, numbers, is_own in rows
    ]


def hooked_edits(transaction: Transaction, conversation: Unobserved) -> list[TurnEdit]:
    """New edits that only a hook has told of."""
    query = f"""SELECT {_EDITS} AND message_id IS NULL AND observation_key IS NULL
        AND NOT name {AMONG} ORDER BY time"""
    return [_turn_edit(*row) for row in transaction.rows(query, (conversation.key, listed(TIMELINE_FILES)))]


def save_observation(transaction: Transaction, conversation_key: int, new: NewObservation) -> None:
    local_time = from_ms(new.time).astimezone().isoformat(" ", "minutes")[:16]
    last_message = message_id(conversation_key, new.last_number) if new.last_number else None
    key = transaction.run(
        """INSERT INTO observations (conversation_key, time, local_time, type, title, message_id)
        VALUES (?, ?, ?, ?, ?, ?)""",
        (conversation_key, new.time, local_time, new.type, new.title, last_message),
    ).lastrowid
    transaction.run_many(
        "INSERT INTO observation_files (observation_key, file_key, modified) VALUES (?, ?, ?)",
        [(key, *file) for file in new.files.items()],
    )
    transaction.run(f"UPDATE edits SET observation_key = ? WHERE key {AMONG}", (key, listed(new.edit_keys)))


def mark_observed(
    transaction: Transaction, conversation_key: int, until: int, count: int, *, wholly: bool
) -> None:
    transaction.run(
        """UPDATE conversations
        SET observed_until = ?, observed_count = ?, unobserved = NOT ?, closing_words = NULL
        WHERE key = ?""",
        (until, count, wholly, conversation_key),
    )
