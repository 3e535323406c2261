"""Turning texts into vectors whose cosine tells how similar they are, and comparing a query with them all."""

import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from cursor_chat_history.linker.embeddings.stored import (
    ModelFiles,
    StoredVectors,
    embedding_count,
    embedding_keys,
    vectors_after,
)
from cursor_chat_history.store import InvalidInputError, Store
from cursor_chat_history.store.search.ranking import Similarity
from cursor_chat_history.store.words import storable

_MOST_TOKENS = 96
_BATCH = 16
_ONLY_ERRORS = 3

_WEIGHT_OF_WHOLE = 0.3
"""The rest goes to a conversation's best passage."""
_MESSAGES_A_BLOCK = 500
_MOST_SMALL_BLOCKS = 200


class Model:
    """Runs an embedding model: any of the sentence-transformers kind, whose tokens' states are averaged."""

    def __init__(self, folder: Path) -> None:
        # Its official builds report to their maker unless they are told not to, before they are loaded.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        files = ModelFiles.in_folder(folder)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _ONLY_ERRORS
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # or it idles at full power
        try:
            tokenizer = Tokenizer.from_file(files.tokenizer)
            tokenizer.padding = None
            tokenizer.truncation = Truncation(_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(files.network, options, ["CPUExecutionProvider"])
            self.dimensions = self._embed([self._tokenizer.encode("test").ids]).shape[1]
        except Exception as error:  # neither library has a base for its errors
            raise InvalidInputError(f"The model in {folder} cannot be run: {str(error)[:200]}") from error

    def vectors(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Give a row of length 1 for each text."""
        tokens = [encoded.ids for encoded in self._tokenizer.encode_batch(list(map(storable, texts)))]
        vectors = np.zeros((len(tokens), self.dimensions), np.float32)
        by_length = sorted(range(len(tokens)), key=lambda index: len(tokens[index]))  # padding costs time
        for start in range(0, len(by_length), _BATCH):
            batch = by_length[start : start + _BATCH]
            vectors[batch] = self._embed([tokens[index] for index in batch])
        return vectors

    @staticmethod
    def as_bytes(vectors: NDArray[np.float32]) -> bytes:
        """Encode vectors for the store. Only direction matters, so each is stretched to fill its bytes."""
        largest = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)
        return bytes(np.round(vectors / largest * 127).astype(np.int8).tobytes())

    def _embed(self, tokens: Sequence[list[int]]) -> NDArray[np.float32]:
        ids = np.zeros((len(tokens), max(map(len, tokens))), np.int64)
        mask = np.zeros_like(ids)
        for row, own in enumerate(tokens):
            ids[row, : len(own)] = own
            mask[row, : len(own)] = 1
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        inputs = {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}
        states = self._session.run(None, inputs)[0]
        return _normalised(np.einsum("btd,bt->bd", states, mask.astype(np.float32)))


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
    """The store's vectors, kept in memory. Only new ones are read from the store."""

    def __init__(self, store: Store, dimensions: int) -> None:
        self._store = store
        self._dimensions = dimensions
        self._clear()

    def similarities(self, query: NDArray[np.float32]) -> dict[int, Similarity]:
        """Give each conversation's similarity to the query, by its key."""
        self._catch_up()
        if not self._sums:
            return {}
        is_current = np.concatenate(self._is_current)
        cosines = np.concatenate([block.cosines(query) for block in self._blocks])[is_current]
        conversations = np.concatenate([block.conversations for block in self._blocks])[is_current]
        messages = np.concatenate([block.messages for block in self._blocks])[is_current]
        highest = np.full(conversations.max(initial=0) + 1, -np.inf, np.float32)
        np.maximum.at(highest, conversations, cosines)
        best = np.flatnonzero(cosines == highest[conversations])

        keys = conversations[best].tolist()
        sums = np.array([self._sums[key] for key in keys]).reshape(-1, self._dimensions)
        of_whole = np.einsum("cd,d->c", sums, query) / np.maximum(np.linalg.norm(sums, axis=1), 1e-6)
        scores = (1 - _WEIGHT_OF_WHOLE) * cosines[best] + _WEIGHT_OF_WHOLE * of_whole
        found = map(Similarity, scores.tolist(), cosines[best].tolist(), messages[best].tolist())
        return dict(zip(keys, found, strict=True))

    def _clear(self) -> None:
        self._blocks: list[_Block] = []
        self._is_current: list[NDArray[np.bool]] = []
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
            self._is_current.append(np.ones(len(block.keys), np.bool))
            self._add_to_sums(block, self._is_current[-1], 1)
            self._last_key = some[-1].key
            self._message_count += len(some)
        if embedding_count(self._store) != self._message_count:
            self._drop_what_has_gone()

    def _drop_what_has_gone(self) -> None:
        keys = np.array([key for key in embedding_keys(self._store) if key <= self._last_key], np.int64)
        is_stored = np.zeros(self._last_key + 1, np.bool)
        is_stored[keys] = True
        for block, is_current in zip(self._blocks, self._is_current, strict=True):
            gone = is_current & ~is_stored[block.keys]
            self._add_to_sums(block, gone, -1)
            is_current &= ~gone
        self._message_count = len(keys)

    def _add_to_sums(self, block: _Block, chosen: NDArray[np.bool], sign: int) -> None:
        vectors = block.unit_vectors(chosen)
        conversations = block.conversations[chosen]
        for key in np.unique(conversations).tolist():
            self._sums[key] = self._sums.get(key, 0) + sign * vectors[conversations == key].sum(axis=0)


def _normalised(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    lengths: NDArray[np.float32] = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)
