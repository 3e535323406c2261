"""Searching by meaning, with a small sentence model that runs locally. It needs the extra `meaning`."""

from cursor_chat_history.linker.meaning.meanings import Meanings, MeaningState
from cursor_chat_history.linker.meaning.model_files import DEFAULT_MODEL, DEFAULT_MODEL_MEGABYTES

__all__ = ["DEFAULT_MODEL", "DEFAULT_MODEL_MEGABYTES", "MeaningState", "Meanings"]
