"""Turning texts into vectors whose cosine tells how alike they are."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from cursor_chat_history.linker.meaning.model_files import ModelFiles
from cursor_chat_history.store import InvalidInputError
from cursor_chat_history.store.text import storable

_MOST_TOKENS = 96
_BATCH = 16
_ONLY_ERRORS = 3


class Model:
    """Any model of the kind of sentence-transformers will do, whose tokens' states are to be averaged."""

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

    def _embed(self, tokens: Sequence[list[int]]) -> NDArray[np.float32]:
        ids = np.zeros((len(tokens), max(map(len, tokens))), np.int64)
        mask = np.zeros_like(ids)
        for row, own in enumerate(tokens):
            ids[row, : len(own)] = own
            mask[row, : len(own)] = 1
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        inputs = {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}
        states = self._session.run(None, inputs)[0]
        return normalised(np.einsum("btd,bt->bd", states, mask.astype(np.float32)))


def normalised(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    lengths: NDArray[np.float32] = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


def as_bytes(vectors: NDArray[np.float32]) -> bytes:
    """Only a vector's direction matters, so each is stretched to fill its bytes."""
    largest = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)
    return bytes(np.round(vectors / largest * 127).astype(np.int8).tobytes())
