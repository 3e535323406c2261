"""Giving a team the reasons, as git notes on the remote that it already has."""

from cursor_chat_history.linker.disclosure.withheld import label_of
from cursor_chat_history.linker.sharing.draft import Draft, Listed
from cursor_chat_history.linker.sharing.exchange import Exchange, Retraction
from cursor_chat_history.linker.sharing.format import VERSION, Note, Part, Quote, Record

__all__ = [
    "VERSION",
    "Draft",
    "Exchange",
    "Listed",
    "Note",
    "Part",
    "Quote",
    "Record",
    "Retraction",
    "label_of",
]
