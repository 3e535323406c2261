"""Saving observations, and reading the turns that they are made from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from cursor_chat_history.store.database import AMONG, Transaction, listed
from cursor_chat_history.store.schema.instants import from_ms
from cursor_chat_history.store.schema.message_ids import LAST_NUMBER, message_range, messages_of
from cursor_chat_history.store.timeline_marks import TIMELINE_FILES

# Beside a repository's own files, an agent's plans and scratch files are not work.
_IN_PROJECT = "(files.path NOT NULL OR (SELECT repository_key FROM conversations WHERE key = ?1) IS NULL)"
_EDITS = f"""file_key, location, action, added, removed, time FROM edits
    CROSS JOIN files ON files.key = file_key WHERE conversation_key = ?1 AND {_IN_PROJECT}"""
_FOLDER = "substr(timeline.location, 1, length(timeline.location) - length(timeline.name))"


class Unobserved(NamedTuple):
    """Times are epoch milliseconds."""

    key: int
    title: str | None
    updated_at: int
    turn_ended_at: int
    closing_words: str | None
    observed_until: int
    observed_count: int
    inherited_count: int


class TurnEdit(NamedTuple):
    file_key: int
    location: str
    action: str
    added: str
    removed: str
    time: int


@dataclass(slots=True)
class Step:
    """A message with what it did."""

    number: int
    role: str
    time: int
    time_inferred: bool
    text: str
    delegates: bool
    """It hands a subagent the task in `text`."""
    edits: list[TurnEdit] = field(default_factory=list)
    touches: list[tuple[int, str, str]] = field(default_factory=list)
    """As (file key, location, kind)."""
    commit_subjects: list[str] = field(default_factory=list)


def unobserved(transaction: Transaction) -> list[Unobserved]:
    rows = transaction.rows(
        """SELECT key, title, updated_at, coalesce(turn_ended_at, 0), closing_words,
        coalesce(observed_until, 0),
        observed_count, inherited_count FROM conversations INDEXED BY conversations_to_observe
        WHERE unobserved"""
    )
    return [Unobserved(*row) for row in rows]


def steps_since_observed(transaction: Transaction, conversation: Unobserved) -> list[Step]:
    """From the prompt of the first turn that may hold something new."""
    whole = message_range(conversation.key, conversation.inherited_count + 1)
    start = transaction.value(
        f"""SELECT max(id) FROM messages WHERE id BETWEEN ?1 AND ?2 AND role = 'user'
        AND time <= ?3 AND id & {LAST_NUMBER} <= ?4""",
        (*whole, conversation.observed_until, conversation.observed_count),
    )
    span = start or whole[0], whole[1]
    rows = transaction.rows(
        f"""SELECT id, id & {LAST_NUMBER}, iif(subagent IS NULL, role, 'tool'), time, time_inferred,
        iif(role IN ('user', 'assistant') OR tool_kind = 'delegate', text, ''), tool_kind IS 'delegate'
        FROM messages WHERE id BETWEEN ? AND ?""",
        span,
    )
    steps = {row[0]: Step(*row[1:]) for row in rows}
    within = "message_id BETWEEN ?2 AND ?3"
    for id_, *edit in transaction.rows(
        f"SELECT message_id, {_EDITS} AND {within}", (conversation.key, *span)
    ):
        steps[id_].edits.append(TurnEdit(*edit))
    for id_, file_key, location, kind in transaction.rows(
        f"""SELECT message_id, file_key, location, kind FROM touches CROSS JOIN files ON files.key = file_key
        WHERE {_IN_PROJECT} AND {within}""",
        (conversation.key, *span),
    ):
        steps[id_].touches.append((file_key, location, kind))
    query = f"""SELECT message_id, subject FROM commit_claims
        WHERE conversation_key = ?1 AND {within} AND subject NOT NULL"""
    for id_, subject in transaction.rows(query, (conversation.key, *span)):
        steps[id_].commit_subjects.append(subject)
    return list(steps.values())


def committed_work(transaction: Transaction, conversation_key: int) -> list[tuple[str, set[int]]]:
    """The subject of each commit that holds the conversation's lines, with the messages that wrote them."""
    rows = transaction.rows(
        """SELECT message, message_numbers FROM links CROSS JOIN commits ON commits.key = commit_key
        WHERE conversation_key = ? AND matched_lines * 2 > total_lines ORDER BY committed_at, commit_hash""",
        (conversation_key,),
    )
    return [(message.partition("\n")[0], set(map(int, numbers.split()))) for message, numbers in rows]


def hooked_edits(transaction: Transaction, conversation: Unobserved) -> list[TurnEdit]:
    """New edits that only a hook has told of."""
    query = f"SELECT {_EDITS} AND message_id IS NULL AND time > ? ORDER BY time"
    return [
        TurnEdit(*row) for row in transaction.rows(query, (conversation.key, conversation.observed_until))
    ]


def save_observation(
    transaction: Transaction,
    conversation_key: int,
    time: int,
    type_: str,
    title: str,
    files: Mapping[int, bool],
) -> None:
    """`files` says of each file's key whether it was modified or only read."""
    local_time = from_ms(time).astimezone().isoformat(" ", "minutes")[:16]
    key = transaction.run(
        "INSERT INTO observations VALUES (NULL, ?, ?, ?, ?, ?, 0)",
        (conversation_key, time, local_time, type_, title),
    ).lastrowid
    transaction.run_many(
        "INSERT INTO observation_files VALUES (?, ?, ?)", [(key, *file) for file in files.items()]
    )


def mark_observed(
    transaction: Transaction, conversation_key: int, until: int, count: int, *, wholly: bool
) -> None:
    transaction.run(
        """UPDATE conversations
        SET observed_until = ?, observed_count = ?, unobserved = NOT ?, closing_words = NULL
        WHERE key = ?""",
        (until, count, wholly, conversation_key),
    )


def unannounced(transaction: Transaction) -> list[int]:
    """Some are held back: an agent that has read a timeline could not edit it after we had rewritten it."""
    if not (keys := transaction.column("SELECT key FROM observations WHERE NOT announced")):
        return keys
    held = transaction.column(
        f"""SELECT observation_key FROM conversations INDEXED BY conversations_to_observe
        CROSS JOIN touches ON {messages_of("message_id", "conversations.key")}
        CROSS JOIN files AS timeline ON timeline.key = touches.file_key
        CROSS JOIN files AS beside ON beside.location = {_FOLDER} || beside.name
            AND beside.location BETWEEN {_FOLDER} AND {_FOLDER} || char(1114111)
        CROSS JOIN observation_files ON observation_files.file_key = beside.key
        WHERE unobserved AND message_id & {LAST_NUMBER} > observed_count AND timeline.name {AMONG}""",
        (listed(TIMELINE_FILES),),
    )
    return sorted(set(keys).difference(held))


def mark_announced(transaction: Transaction, keys: Iterable[int]) -> None:
    transaction.run(f"UPDATE observations SET announced = 1 WHERE key {AMONG}", (listed(keys),))
