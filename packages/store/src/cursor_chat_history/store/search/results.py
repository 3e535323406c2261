"""A search from request to results."""

import re
from collections.abc import Callable, Mapping
from itertools import islice
from typing import TypeAlias

from cursor_chat_history.store.answers.conversations import FoundConversation, SearchResults
from cursor_chat_history.store.conversations.describing import FileLists, summary_of
from cursor_chat_history.store.conversations.finding import conversations_by_key
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import Reading, read
from cursor_chat_history.store.database.sql import Sql, all_of
from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.search.excerpts import excerpts
from cursor_chat_history.store.search.filters import passing
from cursor_chat_history.store.search.projects import in_project, project_match
from cursor_chat_history.store.search.ranker import Ranker
from cursor_chat_history.store.search.relevance import Likeness
from cursor_chat_history.store.search.request import Filter, Scope, Search
from cursor_chat_history.store.search.terms import Term, is_question, keyword_terms, query_terms, subject_of
from cursor_chat_history.store.search.word_forms import with_other_forms

LikenessTo: TypeAlias = Callable[[str], Mapping[int, Likeness]]
"""Compares a text with every conversation that is in the index of meanings, each by its key."""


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

    with read(store) as reading:
        words = [with_other_forms(reading, term) for term in words]
        keywords = [with_other_forms(reading, term) for term in keywords]
        ranker = Ranker(reading, search, words, keywords, likenesses)
        ranked = ranker.within(_condition(reading, search, only), scope)
        scores = dict(islice(ranked.scores.items(), offset, offset + limit))
        shown_terms = [
            *words,
            *keywords,
            *(Term(part) for part in re.split("[%_]", search.like_pattern) if part),
        ]
        found = []
        for conversation in conversations_by_key(reading, list(scores)):
            item = summary_of(FoundConversation, conversation, FileLists(reading, conversation))
            item.excerpts = excerpts(
                reading, conversation, ranker.quotable(conversation.key, ranked), shown_terms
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


def _condition(reading: Reading, search: Search, only: Filter) -> Sql:
    conditions = [passing(reading, only)]
    project = search.query or search.near
    if search.type == "project" and project:
        conditions.append(in_project(reading, project))
    return all_of(conditions)
