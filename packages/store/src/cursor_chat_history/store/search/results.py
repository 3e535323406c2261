"""A search from request to results, with the excerpts that show why each conversation was found."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import TypeAlias

from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.marks import Span
from cursor_chat_history.store.message_ids import conversation_of, number_of
from cursor_chat_history.store.query import Filter, Scope, Search
from cursor_chat_history.store.read.conversations import (
    FileLists,
    StoredConversation,
    conversations_by_key,
    summary_of,
)
from cursor_chat_history.store.read.filters import filter_condition, in_project, project_match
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

_SimilarityTo: TypeAlias = Callable[[str], Mapping[int, Similarity]]
"""Compares a text with every conversation that has embeddings, each by its key."""

_EXCERPT_LENGTH = 320
_LEAD_IN = 80
_LONGEST_WORD = 25
_EXCERPTS_SHOWN = 2
_MESSAGES_CONSIDERED = 60
_ROLE_WEIGHTS = {"user": 1.2, "assistant": 1.1, "notice": 0.7, "thinking": 0.6, "tool": 0.4}

_HIGHLIGHT_MARK = "\ufdd0"  # Unicode keeps it for a program's own use
_MOST_SPANS = 50
_LONG_TEXT = 50_000

_HIGHLIGHT_MESSAGE = """SELECT highlight(message_search, 0, :mark, :mark)
    FROM message_search
    WHERE message_search MATCH :match AND rowid = :id"""
# A heading is a conversation's searchable text and its summary, joined by a space.
_HIGHLIGHT_HEADING = """SELECT coalesce(highlight(conversation_search, 2, :mark, :mark), '')
        || ' ' || coalesce(highlight(conversation_search, 1, :mark, :mark), '')
    FROM conversation_search
    WHERE conversation_search MATCH :match AND rowid = :id"""


def search_conversations(
    store: Database,
    search: Search,
    only: Filter | None = None,
    *,
    limit: int = 10,
    offset: int = 0,
    scope: Scope | None = None,
    similarity_to: _SimilarityTo | None = None,
) -> SearchResults:
    """Rank the conversations that meet every kind of term; if there are none, those that meet some."""
    only = only or Filter()
    project = search.query if search.type == "project" else None
    words = query_terms("" if project else search.query)
    keywords = keyword_terms(search.keywords)
    if not (words or keywords or search.like_pattern or search.type != "all" or only != Filter()):
        raise InvalidInputError("Give a query, keywords, a pattern, a date or a project to search for.")
    similarities = (
        similarity_to(subject_of(search.query)) if similarity_to and _is_plain(search, words) else {}
    )

    with read(store) as transaction:
        words = [with_other_forms(transaction, term) for term in words]
        keywords = [with_other_forms(transaction, term) for term in keywords]
        ranker = Ranker(transaction, search, words, keywords, similarities)
        ranking = ranker.within(_search_condition(transaction, search, only), scope)
        scores = dict(islice(ranking.scores.items(), offset, offset + limit))
        pattern_parts = [Term(part) for part in re.split("[%_]", search.like_pattern) if part]
        shown_terms = [*words, *keywords, *pattern_parts]
        found = []
        for conversation in conversations_by_key(transaction, list(scores)):
            item = summary_of(FoundConversation, conversation, FileLists(transaction, conversation))
            weights = ranker.excerpt_weights(conversation.key, ranking)
            item.excerpts = _excerpts(transaction, conversation, weights, shown_terms)
            item.relevance_score = round(scores[conversation.key], 2)
            if project:
                item.relevance_score, item.match_details = project_match(
                    conversation, project, item.relevant_files
                )
            found.append(item)
    return SearchResults(
        conversations=found,
        total_results=len(found),
        total_found=len(ranking.scores),
        elsewhere=ranking.elsewhere,
        query=search.query or " ".join(search.keywords) or search.like_pattern,
        partial=ranking.verdict == "weak" and bool(found),
        nothing_relevant=ranking.verdict == "irrelevant" or None,
    )


def _is_plain(search: Search, words: list[Term]) -> bool:
    """Tell whether it only describes something. A phrase, a pattern or a name is meant to the letter."""
    if search.type != "all" or search.keywords or search.like_pattern or re.search('["“]', search.query):
        return False
    return is_question(search.query) or (bool(words) and all(word.is_plain for word in words))


def _search_condition(transaction: ReadTransaction, search: Search, only: Filter) -> Sql:
    conditions = [filter_condition(transaction, only)]
    project = search.query or search.near
    if search.type == "project" and project:
        conditions.append(in_project(transaction, project))
    return all_of(conditions)


def _excerpts(
    transaction: ReadTransaction,
    conversation: StoredConversation,
    weights: Mapping[int, float],
    terms: Sequence[Term],
) -> list[Excerpt]:
    """Quote the messages that weigh most, or else the conversation's heading."""
    best = sorted((id_ for id_ in weights if number_of(id_)), key=lambda id_: -weights[id_])
    query = "SELECT id, role FROM messages WHERE id IN :ids"
    roles = transaction.mapping(int, str, query, ids=best[:_MESSAGES_CONSIDERED])
    ids = sorted(roles, key=lambda id_: -weights[id_] * _ROLE_WEIGHTS.get(roles[id_], 1))
    if ids or not weights:
        return [_excerpt_of_message(transaction, id_, terms) for id_ in ids[:_EXCERPTS_SHOWN]]
    heading = f"{conversation.searchable_text or ''} {conversation.ai_summary or ''}"
    if not heading.strip():
        return []
    spans = [_spans(transaction, _HIGHLIGHT_HEADING, conversation.key, term, heading) for term in terms]
    text, marks = _passage(heading, spans)
    return [
        Excerpt(message_number=1, role="summary", time=conversation.created_at, text=text, highlights=marks)
    ]


def _excerpt_of_message(transaction: ReadTransaction, id_: int, terms: Sequence[Term]) -> Excerpt:
    """Quote a message, or the lines that it edited if it is a tool call whose text has no term."""
    excerpt = transaction.only(
        Excerpt,
        """SELECT :number AS message_number, role, time, text, nullif(undone, 0) AS undone
        FROM messages
        WHERE id = :id""",
        number=number_of(id_),
        id=id_,
    )
    whole = excerpt.text
    spans = [_spans(transaction, _HIGHLIGHT_MESSAGE, id_, term, whole) for term in terms]
    if excerpt.role == "tool" and not any(spans):
        edited_lines = transaction.value(
            str,
            """SELECT group_concat(added || ' ' || removed, ' ')
            FROM edits
            WHERE conversation_key = :key AND message_id = :id""",
            key=conversation_of(id_),
            id=id_,
        )
        whole = edited_lines or whole
        spans = [spans_in_text(whole, term) for term in terms]
    excerpt.text, excerpt.highlights = _passage(whole, spans)
    return excerpt


def _passage(text: str, spans_by_term: list[list[Span]]) -> tuple[str, list[Span]]:
    """Cut out the part where the most terms lie close together, on one line, and say where they are in it."""
    start, end = _passage_extent(text, spans_by_term)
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


def _passage_extent(text: str, spans_by_term: list[list[Span]]) -> Span:
    reach = _EXCERPT_LENGTH - _LEAD_IN

    def terms_soon_after(position: int) -> int:
        return sum(any(0 <= start - position < reach for start, _ in spans) for spans in spans_by_term)

    starts = sorted(start for spans in spans_by_term for start, _ in spans)
    best = max(starts, key=terms_soon_after, default=0)
    start = max(0, min(best - _LEAD_IN, len(text) - _EXCERPT_LENGTH))
    # Neither end should be in the middle of a word.
    space = text.find(" ", start, best)
    if start > 0 and space >= 0:
        start = space + 1
    end = start + _EXCERPT_LENGTH
    space = text.rfind(" ", end - _LONGEST_WORD, end)
    if end < len(text) and space >= 0:
        end = space
    return start, end


def _on_one_line(text: str) -> str:
    return re.sub(r"\s+", " ", printable(text)).lstrip()


def _spans(transaction: ReadTransaction, query: str, id_: int, term: Term, text: str) -> list[Span]:
    """Find a term's spans in a stored text. `query` has the index highlight that text."""
    if len(text) > _LONG_TEXT:  # FTS5 copies the whole text for each word that it marks
        return spans_in_text(text, term) or _indexed_spans(transaction, query, id_, term, text)
    return _indexed_spans(transaction, query, id_, term, text) or spans_in_text(text, term)


def spans_in_text(text: str, term: Term) -> list[Span]:
    """Find a term's spans without the index, which cannot show punctuation, parts of names or edits."""
    if text.isascii():
        plain = text.lower()
    else:  # one character for each, so that the offsets stay true
        plain = "".join(folded(character)[:1] or character for character in text)
    found = [match.span() for match in islice(re.finditer(re.escape(folded(term.text)), plain), _MOST_SPANS)]
    return [span for span in found if _starts_word(text, span[0])] or found[:1]


def _indexed_spans(transaction: ReadTransaction, query: str, id_: int, term: Term, text: str) -> list[Span]:
    """Find the words that FTS5 matched, in whatever form they have."""
    if term.is_literal or not term.match or _HIGHLIGHT_MARK in text:
        return []
    pieces = (transaction.value(str, query, mark=_HIGHLIGHT_MARK, match=term.match, id=id_) or "").split(
        _HIGHLIGHT_MARK
    )
    spans = []
    reached = 0
    for before, word in islice(zip(pieces[::2], pieces[1::2], strict=False), _MOST_SPANS):
        start = reached + len(before)
        reached = start + len(word)
        spans.append((start, reached))
    return spans


def _starts_word(text: str, at: int) -> bool:
    return not text[at - 1 : at].isalpha() or text[at].isupper() or not text[at].isascii()
