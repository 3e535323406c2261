"""Choosing the passages of a conversation that tell why some lines are so. No model is called."""

from cursor_chat_history.linker.reasons.choosing import reasons_for, reasons_mentioning
from cursor_chat_history.linker.reasons.giving_up import words_of_giving_up
from cursor_chat_history.linker.reasons.quoting import possible_quotes, sentences_of
from cursor_chat_history.linker.reasons.signals import Subject
from cursor_chat_history.linker.reasons.vocabulary import terms_of
from cursor_chat_history.linker.reasons.worth import gives_up, worth_of

__all__ = [
    "Subject",
    "gives_up",
    "possible_quotes",
    "reasons_for",
    "reasons_mentioning",
    "sentences_of",
    "terms_of",
    "words_of_giving_up",
    "worth_of",
]
