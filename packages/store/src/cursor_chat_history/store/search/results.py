"""A search from request to results."""

# MERGED store.search.results: A search from request to results.
# MERGED store.search.excerpts: The passages that show why a conversation was found.
# MERGED store.search.highlighting: Where in a text the terms of a search are.

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple, TypeAlias

from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.message_ids import number_of
from cursor_chat_history.store.read.conversations import (
    FileLists,
    StoredConversation,
    conversations_by_key,
    summary_of,
)
from cursor_chat_history.store.read.filters import Filter, Scope, Search, in_project, passing, project_match
from cursor_chat_history.store.read.word_index import (
    Term,
    is_question,
    keyword_terms,
    query_terms,
    subject_of,
    with_other_forms,
)
from cursor_chat_history.store.results import Excerpt, FoundConversation, SearchResults
from cursor_chat_history.store.search.ranking import Ranker, Similarity
from cursor_chat_history.store.sqlite import Database, ReadTransaction, Sql, all_of, read
from cursor_chat_history.store.words import folded, printable

LikenessTo: TypeAlias = Callable[[str], Mapping[int, Similarity]]
"""Compares a text with every conversation that is in the index of meanings, each by its key."""

_LENGTH = 320
_LEAD = 80
_LONGEST_WORD = 25
_SHOWN = 2
_CONSIDERED = 8
_ROLE_WEIGHTS = {"user": 1.2, "assistant": 1.1, "thinking": 0.9, "tool": 0.6}

Span: TypeAlias = tuple[int, int]

_MARK = "\ufdd0"  # Unicode keeps it for a program's own use
_MOST_SPANS = 50
_LONG_TEXT = 50_000


def search_conversations(
    store: Database,
    search: Search,
    only: Filter | None = None,
    *,
    limit: int = 10,
    offset: int = 0,
    scope: Scope | None = None,
    likeness_to: LikenessTo | None = None,
) -> SearchResults:
    """Rank the conversations that meet every kind of term; if there are none, those that meet some."""
    only = only or Filter()
    project = search.query if search.type == "project" else None
    words = query_terms("" if project else search.query)
    keywords = keyword_terms(search.keywords)
    if not (words or keywords or search.like_pattern or search.type != "all" or only != Filter()):
        raise InvalidInputError("Give a query, keywords, a pattern, a date or a project to search for.")
    likenesses = likeness_to(subject_of(search.query)) if likeness_to and _is_plain(search, words) else {}

    with read(store) as transaction:
        words = [with_other_forms(transaction, term) for term in words]
        keywords = [with_other_forms(transaction, term) for term in keywords]
        ranker = Ranker(transaction, search, words, keywords, likenesses)
        ranked = ranker.within(_condition(transaction, search, only), scope)
        scores = dict(islice(ranked.scores.items(), offset, offset + limit))
        shown_terms = [
            *words,
            *keywords,
            *(Term(part) for part in re.split("[%_]", search.like_pattern) if part),
        ]
        found = []
        for conversation in conversations_by_key(transaction, list(scores)):
            item = summary_of(FoundConversation, conversation, FileLists(transaction, conversation))
            item.excerpts = excerpts(
                transaction, conversation, ranker.quotable(conversation.key, ranked), shown_terms
            )
            item.relevance_score = round(scores[conversation.key], 2)
            if project:
                item.relevance_score, item.match_details = project_match(
                    conversation, project, item.relevant_files
                )
            found.append(item)
    return SearchResults(
        conversations=found,
        total_results=len(found),
        total_found=len(ranked.scores),
        elsewhere=ranked.elsewhere,
        query=search.query or " ".join(search.keywords) or search.like_pattern,
        partial=ranked.verdict == "weak" and bool(found),
        nothing_relevant=ranked.verdict == "irrelevant" or None,
    )


def _is_plain(search: Search, words: list[Term]) -> bool:
    """Tell whether it only describes something. A phrase, a pattern or a name is meant to the letter."""
    if search.type != "all" or search.keywords or search.like_pattern or re.search('["“]', search.query):
        return False
    return is_question(search.query) or (bool(words) and all(word.is_plain for word in words))


def _condition(transaction: ReadTransaction, search: Search, only: Filter) -> Sql:
    conditions = [passing(transaction, only)]
    project = search.query or search.near
    if search.type == "project" and project:
        conditions.append(in_project(transaction, project))
    return all_of(conditions)


class _Message(NamedTuple):
    id: int
    role: str
    time: datetime
    text: str
    undone: bool


def excerpts(
    transaction: ReadTransaction,
    conversation: StoredConversation,
    weights: Mapping[int, float],
    terms: Sequence[Term],
) -> list[Excerpt]:
    """Quote the messages that weigh most, or else the conversation's heading."""
    best = sorted((id_ for id_ in weights if number_of(id_)), key=lambda id_: -weights[id_])
    query = "SELECT id, role, time, text, undone FROM messages WHERE id IN :ids"
    messages = transaction.rows(_Message, query, ids=best[:_CONSIDERED])
    messages.sort(key=lambda message: -weights[message.id] * _ROLE_WEIGHTS.get(message.role, 1))
    if messages or not weights:
        return [_of_message(transaction, conversation.key, message, terms) for message in messages[:_SHOWN]]
    heading = f"{conversation.searchable_text or ''} {conversation.ai_summary or ''}"
    if not heading.strip():
        return []
    text, marks = _passage(heading, in_heading(transaction, conversation.key, heading, terms))
    return [
        Excerpt(message_number=1, role="summary", time=conversation.created_at, text=text, highlights=marks)
    ]


def _of_message(
    transaction: ReadTransaction, conversation_key: int, message: _Message, terms: Sequence[Term]
) -> Excerpt:
    whole = message.text
    spans = in_message(transaction, message.id, whole, terms)
    if message.role == "tool" and not any(spans):
        edited_lines = transaction.value(
            str,
            """SELECT group_concat(added || ' ' || removed, ' ')
            FROM edits
            WHERE conversation_key = :key AND message_id = :id""",
            key=conversation_key,
            id=message.id,
        )
        whole = edited_lines or whole
        spans = [in_text(whole, term) for term in terms]
    text, marks = _passage(whole, spans)
    return Excerpt(
        message_number=number_of(message.id),
        role=message.role,
        time=message.time,
        text=text,
        undone=message.undone or None,
        highlights=marks,
    )


def _passage(text: str, spans_by_term: list[list[Span]]) -> tuple[str, list[Span]]:
    """Cut out the part where the most terms lie close together, on one line, and say where they are in it."""
    start, end = _extent(text, spans_by_term)
    opening = "…" if start > 0 else ""
    passage = opening + _on_one_line(text[start:end]).rstrip()
    marks = []
    for first, last in sorted(span for spans in spans_by_term for span in spans):
        if start <= first < end:
            before = len(opening + _on_one_line(text[start:first]))
            through = len(opening + _on_one_line(text[start : min(last, end)]))
            marks.append((before, through))
    if text[end:].strip():
        passage += "…"
    return passage, marks


def _extent(text: str, spans_by_term: list[list[Span]]) -> Span:
    def terms_soon_after(place: int) -> int:
        return sum(any(0 <= start - place < _LENGTH - _LEAD for start, _ in spans) for spans in spans_by_term)

    best = max(
        sorted(start for spans in spans_by_term for start, _ in spans), key=terms_soon_after, default=0
    )
    start = max(0, min(best - _LEAD, len(text) - _LENGTH))
    # Neither end should be in the middle of a word.
    space = text.find(" ", start, best)
    if start > 0 and space >= 0:
        start = space + 1
    end = start + _LENGTH
    space = text.rfind(" ", end - _LONGEST_WORD, end)
    if end < len(text) and space >= 0:
        end = space
    return start, end


def _on_one_line(text: str) -> str:
    return re.sub(r"\s+", " ", printable(text)).lstrip()


def in_message(transaction: ReadTransaction, id_: int, text: str, terms: Sequence[Term]) -> list[list[Span]]:
    """Give each term's spans in a message's text."""
    query = """SELECT highlight(message_search, 0, :mark, :mark)
        FROM message_search
        WHERE message_search MATCH :match AND rowid = :id"""
    return [_spans(transaction, query, id_, term, text) for term in terms]


def in_heading(transaction: ReadTransaction, key: int, text: str, terms: Sequence[Term]) -> list[list[Span]]:
    """Give each term's spans in a conversation's searchable text and its summary, joined by a space."""
    query = """SELECT coalesce(highlight(conversation_search, 2, :mark, :mark), '')
            || ' ' || coalesce(highlight(conversation_search, 1, :mark, :mark), '')
        FROM conversation_search
        WHERE conversation_search MATCH :match AND rowid = :id"""
    return [_spans(transaction, query, key, term, text) for term in terms]


def in_text(text: str, term: Term) -> list[Span]:
    """Find what the index cannot show: punctuation, a part of a name, and the lines of edits."""
    plain = (
        text.lower() if text.isascii() else "".join(folded(character)[:1] or character for character in text)
    )
    found = [match.span() for match in islice(re.finditer(re.escape(folded(term.text)), plain), _MOST_SPANS)]
    return [span for span in found if _starts_word(text, span[0])] or found[:1]


def _spans(transaction: ReadTransaction, query: str, id_: int, term: Term, text: str) -> list[Span]:
    if len(text) > _LONG_TEXT:  # FTS5 copies the whole text for each word that it marks
        return in_text(text, term) or _indexed(transaction, query, id_, term, text)
    return _indexed(transaction, query, id_, term, text) or in_text(text, term)


def _indexed(transaction: ReadTransaction, query: str, id_: int, term: Term, text: str) -> list[Span]:
    """FTS5 marks the words that it matched, in whatever form they have."""
    if term.is_literal or not term.match or _MARK in text:
        return []
    pieces = (transaction.value(str, query, mark=_MARK, match=term.match, id=id_) or "").split(_MARK)
    spans = []
    reached = 0
    for before, word in islice(zip(pieces[::2], pieces[1::2], strict=False), _MOST_SPANS):
        start = reached + len(before)
        reached = start + len(word)
        spans.append((start, reached))
    return spans


def _starts_word(text: str, at: int) -> bool:
    return not text[at - 1 : at].isalpha() or text[at].isupper() or not text[at].isascii()
