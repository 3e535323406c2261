"""Where in a text the terms of a search are."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import TypeAlias

from cursor_chat_history.store.database.reading import Reading
from cursor_chat_history.store.search.terms import Term
from cursor_chat_history.store.text.words import folded

Span: TypeAlias = tuple[int, int]

_MARK = "\ufdd0"  # Unicode keeps it for a program's own use
_MOST_SPANS = 50
_LONG_TEXT = 50_000


def in_message(reading: Reading, id_: int, text: str, terms: Sequence[Term]) -> list[list[Span]]:
    """Give each term's spans in a message's text."""
    query = """SELECT highlight(message_search, 0, :mark, :mark)
        FROM message_search
        WHERE message_search MATCH :match AND rowid = :id"""
    return [_spans(reading, query, id_, term, text) for term in terms]


def in_heading(reading: Reading, key: int, text: str, terms: Sequence[Term]) -> list[list[Span]]:
    """Give each term's spans in a conversation's searchable text and its summary, joined by a space."""
    query = """SELECT coalesce(highlight(conversation_search, 2, :mark, :mark), '')
            || ' ' || coalesce(highlight(conversation_search, 1, :mark, :mark), '')
        FROM conversation_search
        WHERE conversation_search MATCH :match AND rowid = :id"""
    return [_spans(reading, query, key, term, text) for term in terms]


def in_text(text: str, term: Term) -> list[Span]:
    """Find what the index cannot show: punctuation, a part of a name, and the lines of edits."""
    plain = (
        text.lower() if text.isascii() else "".join(folded(character)[:1] or character for character in text)
    )
    found = [match.span() for match in islice(re.finditer(re.escape(folded(term.text)), plain), _MOST_SPANS)]
    return [span for span in found if _starts_word(text, span[0])] or found[:1]


def _spans(reading: Reading, query: str, id_: int, term: Term, text: str) -> list[Span]:
    if len(text) > _LONG_TEXT:  # FTS5 copies the whole text for each word that it marks
        return in_text(text, term) or _indexed(reading, query, id_, term, text)
    return _indexed(reading, query, id_, term, text) or in_text(text, term)


def _indexed(reading: Reading, query: str, id_: int, term: Term, text: str) -> list[Span]:
    """FTS5 marks the words that it matched, in whatever form they have."""
    if term.is_literal or not term.match or _MARK in text:
        return []
    pieces = (reading.value(str, query, mark=_MARK, match=term.match, id=id_) or "").split(_MARK)
    spans = []
    reached = 0
    for before, word in islice(zip(pieces[::2], pieces[1::2], strict=False), _MOST_SPANS):
        start = reached + len(before)
        reached = start + len(word)
        spans.append((start, reached))
    return spans


def _starts_word(text: str, at: int) -> bool:
    return not text[at - 1 : at].isalpha() or text[at].isupper() or not text[at].isascii()
