"""Telling an agent why the lines that it has just read are so. This runs inside it, and must stay quick."""

from cursor_chat_history.hooks.recall.ledger import Spoken, spoken_so_far
from cursor_chat_history.hooks.recall.telling import note_for_anyone

__all__ = ["Spoken", "note_for_anyone", "spoken_so_far"]
