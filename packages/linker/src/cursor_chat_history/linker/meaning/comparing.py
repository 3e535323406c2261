"""Comparing a query with every vector. They are kept in memory, and only new ones are read from the store."""

from itertools import islice

import numpy as np
from numpy.typing import NDArray

from cursor_chat_history.store import Store
from cursor_chat_history.store.meanings import StoredVectors, meaning_count, meaning_keys, vectors_after
from cursor_chat_history.store.search import Likeness

_WEIGHT_OF_WHOLE = 0.3
"""The rest goes to a conversation's best passage."""
_MESSAGES_A_BLOCK = 500
_MOST_SMALL_BLOCKS = 200


class _Block:
    """The passages of some messages. They stay bytes, since floats would take four times the memory."""

    def __init__(self, rows: list[StoredVectors], dimensions: int) -> None:
        counts = [len(row.vectors) // dimensions for row in rows]
        self.keys = np.repeat([row.key for row in rows], counts)
        self.conversations = np.repeat([row.conversation_key for row in rows], counts)
        self.messages = np.repeat([row.message_id for row in rows], counts)
        self._vectors = np.frombuffer(b"".join(row.vectors for row in rows), np.int8).reshape(-1, dimensions)
        self._lengths = np.maximum(np.linalg.norm(self._vectors.astype(np.float32), axis=1), 1)

    def cosines(self, query: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.asarray(np.einsum("pd,d->p", self._vectors, query, dtype=np.float32) / self._lengths)

    def unit_vectors(self, chosen: NDArray[np.bool]) -> NDArray[np.float32]:
        return np.asarray(self._vectors[chosen] / self._lengths[chosen, None])


class LoadedVectors:
    def __init__(self, store: Store, dimensions: int) -> None:
        self._store = store
        self._dimensions = dimensions
        self._clear()

    def likenesses(self, query: NDArray[np.float32]) -> dict[int, Likeness]:
        self._catch_up()
        if not self._sums:
            return {}
        standing = np.concatenate(self._standing)
        cosines = np.concatenate([block.cosines(query) for block in self._blocks])[standing]
        conversations = np.concatenate([block.conversations for block in self._blocks])[standing]
        messages = np.concatenate([block.messages for block in self._blocks])[standing]
        highest = np.full(conversations.max(initial=0) + 1, -np.inf, np.float32)
        np.maximum.at(highest, conversations, cosines)
        best = np.flatnonzero(cosines == highest[conversations])

        keys = conversations[best].tolist()
        sums = np.array([self._sums[key] for key in keys]).reshape(-1, self._dimensions)
        of_whole = np.einsum("cd,d->c", sums, query) / np.maximum(np.linalg.norm(sums, axis=1), 1e-6)
        scores = (1 - _WEIGHT_OF_WHOLE) * cosines[best] + _WEIGHT_OF_WHOLE * of_whole
        found = map(Likeness, scores.tolist(), cosines[best].tolist(), messages[best].tolist())
        return dict(zip(keys, found, strict=True))

    def _clear(self) -> None:
        self._blocks: list[_Block] = []
        self._standing: list[NDArray[np.bool]] = []
        """For each block, which of its passages the store still has."""
        self._sums: dict[int, NDArray[np.float32]] = {}
        """Of each conversation's vectors. Their direction is its subject as a whole."""
        self._last_key = 0
        self._message_count = 0

    def _catch_up(self) -> None:
        if len(self._blocks) > self._message_count // _MESSAGES_A_BLOCK + _MOST_SMALL_BLOCKS:
            self._clear()
        rows = vectors_after(self._store, self._last_key)
        while some := list(islice(rows, _MESSAGES_A_BLOCK)):
            block = _Block(some, self._dimensions)
            self._blocks.append(block)
            self._standing.append(np.ones(len(block.keys), np.bool))
            self._add_to_sums(block, self._standing[-1], 1)
            self._last_key = some[-1].key
            self._message_count += len(some)
        if meaning_count(self._store) != self._message_count:
            self._drop_what_has_gone()

    def _drop_what_has_gone(self) -> None:
        keys = np.array([key for key in meaning_keys(self._store) if key <= self._last_key], np.int64)
        is_stored = np.zeros(self._last_key + 1, np.bool)
        is_stored[keys] = True
        for block, standing in zip(self._blocks, self._standing, strict=True):
            gone = standing & ~is_stored[block.keys]
            self._add_to_sums(block, gone, -1)
            standing &= ~gone
        self._message_count = len(keys)

    def _add_to_sums(self, block: _Block, chosen: NDArray[np.bool], sign: int) -> None:
        vectors = block.unit_vectors(chosen)
        conversations = block.conversations[chosen]
        for key in np.unique(conversations).tolist():
            self._sums[key] = self._sums.get(key, 0) + sign * vectors[conversations == key].sum(axis=0)
