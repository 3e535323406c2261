"""What searching by meaning keeps on disk: its rows in the store, and a model's two files."""

import os
from collections.abc import Iterator
from hashlib import file_digest
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from cursor_chat_history.store import HistoryError, InvalidInputError
from cursor_chat_history.store.change_log import CONVERSATION, TO_EMBED, Consumer
from cursor_chat_history.store.paths import home_folder
from cursor_chat_history.store.sqlite import Database, columns_of, read

EMBEDDING = Consumer("embedding", [CONVERSATION, TO_EMBED])

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_MODEL_MEGABYTES = 24
# Pinned, so that a change on the hub cannot change what runs here.
_DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

_TOKENIZER = "tokenizer.json"
_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_EXTRA = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")


class EmbeddingSettings(NamedTuple):
    """The model in use: where it is, and what tells it from any other."""

    model_folder: str
    model_stamp: str


class StoredVectors(NamedTuple):
    """The vectors of one message's passages."""

    key: int
    conversation_key: int
    message_id: int
    vectors: bytes


class ModelFiles(NamedTuple):
    """A model's two files."""

    network: Path
    tokenizer: Path

    @classmethod
    def in_folder(cls, folder: Path) -> "ModelFiles":
        """Find them in a folder. Raises `InvalidInputError` if it has no model."""
        network = next((folder / name for name in _NETWORKS if (folder / name).is_file()), None)
        if network is None or not (folder / _TOKENIZER).is_file():
            raise InvalidInputError(
                f"{folder} has no model. It needs {_TOKENIZER}, and one of {', '.join(_NETWORKS)}."
            )
        return cls(network, folder / _TOKENIZER)

    def stamp(self) -> str:
        """Make a digest that tells this model from any other."""
        digests = []
        for path in self:
            with path.open("rb") as file:
                digests.append(file_digest(file, "sha256").hexdigest()[:16])
        return " ".join(digests)


def embedding_settings(store: Database) -> EmbeddingSettings | None:
    """Give the model in use. None while searching by meaning is off."""
    with read(store) as transaction:
        return transaction.row(EmbeddingSettings, "SELECT model_folder, model_stamp FROM meaning_settings")


def vectors_after(store: Database, key: int) -> Iterator[StoredVectors]:
    """Read the vectors that were saved after those with this key, oldest first."""
    query = f"SELECT {columns_of(StoredVectors, 'meanings')} FROM meanings WHERE key > :key ORDER BY key"
    with read(store) as transaction:
        yield from transaction.each(StoredVectors, query, key=key)


def embedding_count(store: Database) -> int:
    with read(store) as transaction:
        return transaction.count("SELECT count(*) FROM meanings")


def embedding_keys(store: Database) -> list[int]:
    with read(store) as transaction:
        return transaction.column(int, "SELECT key FROM meanings")


def has_extra() -> bool:
    """Tell whether the libraries that run a model are installed."""
    return all(map(find_spec, _EXTRA))


def require_extra() -> None:
    """Raise `HistoryError` unless they are."""
    if not has_extra():
        raise HistoryError(
            "Searching by meaning needs the extra `cursor-chat-history-mcp[meaning]`. "
            "In the clone, install it as before, with '.[meaning]' in place of the dot."
        )


def default_folder() -> Path:
    """Give the folder that the default model is downloaded to."""
    return Path(home_folder(), "models", DEFAULT_MODEL.rpartition("/")[2])


def has_default() -> bool:
    """Tell whether the default model has been downloaded."""
    return all((default_folder() / name).is_file() for name in (_NETWORKS[0], _TOKENIZER))


def download_default() -> None:
    """Download the default model's two files."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    os.makedirs(home_folder(), 0o700, exist_ok=True)
    try:
        for name in (_TOKENIZER, _NETWORKS[0]):
            hf_hub_download(
                DEFAULT_MODEL, name, revision=_DEFAULT_REVISION, local_dir=default_folder(), token=False
            )
    except Exception as error:  # its own errors, and those of its HTTP library, share no other base
        cause = " ".join(str(error).split())[:200]
        raise HistoryError(
            f"Cannot download {DEFAULT_MODEL}: {cause} Try again, or give --model FOLDER."
        ) from error
