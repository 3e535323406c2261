"""Giving a team the reasons, as git notes on the remote that it already has."""

from cursor_chat_history.linker.sharing.drafting import Draft
from cursor_chat_history.linker.sharing.exchange import Exchange, Retraction
from cursor_chat_history.linker.sharing.format import VERSION, Note, Part, Quote, Record, label_of

__all__ = ["VERSION", "Draft", "Exchange", "Note", "Part", "Quote", "Record", "Retraction", "label_of"]
