"""Giving new passages their vectors. Only its short writes can hold up a sync."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from cursor_chat_history.linker.meaning.model import Model, as_bytes
from cursor_chat_history.linker.progress import Progress
from cursor_chat_history.store import Store
from cursor_chat_history.store.changes import Advance, advance_consumer, pending_changes
from cursor_chat_history.store.meanings import EMBEDDING, Passages, save_vectors, unindexed_passages

_MESSAGES_A_WRITE = 200


def index_meanings(store: Store, model: Model, model_stamp: str, progress: Progress) -> None:
    """Work through the change log. What was saved before an interruption is not done again."""
    while changes := pending_changes(store, EMBEDDING):
        waiting: dict[int, Passages] = {}
        for done, change in enumerate(changes, start=1):
            waiting |= {
                found.message_id: found for found in unindexed_passages(store, change.key, change.since)
            }
            if len(waiting) < _MESSAGES_A_WRITE and done < len(changes):
                continue
            for batch in _batches(list(waiting.values())):
                if not save_vectors(store, model_stamp, _embedded(model, batch)):
                    return
                progress("Indexing meanings", done, len(changes))
            waiting.clear()
            advance_consumer(store, Advance(EMBEDDING, change.position))


def _batches(messages: list[Passages]) -> Iterator[list[Passages]]:
    for start in range(0, len(messages), _MESSAGES_A_WRITE):
        yield messages[start : start + _MESSAGES_A_WRITE]


def _embedded(model: Model, messages: Sequence[Passages]) -> list[tuple[Passages, bytes]]:
    vectors = model.vectors([text for message in messages for text in message.texts])
    spans = pairwise(accumulate((len(message.texts) for message in messages), initial=0))
    return [
        (message, as_bytes(vectors[start:end])) for message, (start, end) in zip(messages, spans, strict=True)
    ]
