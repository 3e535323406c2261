"""Turning the index of embeddings on and off, and giving new passages their vectors.

A conversation's passages are its title, and the openings of its prompts, plans and replies. Only the short
writes here can hold up a sync. This module must load without the `meaning` extra.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from cursor_chat_history.linker.embeddings.stored import EMBEDDING, EmbeddingSettings
from cursor_chat_history.linker.results import Progress
from cursor_chat_history.store import Store
from cursor_chat_history.store.change_log import Advance, pending_changes
from cursor_chat_history.store.message_ids import message_id, message_range
from cursor_chat_history.store.repair.redact_again import reset_embeddings
from cursor_chat_history.store.sqlite import Database, read
from cursor_chat_history.store.words import prose_of
from cursor_chat_history.store.write.change_log import advance_consumer, subscribe, unsubscribe
from cursor_chat_history.store.write.transaction import WriteTransaction, write

if TYPE_CHECKING:
    from cursor_chat_history.linker.embeddings.model import Model

_MESSAGES_A_WRITE = 200

_CHARACTERS_READ = 6000
_STRIDE = 380
_OVERLAP = 40
_SHORTEST_SEQUEL = 100
_SHORTEST = {"title": 1, "user": 25, "assistant": 100, "plan": 25}
_MOST_PASSAGES = {"title": 1, "user": 2, "assistant": 2, "plan": 3}
_MARKUP = re.compile(r"[*#`|]+")


class _Passages(NamedTuple):
    """The passages of one message."""

    conversation_key: int
    conversation_id: str
    message_id: int
    texts: list[str]

    @property
    def checksum(self) -> int:
        return crc32("\n".join(self.texts).encode(errors="replace"))


class _ConversationRow(NamedTuple):
    conversation_id: str
    title: str | None
    inherited_count: int


class _MessageText(NamedTuple):
    id: int
    kind: str
    text: str


def choose_model(store: Database, settings: EmbeddingSettings | None) -> None:
    """Turn the index on with a model, or off with None. The vectors stay only if they are that model's."""
    with write(store) as transaction:
        stamp_before = transaction.value(str, "SELECT model_stamp FROM meaning_settings")
        transaction.delete("meaning_settings")
        if settings:
            transaction.add("meaning_settings", **settings._asdict())
        if settings is None or settings.model_stamp != stamp_before:
            reset_embeddings(transaction)
        _subscribe_while_on(transaction)


def update_embedding_subscription(store: Database) -> None:
    """Have the log keep changes for the index if that is on. A recovered store may have lost the row."""
    with write(store) as transaction:
        _subscribe_while_on(transaction)


def index_embeddings(store: Store, model: "Model", model_stamp: str, progress: Progress) -> None:
    """Embed what the change log tells of. What was saved before an interruption is not done again."""
    while changes := pending_changes(store, EMBEDDING):
        waiting: dict[int, _Passages] = {}
        for done, change in enumerate(changes, start=1):
            waiting |= {
                found.message_id: found for found in _unindexed_passages(store, change.key, change.since)
            }
            if len(waiting) < _MESSAGES_A_WRITE and done < len(changes):
                continue
            for batch in _batches(list(waiting.values())):
                if not _save_vectors(store, model_stamp, _embedded(model, batch)):
                    return
                progress("Indexing meanings", done, len(changes))
            waiting.clear()
            advance_consumer(store, Advance(EMBEDDING, change.position))


def _subscribe_while_on(transaction: WriteTransaction) -> None:
    if transaction.exists("SELECT 1 FROM meaning_settings"):
        subscribe(transaction, EMBEDDING)
    else:
        unsubscribe(transaction, EMBEDDING)


def _unindexed_passages(store: Database, conversation_key: int, since: int | None) -> list[_Passages]:
    """List the passages from this time on that are new or changed. A fork's copy is left out."""
    with read(store) as transaction:
        conversation = transaction.row(
            _ConversationRow,
            """SELECT conversation_id, coalesce(title, work_title) AS title, inherited_count
            FROM conversations WHERE key = :key""",
            key=conversation_key,
        )
        if conversation is None:
            return []
        first, last = message_range(conversation_key, conversation.inherited_count + 1)
        messages = transaction.rows(
            _MessageText,
            """SELECT id, iif(role IN ('user', 'assistant'), role, 'plan') AS kind,
                substr(text, 1, :most) AS text
            FROM messages
            WHERE id BETWEEN :first AND :last AND time >= :since AND subagent IS NULL
            AND (role IN ('user', 'assistant', 'notice') OR tool_kind = 'plan')""",
            most=_CHARACTERS_READ,
            first=first,
            last=last,
            since=since or 0,
        )
        messages.insert(0, _MessageText(message_id(conversation_key, 0), "title", conversation.title or ""))
        query = "SELECT message_id, checksum FROM meanings WHERE message_id IN :ids"
        indexed = transaction.mapping(int, int, query, ids=[message.id for message in messages])
    found = (
        _Passages(conversation_key, conversation.conversation_id, message.id, _cut_into_passages(message))
        for message in messages
    )
    return [
        passages
        for passages in found
        if passages.texts and passages.checksum != indexed.get(passages.message_id)
    ]


def _cut_into_passages(message: _MessageText) -> list[str]:
    prose = " ".join(_MARKUP.sub(" ", prose_of(message.text)).split())
    # A character of a script without spaces says as much as several letters, and takes as many bytes.
    if len(prose.encode(errors="replace")) < _SHORTEST[message.kind]:
        return []
    starts = range(0, _MOST_PASSAGES[message.kind] * _STRIDE, _STRIDE)
    pieces = [prose[start : start + _STRIDE + _OVERLAP] for start in starts]
    return [pieces[0], *(piece for piece in pieces[1:] if len(piece) > _SHORTEST_SEQUEL)]


def _batches(messages: list[_Passages]) -> Iterator[list[_Passages]]:
    for start in range(0, len(messages), _MESSAGES_A_WRITE):
        yield messages[start : start + _MESSAGES_A_WRITE]


def _embedded(model: "Model", messages: Sequence[_Passages]) -> list[tuple[_Passages, bytes]]:
    vectors = model.vectors([text for message in messages for text in message.texts])
    spans = pairwise(accumulate((len(message.texts) for message in messages), initial=0))
    return [
        (message, model.as_bytes(vectors[start:end]))
        for message, (start, end) in zip(messages, spans, strict=True)
    ]


def _save_vectors(store: Database, model_stamp: str, embedded: Sequence[tuple[_Passages, bytes]]) -> bool:
    """Save vectors, except of what was forgotten meanwhile. Returns False if the model has changed."""
    with write(store) as transaction:
        if transaction.value(str, "SELECT model_stamp FROM meaning_settings") != model_stamp:
            return False
        still_stored = transaction.mapping(
            int,
            str,
            "SELECT key, conversation_id FROM conversations WHERE key IN :keys",
            keys={passages.conversation_key for passages, _ in embedded},
        )
        rows = [
            {
                "conversation_key": passages.conversation_key,
                "message_id": passages.message_id,
                "checksum": passages.checksum,
                "vectors": vectors,
            }
            for passages, vectors in embedded
            if still_stored.get(passages.conversation_key) == passages.conversation_id
        ]
        transaction.add_all("meanings", rows, "REPLACE")
    return True
